"""An affine part: its statements in the source's order, and the dependences that any other order must keep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import islpy as isl

from mapper.ir.nest import Item, Loop, Nest
from mapper.ir.ops import Op
from mapper.loops.affine.dependences import Dependence, dependences_of
from mapper.loops.affine.order import Band, Order, Statement, statements_of, times_of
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
        broken = self._first_within(times.lex_ge_union_map(times))
        return broken.ops if broken else None

    def first_legal(self, orders: Iterable[Order]) -> Order | None:
        return next((order for order in orders if self.reversed_by(order) is None), None)

    def in_order(self, order: Order) -> tuple[Item, ...]:
        """Give the part's loops in another order. This refuses one that breaks a dependence."""
        times = times_of(order)
        assert times.is_single_valued() and times.domain().is_equal(times_of(self.order).domain())
        if cause := reversal(self.reversed_by(order)):
            raise Refusal(cause)
        return scanned(self._with_independence(order, ()), self.reader)

    def _with_independence(self, body: Order, around: tuple[Band, ...]) -> Order:
        """Note which bands carry no dependence. That spares later steps many questions, and some they cannot answer."""
        nodes: list[Band | Statement] = []
        for node in body:
            if isinstance(node, Band):
                bands, inside = (*around, node), list(statements_of(node.body))
                across = _in_one_iteration(around, inside).subtract(_in_one_iteration(bands, inside))
                is_independent = self._first_within(across) is None
                node = replace(node, body=self._with_independence(node.body, bands), is_independent=is_independent)
            nodes.append(node)
        return tuple(nodes)

    def _first_within(self, pairs: isl.UnionMap) -> Dependence | None:
        found = (each for each in self.dependences if not pairs.is_disjoint(isl.UnionMap.from_map(each.pairs)))
        return next(found, None)


def _in_one_iteration(bands: tuple[Band, ...], statements: Iterable[Statement]) -> isl.UnionMap:
    """Give the pairs of instances to which all these bands give the same values."""
    maps = (each.map_to([band.values[each.name] for band in bands]) for each in statements)
    values = reduce(isl.UnionMap.union, map(isl.UnionMap.from_map, maps))
    return values.apply_range(values.reverse())


def read_part(nest: Nest, loops: Sequence[Loop]) -> Part:
    """Read some neighbouring loops, or refuse them if they are not affine."""
    reader = Reader(nest, loops)
    statements = Statements(reader)
    if not statements.order:
        raise Refusal("it stores nothing")
    return Part(reader, statements.order, dependences_of(statements.accesses, reader))
