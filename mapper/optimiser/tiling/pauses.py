"""Recurrences that close only between two iterations of an outer loop, and the pauses that take them off the II."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from mapper.loops.primitives.pause import LONGEST_PAUSE

Pauses = tuple[tuple[int, int], ...]  # pairs of an outer loop's label and the idle iterations after each of its own


class Crossing(NamedTuple):
    """A recurrence that crosses from one iteration of an outer loop to another."""

    loops: tuple[int, ...]  # that loop, and then those inside it whose pauses the recurrence spans too
    latency: float
    distance: float  # in iterations of the flat loop, without pauses

    def least_ii(self, pauses: Pauses) -> int:
        idle = 0
        for label, iterations in pauses:
            if label in self.loops:
                idle += iterations
        return ceil(self.latency / (self.distance + idle))


def least_ii(crossings: Sequence[Crossing], pauses: Pauses) -> int:
    return max([crossing.least_ii(pauses) for crossing in crossings], default=1)


def pause_choices(crossings: Sequence[Crossing], floor: int) -> Iterator[Pauses]:
    """Give no pauses, and then the shortest that allow each lower II, down to `floor`."""
    pauses: Pauses = ()
    yield pauses
    while (ii := least_ii(crossings, pauses)) > floor:
        pauses = _pauses_for(crossings, ii - 1)
        if any(iterations > LONGEST_PAUSE for _, iterations in pauses):
            return
        yield pauses


def _pauses_for(crossings: Sequence[Crossing], ii: int) -> Pauses:
    """Give the pauses with which every crossing fits an II. Inner loops come first, since theirs help the outer too."""
    found: dict[int, int] = {}
    for crossing in sorted(crossings, key=lambda each: len(each.loops)):
        idle = sum(found.get(label, 0) for label in crossing.loops)
        missing = ceil(crossing.latency / ii - crossing.distance) - idle
        if missing > 0:
            found[crossing.loops[0]] = found.get(crossing.loops[0], 0) + missing
    return tuple(sorted(found.items()))
