"""64-bit arithmetic on pairs of words. A word that is shifted by 32 or more, or by a negative amount, is 0."""

from typing import NamedTuple

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32

ZERO = Const(0, I32)


class Pair(NamedTuple):
    low: Operand
    high: Operand


def count(emit: Builder, truth: Operand) -> Operand:
    return emit("zext", truth, type=I32)


def sign_of(emit: Builder, word: Operand) -> Operand:
    """-1 or 0."""
    return emit("sub", 0, emit("lshr", word, 31))


def bitwise(emit: Builder, opcode: str, a: Pair, b: Pair) -> Pair:
    return Pair(emit(opcode, a.low, b.low), emit(opcode, a.high, b.high))


def select(emit: Builder, condition: Operand, a: Pair, b: Pair) -> Pair:
    return Pair(emit("sel", condition, a.low, b.low), emit("sel", condition, a.high, b.high))


def add(emit: Builder, a: Pair, b: Pair) -> Pair:
    low, high = bitwise(emit, "add", a, b)
    return Pair(low, emit("add", high, count(emit, emit("icmp_ult", low, b.low))))


def subtract(emit: Builder, a: Pair, b: Pair) -> Pair:
    low, high = bitwise(emit, "sub", a, b)
    return Pair(low, emit("sub", high, count(emit, emit("icmp_ult", a.low, b.low))))


def with_sign(emit: Builder, a: Pair, sign: Operand) -> Pair:
    """Negated if `sign` is -1."""
    return subtract(emit, bitwise(emit, "xor", a, Pair(sign, sign)), Pair(sign, sign))


def multiply(emit: Builder, a: Pair, b: Pair) -> Pair:
    high = _high_product(emit, a.low, b.low)
    for x, y in ((a.low, b.high), (b.low, a.high)):
        high = high if y == ZERO else emit("add", emit("mul", x, y), high)
    return Pair(emit("mul", a.low, b.low), high)


def multiply_signed_words(emit: Builder, a: Operand, b: Operand) -> Pair:
    surplus = emit("add", emit("mul", emit("lshr", a, 31), b), emit("mul", emit("lshr", b, 31), a))
    return Pair(emit("mul", a, b), emit("sub", _high_product(emit, a, b), surplus))


def _high_product(emit: Builder, a: Operand, b: Operand) -> Operand:
    (a1, a0), (b1, b0) = ((emit("lshr", word, 16), emit("and", word, 0xFFFF)) for word in (a, b))
    first = emit("add", emit("mul", a1, b0), emit("lshr", emit("mul", a0, b0), 16))
    second = emit("add", emit("mul", a0, b1), emit("and", first, 0xFFFF))
    return emit("add", emit("add", emit("mul", a1, b1), emit("lshr", first, 16)), emit("lshr", second, 16))


def shift(emit: Builder, opcode: str, a: Pair, amount: Operand) -> Pair:
    if opcode == "ashr" and isinstance(amount, Const):
        if amount.value < 32:
            return Pair(shift(emit, "lshr", a, amount).low, emit("ashr", a.high, amount))
        return Pair(emit("ashr", a.high, min(amount.value - 32, 31)), sign_of(emit, a.high))
    if opcode == "ashr":
        signs = Pair(sign := sign_of(emit, a.high), sign)
        return bitwise(emit, "xor", shift(emit, "lshr", bitwise(emit, "xor", a, signs), amount), signs)
    # Bits go from the word that gives to the word that takes.
    (gives, takes), back = (a, "lshr") if opcode == "shl" else (a[::-1], "shl")
    if isinstance(amount, Const) and amount.value >= 32:
        left, taken = emit("and", gives, 0), emit(opcode, gives, amount.value - 32)
    else:
        left = emit(opcode, gives, amount)
        taken = emit("or", emit(opcode, takes, amount), emit(back, gives, emit("sub", 32, amount)))
        if not isinstance(amount, Const):
            taken = emit("or", taken, emit(opcode, gives, emit("sub", amount, 32)))
    return Pair(left, taken) if opcode == "shl" else Pair(taken, left)


def compare(emit: Builder, opcode: str, a: Pair, b: Pair) -> Operand:
    if opcode in ("icmp_eq", "icmp_ne"):
        return emit(opcode, emit("or", *bitwise(emit, "xor", a, b)), 0)
    if opcode in ("icmp_slt", "icmp_sge") and b == (ZERO, ZERO):
        return emit(opcode, a.high, 0)
    of_lows = emit(opcode.replace("icmp_s", "icmp_u"), a.low, b.low)
    return emit("sel", emit("icmp_eq", a.high, b.high), of_lows, emit(opcode, a.high, b.high))


def leading_zeros(emit: Builder, word: Operand) -> Operand:
    """At most 31."""
    total: Operand = ZERO
    for size in (16, 8, 4, 2, 1):
        step = emit("mul", count(emit, emit("icmp_ult", word, 1 << 32 - size)), size)
        word, total = emit("shl", word, step), step if total == ZERO else emit("add", total, step)
    return total


def to_float(emit: Builder, size: Pair, sign: Operand) -> Operand:
    """The top 32 bits, with the lowest set if any was cut off, round as the whole does."""
    cut = emit("sub", count(emit, emit("icmp_ne", size.high, 0)), emit("sub", leading_zeros(emit, size.high), 31))
    is_inexact = emit("icmp_ne", emit("shl", size.low, emit("sub", 32, cut)), 0)
    top = emit("cast_uitofp", emit("or", shift(emit, "lshr", size, cut).low, count(emit, is_inexact)), type="f32")
    scale = emit("or", emit("shl", emit("add", cut, 127), 23), emit("shl", sign, 31))
    return emit("fmul", top, emit("cast_bitcast", scale, type="f32"))


def from_float(emit: Builder, number: Operand) -> Pair:
    """The fraction with its leading one at the top of the pair, shifted down as the exponent says."""
    word = emit("cast_bitcast", number, type=I32)
    digits = Pair(ZERO, emit("or", emit("shl", word, 8), 1 << 31))
    amount = emit("sub", 127 + 63, emit("lshr", emit("shl", word, 1), 24))
    return with_sign(emit, shift(emit, "lshr", digits, amount), sign_of(emit, word))
