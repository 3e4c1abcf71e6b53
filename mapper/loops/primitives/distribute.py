"""`distribute(L, k)`: a loop around several loops is cut in two, after the first k of those.

The second gets a new label.

    for i:              ->   for i:
      for j: first             for j: first
      for k: second          for i:
                               for k: second

It is legal if only counters cross the cut, and the first part never touches what the second did in an earlier
iteration.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Copier, Item, Loop, Nest, conditions_of, loops_of, ops_of, reads_of
from mapper.ir.ops import Ref
from mapper.loops.counters import counting_ops, why_not_plainly_counted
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
        if cause := why_not_plainly_counted(loop, variant.nest):
            return cause
        obstacles = [_obstacle_to_cut(loop, variant.nest, index) for index in self._cuts(loop)]
        return None if None in obstacles else obstacles[-1]

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        nest, counting = variant.nest, counting_ops(loop)
        cut = next(index for index in self._cuts(loop) if _obstacle_to_cut(loop, nest, index) is None)
        repeated = {item.op.id for item in counting}

        def around(part: tuple[Item, ...]) -> Loop:
            own = (item for item in part if isinstance(item, Loop) or item.op.id not in repeated)
            return replace(loop, body=(*counting, *own))

        yield around(loop.body[:cut])
        second = replace(around(loop.body[cut:]), label=1 + max(each.label for each in loops_of(nest.body)))
        yield from Copier(nest.builder(), {}).copy([second])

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


def _obstacle_to_cut(loop: Loop, nest: Nest, index: int) -> str | None:
    first, second = loop.body[:index], loop.body[index:]
    own = {op.id for op in ops_of(first)} - {item.op.id for item in counting_ops(loop)}
    if any(isinstance(read, Ref) and read.id in own for read in (*reads_of(second), *conditions_of(second))):
        return "the second part uses a value that the first computes"

    def is_earlier(in_second: Instance, in_first: Instance) -> list[str]:
        return [f"{in_second.iteration(loop)} < {in_first.iteration(loop)}"]

    return reversal(analyses_of(nest).dependences.find(second, first, nest.depth_of(loop), is_earlier))
