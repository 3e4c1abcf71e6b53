"""Two ops become one, where the target and the array both have it."""

from dataclasses import replace

from mapper.ir.graph import Graph
from mapper.ir.opcodes import PHIS
from mapper.ir.ops import Op, Operand
from mapper.ir.rewrite import Builder
from mapper.machine.array import Array
from mapper.machine.target import Target

_FUSED = {
    ("mul", "add"): "mul_add",
    ("fmul", "fadd"): "fmul_fadd",
    ("fadd", "fadd"): "fadd_fadd",
    ("gep", "load"): "load_indexed",
    ("gep", "store"): "store_indexed",
}


def fuse(graph: Graph, target: Target, array: Array) -> Graph:
    gates = _gates(graph)
    has_banks = all(kind.banks >= 3 for kind in array.tiles.values())  # for three inputs at once

    def is_available(inner: Op, outer: Op) -> bool:
        fused = _FUSED.get((inner.opcode, outer.opcode))
        return (
            fused is not None
            and fused in target.opcodes
            and all(array.runs(tile, fused) for tile in array.tiles if array.runs(tile, outer.opcode))
            and max(array.timing(fused).cycles, array.timing(inner.opcode).cycles) <= array.timing(outer.opcode).cycles
        )

    def fused(op: Op, position: int, inner: Op) -> Op | None:
        """Give the op with `inner`, which makes its operand at this position, fused into it, if that is possible."""
        opcode = _FUSED[inner.opcode, op.opcode]
        if inner.opcode == "gep":
            is_address = position == len(op.operands) - 1 and inner.operands[1:] == tuple(inner.refs[-1:])
            return replace(op, opcode=opcode, operands=(*op.operands[:-1], *inner.operands)) if is_address else None
        addend = op.operands[1 - position]
        result = replace(op, opcode=opcode, operands=(*inner.operands, addend))
        immediates = [n for n, operand in enumerate(result.operands) if operand not in result.refs]
        if len(immediates) > 1 or not all(target.folds(result, n) for n in immediates):
            return None
        # Zeonica's MUL_ADD ignores its addend's predicate, so the factors must be gated at least as much.
        return result if gates.get(addend, frozenset()) <= gates.get(inner.ref, frozenset()) else None

    def rule(op: Op, emit: Builder) -> Op | None:
        for position, operand in enumerate(op.operands):
            inner = emit.source(operand)
            can_fuse = inner and is_available(inner, op) and len(graph.users[inner.id]) == 1
            if inner and can_fuse and (result := fused(op, position, inner)):
                return replace(result, also=tuple(dict.fromkeys((*op.also, *inner.spots))))
        return None

    return graph.rewritten(rule).without_dead_ops() if has_banks else graph


def _gates(graph: Graph) -> dict[Operand, frozenset[Operand]]:
    """Find the conditions of the grants that each value has come through since a phi.

    A grant that is itself used as a condition holds if both its operands do.
    """
    gates: dict[Operand, frozenset[Operand]] = {}
    parts: dict[Operand, frozenset[Operand]] = {}
    for op in graph.ops:
        inherited = (gates.get(ref, frozenset()) for ref in (() if op.opcode in PHIS else op.refs))
        gates[op.ref] = frozenset[Operand]().union(*inherited)
        if op.opcode == "grant_predicate":
            value, condition = (parts.get(operand, frozenset({operand})) for operand in op.operands)
            gates[op.ref], parts[op.ref] = gates[op.ref] | condition, value | condition
    return gates
