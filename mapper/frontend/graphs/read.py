"""Read a graph: recognise the tool that wrote it, choose its ops, and note what had to be inferred."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs import cgra_mapper, cgra_me, dot, labelled, morpher
from mapper.frontend.graphs.dot_parser import DotParser
from mapper.frontend.graphs.sketch import Sketch, graph_of
from mapper.frontend.graphs.tables import CGRA_MAPPER, CGRA_ME, LABELLED, MORPHER, Table, opcodes_of
from mapper.frontend.kernel import Kernel, Source
from mapper.ir.opcodes import OPCODES, callee

_OWN, _LABELLED = "", "the ExPRESS kind, whose labels or names give the opcodes"
_TABLES: dict[str, Table] = {
    _OWN: {},
    "CGRA-ME": CGRA_ME,
    "CGRA-Mapper": CGRA_MAPPER,
    "Morpher": MORPHER,
    _LABELLED: LABELLED,
}


def read_graph(source: Source, custom_ops: Collection[str]) -> Kernel:
    """Read a graph in DOT, JSON or XML. `custom_ops` are the names of the array's own ops."""
    attributes = Attributes()
    tool, sketch, latencies = _sketched(source, attributes, custom_ops)
    opcodes = opcodes_of(sketch.nodes, _TABLES[tool], custom_ops)
    for node in sketch.nodes:
        attributes.time(opcodes[node.name], latencies.get(node.name), node.line)
    if tool == _OWN:
        dot.refuse_wrong_operands(sketch, opcodes)
    notes = (*_reading_note(tool, sketch, opcodes), *sketch.notes, *attributes.notes())
    return Kernel(graph_of(sketch, opcodes), notes, attributes.latencies)


def _sketched(
    source: Source, attributes: Attributes, custom_ops: Collection[str]
) -> tuple[str, Sketch, dict[str, int | None]]:
    """Give the tool that wrote the graph, its sketch, and the latencies of its nodes."""
    name = PurePath(source.name).stem if source.folder else "kernel"
    if source.format == "xml":
        return "Morpher", morpher.read_morpher(source.text, attributes, name), {}
    if source.format == "json":
        return "CGRA-Mapper", cgra_mapper.read_cgra_mapper_json(source.text, attributes, name), {}
    drawing = DotParser(cgra_mapper.quoted(source.text)).drawing()
    latencies = {node.ends[0]: node.number("latency") for node in drawing.nodes}
    if cgra_mapper.is_cgra_mapper(drawing):
        return "CGRA-Mapper", cgra_mapper.read_cgra_mapper_dot(drawing, attributes, name), latencies
    if cgra_me.is_cgra_me(drawing, custom_ops):
        return "CGRA-ME", cgra_me.read_cgra_me(drawing, attributes, name), latencies
    if labelled.is_labelled(drawing, custom_ops):
        return _LABELLED, labelled.read_labelled(drawing, attributes, name, custom_ops), latencies
    return _OWN, dot.read_own(drawing, attributes), latencies


def _reading_note(tool: str, sketch: Sketch, opcodes: dict[str, str]) -> Iterator[str]:
    if tool == _OWN:
        return
    pairs = dict.fromkeys((node.spelt, opcodes[node.name]) for node in sketch.nodes)
    changed = [f"{spelt} as {op} ({OPCODES[op].unit})" for spelt, op in pairs if op != spelt.lower() and not callee(op)]
    taken = f" These opcodes are mapped as other ops (of these unit classes): {', '.join(changed)}." if changed else ""
    yield f"Read as a graph of {tool}, with one op per node and without the values of constants.{taken}"
