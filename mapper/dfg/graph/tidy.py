"""Small savings on a dataflow graph. Each leaves every value true in the same iterations as before."""

from collections.abc import Hashable

from mapper.dfg.graph.conditions import with_lean_conditions
from mapper.ir.graph import Graph
from mapper.ir.opcodes import NEGATED, is_pure
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.ranges import SIGNED_WORD, largest
from mapper.ir.rewrite import Builder
from mapper.ir.types import I1, I32
from mapper.machine.target import Target

# A function of two truth values, by its results for 00, 01, 10 and 11: the opcode, and whether it swaps them.
_LOGIC: dict[tuple[int, ...], tuple[str, bool]] = {(0, 0, 0, 1): ("and", False), (0, 1, 1, 1): ("or", False)}
_LOGIC |= {(0, 1, 0, 0): ("icmp_ult", False), (0, 0, 1, 0): ("icmp_ult", True)}
_LOGIC |= {(1, 0, 1, 1): ("icmp_uge", False), (1, 1, 0, 1): ("icmp_uge", True)}
_TABLES = {opcode: table for table, (opcode, swaps) in _LOGIC.items() if not swaps}


def tidy(graph: Graph, target: Target, can_compare: bool = True) -> Graph:
    """Simplify and share ops until nothing changes, for at most six rounds.

    `can_compare` says whether the array has `icmp_ult`, with which logic ops can absorb a `not`.
    """
    for _ in range(6):
        before = graph
        graph = _shared(graph.rewritten(lambda op, emit: _simplified(op, emit, target, can_compare))).without_dead_ops()
        graph = with_lean_conditions(graph, target).without_dead_ops()
        if graph.ops == before.ops:
            break
    return graph


def _shared(graph: Graph) -> Graph:
    """Merge the ops that compute the same from the same operands."""
    seen: dict[Hashable, Op] = {}

    def rule(op: Op, _: Builder) -> Operand | None:
        can_share = is_pure(op) or op.opcode.startswith(("grant", "phi"))
        first = seen.setdefault((op.opcode, op.type, op.strides, op.operands), op) if can_share else op
        return None if first is op else first.ref

    return graph.rewritten(rule)


def _simplified(op: Op, emit: Builder, target: Target, can_compare: bool) -> Op | Operand | None:
    operands = op.operands
    if op.opcode == "not" and (inner := emit.source(operands[0])):
        if (negated := _negated(emit, operands[0])) is not None:
            return negated
        if NEGATED.get(inner.opcode) in target.opcodes and not target.word:
            return emit(NEGATED[inner.opcode], *inner.operands)
    if op.opcode == "sel" and (condition := _negated(emit, operands[0])):
        return op.reading((condition, operands[2], operands[1]))
    is_widening = op.opcode == "sel" and op.type == I32 and operands[1:] == (const(1, I32), const(0, I32))
    if is_widening and "zext" in target.free:
        return emit("zext", operands[0], type=I32)
    is_zero_test = op.opcode == "icmp_ult" and operands[0] == const(0, I32) and "cast_bitcast" in target.free
    if is_zero_test and largest(emit, operands[1]) == 1:
        return emit("cast_bitcast", operands[1], type=I1)
    is_zero_neutral = op.opcode in ("add", "gep", "or", "xor", "sub", "shl", "lshr")
    if is_zero_neutral and operands[1:] == (Const(0, operands[-1].type),):
        return operands[0] if isinstance(operands[0], Ref) else None
    if (second := _offset(op)) and (inner := emit.source(operands[0])) and (first := _offset(inner)):
        return emit("add", inner.operands[0], first + second)
    return _without_nots(op, emit) if can_compare else None


def _offset(op: Op) -> int | None:
    """Give the constant that an op adds to a routed word, if that is what it does. Flipping the sign bit adds 2**31."""
    if op.type != I32 or len(op.operands) != 2 or not isinstance(op.operands[0], Ref):
        return None
    constant = op.operands[1]
    if not isinstance(constant, Const):
        return None
    if op.opcode == "add" or (op.opcode == "xor" and constant.signed == SIGNED_WORD.least):
        return constant.value
    return -constant.value if op.opcode == "sub" else None


def _negated(emit: Builder, value: Operand) -> Operand | None:
    """Give the truth value of which this value is the `not`, if there is one."""
    made = emit.source(value, "not")
    return made.operands[0] if made and made.operands[0].type == I1 else None


def _without_nots(op: Op, emit: Builder) -> Operand | None:
    """Absorb `not`s into a logic op. Comparing truth values does "a and not b" or "a or not b" in one op."""
    negates_result = op.opcode == "not"
    logic = emit.source(op.operands[0], "icmp_ult", "icmp_uge") if negates_result else op
    if (
        logic is None
        or logic.opcode not in _TABLES
        or any(x.type != I1 or not isinstance(x, Ref) for x in logic.operands)
    ):
        return None
    bare = [_negated(emit, operand) for operand in logic.operands]
    if not negates_result and not any(bare):
        return None
    flips = (0b10 if bare[0] else 0) | (0b01 if bare[1] else 0)  # negating an input permutes the table's rows
    table = tuple(_TABLES[logic.opcode][row ^ flips] ^ negates_result for row in range(4))
    inputs = [plain or operand for plain, operand in zip(bare, logic.operands, strict=True)]
    is_inverted = table not in _LOGIC
    opcode, swaps = _LOGIC[tuple(bit ^ is_inverted for bit in table)]
    result = emit(opcode, *(inputs[::-1] if swaps else inputs))
    return emit("not", result) if is_inverted else result
