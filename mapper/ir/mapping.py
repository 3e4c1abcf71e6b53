"""Where and when each op runs, and the way that each value takes.

A *time* counts cycles from the start of pass 0; its *slot* is the time modulo II. A route is timed in
the pass of the op that makes the value.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Tile(NamedTuple):
    x: int
    y: int

    def __str__(self) -> str:
        return f"({self.x},{self.y})"


@dataclass(frozen=True, slots=True)
class Place:
    tile: Tile
    time: int


@dataclass(frozen=True, slots=True)
class Hop:
    """Sent at `time` on the link from `source` to `target`, where it can be read at `arrival`."""

    source: Tile
    target: Tile
    time: int
    arrival: int


@dataclass(frozen=True, slots=True)
class Stay:
    """Written to a register of `tile` at `time`, and read from it at `until`."""

    tile: Tile
    time: int
    until: int


Step = Hop | Stay


@dataclass(frozen=True)
class Route:
    """The way from op `source` to an operand of op `target`, or that of a token if `operand` is None.

    A token's route has hops only: it waits in a tile's program order, which takes no register.
    """

    source: int
    target: int
    operand: int | None
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Lifetime:
    """A value's time in one register. It serves every stay of that value that begins there and then."""

    value: int
    tile: Tile
    written: int
    reads: tuple[int, ...]
    register: int


@dataclass(frozen=True)
class Mapping:
    ii: int
    places: dict[int, Place]
    routes: tuple[Route, ...]
    lifetimes: tuple[Lifetime, ...]

    @property
    def length(self) -> int:
        """The cycles from the first op of a pass to its last."""
        return max(place.time for place in self.places.values()) + 1
