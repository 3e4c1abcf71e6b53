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
    """Inside, `checkpoint` raises once this says so, or whatever is being watched already."""
    outer = _IS_OVER.get()
    token = _IS_OVER.set(lambda: is_over() or outer())
    try:
        yield
    finally:
        _IS_OVER.reset(token)


def until(deadline: float) -> AbstractContextManager[None]:
    """The deadline is by `time.monotonic`."""
    return watching(lambda: time.monotonic() > deadline)


def checkpoint() -> None:
    if _IS_OVER.get()():
        raise OutOfTime
