"""An affine part: its statements in the source's order, and the dependences that any other order must keep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import islpy as isl

from mapper.ir.nest import Item, Loop, Nest
from mapper.ir.ops import Op
from mapper.loops.affine.dependences import Dependence, dependences_of
from mapper.loops.affine.order import Order, Statement, statements_of, times_of
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.scanning import scanned
from mapper.loops.affine.sets import Refusal
from mapper.loops.affine.statements import Statements
from mapper.loops.loop_primitive import reversal


@dataclass(frozen=True)
class Part:
    reader: Reader
    order: Order
    dependences: Sequence[Dependence]

    @property
    def statements(self) -> list[Statement]:
        return list(statements_of(self.order))

    def reversed_by(self, order: Order) -> tuple[Op, Op] | None:
        """Find two accesses with a dependence that an order does not keep."""
        times = times_of(order)
        not_earlier = times.lex_ge_union_map(times)
        broken = (each for each in self.dependences if not not_earlier.is_disjoint(isl.UnionMap.from_map(each.pairs)))
        return next((each.ops for each in broken), None)

    def first_legal(self, orders: Iterable[Order]) -> Order | None:
        return next((order for order in orders if self.reversed_by(order) is None), None)

    def in_order(self, order: Order) -> tuple[Item, ...]:
        """Give the part's loops in another order. This refuses one that breaks a dependence."""
        times = times_of(order)
        assert times.is_single_valued() and times.domain().is_equal(times_of(self.order).domain())
        if cause := reversal(self.reversed_by(order)):
            raise Refusal(cause)
        return scanned(order, self.reader)


def read_part(nest: Nest, loops: Sequence[Loop]) -> Part:
    """Read some neighbouring loops, or refuse them if they are not affine."""
    reader = Reader(nest, loops)
    statements = Statements(reader)
    if not statements.order:
        raise Refusal("it stores nothing")
    return Part(reader, statements.order, dependences_of(statements.accesses, reader))
