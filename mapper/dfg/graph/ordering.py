"""The orderings that memory needs: between accesses that can meet, and from every store to the return."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from mapper.dfg.analysis.dependences import Dependences
from mapper.ir.graph import Graph, Order
from mapper.ir.opcodes import OPCODES, RETURNS, is_access
from mapper.support.deadline import checkpoint


def missing_orders(graph: Graph, may_alias: bool) -> tuple[Order, ...]:
    """Those that the flow of values, or other orderings, do not imply already."""
    wanted = list(_wanted(graph, may_alias))
    known = _Precedence(graph)
    within = known.add_within_a_pass([order for order in wanted if not order.distance])
    return (*within, *known.add_across_passes([order for order in wanted if order.distance]))


class _Precedence:
    """Which op waits for which. Sets of ops, and of the edges that cross passes, are bits of an integer."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.position = {op.id: n for n, op in enumerate(sorted(graph.ops, key=lambda op: op.opcode in RETURNS))}
        self.follows: dict[int, int] = {}  # for each op: itself, and those that it waits for within a pass

    def add_within_a_pass(self, wanted: list[Order]) -> list[Order]:
        awaited, kept = defaultdict(list), []
        for order in wanted:
            awaited[order.after].append(order)
        for id, position in self.position.items():
            self.follows[id] = 1 << position
            for ref in self.graph.by_id[id].refs:
                self.follows[id] |= 0 if ref.distance else self.follows[ref.id]
            for order in sorted(awaited[id], key=lambda order: -self.position[order.before]):
                if not self._precedes(order.before, id):
                    self.follows[id] |= self.follows[order.before]
                    kept.append(order)
        return kept

    def add_across_passes(self, wanted: list[Order]) -> list[Order]:
        """An ordering is implied by an edge no longer than it that leaves after its start and lands before its end."""
        values = [Order(ref.id, op.id, ref.distance) for op in self.graph.ops for ref in op.refs if ref.distance]
        leaving, landing = {order.before: 0 for order in wanted}, {order.after: 0 for order in wanted}
        edges = [(edge, False) for edge in values] + [(order, True) for order in wanted]
        edges.sort(key=lambda e: (e[0].distance, e[1], -self.position[e[0].before], self.position[e[0].after]))
        kept, bit = [], 1
        for edge, is_order in edges:
            if not (is_order and leaving[edge.before] & landing[edge.after]):
                leaving |= {id: bits | bit for id, bits in leaving.items() if self._precedes(id, edge.before)}
                landing |= {id: bits | bit for id, bits in landing.items() if self._precedes(edge.after, id)}
                kept += [edge] * is_order
                bit <<= 1
        return kept

    def _precedes(self, first: int, second: int) -> bool:
        return bool(self.follows[second] >> self.position[first] & 1)


def _wanted(graph: Graph, may_alias: bool) -> Iterator[Order]:
    accesses = [op for op in graph.ops if is_access(op)]
    stores = {op.id for op in accesses if OPCODES[op.opcode].writes}
    dependences = Dependences(graph, may_alias)
    for first, second in combinations(accesses, 2):
        if (first.id in stores or second.id in stores) and dependences.addresses.share_an_array(first, second):
            checkpoint()
            if (distance := dependences.distance(first, second, 0)) is not None:
                yield Order(first.id, second.id, distance)
            if first.stage >= second.stage and (distance := dependences.distance(second, first, 1)):
                yield Order(second.id, first.id, distance)
    yield from (Order(store, op.id, 0) for op in graph.ops if op.opcode in RETURNS for store in sorted(stores))
