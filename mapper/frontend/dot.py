"""Bare graphs in DOT: `7 [opcode=add]` is an op, and `3 -> 7 [operand=0, distance=1]` feeds it."""

import os
import re
import tempfile
import threading
from collections import defaultdict

import pygraphviz

from mapper.frontend.dataflow import in_dependence_order
from mapper.ir.graph import Graph
from mapper.ir.opcodes import BY_SPELLING, OPCODES
from mapper.ir.ops import Op, Ref, Signature
from mapper.ir.types import I32, VOID
from mapper.support import limits
from mapper.support.errors import InputError, suggestion

_GRAPHVIZ = threading.Lock()  # its parser keeps global state


def read_dot(text: str) -> Graph:
    dot = _parse(text)
    limits.enforce("the number of ops", len(dot), limits.OPS)
    if not dot.is_directed() or not len(dot):
        raise InputError("a kernel is a 'digraph' with at least one node", line=1)
    if re.search(r'(?:^|[;{]|->)\s*""|""\s*->', text, re.MULTILINE):
        raise InputError("a node has an empty name")
    lines = _first_lines(text)
    ids = _ids([str(node) for node in dot])
    opcodes = {str(node): _opcode(node, lines.get(str(node), 0)) for node in dot}
    inputs: dict[str, list[tuple[int | None, Ref]]] = defaultdict(list)
    for edge in dot.edges_iter():
        source, target = map(str, edge)
        line = lines.get(f"{source}->{target}", 0)
        if not OPCODES[opcodes[source]].yields:
            raise InputError(f"edge {source} -> {target}: a {opcodes[source]} has no result", line=line)
        distance = _number(edge, "distance", line) or 0
        limits.enforce("an edge's distance", distance, limits.DISTANCE, line)
        inputs[target].append((_number(edge, "operand", line), Ref(ids[source], I32, distance)))
    ops = [_op(ids[name], opcode, inputs[name], lines.get(name, 0)) for name, opcode in opcodes.items()]
    return Graph(Signature(dot.name or "kernel"), in_dependence_order(ops), bare=True)


def _parse(text: str) -> pygraphviz.AGraph:
    """Graphviz says what is wrong on the process's standard error only, so that is borrowed meanwhile."""
    with _GRAPHVIZ, tempfile.TemporaryFile() as messages:
        standard_error = os.dup(2)
        os.dup2(messages.fileno(), 2)
        try:
            return pygraphviz.AGraph().from_string(text)
        except pygraphviz.DotError:
            messages.seek(0)
            message = messages.read().decode(errors="replace").strip().removeprefix("Error: ").split("\n")[0]
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
    line = re.search(r" in line (\d+)", message)
    cause = message.replace(line[0], "") if line else message or "no graph in it"
    raise InputError(f"not valid DOT: {cause}", line=int(line[1]) if line else 0)


def _first_lines(text: str) -> dict[str, int]:
    """The line on which each node is declared, or else first named, and on which each edge stands."""
    declared: dict[str, int] = {}
    named: dict[str, int] = {}
    for number, line in enumerate(text.replace('"', "").split("\n"), 1):
        if found := re.match(r"\s*(\w+)\s*(?:->\s*(\w+))?", line):
            declared.setdefault("->".join(filter(None, found.groups())), number)
            for name in filter(None, found.groups()):
                named.setdefault(name, number)
    return named | declared


def _ids(names: list[str]) -> dict[str, int]:
    """A node's number is its id. Nodes with names take the ids that follow."""
    ids = {name: int(name) for name in names if re.fullmatch(r"0|[1-9][0-9]{0,8}", name)}
    others = [name for name in names if name not in ids]
    return ids | {name: id for id, name in enumerate(others, max(ids.values(), default=-1) + 1)}


def _opcode(node: pygraphviz.Node, line: int) -> str:
    spelt = str(node.attr.get("opcode") or "")
    if not spelt:
        raise InputError(f"node {node} is undefined: it has no opcode", line=line)
    opcode = BY_SPELLING.get(spelt.upper(), spelt.lower())
    if opcode not in BY_SPELLING.values() or opcode == "mov":
        known = set(BY_SPELLING.values()) - {"mov"}
        raise InputError(f"node {node} has the unknown opcode '{spelt}'{suggestion(opcode, known)}", line=line)
    return opcode


def _number(edge: pygraphviz.Edge, key: str, line: int) -> int | None:
    text = edge.attr.get(key)
    if text and not re.fullmatch(r"[0-9]{1,9}", text):
        raise InputError(f"edge {edge[0]} -> {edge[1]}: {key} is '{text}', not a whole number", line=line)
    return int(text) if text else None


def _op(id: int, opcode: str, inputs: list[tuple[int | None, Ref]], line: int) -> Op:
    """Edges without an operand number fill the free positions."""
    numbered = {position: ref for position, ref in inputs if position is not None}
    unnumbered = [ref for position, ref in inputs if position is None]
    if len(numbered) + len(unnumbered) < len(inputs) or any(position >= len(inputs) for position in numbered):
        raise InputError(f"the operands of node {id} must be numbered 0 to {len(inputs) - 1}, once each", line=line)
    if (arity := OPCODES[opcode].arity) is not None and len(inputs) > arity:
        raise InputError(f"node {id} has {len(inputs)} operands, but {opcode} takes {arity}", line=line)
    operands = tuple(numbered.get(position) or unnumbered.pop(0) for position in range(len(inputs)))
    return Op(id, opcode, operands, I32 if OPCODES[opcode].yields else VOID, line)
