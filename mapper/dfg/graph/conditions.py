"""Savings on the conditions and the grants of a graph. Each leaves every value true in the same iterations."""

from collections.abc import Hashable

from mapper.ir.graph import Graph
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I1, I32
from mapper.machine.target import Target

_GRANT = "grant_predicate"


def grants_on_differences(graph: Graph, target: Target) -> Graph:
    """A grant asks only whether a word is zero. So `x ^ y` will do for `x != y`, where the target lacks that op.

    This comes before the target's expansions, which may rely on the way in which its own comparisons treat predicates.
    """
    if "icmp_ne" in target.opcodes or "xor" not in target.opcodes or not target.word:
        return graph

    def rule(op: Op, emit: Builder) -> Op | None:
        test = emit.source(op.operands[1], "icmp_ne") if op.opcode == _GRANT else None
        if test is None or any(user.opcode != _GRANT or user.operands[0] == test.ref for user in graph.users[test.id]):
            return None
        return op.reading((op.operands[0], emit("xor", *test.operands)))

    return graph.rewritten(rule)


def with_lean_conditions(graph: Graph, target: Target) -> Graph:
    gated = _GatedForms()

    def rule(op: Op, emit: Builder) -> Op | Operand | None:
        if op.opcode == "phi":
            return _inverted_phi(op, emit, graph)
        if op.opcode == _GRANT and target.word and (word := _tested_word(op.operands[1], emit)) != op.operands[1]:
            op = op.reading((op.operands[0], word))
        return gated.shared(op, emit) if op.opcode in ("gep", _GRANT) else None

    return graph.rewritten(rule)


def _tested_word(condition: Operand, emit: Builder) -> Operand:
    """Give `x` for the condition `0 < x`, which is unsigned, and else the condition itself."""
    test = emit.source(condition, "icmp_ult")
    if test and test.operands[0] == Const(0, I32) and isinstance(test.operands[1], Ref):
        return test.operands[1]
    return condition


def _inverted_phi(phi: Op, emit: Builder, graph: Graph) -> Operand | None:
    """phi(not t, false if c) -> not phi(t, true if c), where a reader negates the phi. The two `not`s then cancel."""
    if phi.type != I1 or all(user.opcode != "not" for user in graph.users[phi.id]):
        return None
    inputs = [emit.source(operand, "not", _GRANT) for operand in phi.operands]
    negations = [each for each in inputs if each and each.opcode == "not" and each.operands[0].type == I1]
    constants = [each for each in inputs if each and each.opcode == _GRANT and isinstance(each.operands[0], Const)]
    if not negations or len(negations) + len(constants) < len(inputs):
        return None
    opposite_of: dict[Operand, Operand] = {each.ref: each.operands[0] for each in negations}
    for each in constants:
        opposite_of[each.ref] = emit(_GRANT, emit("not", each.operands[0]), each.operands[1])
    return emit("not", emit("phi", *(opposite_of[operand] for operand in phi.operands)))


class _GatedForms:
    """The grants and the geps that a rewrite has passed, so that a gated pointer need not be gated again."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, Operand] = {}

    def shared(self, op: Op, emit: Builder) -> Op | Operand:
        """(p + i) if c -> (p if c) + i, where `p if c` is there already."""
        key = op.opcode, op.operands, op.strides
        gep = emit.source(op.operands[0], "gep") if op.opcode == _GRANT else None
        if gep and not gep.strides and (pointer := self._gated(gep.operands[0], op.operands[1], emit)):
            return self._seen.setdefault(key, emit("gep", pointer, *gep.operands[1:], type=gep.type))
        self._seen[key] = op.ref
        return op

    def _gated(self, pointer: Operand, condition: Operand, emit: Builder) -> Operand | None:
        """Find the pointer with this grant on it, or on the index that it is made from."""
        if found := self._seen.get((_GRANT, (pointer, condition), ())):
            return found
        gep = emit.source(pointer, "gep")
        if gep is None or not (index := self._seen.get((_GRANT, (gep.operands[-1], condition), ()))):
            return None
        return self._seen.get(("gep", (*gep.operands[:-1], index), gep.strides))
