"""A call in a process of its own, which may hang or die at no cost to the caller, and never outlives it."""

import multiprocessing
import os
import shutil
import signal
from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from contextlib import suppress
from functools import cache
from multiprocessing.context import ForkServerContext
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, Literal, TypeVar

from pebble import ProcessExpired, concurrent

T = TypeVar("T")

_PRELOAD = [
    "mapper.batch.attempt",
    "mapper.cli",
    "mapper.frontend.llvm.translate",
    "mapper.frontend.mlir",
    "mapper.driver.pipeline",
    "mapper.driver.running",
    "mapper.view.report",
]
_POLL_SECONDS = 0.2


class LostError(Exception):
    def __init__(self, status: Literal["hung", "crashed"], cause: str) -> None:
        super().__init__(cause)
        self.status = status


def isolated(work: Callable[[], T], seconds: float, is_abandoned: Callable[[], bool]) -> T:
    """`work` runs in an empty folder, which is removed afterwards."""
    settings: Any = {"timeout": seconds, "context": _context()}  # pebble ignores the `mp_context` of its type hints
    with TemporaryDirectory(prefix="mapper-", ignore_cleanup_errors=True) as scratch:
        try:
            future = concurrent.process(**settings)(_enter)(work, Path(scratch))
            while not wait([future], _POLL_SECONDS).done:
                if is_abandoned():
                    _kill_group(Path(scratch))  # pebble's own cancel races with the end of the process
            if is_abandoned():
                raise CancelledError
            value: T = future.result()
            return value
        except TimeoutError:
            raise LostError("hung", f"was stopped after {seconds:g} s; --kill-after allows more") from None
        except ProcessExpired as error:
            raise LostError("crashed", f"lost its process ({_ending(error.exitcode)})") from None
        except (OSError, EOFError) as error:
            raise LostError("crashed", f"could not start its process ({error})") from None
        finally:
            _kill_group(Path(scratch))


@cache
def _context() -> ForkServerContext:
    """Each process is forked from a server that has already imported the solver."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or the server would import from the user's working folder
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOAD)
    return context


def _enter(work: Callable[[], T], scratch: Path) -> T:
    """The process leads a group, so that the C compiler can be killed with it."""
    os.setpgid(0, 0)
    (scratch / "group").write_text(str(os.getpid()))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a Python handler would wait for the solver
    Thread(target=_follow_parent, args=[scratch], daemon=True).start()
    os.chdir(scratch)
    return work()


def _follow_parent(scratch: Path) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)


def _kill_group(scratch: Path) -> None:
    with suppress(OSError, ValueError):
        os.killpg(int((scratch / "group").read_text()), signal.SIGKILL)


def _ending(code: int | None) -> str:
    if code is None:
        return "cause unknown"
    return f"signal {-code}: {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
