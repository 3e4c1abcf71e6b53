"""A deadline for work that can be dropped, so that the code deep inside it need not pass a clock around."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_DEADLINE = ContextVar("deadline", default=math.inf)


class OutOfTime(Exception):
    """The time limit has passed, or the answer is no longer wanted."""


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Inside, `checkpoint` raises once `time.monotonic` has passed the deadline."""
    token = _DEADLINE.set(deadline)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def checkpoint() -> None:
    if time.monotonic() > _DEADLINE.get():
        raise OutOfTime
