"""Identities and strength reduction. Nothing here touches a float's value."""

from mapper.ir.opcodes import MIRRORED, NEGATED, OPCODES
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref, const
from mapper.ir.ranges import largest
from mapper.ir.rewrite import Builder, folded
from mapper.ir.types import I1, bits, is_integer

IDENTITIES = {"add": 0, "or": 0, "xor": 0, "and": -1, "mul": 1}  # of the ops that may be regrouped


def simplified(op: Op, emit: Builder) -> Op | Operand:
    if op.opcode == "mov" or (op.opcode == "phi" and op.operands[1] in (op.ref, op.operands[0])):
        return op.operands[0]
    if value := folded(op):
        return value
    op = _canonical(op)
    for rule in (_with_constant, _of_twins, _select, _negation, _of_truth, _resize):
        if (outcome := rule(op, emit)) is not None:
            return outcome
    return op


def _canonical(op: Op) -> Op:
    """Constants on the right, and "less" rather than "greater"."""
    if op.opcode[:5] == "icmp_" and op.opcode[6] == "g":
        return Op(op.id, MIRRORED[op.opcode], op.operands[::-1], op.type, op.line, also=op.also)
    if OPCODES[op.opcode].commutes and _rank(op.operands[0]) > _rank(op.operands[1]):
        return op.reading(op.operands[::-1])
    return op


def _rank(operand: Operand) -> tuple[int, int]:
    if isinstance(operand, Ref):
        return 0, -operand.id
    return (2, 0) if isinstance(operand, Const) else (1, operand.index)


def _with_constant(op: Op, emit: Builder) -> Operand | None:
    if len(op.operands) != 2 or not isinstance(constant := op.operands[1], Const) or not is_integer(constant.type):
        return None
    a, value, opcode = op.operands[0], constant.value, op.opcode
    is_power, shift = value.bit_count() == 1, value.bit_length() - 1
    neutral = IDENTITIES.get(opcode, {"gep": 0, "shl": 0, "lshr": 0, "ashr": 0, "div": 1, "udiv": 1}.get(opcode))
    if neutral is not None and constant == const(neutral, constant.type):
        return a
    if (opcode in ("mul", "and") and not value) or (opcode == "or" and constant.signed == -1):
        return constant
    if opcode == "sub":
        return emit("add", a, -value)
    inner = emit.source(a, opcode) if opcode in (*IDENTITIES, "gep") else None
    if inner and _has_constant_like(inner, op):
        return emit(opcode, inner.operands[0], emit("add" if opcode == "gep" else opcode, inner.operands[1], constant))
    if opcode == "and" and not ~value & (1 << largest(emit, a).bit_length()) - 1:
        return a
    if opcode == "and" and not value & value + 1 and (bare := _below(emit, a, value)) != a:
        return emit("and", bare, constant)
    if opcode == "xor" and op.type == I1:
        return emit("not", a)
    is_small = largest(emit, a) >> bits(a.type) - 1 == 0 and constant.signed > 0
    if is_power and (opcode == "udiv" or (opcode == "div" and is_small)):
        return emit("lshr", a, shift)
    if is_power and (opcode == "urem" or (opcode == "rem" and is_small)):
        return emit("and", a, value - 1)
    return emit("shl", a, shift) if is_power and opcode == "mul" else None


def _has_constant_like(inner: Op, op: Op) -> bool:
    """Whether the two constants can be combined. A narrow index would wrap before the address does."""
    constant = inner.operands[-1]
    if op.opcode == "gep" and (op.strides or inner.strides or bits(constant.type) < 32):
        return False
    return len(inner.operands) == 2 and isinstance(constant, Const) and constant.type == op.operands[1].type


def _below(emit: Builder, value: Operand, mask: int) -> Operand:
    """A cheaper value with the same low bits."""
    made = emit.source(value, "and")
    if made and isinstance(made.operands[1], Const) and not mask & ~made.operands[1].value:
        return made.operands[0]
    made = emit.source(value, "add", "sub", "mul", "xor", "or")
    inner = [emit.source(operand, "and") for operand in made.operands] if made else []
    if made and (operands := [_below(emit, x, mask) if i else x for x, i in zip(made.operands, inner, strict=True)]):
        return value if tuple(operands) == made.operands else emit(made.opcode, *operands)
    return value


def _of_twins(op: Op, _: Builder) -> Operand | None:
    if len(op.operands) != 2 or op.operands[0] != op.operands[1]:
        return None
    if op.opcode in NEGATED:
        return TRUE if op.opcode.endswith(("eq", "le")) else FALSE
    return op.operands[0] if op.opcode in ("and", "or") else const(0, op.type) if op.opcode in ("sub", "xor") else None


def _select(op: Op, emit: Builder) -> Op | Operand | None:
    if op.opcode != "sel":
        return None
    condition, taken, other = op.operands
    if isinstance(condition, Const) or taken == other:
        return other if condition == FALSE else taken
    if negated := emit.source(condition, "not"):
        return op.reading((negated.operands[0], other, taken)) if negated.operands[0].type == I1 else None
    if is_integer(op.type) and {taken, other} == {const(0, op.type), const(1, op.type)}:
        truth = condition if other == const(0, op.type) else emit("not", condition)
        return truth if op.type == I1 else emit("zext", truth, type=op.type)
    # An update under a condition becomes an update by a chosen amount, which takes the select off its cycle.
    for updated, kept in ((taken, other), (other, taken)):
        update = emit.source(updated, *IDENTITIES)
        if update and isinstance(kept, Ref) and kept in update.operands and op.type != I1:
            amounts = update.operands[update.operands[0] == kept], const(IDENTITIES[update.opcode], op.type)
            return emit(update.opcode, kept, emit("sel", condition, *(amounts if updated == taken else amounts[::-1])))
    return None


def _negation(op: Op, emit: Builder) -> Operand | None:
    inner = emit.source(op.operands[0], "not", *NEGATED) if op.opcode == "not" else None
    if inner and inner.opcode == "not":
        return inner.operands[0] if inner.operands[0].type == I1 else None
    return emit(NEGATED[inner.opcode], *inner.operands) if inner else None


def _of_truth(op: Op, emit: Builder) -> Operand | None:
    """A truth value that is widened and then compared with zero."""
    if op.opcode not in ("icmp_eq", "icmp_ne") or op.operands[1] != Const(0, op.operands[1].type):
        return None
    widened = emit.source(op.operands[0], "zext", "sext")
    truth = widened.operands[0] if widened else op.operands[0]
    if truth.type != I1:
        return None
    return truth if op.opcode == "icmp_ne" else emit("not", truth)


def _resize(op: Op, emit: Builder) -> Operand | None:
    cut = emit.source(op.operands[0], "cast_trunc") if op.opcode == "zext" else None
    if cut and cut.operands[0].type == op.type and cut.type != I1:
        return emit("and", cut.operands[0], (1 << bits(cut.type)) - 1)
    inner = emit.source(op.operands[0], "sext", "zext") if op.opcode == "cast_trunc" else None
    return inner.operands[0] if inner and inner.operands[0].type == op.type else None
