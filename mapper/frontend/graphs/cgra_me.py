"""Read CGRA-ME's DOT, of versions 1 and 2, and the forms of it that other mappers have taken up."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs.back_edges import back_edge_note, on_cycles, with_back_edges
from mapper.frontend.graphs.drawing import EDGE_KEYS, NODE_KEYS, Drawing, Item
from mapper.frontend.graphs.sketch import LAST, Edge, Node, Sketch, listed, number_in
from mapper.frontend.graphs.tables import CGRA_ME
from mapper.support.errors import InputError

_POSITIONS = {
    "LHS": 0,
    "RHS": 1,
    "data": 0,
    "addr": 1,
    "branch_cond": 0,
    "branch_true": 1,
    "branch_false": 2,
    "pred": LAST,
    "any2input": None,
    "any3input": None,
}
_BY_LOWER_CASE = {tag.lower(): position for tag, position in _POSITIONS.items()}
_EDGE_KEYS = (*EDGE_KEYS, "dist", "kind", "predicate")
_VALUES = ("constVal", "const_value", "value", "float32", "int64", "memName", "data", "bitwidth", "datatype", "type")
_RULE = "As in CGRA-ME, a back edge leads to its own source, or to a phi that its source depends on, or closes a cycle."


def is_cgra_me(drawing: Drawing, custom_ops: Collection[str]) -> bool:
    """Know it by a word that mapper's own DOT lacks, or by names such as add5 in a graph that gives no distance."""
    opcodes = [_opcode(node).lower() for node in drawing.nodes]
    if set(opcodes) & (CGRA_ME.keys() - {name.lower() for name in custom_ops}):
        return True
    if any(e.settings.get("operand", "").lower() in _BY_LOWER_CASE or "kind" in e.settings for e in drawing.edges):
        return True
    stems = [re.fullmatch(r"(?:i[0-9]+_(\D+)|(\D+))[0-9]*", node.ends[0]) for node in drawing.nodes]
    is_named_so = all(stem and stem[0] != op and op in stem.groups() for stem, op in zip(stems, opcodes, strict=True))
    return is_named_so and not any("distance" in edge.settings for edge in drawing.edges)


def read_cgra_me(drawing: Drawing, attributes: Attributes, name: str) -> Sketch:
    for item in drawing.nodes:
        item.note_unread(NODE_KEYS, attributes, _VALUES)
    for item in drawing.edges:
        item.note_unread(_EDGE_KEYS, attributes, ("bitwidth",))
    nodes = [Node(item.ends[0], _opcode(item), item.line, number_in(item.ends[0])) for item in drawing.nodes]
    given = [_edge(item) for item in drawing.edges]
    phis, cyclic = {node.name for node in nodes if node.spelt.lower() == "phi"}, on_cycles(given)
    edges = with_back_edges(nodes, given, lambda edge: edge.target in phis and edge in cyclic)
    notes = (*back_edge_note(given, edges, _RULE), *_operand_notes(edges))
    return Sketch(name if drawing.name in ("", "G") else drawing.name, nodes, edges, notes)


def _opcode(node: Item) -> str:
    """Give a node's opcode as the file spells it. GenMap gives a `type` in place of three of the opcodes."""
    type = node.settings.get("type", "")
    return node.settings.get("opcode", type if type in ("const", "input", "output") else "")


def _edge(item: Item) -> Edge:
    kind = item.settings.get("kind", "dataflow")
    if kind not in ("dataflow", "alias"):
        raise InputError(f"{item}: kind is '{kind[:80]}', not dataflow or alias", line=item.line)
    distances = {item.number(key) or 0 for key in ("dist", "distance") if key in item.settings}
    if len(distances) > 1:
        raise InputError(f"{item}: dist and distance disagree", line=item.line)
    source, target = item.ends
    return Edge(source, target, item.line, _position(item), max(distances, default=0), kind == "alias", bool(distances))


def _position(item: Item) -> int | None:
    tag = item.settings.get("operand", "")
    if item.settings.get("predicate", "").lower() in ("1", "true"):
        return LAST
    if tag.lower() in _BY_LOWER_CASE:
        return _BY_LOWER_CASE[tag.lower()]
    if tag and not tag.isdigit():
        raise InputError(f"{item}: operand is '{tag[:80]}'; use a number, {', '.join(_POSITIONS)}", line=item.line)
    return item.number("operand")


def _operand_notes(edges: Sequence[Edge]) -> Iterator[str]:
    feeds = Counter((edge.target, edge.position) for edge in edges if not edge.is_order)
    if free := [target for (target, position), count in feeds.items() if count > 1 and position is None]:
        yield f"The file leaves the order of operands open at {listed(free)}; they are taken in the order of the edges."
    if shared := [target for (target, position), count in feeds.items() if count > 1 and position is not None]:
        yield f"Several edges feed one operand of {listed(shared)}; each is routed as an operand of its own."
