"""`reorder(L, distributed=0)`: the nest of L gets the order that isl's scheduler proposes.

    for i:                             ->   for k:
      for j:                                  for i in k + 1..n:
        for k in 0..min(i, j):                  a[i][k] /= a[k][k]
          a[i][j] -= a[i][k] * a[k][j]          for j in k + 1..n:
        if j < i: a[i][j] /= a[j][j]              a[i][j] -= a[i][k] * a[k][j]

Loops without dependences go as far out as they can, inside a loop that carries the dependences if there must be one.
That loop may run along diagonals. With `distributed=1`, statements share only the loops that they must, so the division
above gets a loop over `i` of its own. The nest must be affine; `loops/affine` does the work.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.affine.merging import merged
from mapper.loops.affine.order import Order, times_of
from mapper.loops.affine.part import read_part
from mapper.loops.affine.reordering import AffinePrimitive
from mapper.loops.affine.scheduler import proposed
from mapper.loops.affine.sets import Refusal
from mapper.loops.affine.tidying import with_few_guards, with_few_loops


@dataclass(frozen=True)
class Reorder(AffinePrimitive):
    distributed: int = 0

    name = "reorder"
    saying = "loops reordered"

    def replacement(self, loop: Loop, nest: Nest) -> Iterable[Item]:
        if self.distributed > 1:
            raise Refusal("distributed must be 0 or 1")
        source = read_part(nest, [loop])
        part = merged(source)
        order = with_few_guards(proposed(part), part)
        if not self.distributed:
            order = with_few_loops(order, part)
        if part is source and _are_alike(order, source.order):
            raise Refusal("isl proposes the order that it has already")
        return part.in_order(order)


def _are_alike(first: Order, second: Order) -> bool:
    ours, theirs = times_of(first), times_of(second)
    return ours.lex_lt_union_map(ours).is_equal(theirs.lex_lt_union_map(theirs))
