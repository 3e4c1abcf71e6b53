"""The pragmas of C that bear on the independence of iterations, as the C front end hands them on with the IR."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class LoopPlace(NamedTuple):
    """Where a loop statement begins."""

    file: str
    line: int
    earlier: int  # the loops that begin before it on that line
    total: int  # and all that begin there


@dataclass(frozen=True)
class Directive:
    """One `ivdep` or OpenMP pragma."""

    text: str
    file: str
    line: int
    loops: tuple[LoopPlace, ...] = ()  # the loop that it stands before, and those that it collapses with that one
    promises: Literal["any order", "vectors"] | None = None  # how it lets their iterations run
    obstacle: str = ""  # why it promises nothing, although a pragma of its kind might
    private: tuple[str, ...] = ()  # the variables of which each thread or lane gets a copy
    is_in_region: bool = False  # whether its threads began before the loop, and so may have declared more of their own
    synchronises: bool = False  # whether it may order the iterations of a loop around it
