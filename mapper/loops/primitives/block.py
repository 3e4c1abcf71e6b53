"""`block(L, size)`: a triangle is done in blocks of rows, each a rectangle and then a small triangle.

    for i:                       ->   for i step 2:
      for j in 0..i:                    for j in 0..i:
        x[i] -= a[i][j] * x[j]            x[i] -= a[i][j] * x[j]
      x[i] /= d[i]                        x[i + 1] -= a[i + 1][j] * x[j]
                                        x[i] /= d[i]
                                        x[i + 1] -= a[i + 1][i] * x[i]
                                        x[i + 1] /= d[i + 1]

Each row needs the one before, so `jam` is not legal. But it does so only in its last few columns, which become straight
code. If the size does not divide the rows, the first block is the short one, since it has the smallest rectangle.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import islpy as isl

from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.loops.affine.order import Band, Order, Statement, statements_of
from mapper.loops.affine.part import read_part
from mapper.loops.affine.reordering import AffinePrimitive
from mapper.loops.affine.sets import Refusal, affine_form, function_of
from mapper.loops.affine.statements import span_of, why_closed

_LARGEST = 16


@dataclass(frozen=True)
class Block(AffinePrimitive):
    size: int

    name = "block"
    saying = "triangles done in blocks"

    def replacement(self, loop: Loop, nest: Nest) -> Iterable[Item]:
        if not 2 <= self.size <= _LARGEST:
            raise Refusal(f"the size must be from 2 to {_LARGEST}")
        if len(inside := list(loops_of(loop.body))) != 1:
            raise Refusal("it must have just one loop inside")
        part = read_part(nest, [loop])
        if cause := why_closed(inside[0], part.reader):
            raise Refusal(cause)
        (outer,), rows, columns = part.order, span_of(loop, part.reader), span_of(inside[0], part.reader)
        assert isinstance(outer, Band)
        place, inner = next(((at, each) for at, each in enumerate(outer.body) if isinstance(each, Band)), (0, None))
        last_column = affine_form(columns.last, part.reader.iterations(inside[0]).points)
        # The columns that each row has more than the one before.
        growth = last_column.slope(rows.atom).constant * rows.step * columns.step
        if inner is None or growth != 1:
            raise Refusal(f"L{inside[0].label} must store, and end one iteration later in each of L{loop.label}")

        def band(value: isl.PwAff, body: Order, direction: int = 1) -> Order:
            values = {statement.name: value for statement in part.statements}
            return Band(values, (), loop, direction, is_unrolled=True).around(body)

        # Blocks are counted from the end, so that the first is the short one. `block` runs up to 0, and in each block
        # `row` runs down to 0, which is why its bands go backwards.
        block = rows.left.scale_down_val(self.size).floor().neg()  # -(rows left // size)
        row = rows.left.mod_val(self.size)  # rows left % size
        columns_left = function_of(last_column).sub(columns.counter).scale_val(columns.step)
        # A row has one column in the triangle for each row before it in a whole block. Those are its last columns.
        rows_before = row.neg().add_constant_val(self.size - 1)
        in_triangle = rows_before.sub(columns_left).pos_set()  # columns_left < rows_before
        rectangle = inner.around(band(row, _within(inner.body, in_triangle.complement()), -1))
        triangle = band(columns_left, _within(inner.body, in_triangle), -1)
        body = (*band(row, outer.body[:place], -1), *rectangle, *band(row, (*triangle, *outer.body[place + 1 :]), -1))
        return part.in_order((Band({each.name: block for each in part.statements}, body, loop),))

    def copies(self, loop: Loop, nest: Nest) -> int:
        return self.size * (self.size + 1) // 2


def _within(body: Order, points: isl.Set) -> tuple[Statement, ...]:
    return tuple(replace(each, domain=each.domain.intersect(points)) for each in statements_of(body))
