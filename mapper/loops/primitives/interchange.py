"""`interchange(L, M)`: the innermost loop M changes places with the loop L around it. Each keeps its label.

    for i:                 ->   for j:
      for j:                      for i:
        y[j] += a[i][j]             y[j] += a[i][j]

It is legal if no dependence goes forwards in one loop and backwards in the other. What the outer loop did on its own is
then done in every iteration, so it must not store.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Guarded, Item, Loop, Nest, guard_of, loops_of
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Independence, Ref
from mapper.loops.counters import canonical_count, why_not_plainly_counted
from mapper.loops.loop_primitive import LoopPrimitive, reversal
from mapper.loops.schedule import Label, Variant


@dataclass(frozen=True)
class Interchange(LoopPrimitive):
    inner: Label

    name = "interchange"
    saying = "loops interchanged"

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        for outer in loops_of(nest.body):
            inside = list(loops_of(outer.body))
            if len(inside) == 1:
                yield cls(outer.label, inside[0].label)

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        nest, outer, inside = variant.nest, loop, list(loops_of(loop.body))
        if [each.label for each in inside] != [self.inner]:
            return f"L{self.inner} must be the only loop inside L{self.loop}"
        (inner,) = inside
        if cause := why_not_plainly_counted(outer, nest) or why_not_plainly_counted(inner, nest):
            return cause
        count = canonical_count(inner, nest.builder())
        assert count is not None
        if any(map(outer.varies, (count.bound, *inner.guard, *(phi.operands[0] for phi in inner.phis)))):
            return f"the bounds of L{self.inner} change with L{self.loop}"
        if any(OPCODES[item.op.opcode].writes for item in outer.ops):
            return f"L{self.loop} has a store outside L{self.inner}"

        def is_crossed(a: Instance, b: Instance) -> list[str]:
            return [f"{a.iteration(outer)} < {b.iteration(outer)} and {a.iteration(inner)} > {b.iteration(inner)}"]

        relation = analyses_of(nest).dependences
        repeated_load = next(relation.conflicting_pairs(outer.ops, [inner]), None)
        return reversal(repeated_load or relation.find([inner], [inner], nest.depth_of(outer), is_crossed))

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        outer, (inner,) = loop, loops_of(loop.body)
        steering = (*inner.again, *(phi.operands[1] for phi in inner.phis))
        steering_ids = {value.id for value in steering if isinstance(value, Ref)}
        counting = [Guarded(item.op, ()) for item in inner.ops if item.op.id in steering_ids]
        work = [item for item in inner.ops if item.op.id not in steering_ids]
        index = outer.body.index(inner)
        swapped = replace(outer, guard=(), body=(*outer.body[:index], *work, *outer.body[index + 1 :]))
        yield replace(inner, guard=guard_of((*outer.guard, *inner.guard)), body=(*counting, swapped))

    def keeps(self, fact: Independence) -> bool:
        """The loop that moves outwards may take over dependences that the other carried."""
        return fact.loop != self.inner

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()
