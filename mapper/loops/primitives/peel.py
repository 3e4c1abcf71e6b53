"""`peel(L, first, last=0)`: so many of a loop's first and last iterations become straight code.

    for i in 0..n:                       ->   if n > 0: b[0] = a[0] + a[0]
      b[i] = a[i] + a[max(i - 1, 0)]          for i in 1..n:
                                                b[i] = a[i] + a[i - 1]

The conditions that tell those iterations from the others fold away. The loops inside a peeled iteration get the next
free labels. It is always legal, since the order stays.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.affine.pieces import in_pieces, span_to_divide
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.reordering import AffinePrimitive
from mapper.loops.affine.sets import Refusal

MOST_PEELED = 16  # at each end


@dataclass(frozen=True)
class Peel(AffinePrimitive):
    first: int
    last: int = 0

    name = "peel"
    saying = "borders peeled"

    def replacement(self, loop: Loop, nest: Nest) -> Iterable[Item]:
        if not 1 <= max(self.first, self.last) <= MOST_PEELED:
            raise Refusal(f"it peels at least 1 iteration, and at most {MOST_PEELED} at each end")
        reader = Reader(nest, [loop])
        span = span_to_divide(loop, reader)
        heads = [span.done.add_constant_val(-number).zero_set() for number in range(self.first)]
        rest = span.done.add_constant_val(-self.first).nonneg_set()
        middle = span.left.add_constant_val(-self.last).nonneg_set()
        tails = [span.left.add_constant_val(-number).zero_set() for number in reversed(range(self.last))]
        return in_pieces(loop, reader, [*heads, *(rest.intersect(each) for each in (middle, *tails))])

    def copies(self, loop: Loop, nest: Nest) -> int:
        return self.first + 1 + self.last
