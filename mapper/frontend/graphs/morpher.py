"""Read Morpher's XML: a `<DFG>` of `<Node>`s, each with its `<OP>`, `<Inputs>`, `<Outputs>` and `<RecParents>`."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs.back_edges import back_edge_note
from mapper.frontend.graphs.numbered import End, numbered_nodes, paired, repeat_note
from mapper.frontend.graphs.sketch import LAST, Edge, Node, Sketch, enforce_size, listed
from mapper.frontend.graphs.xml_text import Element, parse_xml
from mapper.support.errors import InputError, suggestion

_PSEUDO = "PS"
_POSITIONS = {"I1": 0, "I3": 0, "I2": 1, "P": LAST, _PSEUDO: None}

# What each element may hold: its children, then its attributes.
_FORMS = {
    "DFG": ("Node", "count"),
    "Node": ("OP Inputs Outputs RecParents BasePointerName GEPOffset", "idx ASAP ALAP BB CONST"),
    "Inputs": ("Input", ""),
    "Outputs": ("Output", ""),
    "RecParents": ("RecParent", ""),
    "Input": ("", "idx"),
    "Output": ("", "idx nextiter type NPB"),
    "RecParent": ("", "idx"),
}


def read_morpher(text: str, attributes: Attributes, name: str) -> Sketch:
    whole = parse_xml(text)
    graph = _graph_in(whole)
    elements = graph.all("Node")
    enforce_size(len(elements), sum(len(each.all("Outputs/Output")) for each in elements))
    _note_unread(graph, attributes)
    if not elements:
        raise InputError("this <DFG> has 0 nodes", line=graph.line)
    if (count := graph.number("count")) not in (None, len(elements)):
        raise InputError(f"this <DFG> has {len(elements)} nodes, but its count is {count}", line=graph.line)
    nodes = numbered_nodes([(_index(each), _opcode(each), each.line) for each in elements])
    described = list(zip(nodes, elements, strict=True))
    edges, notes = _edges(described)
    orders = list(_orders(described))
    if orders:
        notes.append(f"Each RecParent is an ordering of distance 1, from a store to a load: {listed(orders)}.")
    opposed = {(order.target, order.source) for order in orders}
    hints = {edge: None for edge in edges if edge.is_order and (edge.source, edge.target) not in opposed}
    if hints:
        notes.append(f"These pseudo edges (PS) only guide Morpher's search, and are left out: {listed(hints)}.")
    if whole.all("MutexBB/BB1") or whole.all("*/MutexBB/BB1"):
        notes.append("Morpher lets blocks that exclude each other (MutexBB) share links; here no two values do.")
    return Sketch(name, nodes, [*(edge for edge in edges if edge not in hints), *orders], (*notes, *repeat_note(nodes)))


def _graph_in(whole: Element) -> Element:
    graphs = whole.all("DFG") + whole.all("*/DFG")  # some files have been given a root, to make them well-formed
    if not graphs:
        raise InputError("it has no <DFG>, so it is not a graph in Morpher's XML", line=1)
    if len(graphs) > 1:
        raise InputError("this is a second <DFG>; a file holds one kernel", line=graphs[1].line)
    return graphs[0]


def _note_unread(element: Element, attributes: Attributes) -> None:
    tags, keys = (words.split() for words in _FORMS[element.tag])
    for key in element.attrib:
        if key not in keys:
            attributes.note_unread(key, keys, element.line)
    for child in element.all("*"):
        if child.tag not in tags:
            attributes.note_unread(child.tag, tags, child.line)
        elif child.tag in _FORMS:
            _note_unread(child, attributes)


def _index(element: Element) -> int:
    if (index := element.number("idx")) is None:
        raise InputError(f"this <{element.tag}> has no idx", line=element.line)
    return index


def _opcode(node: Element) -> str:
    ops = node.all("OP")
    if len(ops) > 1:
        raise InputError("this is a second <OP> in one node", line=ops[1].line)
    return node.findtext("OP", "").strip()


def _edges(described: list[tuple[Node, Element]]) -> tuple[list[Edge], list[str]]:
    """Give an edge for every <Output>, with the pseudo edges as orderings, and notes on what they leave open."""
    inputs = [End(node, _index(each), each.line) for node, element in described for each in element.all("Inputs/Input")]
    outputs = [(node, each) for node, element in described for each in element.all("Outputs/Output")]
    output_ends = [End(node, _index(each), each.line) for node, each in outputs]
    partners = paired([node for node, _ in described], output_ends, inputs)
    elements = {node.name: element for node, element in described}
    given, edges = [], []
    for (node, output), partner in zip(outputs, partners, strict=True):
        distance, is_pseudo = output.number("nextiter"), output.get("type") == _PSEUDO
        edge = Edge(node.name, inputs[partner].node.name, output.line, _position(output), distance or 0, is_pseudo)
        is_back = distance is None and _is_backward_by_asap(elements[edge.source], elements[edge.target])
        given.append(edge)
        edges.append(replace(edge, distance=1) if is_back else edge)
    notes = list(back_edge_note(given, edges, "They have no nextiter, and lead to a node whose ASAP is no higher."))
    if untyped := [edge for edge in edges if edge.position is None and not edge.is_order]:
        notes.append(f"These edges have no type, and take the operands that are free: {listed(untyped)}.")
    return edges, notes


def _position(output: Element) -> int | None:
    type = output.get("type")
    if type is not None and type not in _POSITIONS:
        hint = suggestion(type.upper(), _POSITIONS) or f"; use {', '.join(_POSITIONS)}"
        raise InputError(f"this <Output> has the unknown type '{type[:80]}'{hint}", line=output.line)
    return _POSITIONS.get(type or "")


def _is_backward_by_asap(source: Element, target: Element) -> bool:
    first, second = source.number("ASAP"), target.number("ASAP")
    return first is not None and second is not None and second <= first


def _orders(described: list[tuple[Node, Element]]) -> Iterator[Edge]:
    """Order each node before its RecParents of the next iteration."""
    names = {node.name for node, _ in described}
    for node, element in described:
        for parent in element.all("RecParents/RecParent"):
            if (name := str(_index(parent))) not in names:
                raise InputError(f"node {node.name} names node {name}, which is undefined", line=parent.line)
            yield Edge(node.name, name, parent.line, distance=1, is_order=True)
