"""The stage that the work has reached, for whoever shows progress or takes the time of each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum


class Stage(StrEnum):
    """The stages in their order. Each value is what a user is told."""

    READING = "reading the kernel"
    LOWERING = "scheduling the loops and making dataflow graphs"
    BOUNDING = "working out the lower bounds"
    SEARCHING = "searching for a mapping"
    CHECKING = "checking the program"
    WRITING = "writing the files"
    LOADING = "reading the result"
    DRAWING = "drawing"


Listener = Callable[[Stage, str], None]

_LISTENER: ContextVar[Listener] = ContextVar("listener", default=lambda stage, detail: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Tell the listener of each stage that is entered inside this block, and of its detail. Outer ones still hear."""
    outer = _LISTENER.get()

    def tell_both(stage: Stage, detail: str) -> None:
        outer(stage, detail)
        listener(stage, detail)

    token = _LISTENER.set(tell_both)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def enter(stage: Stage, detail: str = "") -> None:
    """Say that the work is in this stage until another is entered. The detail continues the stage's words."""
    _LISTENER.get()(stage, detail)
