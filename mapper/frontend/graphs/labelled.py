"""Read DOT whose opcodes stand in labels or names, as in the ExPRESS graphs: `MUL_1 [label = MUL]`."""

import re
from collections.abc import Collection
from dataclasses import replace

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs.cgra_me import read_cgra_me
from mapper.frontend.graphs.drawing import Drawing, Item
from mapper.frontend.graphs.sketch import Sketch
from mapper.frontend.graphs.tables import LABELLED, known_opcodes

_NUMBER_BEFORE = re.compile(r"\(?[0-9]++\)?[\s_:.#-]*+")
_SEPARATORS = " _:.#-"


def is_labelled(drawing: Drawing, custom_ops: Collection[str]) -> bool:
    """Say whether no node has an `opcode`, and some node has a label or is named after an op."""
    if any("opcode" in node.settings for node in drawing.nodes):
        return False
    known = known_opcodes(LABELLED, custom_ops)
    return any("label" in node.settings or _opcode(node, known).lower() in known for node in drawing.nodes)


def read_labelled(drawing: Drawing, attributes: Attributes, name: str, custom_ops: Collection[str]) -> Sketch:
    """Operands and back edges are found as in CGRA-ME's graphs. An edge's `name` is only its serial number."""
    known = known_opcodes(LABELLED, custom_ops)
    nodes = [replace(node, settings=node.settings | {"opcode": _opcode(node, known)}) for node in drawing.nodes]
    edges = [
        replace(edge, settings={key: value for key, value in edge.settings.items() if key != "name"})
        for edge in drawing.edges
    ]
    return read_cgra_me(Drawing(drawing.name, nodes, edges), attributes, name)


def _opcode(node: Item, known: Collection[str]) -> str:
    """Find the opcode in the node's label, or else in its name. If neither holds one, give the word to complain of."""
    label = node.settings.get("label", "").replace("\\n", " ").strip()
    words = (label, _without_number(label), node.ends[0], _without_number(node.ends[0]))
    return next((word for word in words if word.lower() in known), _without_number(label) or label)


def _without_number(text: str) -> str:
    """Give `MUL` for `MUL_1`, `MUL1`, `1: MUL` or `(1) MUL`."""
    if number := _NUMBER_BEFORE.match(text):
        return text[number.end() :]
    return text.rstrip("0123456789").rstrip(_SEPARATORS)
