"""The orderings that memory needs: between accesses that may depend, and from every store to the return."""

from dataclasses import replace
from typing import TYPE_CHECKING

from mapper.analysis.graph_dependences import FARTHEST, GraphDependences
from mapper.ir.graph import Graph, Order
from mapper.ir.opcodes import OPCODES, RETURNS
from mapper.ir.ops import Op
from mapper.support.deadline import checkpoint

if TYPE_CHECKING:
    from mapper.analysis.distances import Distances

_HUB_ACCESSES = 6  # if an access awaits more than this many, one token from the return is cheaper than theirs

# Accesses this many iterations back may be awaited through the return. An iteration seldom spans more IIs.
_HUB_DISTANCE = 3


def with_orders(graph: Graph, distances: "Distances | None" = None, iterations: int | None = None) -> Graph:
    """Give the graph with the orderings that its accesses need."""
    return replace(graph, orders=missing_orders(graph, distances, iterations))


def missing_orders(
    graph: Graph, distances: "Distances | None" = None, iterations: int | None = None
) -> tuple[Order, ...]:
    """Give the orderings that neither the flow of values nor other orderings imply. The shortest are taken first."""
    if not any(OPCODES[op.opcode].writes for op in graph.ops):
        return ()
    dependences = GraphDependences(graph, distances, iterations)
    precedence = _Precedence(graph, dependences)
    wanted = {op.id: dependences.sources(place, FARTHEST) for place, op in enumerate(dependences.accesses)}
    for distance in range(FARTHEST + 1):
        awaited = precedence.extend(distance)
        if not any(sources & ~awaited[id] for id, sources in wanted.items()):
            break
    return tuple(precedence.orders)


class _Precedence:
    """The accesses that each op waits for. A set of accesses is an integer with one bit for each."""

    def __init__(self, graph: Graph, dependences: GraphDependences) -> None:
        self.ops = sorted(graph.ops, key=lambda op: op.opcode in RETURNS)
        self.dependences = dependences
        self.place = {op.id: place for place, op in enumerate(dependences.accesses)}
        self.orders: list[Order] = []
        self.edges = {op.id: [(ref.id, ref.distance) for ref in op.refs] for op in graph.ops}
        self.awaited: list[dict[int, int]] = []  # by distance and op: the accesses of that many iterations before

    def extend(self, distance: int) -> dict[int, int]:
        """Add the orderings of this distance. All shorter ones must be there."""
        awaited = dict(self.awaited[-1]) if distance else {op.id: self._itself(op) for op in self.ops}
        self.awaited.append(awaited)
        for op in self.ops:
            for source, length in self.edges[op.id]:
                if length <= distance:
                    awaited[op.id] |= self.awaited[distance - length][source]
            if op.id in self.place:
                checkpoint()
                self._order(op, self.dependences.sources(self.place[op.id], distance), distance)
            elif op.opcode in RETURNS:
                self._order(op, self.dependences.stores, distance)
        return awaited

    def _itself(self, op: Op) -> int:
        return 1 << self.place[op.id] if op.id in self.place else 0

    def _order(self, op: Op, wanted: int, distance: int) -> None:
        """Order an op after the wanted accesses. The latest is taken first, since it may wait for the others.

        If many lie far back, they are awaited through the return, which waits for them anyway.
        """
        missing = wanted & ~self.awaited[distance][op.id]
        last = self.ops[-1]
        is_many = distance >= _HUB_DISTANCE and (missing & self.awaited[0][last.id]).bit_count() > _HUB_ACCESSES
        if is_many and last.opcode in RETURNS:
            self.orders.append(Order(last.id, op.id, distance))
            self.edges[op.id].append((last.id, distance))
            self.awaited[distance][op.id] |= self.awaited[0][last.id]
        while missing := wanted & ~self.awaited[distance][op.id]:
            latest = self.dependences.accesses[missing.bit_length() - 1]
            self.orders.append(Order(latest.id, op.id, distance))
            self.edges[op.id].append((latest.id, distance))
            self.awaited[distance][op.id] |= self.awaited[0][latest.id]
