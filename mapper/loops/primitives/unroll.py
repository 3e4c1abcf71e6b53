"""`unroll(L, factor)`: an innermost loop does several of its iterations in each new one.

    for i in 0..n:        ->   for i in 0..n step 2:
      b[i] = a[i]                b[i] = a[i]
                                 if i + 1 < n: b[i + 1] = a[i + 1]

It is always legal, since the order of the ops stays. `loops/unroller.py` does the work.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.types import bits
from mapper.loops.counters import canonical_count
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant
from mapper.loops.unroller import Unroller, copies_of, has_sums, walks_bytes


@dataclass(frozen=True)
class Unroll(LoopPrimitive):
    factor: int

    name = "unroll"
    is_tiling = True
    copies_bodies = True

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        count = canonical_count(loop, variant.nest.builder())
        if not self.factor:
            return "the factor must be at least 1"
        if not loop.is_innermost:
            return f"it is not an innermost loop; use jam(L{self.loop}, {self.factor})"
        if count and bits(count.phi.type) < 32:
            return "its counter is narrower than 32 bits"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        nest = variant.nest
        copies = self.copies(loop, nest)
        if copies == 1:
            return [loop]
        repeats_loads = has_sums(loop, nest) and not walks_bytes(loop, nest)
        return Unroller(loop, nest, copies, variant.grouping, repeats_loads).items()

    def copies(self, loop: Loop, nest: Nest) -> int:
        return copies_of(loop, nest, self.factor)

    @classmethod
    def said(cls, primitives: Sequence[Self], nest: Nest) -> str:
        loops = [nest.loops_labelled(each.loop)[0] for each in primitives]
        factors = [each.copies(loop, nest) for loop, each in zip(loops, primitives, strict=True)]
        if len(set(factors)) == 1 and len(loops) == sum(loop.is_innermost for loop in loops_of(nest.body)):
            return f"unrolled by {factors[0]}"
        return ", ".join(f"line {loop.line} unrolled by {factor}" for loop, factor in zip(loops, factors, strict=True))
