"""One task in one process, within hard limits.

Each process is forked from one that has the compiler loaded, so it starts in milliseconds and shares no
queue, lock or state with another. Killing it can therefore cost nothing but its own task.
"""

import logging
import math
import multiprocessing
import os
import resource
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

from mapper.api.problems import WorkerError
from mapper.support.errors import InputError, MapperError

T = TypeVar("T")
Tell = Callable[[Any], None]  # passes news of a task's progress to the server
Task = Callable[[Tell], T]

_PRELOADED = (
    "api.process",
    "api.tasks",
    "cli",
    "driver.pipeline",
    "frontend.c",
    "frontend.dot",
    "frontend.llvm.translate",
    "frontend.mlir",
    "view.report",
)
_CONTEXT = multiprocessing.get_context("forkserver")
_REAPING = threading.Lock()  # starting a process polls all others, and an exit code can be read only once


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int


def preload() -> None:
    """Begin to load the compiler, ahead of the first task."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or it would import from the current folder
    _CONTEXT.set_forkserver_preload([f"mapper.{name}" for name in _PRELOADED])
    forkserver.ensure_running()


def run_in_process(task: Task[T], limits: Limits, tell: Tell, stop: threading.Event) -> T:
    """Blocks until the task returns or raises, a limit is passed, or `stop` is set. The process is gone by then."""
    reader, writer = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_work, args=(task, limits, writer), daemon=True)
    with reader:
        try:
            with writer, _REAPING:
                process.start()
            return cast(T, _listen(reader, limits, tell, stop))
        except (EOFError, OSError):
            pass
        finally:
            code = _end(process)
    raise WorkerError(_obituary(code, limits))


def _listen(reader: Connection, limits: Limits, tell: Tell, stop: threading.Event) -> object:
    deadline = time.monotonic() + limits.seconds
    while not stop.is_set():
        match reader.recv() if reader.poll(0.05) else None:
            case "news", news:
                tell(news)
            case "returned", value:
                return value
            case "raised", error:
                raise error
        if time.monotonic() > deadline:
            raise InputError(f"the work was stopped at the server's hard limit of {limits.seconds:g} s")
    raise CancelledError


def _end(process: BaseProcess) -> int | None:
    """Its group goes with it, since that may hold a C compiler."""
    if process.pid is None:
        return None
    with _REAPING:
        process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
        code = process.exitcode
        process.close()
    return code


def _obituary(code: int | None, limits: Limits) -> str:
    if code is None:
        return "no worker could be started"
    how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    return f"the worker died ({how}): it was killed, crashed, or passed its memory limit of {limits.megabytes} MB"


def _work(task: Task[object], limits: Limits, writer: Connection) -> None:
    _confine(limits)
    try:
        writer.send(("returned", task(lambda news: writer.send(("news", news)))))
        return
    except MapperError as error:
        failure = error
    except MemoryError:
        failure = InputError(f"the work needs more than the server's memory limit of {limits.megabytes} MB")
    except Exception as error:
        logging.getLogger(__name__).exception("a worker met a bug")
        failure = WorkerError(f"mapper failed with {type(error).__name__}; the server's log has the details")
    writer.send(("raised", failure))


def _confine(limits: Limits) -> None:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a service manager sends it to all, and must not fail a job by that
    threading.Thread(target=_die_with_server, daemon=True).start()
    signal.alarm(math.ceil(limits.seconds) + 5)  # ends an orphan even if native code keeps that thread from running
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_DATA, (limits.megabytes * 10**6,) * 2)


def _die_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os.killpg(0, signal.SIGKILL)
