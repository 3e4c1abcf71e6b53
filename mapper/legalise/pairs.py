"""Arithmetic on integers that are held as two halves: 64 bits in two words, or 128 bits in two 64-bit integers.

A half that is shifted by its width or more, or by a negative amount, is 0.
"""

from typing import NamedTuple

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, Type, bits

ZERO = Const(0, I32)


class Pair(NamedTuple):
    low: Operand
    high: Operand


def count(emit: Builder, truth: Operand, type: Type = I32) -> Operand:
    """Emit a truth value as the integer 0 or 1."""
    return emit("zext", truth, type=type)


def sign_of(emit: Builder, word: Operand) -> Operand:
    """Emit -1 for a negative word, and 0 for any other."""
    return emit("sub", 0, emit("lshr", word, bits(word.type) - 1))


def bitwise(emit: Builder, opcode: str, a: Pair, b: Pair) -> Pair:
    return Pair(emit(opcode, a.low, b.low), emit(opcode, a.high, b.high))


def select(emit: Builder, condition: Operand, a: Pair, b: Pair) -> Pair:
    return Pair(emit("sel", condition, a.low, b.low), emit("sel", condition, a.high, b.high))


def add(emit: Builder, a: Pair, b: Pair) -> Pair:
    low, high = bitwise(emit, "add", a, b)
    return Pair(low, emit("add", high, count(emit, emit("icmp_ult", low, b.low), low.type)))


def subtract(emit: Builder, a: Pair, b: Pair) -> Pair:
    low, high = bitwise(emit, "sub", a, b)
    return Pair(low, emit("sub", high, count(emit, emit("icmp_ult", a.low, b.low), low.type)))


def with_sign(emit: Builder, a: Pair, sign: Operand) -> Pair:
    """Negate a pair if `sign` is -1, and leave it as it is if `sign` is 0."""
    return subtract(emit, bitwise(emit, "xor", a, Pair(sign, sign)), Pair(sign, sign))


def multiply(emit: Builder, a: Pair, b: Pair) -> Pair:
    high = _high_product(emit, a.low, b.low)
    for x, y in ((a.low, b.high), (b.low, a.high)):
        high = high if y == Const(0, y.type) else emit("add", emit("mul", x, y), high)
    return Pair(emit("mul", a.low, b.low), high)


def multiply_signed_words(emit: Builder, a: Operand, b: Operand) -> Pair:
    surplus = emit("add", emit("mul", emit("lshr", a, 31), b), emit("mul", emit("lshr", b, 31), a))
    return Pair(emit("mul", a, b), emit("sub", _high_product(emit, a, b), surplus))


def _high_product(emit: Builder, a: Operand, b: Operand) -> Operand:
    """Emit the high half of an unsigned product, from the four products of the factors' halves."""
    size = bits(a.type) // 2
    mask = (1 << size) - 1
    (a1, a0), (b1, b0) = ((emit("lshr", word, size), emit("and", word, mask)) for word in (a, b))
    first = emit("add", emit("mul", a1, b0), emit("lshr", emit("mul", a0, b0), size))
    second = emit("add", emit("mul", a0, b1), emit("and", first, mask))
    return emit("add", emit("add", emit("mul", a1, b1), emit("lshr", first, size)), emit("lshr", second, size))


def shift(emit: Builder, opcode: str, a: Pair, amount: Operand) -> Pair:
    width = bits(a.low.type)
    if opcode == "ashr" and isinstance(amount, Const):
        if amount.value < width:
            return Pair(shift(emit, "lshr", a, amount).low, emit("ashr", a.high, amount))
        return Pair(emit("ashr", a.high, min(amount.value - width, width - 1)), sign_of(emit, a.high))
    if opcode == "ashr":
        sign = sign_of(emit, a.high)
        signs = Pair(sign, sign)
        return bitwise(emit, "xor", shift(emit, "lshr", bitwise(emit, "xor", a, signs), amount), signs)
    # Bits go from the word that gives to the word that takes.
    if opcode == "shl":
        gives, takes, back = a.low, a.high, "lshr"
    else:
        gives, takes, back = a.high, a.low, "shl"
    if isinstance(amount, Const) and amount.value >= width:
        kept, taken = emit("and", gives, 0), emit(opcode, gives, amount.value - width)
    else:
        kept = emit(opcode, gives, amount)
        taken = emit("or", emit(opcode, takes, amount), emit(back, gives, emit("sub", width, amount)))
        if not isinstance(amount, Const):
            taken = emit("or", taken, emit(opcode, gives, emit("sub", amount, width)))
    return Pair(kept, taken) if opcode == "shl" else Pair(taken, kept)


def compare(emit: Builder, opcode: str, a: Pair, b: Pair) -> Operand:
    if opcode in ("icmp_eq", "icmp_ne"):
        return emit(opcode, emit("or", *bitwise(emit, "xor", a, b)), 0)
    if opcode in ("icmp_slt", "icmp_sge") and b.low == b.high == Const(0, b.low.type):
        return emit(opcode, a.high, 0)
    of_lows = emit(opcode.replace("icmp_s", "icmp_u"), a.low, b.low)
    return emit("sel", emit("icmp_eq", a.high, b.high), of_lows, emit(opcode, a.high, b.high))


def leading_zeros(emit: Builder, word: Operand) -> Operand:
    """Count a word's leading zeros by binary search. The count is at most 31, even for 0."""
    total: Operand = ZERO
    for size in (16, 8, 4, 2, 1):
        step = emit("mul", count(emit, emit("icmp_ult", word, 1 << 32 - size)), size)
        word, total = emit("shl", word, step), step if total == ZERO else emit("add", total, step)
    return total


def to_float(emit: Builder, size: Pair, sign: Operand) -> Operand:
    """Convert a magnitude and a sign to a float.

    The top 32 bits, with the lowest set if any was cut off, round as the whole does.
    """
    cut = emit("sub", count(emit, emit("icmp_ne", size.high, 0)), emit("sub", leading_zeros(emit, size.high), 31))
    is_inexact = emit("icmp_ne", emit("shl", size.low, emit("sub", 32, cut)), 0)
    top = emit("cast_uitofp", emit("or", shift(emit, "lshr", size, cut).low, count(emit, is_inexact)), type="f32")
    scale = emit("or", emit("shl", emit("add", cut, 127), 23), emit("shl", sign, 31))
    return emit("fmul", top, emit("cast_bitcast", scale, type="f32"))


def from_float(emit: Builder, number: Operand, half: Type = I32) -> Pair:
    """Convert a float: put its fraction's leading one at the top of the pair, and shift down by the exponent."""
    word, width = emit("cast_bitcast", number, type=I32), bits(half)
    digits = Pair(Const(0, half), emit("or", emit("shl", emit.convert(word, half), width - 24), 1 << width - 1))
    amount = emit("sub", 127 + 2 * width - 1, emit("lshr", emit("shl", word, 1), 24))
    size = shift(emit, "lshr", digits, emit.convert(amount, half))
    return with_sign(emit, size, emit("sub", 0, emit.convert(emit("lshr", word, 31), half)))
