"""`jam(L, factor, skew=0)`: an outer loop is unrolled, and the copies of each loop inside it become one.

This is unroll-and-jam.

    for i:                       ->   for i step 2:
      for j:                            for j:
        y[i] += a[i][j] * x[j]            y[i] += a[i][j] * x[j]
                                          y[i + 1] += a[i + 1][j] * x[j]

Each copy runs `skew` inner iterations behind the one before. `loops/skew.py` decides what is legal, and
`loops/jammer.py` does the work.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.jam_shape import shape_of
from mapper.loops.jammer import Jammer
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant
from mapper.loops.skew import obstacle_to_jamming
from mapper.loops.unroller import copies_of

_LARGEST_SKEW = 64  # no stencil needs more, and the bounds of a widened loop must not wrap


@dataclass(frozen=True)
class Jam(LoopPrimitive):
    factor: int
    skew: int = 0

    name = "jam"
    is_tiling = True
    copies_bodies = True
    stands_alone = True

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not self.factor:
            return "the factor must be at least 1"
        if self.skew > _LARGEST_SKEW:
            return f"the skew must be at most {_LARGEST_SKEW}"
        if self.factor == 1:
            return None
        if loop.is_innermost:
            return f"it has no loop inside; use unroll(L{self.loop}, {self.factor})"
        if any(isinstance(each, Jam) and each.loop == self.loop and each.factor > 1 for each in variant.schedule):
            return "it is jammed already; give it one factor"
        shape = shape_of(loop, variant.nest, self.skew)
        if isinstance(shape, str):
            return shape
        untiled = variant.untiled or variant.nest
        obstacles = (
            obstacle_to_jamming(each, untiled, self.factor, self.skew) for each in untiled.loops_labelled(self.loop)
        )
        return next(filter(None, obstacles), None)

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        nest, copies = variant.nest, self.copies(loop, variant.nest)
        if copies == 1:
            return [loop]
        shape = shape_of(loop, nest, self.skew)
        assert not isinstance(shape, str)
        return Jammer(loop, nest, copies, variant.grouping, shape, self.skew).items()

    def copies(self, loop: Loop, nest: Nest) -> int:
        return copies_of(loop, nest, self.factor)

    @classmethod
    def said(cls, primitives: Sequence[Self], nest: Nest) -> str:
        (jam,) = primitives
        loop = nest.loops_labelled(jam.loop)[0]
        saying = f"line {loop.line} unrolled and jammed by {jam.copies(loop, nest)}"
        return f"{saying} with a skew of {jam.skew}" if jam.skew else saying
