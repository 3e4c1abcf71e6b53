"""The nodes and edges that every format comes down to, and the bare graph that they make."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from mapper.frontend.dataflow import in_dependence_order
from mapper.ir.graph import Graph, Order
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Op, Ref, Signature, is_name
from mapper.ir.types import I32, VOID
from mapper.support import limits
from mapper.support.errors import InputError

LAST = 10**9  # the position of a predicate, which follows every other operand
_LISTED = 8


@dataclass(frozen=True)
class Node:
    name: str
    spelt: str  # its opcode, as the file has it
    line: int
    number: int | None  # its id, unless an earlier node has that number


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    line: int
    position: int | None = None  # among the target's operands; None for the first that is free
    distance: int = 0
    is_order: bool = False  # whether it only says which op runs first
    is_given: bool = False  # whether the file states its distance

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"


@dataclass(frozen=True)
class Sketch:
    """A graph with its opcodes still spelt as in the file."""

    name: str
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    notes: Sequence[str] = ()


def enforce_size(nodes: int, edges: int) -> None:
    limits.enforce("the number of ops", nodes, limits.OPS)
    limits.enforce("the number of edges", edges, limits.EDGES)


def number_in(name: str) -> int | None:
    return int(name) if re.fullmatch(r"0|[1-9][0-9]{0,8}", name) else None


def whole_number(text: str | None, what: str, line: int) -> int | None:
    if text and not re.fullmatch(r"[0-9]{1,9}", text):
        raise InputError(f"{what} is '{text[:80]}', not a whole number", line=line)
    return int(text) if text else None


def listed(things: Iterable[object]) -> str:
    """Name the first few different things for a message, and count the rest."""
    words = list(dict.fromkeys(map(str, things)))
    return ", ".join(words[:_LISTED]) + (f" and {len(words) - _LISTED} more" if len(words) > _LISTED else "")


def graph_of(sketch: Sketch, opcodes: dict[str, str]) -> Graph:
    """Make the graph, given mapper's opcode for each node. An edge from an op that has no result is an ordering."""
    ids = _ids(sketch.nodes)
    inputs: dict[str, list[Edge]] = defaultdict(list)
    orders: dict[Order, None] = {}
    for edge in sketch.edges:
        limits.enforce("an edge's distance", edge.distance, limits.DISTANCE, edge.line)
        if edge.is_order or not OPCODES[opcodes[edge.source]].yields:
            orders[Order(ids[edge.source], ids[edge.target], edge.distance)] = None
        else:
            inputs[edge.target].append(edge)
    ops = [_op(node, opcodes[node.name], inputs[node.name], ids) for node in sketch.nodes]
    return Graph(Signature(sketch.name), _in_order(ops, orders), tuple(orders), bare=True)


def _ids(nodes: Sequence[Node]) -> dict[str, int]:
    """Give each number to the first node that has it. The other nodes take the ids that follow."""
    owners = {node.number: node.name for node in reversed(nodes) if node.number is not None}
    ids, spare = {name: number for number, name in owners.items()}, count(max(owners, default=-1) + 1)
    return ids | {node.name: next(spare) for node in nodes if node.name not in ids}


def _op(node: Node, opcode: str, inputs: list[Edge], ids: dict[str, int]) -> Op:
    if not is_name(node.name):
        raise InputError("a node's name must be 1 to 256 printable characters", line=node.line)
    taken = {edge.position for edge in inputs}
    free = (position for position in count() if position not in taken)
    placed = sorted(inputs, key=lambda edge: next(free) if edge.position is None else edge.position)
    operands = tuple(Ref(ids[edge.source], I32, edge.distance) for edge in placed)
    id, type = ids[node.name], I32 if OPCODES[opcode].yields else VOID
    return Op(id, opcode, operands, type, node.line, name="" if node.name == str(id) else node.name)


def _in_order(ops: list[Op], orders: Iterable[Order]) -> tuple[Op, ...]:
    """Sort the ops by their dependences. For this purpose, an ordering is one more operand."""
    awaited: dict[int, list[Ref]] = defaultdict(list)
    for order in orders:
        awaited[order.after].append(Ref(order.before, I32, order.distance))
    by_id = {op.id: op for op in ops}
    waiting = [replace(op, operands=(*op.operands, *awaited[op.id])) for op in ops]
    return tuple(by_id[op.id] for op in in_dependence_order(waiting))
