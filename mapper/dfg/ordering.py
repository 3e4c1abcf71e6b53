"""The orderings that memory needs: between accesses that can meet, and from every store to the return."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from mapper.deadline import checkpoint
from mapper.dfg.dependences import Dependences
from mapper.ir.graph import Graph, Order
from mapper.ir.opcodes import OPCODES, RETURNS, is_access


def missing_orders(graph: Graph, may_alias: bool) -> tuple[Order, ...]:
    """Those that the flow of values, or other orderings, do not imply already."""
    wanted = list(_wanted(graph, may_alias))
    position = {op.id: n for n, op in enumerate(sorted(graph.ops, key=lambda op: op.opcode in RETURNS))}
    awaited = defaultdict(list)
    for order in wanted:
        if not order.distance:
            awaited[order.after].append(order)
    kept = []
    follows: dict[int, int] = {}  # for each op, a bit for itself and for each that it waits for within a pass
    for id in position:
        follows[id] = 1 << position[id]
        for ref in graph.by_id[id].refs:
            follows[id] |= 0 if ref.distance else follows[ref.id]
        for order in sorted(awaited[id], key=lambda order: -position[order.before]):
            if not follows[id] >> position[order.before] & 1:
                follows[id] |= follows[order.before]
                kept.append(order)
    crossing = [Order(ref.id, op.id, ref.distance) for op in graph.ops for ref in op.refs if ref.distance]
    for order in sorted(wanted, key=lambda order: (order.distance, -position[order.before], position[order.after])):
        if order.distance and not any(
            known.distance <= order.distance
            and follows[known.before] >> position[order.before] & follows[order.after] >> position[known.after] & 1
            for known in reversed(crossing)
        ):
            crossing.append(order)
            kept.append(order)
    return tuple(kept)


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
