"""Two ops become one, where the target and the array both have it.

`products.py` first makes more of the pairs that a multiply-add can take.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from mapper.dfg.graph import products
from mapper.ir.graph import Graph
from mapper.ir.opcodes import PHIS
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.machine.array import Array
from mapper.machine.target import Target

Pairs = dict[tuple[str, str], str]  # by the opcodes of an op and of its reader: the opcode that does both
Gates = dict[Operand, frozenset[Operand]]

_FUSED: Pairs = {
    ("mul", "add"): "mul_add",
    ("fmul", "fadd"): "fmul_fadd",
    ("fadd", "fadd"): "fadd_fadd",
    ("gep", "load"): "load_indexed",
    ("gep", "store"): "store_indexed",
}
_READERS = {reader for _, reader in _FUSED}


def can_replace(array: Array, old: str, new: str) -> bool:
    """Say whether one opcode runs wherever another does, and no slower."""
    runs_everywhere = all(array.runs(tile, new) for tile in array.tiles if array.runs(tile, old))
    return array.offers(new) and runs_everywhere and array.timing(new).cycles <= array.timing(old).cycles


def fuse(graph: Graph, target: Target, array: Array) -> Graph:
    if "zext" in target.free and can_replace(array, "sel", "mul"):
        graph = products.selects_as_products(graph)
    if any(kind.banks < 3 for kind in array.tiles.values()):  # three inputs are read at once
        return graph
    available = {
        (inner, outer): fused
        for (inner, outer), fused in _FUSED.items()
        if fused in target.opcodes
        and can_replace(array, outer, fused)
        and array.timing(inner).cycles <= array.timing(outer).cycles
    }
    if ("mul", "add") in available:
        graph = products.gather_subtractions(products.clear_factors(graph))
        graph = products.negate_factors(graph, "mul", "sub", "add")
        if target.word:  # only then can a multiply-add have the power of two as its immediate
            graph = products.shifts_as_products(graph)
    if ("fmul", "fadd") in available:
        graph = products.negate_factors(graph, "fmul", "fsub", "fadd")
    # An immediate for which the fused op has no room takes an op of its own, which pays only if it is shared.
    graph = _fused(graph, target, available, set(), _gates(graph))
    gates = _gates(graph)
    return _fused(graph, target, available, _shared_immediates(graph, available, gates), gates)


def _fused(graph: Graph, target: Target, available: Pairs, shared: set[Operand], gates: Gates) -> Graph:
    """Fuse the ops that then lack room for no immediates but `shared` ones."""

    def rule(op: Op, emit: Builder) -> Op | None:
        for inner, result in _options(op, emit.source, graph, available, gates):
            if inner.opcode == "gep" or _surplus(result, target, shared) <= shared:
                return replace(result, also=tuple(dict.fromkeys((*op.also, *inner.spots))))
        return None

    return graph.rewritten(rule).without_dead_ops()


def _shared_immediates(graph: Graph, available: Pairs, gates: Gates) -> set[Operand]:
    """Find the immediates that keep more than one pair of ops from being fused."""
    wanted = Counter[Operand]()

    def source(operand: Operand) -> Op | None:
        return graph.by_id[operand.id] if isinstance(operand, Ref) and not operand.distance else None

    for op in graph.ops:
        if options := list(_options(op, source, graph, available, gates)):
            wanted.update({x for _, result in options for x in result.operands if not isinstance(x, Ref)})
    return {immediate for immediate, count in wanted.items() if count > 1}


def _surplus(op: Op, target: Target, shared: set[Operand]) -> set[Operand]:
    """Give the immediates for which an op has no room. It keeps one that is not shared, if it can."""
    positions = [n for n, operand in enumerate(op.operands) if not isinstance(operand, Ref)]
    kept = min((n for n in positions if target.folds(op, n)), key=lambda n: op.operands[n] in shared, default=None)
    return {op.operands[n] for n in positions if n != kept}


def _options(
    op: Op, source: Callable[[Operand], Op | None], graph: Graph, available: Pairs, gates: Gates
) -> Iterator[tuple[Op, Op]]:
    """Give each op that can be fused into this one, with the result. `source` gives the op that makes an operand."""
    for position, operand in enumerate(op.operands if op.opcode in _READERS else ()):
        inner = source(operand)
        if inner is None or (inner.opcode, op.opcode) not in available or len(graph.users[inner.id]) > 1:
            continue
        opcode = available[inner.opcode, op.opcode]
        if inner.opcode == "gep":
            if position == len(op.operands) - 1 and inner.operands[1:] == tuple(inner.refs[-1:]):
                yield inner, replace(op, opcode=opcode, operands=(*op.operands[:-1], *inner.operands))
            continue
        addend = op.operands[1 - position]
        # Zeonica's MUL_ADD ignores its addend's predicate, so the factors must be gated at least as much.
        if opcode != "mul_add" or gates.get(addend, frozenset()) <= gates.get(inner.ref, frozenset()):
            yield inner, replace(op, opcode=opcode, operands=(*inner.operands, addend))


def _gates(graph: Graph) -> Gates:
    """Find the conditions of the grants that each value has come through since a phi, if there are any.

    A grant that is itself used as a condition holds if both its operands do.
    """
    gates: Gates = {}
    parts: dict[Operand, frozenset[Operand]] = {}
    for op in graph.ops:
        inherited = [gates[ref] for ref in op.refs if ref in gates]
        if inherited and op.opcode not in PHIS:
            gates[op.ref] = frozenset[Operand]().union(*inherited)
        if op.opcode == "grant_predicate":
            value, condition = (parts.get(operand, frozenset({operand})) for operand in op.operands)
            gates[op.ref], parts[op.ref] = gates.get(op.ref, frozenset()) | condition, value | condition
    return gates
