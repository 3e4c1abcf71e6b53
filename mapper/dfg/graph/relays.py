"""On an array without links, a value that must outlast II cycles moves to another register, at the cost of a slot."""

from dataclasses import replace

from mapper.ir.graph import Graph
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder


def add_relays(graph: Graph) -> Graph:
    """Once each back edge leaves an op that can run after its reader, a whole pass fits in II cycles."""
    position = {op.id: index for index, op in enumerate(graph.ops)}
    emit = Builder(max(position) + 1)
    early = _feeding_back_edge_readers(graph)

    def relayed(operand: Operand, reader: Op) -> Operand:
        if not isinstance(operand, Ref) or not operand.distance:
            return operand
        if operand.distance == 1 and (operand.id not in early or position[operand.id] >= position[reader.id]):
            return operand
        value = replace(operand, distance=0)
        for _ in range(operand.distance):
            relay = Op(emit.fresh_id(), "mov", (value,), value.type, reader.line)
            emit.add(relay)
            value = Ref(relay.id, value.type, 1)
        return value

    ops = [op.reading([relayed(operand, op) for operand in op.operands]) for op in graph.ops]
    return replace(graph, ops=(*ops, *emit.made))


def _feeding_back_edge_readers(graph: Graph) -> set[int]:
    """The ops that read a back edge, and those that they need in the same pass."""
    found = {op.id for op in graph.ops if any(ref.distance for ref in op.refs)}
    for op in reversed(graph.ops):
        if op.id in found:
            found.update(ref.id for ref in op.refs if not ref.distance)
    return found
