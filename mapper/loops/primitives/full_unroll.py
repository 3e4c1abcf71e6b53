"""`full_unroll(L)`: a loop of constant length becomes straight code.

for i in 0..2:   ->   a[0] = 0
  a[i] = 0            a[1] = 0
"""

from collections.abc import Iterator
from dataclasses import dataclass

from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.cleanup.single_trips import straight_code
from mapper.loops.counters import canonical_counts, constant_trips
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant


@dataclass(frozen=True)
class FullUnroll(LoopPrimitive):
    name = "full_unroll"
    step = "unroll-away"
    saying = "short loops unrolled away"
    is_tiling = True
    copies_bodies = True

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        return None if constant_trips(loop, variant.nest.builder()) else "its trip count is not a constant"

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        return straight_code(loop, self.copies(loop, variant.nest), variant.nest.builder())

    def copies(self, loop: Loop, nest: Nest) -> int:
        return constant_trips(loop, nest.builder()) or 1

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        """Clean up, and count the inner loops anew, since their bounds may have become constants."""
        return variant.cleaned_up().then("counters", canonical_counts).cleaned_up()
