"""The fewest passes between two accesses of a nest that touch one word, once the nest is flattened.

Each trip of an innermost loop is a pass. So the distance is at least the passes that are left of the loops which
the first access is in, plus those that are over of the second's, plus those of the trips between.
"""

from collections.abc import Iterable, Iterator

from mapper.dfg.analysis.polyhedra import Instance, Polyhedra
from mapper.dfg.analysis.polynomials import Polynomials, depth_shared
from mapper.ir.nest import Item, Loop, Nest
from mapper.ir.ops import Op
from mapper.support.tuning import TUNING


class Distances:
    def __init__(self, nest: Nest, may_alias: bool) -> None:
        self.ops, self.test = nest.by_id, Polyhedra(nest, may_alias)
        self._known: dict[tuple[int, int], int | None] = {}
        self._ever: dict[frozenset[int], bool] = {}

    def between(self, first: int, second: int) -> int | None:
        """From a run of one access to a later run of another, by their ids. None if they never meet so."""
        if (first, second) not in self._known:
            if len(self._ever) > TUNING.tested_pairs:
                return 0
            pair, ops = frozenset((first, second)), (self.ops[first], self.ops[second])
            if pair not in self._ever:
                self._ever[pair] = self.test.can_meet(*ops, 0)
            found = [each for each in self._by_level(*ops) if each is not None] if self._ever[pair] else []
            self._known[first, second] = min(found, default=None)
        return self._known[first, second]

    def _by_level(self, first: Op, second: Op) -> Iterator[int | None]:
        values = self.test.values
        ours, theirs = values.places[first.id], values.places[second.id]
        shared = depth_shared(ours.loops, theirs.loops)
        for depth in range(shared + (ours.path < theirs.path)):

            def relation(a: Instance, b: Instance, depth: int = depth) -> list[str]:
                if depth == shared:
                    return [_apart(values, a, b, depth, str(int(bool(ours.loops[depth:] and theirs.loops[depth:]))))]
                loop = ours.loops[depth]
                between = f"{_fewest(values, loop.body)} * ({b.trip(loop)} - {a.trip(loop)} - 1) + 1"
                return [f"{b.trip(loop)} > {a.trip(loop)} and {_apart(values, a, b, depth + 1, between)}"]

            yield self.test.least(first, second, depth, relation)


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
