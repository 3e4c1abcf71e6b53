"""`split(L, boundary=1)`: a loop's range is divided where a condition on its counter changes.

    for j in 0..n:            ->   for j in 0..min(n, i):
      if j < i: first                first
      else: second                 for j in max(0, i)..n:
                                     second

The boundaries are numbered from 1 in program order. After those of conditions come the iterations in which two accesses
meet, as `d[i][j]` meets `d[i][k]` where `j == k`. Such a single iteration becomes straight code between two loops. The
first loop keeps the labels, and the others get the next free ones. It is always legal, since the order stays.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.affine.boundaries import boundaries_of
from mapper.loops.affine.pieces import in_pieces
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.reordering import AffinePrimitive
from mapper.loops.affine.sets import Refusal, everything, satisfying


@dataclass(frozen=True)
class Split(AffinePrimitive):
    boundary: int = 1

    name = "split"
    saying = "ranges split"

    def replacement(self, loop: Loop, nest: Nest) -> Iterable[Item]:
        reader = Reader(nest, [loop])
        boundaries = boundaries_of(loop, reader)
        if not boundaries:
            raise Refusal("no affine condition changes within its range, and no two accesses meet there")
        if not 1 <= self.boundary <= len(boundaries):
            raise Refusal(f"its boundaries are numbered from 1 to {len(boundaries)}")
        pieces, rest = [], everything()
        for cut in boundaries[self.boundary - 1]:
            pieces.append(rest.subtract(satisfying([cut])))
            rest = satisfying([cut])
        return in_pieces(loop, reader, [*pieces, rest])

    def copies(self, loop: Loop, nest: Nest) -> int:
        return 3
