"""Where to cut the body of one loop: where few values cross, and so that the parts are balanced.

Every op of a loop takes a slot in each iteration of the loops inside it. So a part costs its slots times its
iterations, and dynamic programming finds the cheapest way to group the body's items into parts.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Item, Loop, loops_of, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Op
from mapper.loops.body_cut import BodyCuts, reversed_pair
from mapper.machine import cost
from mapper.optimiser.tiling.profile import Profile
from mapper.support.deadline import checkpoint

_FRAME_SLOTS = 20  # these steer a part's own loop, its strips and its launch
_LOOP_SLOTS = 7  # these steer each loop inside it
_BUFFER_SLOTS = 3  # a store to a buffer or a load from one, with its address and its gate
_NARROW_SLOTS = 6  # these bring a narrow element out of its word, and twice as many put one in
_UNEVENNESS = 0.1  # a part that fills the control memory costs this share more, so that even parts win a tie
_MOST_CUTS = 150  # so many places are compared; in a longer body, each is the best of some neighbours


@dataclass(frozen=True)
class Aim:
    """What the parts of a body are for."""

    most_ii: float  # a part should fit in this II
    part_cycles: float  # what a further part adds to each run of the loop
    jam: int = 1  # the factor by which the parts are expected to be jammed; their copies share some ops
    may_buffer: bool = True


class Parts(NamedTuple):
    """The least of several is the best."""

    excess: float  # by how much the parts' IIs exceed the aim's, in all
    cycles: float  # of one run of the loop
    cuts: tuple[int, ...]  # the index of the first item of each part but the first
    buffers: int  # the values that need one


class _Cut(NamedTuple):
    place: int  # the index of the item after it
    buffered: int = 0  # the values that need a buffer
    repeating: float = 0  # the slots that it takes to compute the others again


class BodyPlanner:
    def __init__(self, loop: Loop, profile: Profile, aim: Aim) -> None:
        self.loop, self.profile, self.aim = loop, profile, aim
        self.capacity = cost.Capacity.of(profile.context.array)
        self.start, self.end = _Cut(0), _Cut(len(loop.body))
        kinds = [[OPCODES[op.opcode] for op in ops_of([item])] for item in loop.body]
        # Each list has the total of the items before an index.
        self.slots = _totals(map(self._slots, loop.body))
        self.loads = _totals(sum(kind.reads for kind in each) for each in kinds)
        self.stores = _totals(sum(kind.writes for kind in each) for each in kinds)
        self.iterations = _totals(map(_iterations, loop.body))

    @property
    def ii(self) -> float:
        """The II that the resources allow the uncut loop. It is not rounded, since unrolling fills the rest."""
        return self._ii(self.start, self.end)

    @property
    def has_item_that_is_too_large(self) -> bool:
        return any(self._ii(_Cut(index), _Cut(index + 1)) > self.aim.most_ii for index in range(self.end.place))

    def uncut(self) -> Parts:
        return self._extended(Parts(0, 0, (), 0), self.start, self.end)

    def without_own_ops(self) -> float:
        """Give the cycles that a run would take if the ops outside the inner loops were free. No cut does better."""
        inner = sum(self._slots(item) for item in self.loop.body if isinstance(item, Loop))
        frame = _FRAME_SLOTS / self.aim.jam
        return self.uncut().cycles * (frame + inner) / (frame + self.slots[-1])

    def best(self) -> Parts:
        """Give the best parts that the dependences allow. There may be just one."""
        cuts = [self.start, *self._cuts, self.end]
        best = [Parts(0, 0, (), 0)]  # for the items before each cut
        for last in range(1, len(cuts)):
            checkpoint()
            options = []
            for first in range(last - 1, -1, -1):
                options.append(self._extended(best[first], cuts[first], cuts[last]))
                if options[-1].excess > best[first].excess + self.aim.most_ii:  # a longer part is hopeless
                    break
            best.append(min(options))
        return best[-1]

    def _extended(self, before: Parts, start: _Cut, end: _Cut) -> Parts:
        """Give some parts with a further one, which lies between two cuts."""
        ii, aim = self._ii(start, end), self.aim
        iterations = self.loop.trips * max(self.iterations[end.place] - self.iterations[start.place], 1)
        cycles = iterations * ii * (1 + _UNEVENNESS * ii / aim.most_ii)
        parts = Parts(before.excess + max(ii - aim.most_ii, 0), before.cycles + cycles, before.cuts, before.buffers)
        if start is self.start:
            return parts
        cuts, buffers = (*parts.cuts, start.place), parts.buffers + start.buffered
        return Parts(parts.excess, parts.cycles + aim.part_cycles, cuts, buffers)

    def _ii(self, start: _Cut, end: _Cut) -> float:
        def between(totals: list[float]) -> float:
            return totals[end.place] - totals[start.place]

        crossing = _BUFFER_SLOTS * (start.buffered + end.buffered)
        slots = between(self.slots) + crossing + start.repeating + _FRAME_SLOTS / self.aim.jam
        loads, stores = between(self.loads) + start.buffered, between(self.stores) + end.buffered
        if self.aim.jam > 1:  # the copies share many loads, and the rare accesses need no port of their own
            loads = stores = 0
        return max(self.capacity.demands(slots, loads, stores).values())

    def _slots(self, item: Item) -> float:
        steering = _LOOP_SLOTS * len(list(loops_of([item])))
        return steering / self.aim.jam + sum(map(self._op_slots, ops_of([item])))

    def _op_slots(self, op: Op) -> float:
        """Give the slots that an op takes for each copy of the loop's body."""
        slots = self.profile.cost(op).slots
        if is_access(op) or op.opcode == "phi":  # for a gate, or for starting anew
            slots += 1
        if op.size:
            slots += 2 * _NARROW_SLOTS if OPCODES[op.opcode].writes else _NARROW_SLOTS
        is_work = is_access(op) or op.id in self.profile.data
        is_copied = is_work and self.loop.label in self.profile.varies[op.id]
        return slots if is_copied else slots / self.aim.jam

    @cached_property
    def _cuts(self) -> list[_Cut]:
        """The legal cuts that are worth comparing, in order."""
        body, cuts = BodyCuts(self.loop, self.profile.space.nest), {}
        for index in range(1, self.end.place):
            checkpoint()
            crossing = body.crossing(index)
            if (self.aim.may_buffer or not crossing.buffered) and body.obstacle(index) is None:
                repeating = sum(self._op_slots(self.loop.defined[id]) for id in crossing.repeated)
                cuts[index] = _Cut(index, len(crossing.buffered), repeating)
        legal = [cuts[index] for index in sorted(self._allowed_by_memory(set(cuts)))]
        step = max(math.ceil(len(legal) / _MOST_CUTS), 1)
        groups = (legal[first : first + step] for first in range(0, len(legal), step))
        return [min(group, key=lambda cut: cut.buffered) for group in groups]

    def _allowed_by_memory(self, places: set[int]) -> set[int]:
        """Leave out each cut between two items that must keep their order. The furthest pairs are asked first."""
        body, relation = self.loop.body, analyses_of(self.profile.space.nest).dependences
        accessing = [index for index, item in enumerate(body) if any(map(is_access, ops_of([item])))]
        for later in reversed(accessing):
            for earlier in accessing:
                between = range(earlier + 1, later + 1)
                if places.isdisjoint(between):
                    break
                if reversed_pair(relation, self.loop, [body[earlier]], [body[later]]):
                    places = places.difference(between)
        return places


def _totals(amounts: Iterable[float]) -> list[float]:
    return list(accumulate(amounts, initial=0.0))


def _iterations(item: Item) -> float:
    """Give the iterations that an item takes of the flattened loop. An op takes none of its own."""
    return item.trips * max(sum(map(_iterations, item.body)), 1) if isinstance(item, Loop) else 0
