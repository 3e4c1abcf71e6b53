"""`distribute(L, k)`: a loop around several loops is cut in two, after the first k of those.

The second gets a new label.

    for i:              ->   for i:
      for j: first             for j: first
      for k: second          for i:
                               for k: second

It is legal if the first part never touches what the second did in an earlier iteration, and whatever crosses the cut
can be computed again. `fission` cuts anywhere, and has buffers for the other values.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.loops.body_cut import BodyCuts, reversed_pair
from mapper.loops.counters import canonical_count
from mapper.loops.loop_primitive import LoopPrimitive, reversal
from mapper.loops.schedule import Variant


@dataclass(frozen=True)
class Distribute(LoopPrimitive):
    after: int

    name = "distribute"
    saying = "loops distributed"
    enables_more = True

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        for loop in reversed(list(loops_of(nest.body))):
            yield from (cls(loop.label, after) for after in range(1, len(_loop_indices(loop))))

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not 0 < self.after < len(_loop_indices(loop)):
            return f"the number of loops directly inside it is {len(_loop_indices(loop))}, and each part needs one"
        if not canonical_count(loop, variant.nest.builder()):
            return f"L{loop.label} is not a counted loop"
        cuts, obstacle = BodyCuts(loop, variant.nest, repeats_all_counting=True), None
        for index in self._cuts(loop):
            if (obstacle := _obstacle_to_cut(cuts, index)) is None:
                break
        return obstacle

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        cuts = BodyCuts(loop, variant.nest, repeats_all_counting=True)
        index = next(index for index in self._cuts(loop) if _obstacle_to_cut(cuts, index) is None)
        return cuts.loops(index, variant.nest.builder(), slots={})

    def transform(self, variant: Variant) -> Nest:
        return super().transform(variant).without_dead_ops()

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()

    def _cuts(self, loop: Loop) -> range:
        """Give the indices of the items at which the second part could begin."""
        indices = _loop_indices(loop)
        return range(indices[self.after - 1] + 1, indices[self.after] + 1)


def _loop_indices(loop: Loop) -> list[int]:
    return [index for index, item in enumerate(loop.body) if isinstance(item, Loop)]


def _obstacle_to_cut(cuts: BodyCuts, index: int) -> str | None:
    loop, relation = cuts.loop, analyses_of(cuts.nest).dependences
    if cuts.crossing(index).buffered:
        return "the second part uses a value that the first computes"
    return cuts.obstacle(index) or reversal(reversed_pair(relation, loop, loop.body[:index], loop.body[index:]))
