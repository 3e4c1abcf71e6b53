"""A deadline for work that can be dropped, so that the code deep inside it need not pass a clock around."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_IS_OVER: ContextVar[Callable[[], bool]] = ContextVar("is_over", default=lambda: False)


class OutOfTime(Exception):
    """The time limit has passed, or the answer is no longer wanted."""


@contextmanager
def watching(is_over: Callable[[], bool]) -> Iterator[None]:
    """Make `checkpoint` raise inside this block once `is_over` is true. The conditions of outer blocks still apply."""
    outer = _IS_OVER.get()
    token = _IS_OVER.set(lambda: is_over() or outer())
    try:
        yield
    finally:
        _IS_OVER.reset(token)


def until(deadline: float) -> AbstractContextManager[None]:
    """Make `checkpoint` raise inside this block once `time.monotonic` is past the deadline."""
    return watching(lambda: time.monotonic() > deadline)


def checkpoint() -> None:
    """Raise OutOfTime if an enclosing `watching` or `until` says that the work must stop."""
    if _IS_OVER.get()():
        raise OutOfTime
