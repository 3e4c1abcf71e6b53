"""The fewest passes between two accesses of a nest that touch one word, once the nest is flattened.

Each trip of an innermost loop is a pass. So the distance is at least the passes that are left of the loops which
the first access is in, plus those that are over of the second's, plus those of the trips between.
"""

from collections.abc import Hashable, Iterable
from functools import cache, partial

from mapper.analysis.instances import Instance
from mapper.analysis.polyhedra import ALONE, Polyhedra, Scope, anyhow
from mapper.analysis.polynomials import Polynomials, depth_shared
from mapper.ir.nest import Item, Loop, Nest
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Const

_STREAM_PAIRS = 100  # of two streams, past which they are tested as wholes

_TESTED_PAIRS = 8000  # questions about one graph; each takes a millisecond, and the rest are taken to meet


class Distances:
    def __init__(self, nest: Nest) -> None:
        self.ops, self.test = nest.by_id, Polyhedra(nest)
        self._streams: dict[int, tuple[int, int]] = {}  # by access: the first of its stream, and its offset
        self._members: dict[int, list[int]] = {}
        self._known: dict[Hashable, int | None] = {}
        self._reached: set[Hashable] = set()  # copies that are as near with their guards as without
        self._needs_guard, self._row_of = cache(self._is_kept_by_guard), cache(self._row)
        firsts: dict[Hashable, int] = {}
        for op in filter(is_access, self.ops.values()):
            place = self.test.values.places[op.id]
            address = self.test.values.address(op, place.guard)
            things = (self.test.values.atoms[atom] for monomial in address or () for atom in monomial)
            is_plain = address is not None and not any(isinstance(thing, Const) for thing in things)
            moving = frozenset((m, f) for m, f in (address or {}).items() if m) if is_plain else op.id
            first = firsts.setdefault((moving, op.opcode, place.loops and place.loops[-1].identity), op.id)
            self._streams[op.id] = first, (address or {}).get((), 0)
            self._members.setdefault(first, []).append(self._streams[op.id][1])

    def between(self, first: int, second: int) -> int | None:
        """From a run of one access to a later run of another, by their ids. None if they never meet so.

        Long streams of different loops are tested as wholes, since they have too many pairs. Pairs that differ only in
        their guards share a test without those, and are tested alone only while that gains something.
        """
        (ours, here), (theirs, there) = self._streams[first], self._streams[second]
        places = self.test.values.places[first], self.test.values.places[second]
        if not depth_shared(places[0].loops, places[1].loops) and places[0].path > places[1].path:
            return None
        if not places[0].loops and not places[1].loops:  # the test on the graph knows as much
            return 0
        is_apart = depth_shared(places[0].loops, places[1].loops) < min(len(place.loops) for place in places)
        heres, theres = self._members[ours], self._members[theirs]
        if is_apart and len(heres) * len(theres) > _STREAM_PAIRS:
            offsets = range(min(heres) - max(theres), max(heres) - min(theres) + 1)
            return self._least(first, second, (ours, theirs), Scope(offsets, guarded=False))
        row = self._row_of(first) if self._row_of(first) == self._row_of(second) else None
        return self._least(first, second, (ours, theirs, here - there, row), Scope(guarded=False, row=row))

    def _row(self, access: int) -> int | None:
        return self.test.row_length(self.ops[access])

    def _is_kept_by_guard(self, access: int) -> bool:
        """A guard keeps an access within its row, which helps only where the loops' bounds do that too."""
        place = self.test.values.places[access]
        address = self.test.values.address(self.ops[access], place.guard)
        return self._is_bounded(place.loops) or any(monomial[1:] for monomial in address or ())

    def _is_bounded(self, loops: tuple[Loop, ...]) -> bool:
        """Whether their lengths follow from constants and counters alone."""
        values = self.test.values
        extents = (values.extent(loop) for loop in loops)
        return all(
            each and all(isinstance(values.atoms[a], Loop) or values.nest.ranges for m in each.left for a in m)
            for each in extents
        )

    def _least(self, first: int, second: int, alike: Hashable, scope: Scope) -> int | None:
        """From the innermost loop outwards, until nothing nearer can come."""
        ours, theirs = self.test.values.places[first], self.test.values.places[second]
        if self._asked(first, second, None, alike, scope) is None:
            return None
        needs_guards = not scope.offsets and self._needs_guard(first) and self._needs_guard(second)
        shared, least = depth_shared(ours.loops, theirs.loops), None
        for depth in reversed(range(shared + (ours.path < theirs.path))):
            found = loose = self._asked(first, second, depth, alike, scope)
            if loose is None or (least is not None and loose >= least):
                continue
            if needs_guards and (alike, depth) not in self._reached:
                found = self._asked(first, second, depth, (alike, ours.guard, theirs.guard), ALONE)
                self._reached.update([(alike, depth)] * (found == loose))
            if found is not None:
                found = max(found, depth < shared)
                least = found if least is None else min(least, found)
            if least is not None and least <= 1:
                break
        return least

    def _asked(self, first: int, second: int, depth: int | None, key: Hashable, scope: Scope) -> int | None:
        """In the same trips down to `depth`, or else in any."""
        if (key, depth) not in self._known:
            if len(self._known) >= _TESTED_PAIRS:
                return 0
            relation = anyhow if depth is None else partial(self._relation, depth)
            self._known[key, depth] = self.test.least(self.ops[first], self.ops[second], depth or 0, relation, scope)
        return self._known[key, depth]

    def _relation(self, depth: int, a: Instance, b: Instance) -> list[str]:
        """In the same trips down to this depth, and the second later."""
        values, ours, theirs = self.test.values, a.place.loops, b.place.loops
        if depth == depth_shared(ours, theirs):
            return [_apart(values, a, b, depth, str(int(bool(ours[depth:] and theirs[depth:]))))]
        later = f"{b.trip(ours[depth])} > {a.trip(ours[depth])}"
        if not self._is_bounded((*ours[depth + 1 :], *theirs[depth + 1 :])):  # they may take a single pass
            return [later]
        between = f"{_fewest(values, ours[depth].body)} * ({b.trip(ours[depth])} - {a.trip(ours[depth])} - 1) + 1"
        return [f"{later} and {_apart(values, a, b, depth + 1, between)}"]


def _apart(values: Polynomials, a: Instance, b: Instance, depth: int, between: str) -> str:
    facts, terms = [], [between]
    for loop in a.place.loops[depth:]:
        if (extent := values.extent(loop)) and (left := a.text(extent.left)):
            rest = f"ar{values.atom(loop)}"
            facts.append(f"{extent.stride} * {rest} <= {left} < {extent.stride} * {rest} + {extent.stride}")
            terms.append(f"{_fewest(values, loop.body)} * {rest}")
    terms += [f"{_fewest(values, loop.body)} * {b.trip(loop)}" for loop in b.place.loops[depth:]]
    return " and ".join([*facts, f"d = {' + '.join(terms)}"])


def _fewest(values: Polynomials, items: Iterable[Item]) -> int:
    """The passes that one trip is sure to take."""
    total = 0
    for loop in (item for item in items if isinstance(item, Loop)):
        extent = None if loop.guard else values.extent(loop)
        is_constant = extent is not None and set(extent.left) <= {(), (values.atom(loop),)}
        trips = max(extent.left.get((), 0), 0) // extent.stride + 1 if extent and is_constant else 1
        total += 1 if loop.guard else trips * _fewest(values, loop.body)
    return total or 1
