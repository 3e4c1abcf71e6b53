"""Read CGRA-Mapper's `FUNCTION.dot` and `dfg.json`. Both number the nodes in the order of the LLVM IR."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs.back_edges import back_edge_note, with_back_edges
from mapper.frontend.graphs.drawing import EDGE_KEYS, Drawing, Item
from mapper.frontend.graphs.json_text import elements
from mapper.frontend.graphs.numbered import End, numbered_nodes, paired, repeat_note
from mapper.frontend.graphs.sketch import LAST, Edge, Node, Sketch, enforce_size
from mapper.support.errors import InputError, first_problem, spelt

_TITLE = re.compile(r"DFG for ?'(.*)' function")
_NAME = re.compile(r"Node([0-9]{1,9})(\D.*)")
_RULE = (
    "As in CGRA-Mapper, numbers follow the program: "
    "a back edge leads to a lower number from a branch or into a phi, or closes a cycle."
)

Number = Annotated[int, Field(ge=0, lt=10**9)]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True, defer_build=True)

    id: Number
    org_opt: str
    pre: list[Number]
    succ: list[list[Number]]


def quoted(text: str) -> str:
    """Quote the names of calls. The tool writes `Node3llvm.abs.i32` as it is, though that is no name in DOT."""
    if not re.search(r"digraph \"DFG for", text):
        return text
    return re.sub(r"(?<![\w\".:])Node[0-9]\w*+(?:(?:\.|::)\w++)++", r'"\g<0>"', text)


def is_cgra_mapper(drawing: Drawing) -> bool:
    if any("opcode" in node.settings for node in drawing.nodes):
        return False
    return bool(_TITLE.fullmatch(drawing.name)) or any(_NAME.fullmatch(node.ends[0]) for node in drawing.nodes)


def read_cgra_mapper_dot(drawing: Drawing, attributes: Attributes, name: str) -> Sketch:
    for item in drawing.nodes:
        item.note_unread(("latency",), attributes)
    edges = []
    for item in drawing.edges:
        item.note_unread(EDGE_KEYS, attributes)
        position = LAST if item.settings.get("color") == "blue" else item.number("operand")
        distance = item.number("distance")
        source, target = item.ends
        edges.append(Edge(source, target, item.line, position, distance or 0, is_given=distance is not None))
    title = _TITLE.fullmatch(drawing.name)
    order = "The file gives no order of operands; they are taken in the order of the edges, with control (blue) last."
    return _sketch(title[1] if title else name, [_node(item) for item in drawing.nodes], edges, [order])


def read_cgra_mapper_json(text: str, attributes: Attributes, name: str) -> Sketch:
    entries = [(_entry(value, line, attributes), line) for value, line in elements(text)]
    enforce_size(len(entries), sum(len(entry.pre) for entry, _ in entries))
    nodes = numbered_nodes([(entry.id, _opcode(entry.org_opt), line) for entry, line in entries])
    both = [(node, entry) for node, (entry, _) in zip(nodes, entries, strict=True)]
    inputs = [End(node, other, node.line) for node, entry in both for other in entry.pre]
    outputs = [End(node, other, node.line) for node, entry in both for port in entry.succ for other in port]
    sources = dict(zip(paired(nodes, outputs, inputs), outputs, strict=True))
    edges = [Edge(sources[index].node.name, end.node.name, end.line) for index, end in enumerate(inputs)]
    return _sketch(name, nodes, edges, ["Operands are taken in the order of 'pre'.", *repeat_note(nodes)])


def _node(item: Item) -> Node:
    """Read a node from its name. Its label must say the same, but may add the block's number."""
    found = _NAME.fullmatch(item.ends[0])
    if not found or "label" not in item.settings:
        cause = 'CGRA-Mapper declares each as Node7add [label="(7) add"]'
        raise InputError(f"{item} is undefined: {cause}", line=item.line)
    if not re.fullmatch(rf"\({found[1]}\) ?(.*?)(_[0-9]+)?", label := item.settings["label"]) or found[2] not in label:
        raise InputError(f"{item} has the label '{label[:80]}', which disagrees with its name", line=item.line)
    return Node(item.ends[0], _opcode(found[2]), item.line, int(found[1]))


def _entry(value: object, line: int, attributes: Attributes) -> _Entry:
    try:
        entry = _Entry.model_validate(value)
    except ValidationError as error:
        key, cause = first_problem(error)
        place = f"{spelt(key)}: " if key else ""
        raise InputError(f"not a node of CGRA-Mapper's dfg.json: {place}{cause}", line=line) from None
    for extra in (each for each in entry.model_extra or () if each not in ("fu", "JSON_opt", "in_const")):
        attributes.note_unread(extra, (), line)
    return entry


def _opcode(written: str) -> str:
    """Give a call the name of its callee, and an intrinsic the middle of its name."""
    intrinsic = re.match(r"llvm\.(\w+)", written)
    return intrinsic[1] if intrinsic else re.sub(r"\W+", "_", written)


def _sketch(name: str, nodes: Sequence[Node], given: Sequence[Edge], notes: Sequence[str]) -> Sketch:
    numbers = {node.name: node.number or 0 for node in nodes}
    phis = {node.name for node in nodes if re.match("v?phi", node.spelt)}  # or fused ops that begin with one
    branches = {node.name for node in nodes if re.fullmatch(r"(.*cmp)?br|switch", node.spelt)}

    def is_back(edge: Edge) -> bool:
        return numbers[edge.target] <= numbers[edge.source] and (edge.target in phis or edge.source in branches)

    edges = with_back_edges(sorted(nodes, key=lambda node: numbers[node.name]), given, is_back)
    return Sketch(name, nodes, edges, (*back_edge_note(given, edges, _RULE), *notes))
