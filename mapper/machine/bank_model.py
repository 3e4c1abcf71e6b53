"""The cycles from pass to pass on banked memory, and the room in the schedule that makes them fewest.

Accesses run in *waves*: as many at once as there are banks, or memory tiles. A wave takes the memory's latency, and
the schedule gives it `room` slots. With less room than that the array stalls for the rest, but a tile that stalls
needs no control memory, so a pass can be larger and load less.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mapper.ir.graph import Traffic
from mapper.ir.types import WORD_BYTES
from mapper.machine.array import Array, Memory
from mapper.support.tuning import TUNING


class Stream(NamedTuple):
    """Accesses whose banks are known relative to each other."""

    accesses: int
    rate: float = 1.0  # the share of the passes in which they run
    excess: float = 0.0  # the turns that they are expected to take beyond their share
    crowd: float = 0.0  # the accesses of a pass that their busiest bank gets, on average


class Pacing(NamedTuple):
    room: int  # 0 if no access is booked
    ii: int
    pace: float


def is_steady(rate: float, highest: float) -> bool:
    """Whether an access runs in so many of the passes that it pays to leave room for it in each."""
    return rate >= TUNING.steady_share * highest


@dataclass(frozen=True)
class Banks:
    memory: Memory
    tiles: int  # that reach it
    most_ii: int

    @cached_property
    def width(self) -> int:
        """Of a wave."""
        return min(self.memory.banks, self.tiles)

    def stream(self, words: Sequence[int], step: int | None) -> Stream:
        """Its words in one pass, and how far they move in the next."""
        memory = self.memory
        most, share = max(Counter(map(memory.bank, words)).values()), len(words) / self.width
        excess = most - share if most > math.ceil(share) else -share % 1 * self.width / memory.banks
        grain = math.gcd(step or 0, memory.period)
        rounds = Counter(word % grain * WORD_BYTES // memory.interleave for word in words)
        return Stream(len(words), 1.0, excess, max(rounds.values()) / min(memory.period // grain, memory.banks))

    def traffic(self, reserved: Sequence[Stream], unreserved: Iterable[Stream], recurrence: int = 0) -> Traffic:
        accesses, crowd = sum(each.accesses for each in reserved), max((each.crowd for each in reserved), default=0)
        waves = max(math.ceil(accesses / self.width), math.ceil(crowd))
        running, rest = (sum(each.rate * each.accesses for each in some) for some in (reserved, unreserved))
        turns = running / self.width + TUNING.unevenness * math.hypot(*(each.rate * each.excess for each in reserved))
        turns = max([turns, waves * running / max(accesses, 1), *(each.rate * each.crowd for each in reserved)])
        return Traffic(accesses, waves, turns, running + rest, rest, recurrence)

    def least_ii(self, traffic: Traffic, room: int) -> int:
        """With the waves on the same tiles, whose last group cannot be an access."""
        return traffic.waves * room + 1

    def pace(self, ii: int, traffic: Traffic, room: int) -> float:
        """A wave whose accesses meet in a bank takes several turns. Those that are not booked meet at random."""
        latency = self.memory.latency
        reserved = ii + max(traffic.turns * latency - traffic.waves * room, 0)
        waves = max(traffic.unreserved / self.width, not traffic.reserved)
        waiting = waves * max(latency - 1, TUNING.least_stall)
        return max(reserved + waiting, traffic.turns * latency + self.delay(traffic.unreserved), traffic.recurrence)

    def delay(self, accesses: float) -> float:
        """What so many add to a pass, if they have no room and come together."""
        return accesses * self.memory.latency / self._busy(max(self.width, TUNING.asking * self.tiles))

    def pacings(self, streams: Sequence[Stream], ii_at: Callable[[int, int], int], recurrence: int = 0) -> list[Pacing]:
        """With each room that may be best. `ii_at` gives the II that all else asks for, by accesses and their room."""
        highest, latency = max((each.rate for each in streams), default=0), self.memory.latency
        steady = [each for each in streams if is_steady(each.rate, highest)]
        traffic = self.traffic(steady, [each for each in streams if not is_steady(each.rate, highest)], recurrence)
        plain = ii_at(0, 1)

        def ii_with(room: int) -> int:
            return max(ii_at(traffic.reserved, room), self.least_ii(traffic, room))

        free = (plain - 1) // max(traffic.waves, 1)  # up to which the waves do not lengthen the schedule
        most = bisect_right(range(1, latency + 1), self.most_ii, key=ii_with) if streams else 0
        rooms = dict.fromkeys(max(min(each, most), 1) for each in (most, free + 1, free, most - 1) if streams)
        found = [
            Pacing(room, ii, self.pace(ii, traffic, room)) for room, ii in zip(rooms, map(ii_with, rooms), strict=True)
        ]
        return [*found, Pacing(0, plain, self.pace(plain, self.traffic((), streams, recurrence), 0))]

    def _busy(self, accesses: float) -> float:
        """The banks that so many reach, if each takes one at random."""
        return max(self.memory.banks * (1 - math.pow(1 - 1 / self.memory.banks, accesses)), 1)


def slow_banks(array: Array) -> Banks | None:
    """None if every memory tile could start an access in every cycle."""
    memory, tiles = array.memory, max(sum(array.runs(tile, "load") for tile in array.tiles), 1)
    return Banks(memory, tiles, array.max_ii) if memory and (memory.latency > 1 or memory.banks < tiles) else None
