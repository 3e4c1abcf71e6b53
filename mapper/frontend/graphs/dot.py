"""Read mapper's own DOT: `7 [opcode=add]` is an op, and `3 -> 7 [operand=0, distance=1]` feeds it."""

from collections import defaultdict

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs.drawing import EDGE_KEYS, NODE_KEYS, Drawing
from mapper.frontend.graphs.sketch import Edge, Node, Sketch, number_in
from mapper.ir.opcodes import OPCODES
from mapper.support.errors import InputError


def read_own(drawing: Drawing, attributes: Attributes) -> Sketch:
    """Read the graph. Operands that have no number are taken in the order of the nodes that give them."""
    nodes, edges = [], []
    for item in drawing.nodes:
        item.note_unread(NODE_KEYS, attributes)
        nodes.append(Node(item.ends[0], item.settings.get("opcode", ""), item.line, number_in(item.ends[0])))
    rank = {node.name: position for position, node in enumerate(nodes)}
    for item in sorted(drawing.edges, key=lambda edge: [rank[end] for end in edge.ends]):
        item.note_unread(EDGE_KEYS, attributes)
        source, target = item.ends
        edges.append(Edge(source, target, item.line, item.number("operand"), item.number("distance") or 0))
    return Sketch(drawing.name or "kernel", nodes, edges)


def refuse_wrong_operands(sketch: Sketch, opcodes: dict[str, str]) -> None:
    """Check that the operands fit each op. In the other formats they need not, since an op only stands for a unit."""
    inputs: dict[str, list[Edge]] = defaultdict(list)
    for edge in sketch.edges:
        if not OPCODES[opcodes[edge.source]].yields:
            raise InputError(f"edge {edge}: a {opcodes[edge.source]} has no result", line=edge.line)
        inputs[edge.target].append(edge)
    for node in sketch.nodes:
        count, opcode = len(inputs[node.name]), opcodes[node.name]
        positions = [edge.position for edge in inputs[node.name] if edge.position is not None]
        if len(set(positions)) < len(positions) or any(position >= count for position in positions):
            cause = f"the operands of node {node.name} must be numbered 0 to {count - 1}, once each"
            raise InputError(cause, line=node.line)
        if (arity := OPCODES[opcode].arity) is not None and count > arity:
            raise InputError(f"node {node.name} has {count} operands, but {opcode} takes {arity}", line=node.line)
