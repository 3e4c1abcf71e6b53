"""Algebraic identities and strength reduction. Nothing here touches a float's value.

Each rule is a small function that shows its rewrite in its docstring, and gives None where it does not apply. In those,
`c` and `d` are constants and `t` is a truth value. The tables at the end say in which order the rules are tried.
"""

from collections.abc import Callable

from mapper.ir.opcodes import MIRRORED, NEGATED, OPCODES
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref, const
from mapper.ir.ranges import largest
from mapper.ir.rewrite import Builder, Rule, folded
from mapper.ir.types import I1, bits, is_integer
from mapper.loops.cleanup.signs import equal_extensions, idle_extension, masked_sign, without_sign

IDENTITIES = {"add": 0, "or": 0, "xor": 0, "and": -1, "mul": 1}  # of the ops that may be regrouped
_RIGHT_IDENTITIES = IDENTITIES | {"gep": 0, "shl": 0, "lshr": 0, "ashr": 0, "div": 1, "udiv": 1}


def simplified(op: Op, emit: Builder) -> Op | Operand:
    """Apply the first rule that fits. Give the op in its canonical form if none does."""
    if op.opcode == "mov" or (op.opcode == "phi" and op.operands[1] in (op.ref, op.operands[0])):
        return op.operands[0]
    if not op.refs and (value := folded(op)):
        return value
    op = _canonical(op)
    if len(op.operands) == 2 and (simpler := _with_constant(op, emit) or _with_equal_operands(op)):
        return simpler
    for rule in _RULES.get(op.opcode, ()):
        if (outcome := rule(op, emit)) is not None:
            return outcome
    return op


def _canonical(op: Op) -> Op:
    """Put constants on the right, and turn "greater" into "less"."""
    if op.opcode.startswith(("icmp_sg", "icmp_ug")):
        return Op(op.id, MIRRORED[op.opcode], op.operands[::-1], op.type, op.line, also=op.also)
    if OPCODES[op.opcode].commutes and _rank(op.operands[0]) > _rank(op.operands[1]):
        return op.reading(op.operands[::-1])
    return op


def _rank(operand: Operand) -> tuple[int, int]:
    """Order the operands of a commutative op: the newest results first, then arguments, then constants."""
    if isinstance(operand, Ref):
        return 0, -operand.id
    return (2, 0) if isinstance(operand, Const) else (1, operand.index)


def _with_constant(op: Op, emit: Builder) -> Operand | None:
    """Try the rules for an op whose second operand is an integer constant."""
    x, constant = op.operands
    if isinstance(constant, Const) and is_integer(constant.type):
        for rule in _RULES_WITH_CONSTANT.get(op.opcode, ()):
            if (outcome := rule(op, x, constant, emit)) is not None:
                return outcome
    return None


def _identity(op: Op, x: Operand, c: Const, _: Builder) -> Operand | None:
    """x + 0 -> x, x * 1 -> x, and so on."""
    return x if c == const(_RIGHT_IDENTITIES[op.opcode], c.type) else None


def _absorption(op: Op, x: Operand, c: Const, _: Builder) -> Operand | None:
    """x * 0 -> 0, x & 0 -> 0, and x | -1 -> -1."""
    return c if (op.opcode, c.signed) in (("mul", 0), ("and", 0), ("or", -1)) else None


def _subtraction(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """x - c -> x + -c."""
    return emit("add", x, -c.value)


def _two_constants(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """(x + d) + c -> x + (d + c), for a gep and for every op that may be regrouped."""
    inner = emit.source(x, op.opcode)
    if inner is None or not _has_constant_like(inner, op):
        return None
    combined = emit("add" if op.opcode == "gep" else op.opcode, inner.operands[1], c)
    return emit(op.opcode, inner.operands[0], combined)


def _idle_mask(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """x & c -> x, if the mask keeps every bit that x can have."""
    possible_bits = (1 << largest(emit, x).bit_length()) - 1
    return x if possible_bits & ~c.value == 0 else None


def _inner_mask(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """((x & 255) + y) & 255 -> (x + y) & 255, for any mask of the lowest bits."""
    if c.value & (c.value + 1):
        return None
    unmasked = _with_same_low_bits(emit, x, c.value)
    return emit("and", unmasked, c) if unmasked != x else None


def _flipped_truth(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """t ^ true -> not t."""
    return emit("not", x) if op.type == I1 else None


def _power_of_two(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """x * 8 -> x << 3. Unless a sign matters, also x / 8 -> x >> 3 and x % 8 -> x & 7."""
    if c.value.bit_count() != 1:
        return None
    if op.opcode in ("div", "rem") and (c.signed < 0 or largest(emit, x) >= 1 << (bits(x.type) - 1)):
        return None
    match op.opcode:
        case "mul":
            return emit("shl", x, c.value.bit_length() - 1)
        case "div" | "udiv":
            return emit("lshr", x, c.value.bit_length() - 1)
        case "rem" | "urem":
            return emit("and", x, c.value - 1)
    return None


def _has_constant_like(inner: Op, op: Op) -> bool:
    """Say whether two ops' constants can be combined. A narrow index would wrap before the address does."""
    constant = inner.operands[-1]
    if op.opcode == "gep" and (op.strides or inner.strides or bits(constant.type) < 32):
        return False
    return len(inner.operands) == 2 and isinstance(constant, Const) and constant.type == op.operands[1].type


def _with_same_low_bits(emit: Builder, value: Operand, mask: int) -> Operand:
    """Give a cheaper value that has the same bits under a mask of the lowest ones, or else the value itself."""
    made = emit.source(value, "and")
    if made and isinstance(made.operands[1], Const) and not mask & ~made.operands[1].value:
        return made.operands[0]
    made = emit.source(value, "add", "sub", "mul", "xor", "or")
    if made is None:
        return value
    operands = tuple(
        _with_same_low_bits(emit, x, mask) if emit.source(x, "and") else without_sign(emit, x, mask)
        for x in made.operands
    )
    return value if operands == made.operands else emit(made.opcode, *operands)


def _with_equal_operands(op: Op) -> Operand | None:
    """x <= x -> true, x < x -> false, x & x -> x, x - x -> 0, and so on."""
    if op.operands[0] != op.operands[1]:
        return None
    if op.opcode in NEGATED:
        return TRUE if op.opcode.endswith(("eq", "le")) else FALSE
    if op.opcode in ("and", "or"):
        return op.operands[0]
    return const(0, op.type) if op.opcode in ("sub", "xor") else None


def _decided_select(op: Op, _: Builder) -> Operand | None:
    """true ? x : y -> x, false ? x : y -> y, and t ? x : x -> x."""
    condition, taken, other = op.operands
    if isinstance(condition, Const) or taken == other:
        return other if condition == FALSE else taken
    return None


def _negated_select(op: Op, emit: Builder) -> Op | None:
    """(not t) ? x : y -> t ? y : x. A select on the `not` of a whole word stays as it is."""
    condition, taken, other = op.operands
    negation = emit.source(condition, "not")
    if negation is None:
        return None
    return op.reading((negation.operands[0], other, taken)) if negation.operands[0].type == I1 else op


def _select_of_bits(op: Op, emit: Builder) -> Operand | None:
    """t ? 1 : 0 -> zext t, and t ? 0 : 1 -> zext (not t)."""
    condition, taken, other = op.operands
    if not is_integer(op.type) or {taken, other} != {const(0, op.type), const(1, op.type)}:
        return None
    truth = condition if other == const(0, op.type) else emit("not", condition)
    return truth if op.type == I1 else emit("zext", truth, type=op.type)


def _conditional_update(op: Op, emit: Builder) -> Operand | None:
    """t ? x + y : x -> x + (t ? y : 0), which takes the select off the recurrence of x."""
    condition, taken, other = op.operands
    for updated, kept in ((taken, other), (other, taken)):
        update = emit.source(updated, *IDENTITIES)
        if update and isinstance(kept, Ref) and kept in update.operands and op.type != I1:
            amount = update.operands[1] if update.operands[0] == kept else update.operands[0]
            neutral = const(IDENTITIES[update.opcode], op.type)
            amounts = (amount, neutral) if updated == taken else (neutral, amount)
            return emit(update.opcode, kept, emit("sel", condition, *amounts))
    return None


def _double_negation(op: Op, emit: Builder) -> Operand | None:
    """not (not t) -> t."""
    inner = emit.source(op.operands[0], "not")
    return inner.operands[0] if inner and inner.operands[0].type == I1 else None


def _negated_comparison(op: Op, emit: Builder) -> Operand | None:
    """not (x < y) -> x >= y."""
    inner = emit.source(op.operands[0], *NEGATED)
    return emit(NEGATED[inner.opcode], *inner.operands) if inner else None


def _compared_truth(op: Op, emit: Builder) -> Operand | None:
    """(zext t) != 0 -> t, and (zext t) == 0 -> not t."""
    if op.operands[1] != Const(0, op.operands[1].type):
        return None
    widened = emit.source(op.operands[0], "zext", "sext")
    truth = widened.operands[0] if widened else op.operands[0]
    if truth.type != I1:
        return None
    return truth if op.opcode == "icmp_ne" else emit("not", truth)


def _extended_truncation(op: Op, emit: Builder) -> Operand | None:
    """zext (trunc x) -> x & c, if x has the result's type."""
    cut = emit.source(op.operands[0], "cast_trunc")
    if cut and cut.operands[0].type == op.type and cut.type != I1:
        return emit("and", cut.operands[0], (1 << bits(cut.type)) - 1)
    return None


def _truncated_extension(op: Op, emit: Builder) -> Operand | None:
    """trunc (zext x) -> x, if x has the result's type."""
    inner = emit.source(op.operands[0], "sext", "zext")
    return inner.operands[0] if inner and inner.operands[0].type == op.type else None


_RULES_WITH_CONSTANT: dict[str, tuple[Callable[[Op, Operand, Const, Builder], Operand | None], ...]] = {
    "add": (_identity, _two_constants),
    "gep": (_identity, _two_constants),
    "sub": (_subtraction,),
    "mul": (_identity, _absorption, _two_constants, _power_of_two),
    "div": (_identity, _power_of_two),
    "udiv": (_identity, _power_of_two),
    "rem": (_power_of_two,),
    "urem": (_power_of_two,),
    "and": (_identity, _absorption, _two_constants, _idle_mask, masked_sign, _inner_mask),
    "or": (_identity, _absorption, _two_constants),
    "xor": (_identity, _two_constants, _flipped_truth),
    "shl": (_identity,),
    "lshr": (_identity,),
    "ashr": (_identity,),
}
_RULES: dict[str, tuple[Rule, ...]] = {
    "sel": (_decided_select, _negated_select, _select_of_bits, _conditional_update),
    "not": (_double_negation, _negated_comparison),
    "add": (idle_extension,),
    "icmp_eq": (_compared_truth, equal_extensions),
    "icmp_ne": (_compared_truth, equal_extensions),
    "zext": (_extended_truncation,),
    "cast_trunc": (_truncated_extension,),
}
