"""The dependence distance between two accesses of a nest, in iterations of the one loop that flattening makes of it.

Each iteration of an innermost loop becomes one iteration of that flat loop. So the distance is at least the
iterations that the loops around the first access have yet to make, plus those that the loops around the second have
already made, plus all that lie between, idle ones included.

An unrolled nest has too many pairs to test each. Accesses whose addresses differ by constants form a *stream*, and
pairs from the same two streams share their answers as far as they can.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from math import gcd
from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.analysis.independent_loops import independent_loops
from mapper.analysis.instances import Instance
from mapper.analysis.nest_values import NestValues, Position, depth_shared
from mapper.analysis.relation import MOST_QUESTIONS, ONE_PAIR, Generality, any_direction
from mapper.ir.nest import Item, Loop, Nest, is_next_lane, phases_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op

_MOST_PAIRS = 30  # two streams that have more pairs than this are first tested as wholes
_FAR = 3  # streams that are so many iterations apart hold up nothing, so their members need no closer look
_UNGUARDED = Generality(ignores_guards=True)


class _Span(NamedTuple):
    """Some offsets, which are all among those from `least` to `most` in steps of `step`."""

    least: int
    most: int
    step: int  # 0 if they are all the same


class _Member(NamedTuple):
    stream: int  # the id of its stream's first access
    offset: int
    alone: _Span  # of just that offset


def _span(offsets: list[int]) -> _Span:
    return _Span(min(offsets), max(offsets), gcd(*(offset - offsets[0] for offset in offsets)))


class _Wholes(NamedTuple):
    """What holds for all pairs from two streams, at one depth."""

    carrier: Loop | None
    bound: int | None  # no pair is nearer than this. It is None if no pair meets
    are_long: bool
    are_in_one_loop: bool  # or one is in a loop around the other's
    are_outside_loops: bool


class Dependence(NamedTuple):
    distance: int
    carrier: Loop | None  # None if both accesses are in the same iteration of every loop around both


class Distances:
    def __init__(self, nest: Nest) -> None:
        self.ops, self.relation = nest.by_id, analyses_of(nest).dependences
        self.values = self.relation.values
        self._members: dict[int, _Member] = {}  # by an access's id
        self._offsets: dict[int, list[int]] = defaultdict(list)  # by stream
        self._answers: dict[Hashable, int | None] = {}
        self._directions: dict[Hashable, list[str]] = {}
        self._guards_gain_nothing: set[Hashable] = set()
        self._bounds_that_are_met: set[Hashable] = set()
        self._wholes = cache(self._as_wholes)
        self._guard_may_help = cache(self._is_bounded_by_guard)
        self._have_few_differences = cache(self._differences_are_few)
        self._unguarded = cache(lambda access: _UNGUARDED._replace(row=self.relation.row_length(self.ops[access])))
        self._idle_after = cache(lambda access, depth: _idle_after(self.ops[access], self.values, depth))
        firsts: dict[Hashable, int] = {}
        for op in filter(is_access, self.ops.values()):
            key, offset = self._stream_key(op)
            self._members[op.id] = member = _Member(firsts.setdefault(key, op.id), offset, _span([offset]))
            self._offsets[member.stream].append(offset)
        self._spans = {stream: _span(offsets) for stream, offsets in self._offsets.items()}

    def stream_of(self, access: int) -> int:
        return self._members[access].stream

    def nearest(self, first: int, second: int, depths: Sequence[int] | None = None) -> Dependence | None:
        """Give the nearest dependence from an execution of one access to a later one of another, if they ever meet.

        `depths` are their `possible_depths`, if the caller has those.
        """
        nearest = None
        for depth in self.possible_depths(first, second) if depths is None else depths:
            found = self._dependence_at(first, second, depth)
            if found and (nearest is None or found.distance < nearest.distance):
                nearest = found
                if nearest.distance <= 1:  # no loop further out can carry a nearer one
                    break
        return nearest

    def dependences(self, first: int, second: int) -> Iterator[Dependence]:
        """Give each way in which the second access may depend on the first, from the innermost loop outwards."""
        return filter(None, (self._dependence_at(first, second, each) for each in self.possible_depths(first, second)))

    def possible_depths(self, first: int, second: int) -> Sequence[int]:
        """Give the depths of the loops that could carry a dependence. At the depth below all, no loop carries it.

        They follow from the two accesses' streams, their order and their `Independence` alone.
        """
        here, there = self.values.positions[first], self.values.positions[second]
        shared = depth_shared(here.loops, there.loops)
        is_in_order = here.path < there.path and not self._are_side_by_side(here, there, shared)
        depths: Sequence[int] = range(shared if is_in_order else shared - 1, -1, -1)
        for loop in independent_loops(self.ops[first], self.ops[second], self.values, is_in_order=True):
            depths = [depth for depth in depths if not loop.rules_out(depth)]
        streams = self.stream_of(first), self.stream_of(second)
        return [depth for depth in depths if self._wholes(streams, depth).bound is not None]

    def _dependence_at(self, first: int, second: int, depth: int) -> Dependence | None:
        streams = self._members[first].stream, self._members[second].stream
        wholes = self._wholes(streams, depth)
        found = self._distance_at(first, second, depth, streams, wholes)
        if found is None:
            return None
        idle = self._idle_after(first, depth)
        return Dependence(max(found, 1) + idle, wholes.carrier) if wholes.carrier else Dependence(found + idle, None)

    def _are_side_by_side(self, here: Position, there: Position, shared: int) -> bool:
        """Say whether two positions are in different lanes of one phase, the first in the earlier lane."""
        if len(here.loops) == shared or len(there.loops) == shared:
            return False
        body = here.loops[shared - 1].body if shared else self.values.nest.body
        return all(is_next_lane(body[n + 1], body[n]) for n in range(here.path[shared], there.path[shared]))

    def _as_wholes(self, streams: tuple[int, int], depth: int) -> _Wholes:
        here, there = (self.values.positions[stream].loops for stream in streams)
        shared = depth_shared(here, there)
        are_long = len(self._offsets[streams[0]]) * len(self._offsets[streams[1]]) > _MOST_PAIRS
        bound: int | None = 0
        if are_long and (here or there):
            bound = self._of_all(*streams, depth, self._spans[streams[0]], self._spans[streams[1]])
        carrier = here[depth] if depth < shared else None
        return _Wholes(carrier, bound, are_long, shared == min(len(here), len(there)), not here and not there)

    def _distance_at(
        self, first: int, second: int, depth: int, streams: tuple[int, int], wholes: _Wholes
    ) -> int | None:
        """Give the distance of a dependence that the loop at `depth` carries, or None if there is none.

        Two long streams are first tested as wholes. If they come near each other, pairs in one loop are tested with
        their guards, until one proves to be as near as the wholes. Other pairs are tested without guards if many share
        each answer. Otherwise each access is tested against the other's whole stream, which takes fewer questions.
        """
        if wholes.are_outside_loops or wholes.bound is None:  # outside loops, the test on the graph knows as much
            return wholes.bound
        if not wholes.are_long:
            return self._of_pair(first, second, depth)
        if wholes.are_in_one_loop and (streams, depth) not in self._bounds_that_are_met:
            # In one loop, guards may keep all pairs further apart than the bound, until some pair shows otherwise.
            found = self._of_pair(first, second, depth)
            is_carried_outside = wholes.carrier is not None and not wholes.carrier.is_innermost
            if is_carried_outside and found is not None and found <= max(wholes.bound, 1):
                self._bounds_that_are_met.add((streams, depth))
            return found
        if wholes.bound >= _FAR:
            return wholes.bound
        if self._have_few_differences(*streams):
            return self._of_pair(first, second, depth, heeds_guards=False)
        return self._of_each_with_a_stream(first, second, depth)

    def _differences_are_few(self, ours: int, theirs: int) -> bool:
        """Say whether two streams have the same shape, so that many of their pairs share each answer."""
        our_offsets, their_offsets = set(self._offsets[ours]), set(self._offsets[theirs])
        differences = {our - their for our in our_offsets for their in their_offsets}
        return len(differences) <= 2 * (len(our_offsets) + len(their_offsets))

    def _of_each_with_a_stream(self, first: int, second: int, depth: int) -> int | None:
        """Bound a pair's distance by that between each access and the whole stream of the other."""
        ours, theirs = self._members[first], self._members[second]
        from_first = self._of_all(first, second, depth, ours.alone, self._spans[theirs.stream])
        if from_first is None:
            return None
        to_second = self._of_all(first, second, depth, self._spans[ours.stream], theirs.alone)
        return None if to_second is None else max(from_first, to_second)

    def _of_all(self, first: int, second: int, depth: int, ours: _Span, theirs: _Span) -> int | None:
        """Give the least distance between any members of two accesses' streams that have these offsets."""
        kind = self._members[first].stream, self._members[second].stream, ours, theirs
        if (kind, depth) in self._answers:  # this is by far the commonest case
            return self._answers[kind, depth]
        differences = range(ours.least - theirs.most, ours.most - theirs.least + 1, gcd(ours.step, theirs.step) or 1)
        return self._answer(first, second, depth, kind, Generality(differences, ignores_guards=True))

    def _of_pair(self, first: int, second: int, depth: int, heeds_guards: bool = True) -> int | None:
        ours, theirs = self._members[first], self._members[second]
        generality = self._unguarded(first)
        if generality != self._unguarded(second):
            generality = _UNGUARDED
        kind = ours.stream, theirs.stream, ours.offset - theirs.offset, generality.row
        if self._answer(first, second, None, kind, generality) is None:  # one question then serves for every depth
            return None
        found = self._answer(first, second, depth, kind, generality)
        if found is None or not heeds_guards:
            return found
        return self._with_guards(first, second, depth, kind, found)

    def _stream_key(self, access: Op) -> tuple[Hashable, int]:
        """Give what an access shares with the others of its stream, and its offset. One in a table stays alone."""
        position = self.values.positions[access.id]
        address = self.values.address(access, position.guard)
        if address is None:
            return access.id, 0
        if any(isinstance(self.values.things[atom], Const) for atom in address.atoms):
            return access.id, address.constant
        return (address.moving, access.opcode, position.innermost), address.constant

    def _is_bounded_by_guard(self, access: int) -> bool:
        """Say whether it is worth asking about this access again, with its guard taken into account.

        A guard can keep an access within its row. That helps only if the loops have known lengths, or if the address
        has a product of unknowns, such as `i * n`.
        """
        position = self.values.positions[access]
        address = self.values.address(self.ops[access], position.guard)
        return self._have_known_lengths(position.loops) or (address is not None and address.degree > 1)

    def _have_known_lengths(self, loops: tuple[Loop, ...]) -> bool:
        """Say whether the trip counts follow from constants and outer counters alone."""
        values = self.values
        for extent in map(values.extent, loops):
            if extent is None:
                return False
            if not values.nest.ranges and not all(isinstance(values.things[atom], Loop) for atom in extent.left.atoms):
                return False
        return True

    def _with_guards(self, first: int, second: int, depth: int, kind: Hashable, unguarded: int) -> int | None:
        """Ask again, for this very pair with its guards.

        If that gains nothing, other pairs of its kind are not asked.
        """
        may_help = self._guard_may_help(first) and self._guard_may_help(second)
        if not may_help or (kind, depth) in self._guards_gain_nothing:
            return unguarded
        guards = self.values.positions[first].guard, self.values.positions[second].guard
        found = self._answer(first, second, depth, (kind, *guards), ONE_PAIR)
        if found == unguarded:
            self._guards_gain_nothing.add((kind, depth))
        return found

    def _answer(self, first: int, second: int, depth: int | None, kind: Hashable, generality: Generality) -> int | None:
        """Give the distance of a dependence that the loop at `depth` carries, or None if there is none.

        If `depth` is None, any dependence counts, and the answer is 0 if there may be one. Pairs of the same `kind`
        share one answer. After `MOST_QUESTIONS`, each new question gets the cautious answer, 0.
        """
        key = kind, depth
        if key not in self._answers:
            if len(self._answers) >= MOST_QUESTIONS:
                return 0
            direction = any_direction if depth is None else partial(self._carried_at, depth)
            pair = self.ops[first], self.ops[second]
            self._answers[key] = self.relation.distance(*pair, depth or 0, direction, generality)
        return self._answers[key]

    def _carried_at(self, depth: int, first: Instance, second: Instance) -> list[str]:
        """Say that the second instance is the later one, and define `d` as the flat iterations between the two."""
        if (key := (depth, first.naming, second.naming)) not in self._directions:
            self._directions[key] = self._direction(depth, first, second)
        return self._directions[key]

    def _direction(self, depth: int, first: Instance, second: Instance) -> list[str]:
        ours, theirs = first.position.loops, second.position.loops
        if depth == depth_shared(ours, theirs):
            between = "1" if len(ours) > depth and len(theirs) > depth else "0"
            return [_distance(self.values, first, second, depth, between)]
        loop = ours[depth]
        is_later = f"{second.iteration(loop)} > {first.iteration(loop)}"
        if not self._have_known_lengths((*ours[depth + 1 :], *theirs[depth + 1 :])):  # they may take one iteration
            return [is_later]
        skipped = f"({second.iteration(loop)} - {first.iteration(loop)} - 1)"
        between = f"{_fewest_iterations(self.values, loop.body)} * {skipped} + 1"
        return [f"{is_later} and {_distance(self.values, first, second, depth + 1, between)}"]


def _distance(values: NestValues, first: Instance, second: Instance, depth: int, between: str) -> str:
    """Define `d` in isl's syntax, as the flat iterations from the first instance to the second.

    It is `between`, plus what the first's loops have yet to run and what the second's have run already. Only the loops
    from `depth` inwards count.
    """
    facts, terms = [], [between]
    for loop in first.position.loops[depth:]:
        if (extent := values.extent(loop)) and (left := first.text(extent.left)):
            rest = f"ar{values.atom(loop)}"  # the iterations that the loop has yet to make
            facts.append(f"0 <= {extent.stride} * {rest} <= {left} < {extent.stride} * {rest} + {extent.stride}")
            terms.append(f"{_fewest_iterations(values, loop.body)} * {rest}")
    for loop in second.position.loops[depth:]:
        terms.append(f"{_fewest_iterations(values, loop.body)} * {second.iteration(loop)}")
    return " and ".join([*facts, f"d = {' + '.join(terms)}"])


def _idle_after(access: Op, values: NestValues, depth: int) -> int:
    """Count the idle iterations that follow an access, until the iteration of its loop at this depth ends."""
    position, idle = values.positions[access.id], 0
    for level, loop in list(enumerate(position.loops))[depth:]:
        following = [inner for index, inner in loop.inner_loops if index > position.path[level + 1]]
        is_at_the_start = len(following) == len(loop.inner_loops)
        if is_at_the_start and OPCODES[access.opcode].reads:  # such a load may be repeated in all that follow
            continue
        if is_at_the_start:  # it shares an iteration with the first loop
            following = following[1:]
        idle += sum(each.is_idle for each in following)
    return idle


def _fewest_iterations(values: NestValues, body: Iterable[Item]) -> int:
    """Count the flat iterations that one run of a body is sure to take. A loop that is skipped takes one."""
    total = 0
    for loop, *_ in phases_of(body):
        if loop.guard:
            total += 1
            continue
        extent = values.extent(loop)
        length = extent.left.without(values.atom(loop)).as_number if extent else None
        trips = max(length, 0) // extent.stride + 1 if extent and length is not None else 1
        total += trips * _fewest_iterations(values, loop.body)
    return total or 1
