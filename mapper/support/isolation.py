"""Run a task in a process of its own, which may hang or die at no cost to the caller, and never outlives it.

Each process is forked from a server that has already done the slow imports. So it starts in milliseconds, and shares no
queue, lock or state with another.
"""

import math
import multiprocessing
import os
import resource
import shutil
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing import connection, forkserver
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

from mapper.support.errors import MapperError

T = TypeVar("T")
Tell = Callable[[Any], None]  # passes news of a task's progress to its caller
Task = Callable[[Tell], T]

HURRY = threading.Event()  # set in a task's process once its caller wants what it has so far

_CONTEXT = multiprocessing.get_context("forkserver")
_REAPING = threading.Lock()  # starting a process polls all others, and an exit code can be read only once
_POLL_SECONDS = 0.05
_EXIT_SECONDS = 2  # for a process that has closed its pipe to end by itself


@dataclass(frozen=True)
class Confinement:
    """The limits on a task's process."""

    seconds: float
    megabytes: int | None = None  # past this, the task meets a MemoryError or dies
    scratch: bool = False  # whether it runs in an empty folder, which is removed afterwards


class Overdue(Exception):
    """The task was stopped at its time limit."""


class Died(Exception):
    """The process ended without an answer. The text says how."""


class Bug(Exception):
    """The task raised an exception that is neither a MapperError nor a MemoryError."""

    def __init__(self, kind: str, trace: str) -> None:
        super().__init__(kind, trace)
        self.kind, self.trace = kind, trace


def preload(modules: Iterable[str]) -> None:
    """Start the fork server and have it import these modules. This has no effect if it is running already."""
    os.environ["PYTHONSAFEPATH"] = "1"  # keeps the server from importing from the current folder
    _CONTEXT.set_forkserver_preload([__name__, *modules])
    with suppress(OSError):  # the first task tries again, and reports it
        forkserver.ensure_running()


def isolated(
    task: Task[T],
    within: Confinement,
    is_cancelled: Callable[[], bool] = lambda: False,
    tell: Tell = lambda _: None,
    is_hurried: Callable[[], bool] = lambda: False,
) -> T:
    """Run the task in a new process, and return its value or raise its MapperError or MemoryError.

    The process is gone by then. If it dies, the task is tried once more, since a kill from outside says nothing about
    the task. `tell` receives the task's progress, and `HURRY` is set in the process once `is_hurried` is true.
    """
    try:
        return _once(task, within, is_cancelled, tell, is_hurried)
    except Died:
        return _once(task, within, is_cancelled, tell, is_hurried)


def _once(
    task: Task[T], within: Confinement, is_cancelled: Callable[[], bool], tell: Tell, is_hurried: Callable[[], bool]
) -> T:
    with ExitStack() as stack:
        try:
            scratch = TemporaryDirectory(prefix="mapper-", ignore_cleanup_errors=True) if within.scratch else None
            folder = stack.enter_context(scratch) if scratch else None
            ours, theirs = _CONTEXT.Pipe()
            stack.enter_context(ours)
            process = _CONTEXT.Process(target=_work, args=(theirs, within, folder), daemon=True)
            with theirs, _REAPING:
                process.start()
        except (EOFError, ConnectionError):
            raise Died("killed as it started") from None
        except OSError as error:
            raise Died(f"could not be started: {error.strerror}") from None
        try:
            ours.send(task)  # only now, so that a process which dies over a large task has an exit code
            kind, value = _listen(ours, time.monotonic() + within.seconds, is_cancelled, tell, is_hurried)
        except (EOFError, OSError):
            kind, value = "died", None
            connection.wait([process.sentinel], _EXIT_SECONDS)
        finally:
            code = _end(process)
    if kind == "died":
        raise Died(f"{signal.strsignal(-code)}, signal {-code}" if code < 0 else f"exit code {code}")
    if kind == "raised":
        raise value
    return cast(T, value)


def _listen(
    pipe: Connection, deadline: float, is_cancelled: Callable[[], bool], tell: Tell, is_hurried: Callable[[], bool]
) -> tuple[str, Any]:
    """Pass on the task's progress until it ends. Give "returned" and its value, or "raised" and its exception."""
    has_sent_hurry = False
    while not is_cancelled():
        if not has_sent_hurry and is_hurried():
            has_sent_hurry = True
            with suppress(ConnectionError):  # it has answered already
                pipe.send(None)
        if pipe.poll(_POLL_SECONDS):
            kind, value = pipe.recv()
            if kind != "news":
                return kind, value
            tell(value)
        if time.monotonic() > deadline:
            raise Overdue
    raise CancelledError


def _end(process: BaseProcess) -> int:
    """Kill the process and its group, which may hold a C compiler. Give its exit code."""
    with _REAPING:
        process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(cast(int, process.pid), signal.SIGKILL)
        process.join()
        code = cast(int, process.exitcode)
        process.close()
    return code


def _work(pipe: Connection, within: Confinement, folder: str | None) -> None:
    """Receive a task, run it and send back how it ended. This is the main function of the child process."""
    _confine(within, folder)
    failure: Exception
    try:
        task = pipe.recv()
        threading.Thread(target=_await_hurry, args=[pipe], daemon=True).start()
        pipe.send(("returned", task(lambda news: pipe.send(("news", news)))))
        return
    except MapperError as error:
        failure = error
    except MemoryError:
        failure = MemoryError()  # without the frames that hold the memory
    except Exception as error:
        failure = Bug(type(error).__name__, traceback.format_exc())
    with suppress(ConnectionError):  # the caller is gone
        pipe.send(("raised", failure))


def _await_hurry(pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        pipe.recv()
        HURRY.set()


def _confine(within: Confinement, folder: str | None) -> None:
    """Apply the limits to this process, and make sure that it ends when its caller does."""
    os.setpgid(0, 0)
    # A service manager sends SIGTERM to every process of a server, and that must not count as a failed job.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_die_with_caller, args=[folder], daemon=True).start()
    # The alarm ends an orphan whose native code keeps that thread from running.
    signal.alarm(min(math.ceil(within.seconds) + 5, 2**31 - 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if within.megabytes:
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (within.megabytes * 10**6,) * 2)
    if folder:
        os.chdir(folder)


def _die_with_caller(folder: str | None) -> None:
    cast(BaseProcess, multiprocessing.parent_process()).join()
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
