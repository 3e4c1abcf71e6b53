"""One op on wide integers: on their low words alone where the ranges allow that, and else on pairs."""

from dataclasses import dataclass, replace

from mapper.ir.ops import Const, Op, Operand
from mapper.ir.ranges import SIGNED_WORD, UNSIGNED_WORD, Range, every
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, I64, Type, bits
from mapper.legalise import long_division, pairs
from mapper.legalise.pairs import ZERO, Pair
from mapper.support.errors import InputError

_UNSIGNED_TWINS = {"div": "udiv", "rem": "urem", "ashr": "lshr", "cast_sitofp": "cast_uitofp"}
_SHIFTS = ("lshr", "ashr")


@dataclass(frozen=True)
class Wide:
    """An operand in two words, with its value range and the type that it had."""

    pair: Pair
    bounds: Range
    type: Type

    def unsigned(self, emit: Builder) -> Pair:
        """Give the pair extended with zeros instead of its sign."""
        if self.bounds.least >= 0 or bits(self.type) >= 64:
            return self.pair
        return Pair(self.pair.low, emit("and", self.pair.high, (1 << bits(self.type) - 32) - 1))

    def sign(self, emit: Builder) -> Operand:
        return ZERO if self.bounds.least >= 0 else pairs.sign_of(emit, self.pair.high)

    def magnitude(self, emit: Builder) -> Pair:
        magnitude = self.pair if self.bounds.least >= 0 else pairs.with_sign(emit, self.pair, self.sign(emit))
        return Pair(magnitude.low, ZERO) if self.bounds.within(SIGNED_WORD) else magnitude


def refusal(op: Op, cause: str, advice: str) -> InputError:
    return InputError(f"a scalar takes one 32-bit word on this target, but {cause}; {advice}", line=op.line)


def check_word(op: Op, value: Wide) -> None:
    """Refuse to return or store a value that may not fit in a word.

    A result is read as a signed word, and a word in memory as an unsigned one.
    """
    is_store = op.opcode.startswith("store")
    if bits(value.type) > 32 and not value.bounds.within(UNSIGNED_WORD if is_store else SIGNED_WORD):
        cause = f"this {'store' if is_store else 'return'} needs true {bits(value.type)}-bit data ({value.type})"
        raise refusal(op, cause, "cast it to a 32-bit type, or pass its halves one by one")


def sign_extended(emit: Builder, high: Operand, type: Type) -> Operand:
    """Extend the sign of a type of fewer than 64 bits through its high word."""
    if bits(type) >= 64:
        return high
    top = 1 << bits(type) - 33
    return emit("sub", emit("xor", emit("and", high, 2 * top - 1), top), top)


def condition(emit: Builder, op: Op, value: Wide) -> Operand:
    """Give a word that is zero exactly if the wide value is."""
    _check_width(op, [value], is_signed=True)
    if value.bounds.within(SIGNED_WORD) or value.bounds.within(UNSIGNED_WORD):
        return value.pair.low
    return emit("or", *value.pair)


def computed(emit: Builder, op: Op, original: Op, inputs: list[Wide]) -> tuple[Operand, Operand | None]:
    """Emit the low and the high word of a result. `op` is the original on the low words."""
    opcode, a, b = op.opcode, inputs[0], inputs[-1]
    if opcode.startswith("icmp"):
        _check_width(original, inputs, is_signed=True)
        return _compared(emit, op, a, b), None
    if opcode.startswith("cast_fpto"):
        _check_width(original, [Wide(a.pair, every(original.type), original.type)], is_signed=True)
        return pairs.from_float(emit, a.pair.low)
    if opcode == "shl":
        return pairs.shift(emit, opcode, a.pair, b.pair.low)
    if opcode in ("add", "sub", "mul", "and", "or", "xor"):
        return emit.add(op), _high_word(emit, opcode, a, b)
    is_signed, data = opcode in _UNSIGNED_TWINS, inputs[:1] if opcode in _SHIFTS else inputs
    _check_width(original, data, is_signed)
    if _all_within(data, UNSIGNED_WORD):
        is_small = _all_within(data, SIGNED_WORD) and opcode != "ashr"
        return emit.add(op if is_small else replace(op, opcode=_UNSIGNED_TWINS.get(opcode, opcode))), None
    if is_signed and _all_within(data, SIGNED_WORD) and (opcode != "ashr" or b.bounds.within(Range(0, 31))):
        low = emit.add(op)  # it can be too large for a signed word only as the quotient of -2**31 and -1
        if opcode != "div":
            return low, None
        return low, pairs.sign_of(emit, emit("and", low, emit("xor", a.pair.low, b.pair.low)))
    if opcode in _SHIFTS:
        return pairs.shift(emit, opcode, a.pair if is_signed else a.unsigned(emit), b.pair.low)
    if opcode.endswith("tofp"):
        if is_signed:
            return pairs.to_float(emit, a.magnitude(emit), a.sign(emit)), None
        return pairs.to_float(emit, a.unsigned(emit), ZERO), None
    return _divided(emit, opcode, a, b)


def _all_within(values: list[Wide], bounds: Range) -> bool:
    return all(value.bounds.within(bounds) for value in values)


def _check_width(op: Op, values: list[Wide], is_signed: bool) -> None:
    """Refuse an op whose operands may need more than 64 bits."""
    for value in values:
        if bits(value.type) > 64 and not value.bounds.within(every(I64) if is_signed else Range(0, every(I64).most)):
            cause = f"this {op.opcode} needs true {bits(value.type)}-bit data ({value.type})"
            raise InputError(f"the target computes with at most 64 bits, and {cause}", line=op.line)


def _high_word(emit: Builder, opcode: str, a: Wide, b: Wide) -> Operand:
    match opcode:
        case "add":
            return pairs.add(emit, a.pair, b.pair).high
        case "sub":
            return pairs.subtract(emit, a.pair, b.pair).high
        case "mul" if all(each.bounds.within(SIGNED_WORD) and each.bounds.least < 0 for each in (a, b)):
            return pairs.multiply_signed_words(emit, a.pair.low, b.pair.low).high
        case "mul":
            return pairs.multiply(emit, a.pair, b.pair).high
    return emit(opcode, a.pair.high, b.pair.high)


def _compared(emit: Builder, op: Op, a: Wide, b: Wide) -> Operand:
    opcode, unsigned = op.opcode, op.opcode.replace("icmp_s", "icmp_u")
    are_near = max(a.bounds.most - b.bounds.least, b.bounds.most - a.bounds.least) < 2**32
    if _all_within([a, b], SIGNED_WORD) or (opcode in ("icmp_eq", "icmp_ne") and are_near):
        return emit.add(op)
    if _all_within([a, b], UNSIGNED_WORD):
        return emit.add(replace(op, opcode=unsigned))
    for word, other, is_first in ((a, b, True), (b, a, False)):
        # A signed word is less than an unsigned one if it is negative. Otherwise the two compare as unsigned words.
        if opcode.startswith("icmp_s") and word.bounds.within(SIGNED_WORD) and other.bounds.within(UNSIGNED_WORD):
            join, test = ("or", "icmp_slt") if ("l" in opcode) == is_first else ("and", "icmp_sge")
            return emit(join, emit(unsigned, *op.operands), emit(test, word.pair.low, 0))
    return pairs.compare(emit, opcode, a.pair, b.pair)


def _divided(emit: Builder, opcode: str, a: Wide, b: Wide) -> Pair:
    if opcode in ("udiv", "urem"):
        quotient = long_division.divide(emit, a.unsigned(emit), b.unsigned(emit))
    else:
        magnitude = long_division.divide(emit, a.magnitude(emit), b.magnitude(emit))
        sign = emit("xor", a.sign(emit), b.sign(emit))
        quotient = magnitude if sign == Const(0, I32) else pairs.with_sign(emit, magnitude, sign)
    if opcode.endswith("div"):
        return quotient
    return pairs.subtract(emit, a.pair, pairs.multiply(emit, quotient, b.pair))
