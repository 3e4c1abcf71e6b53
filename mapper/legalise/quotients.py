"""Single-precision division and square root, correctly rounded for all bits, and without a branch.

Each estimates its result with integer DIV, and settles the last bit by a residual that is small enough to be exact
in a word. No divisor here can be 0, whatever the inputs, and only common integer ops and `fmul` and `fadd` are used.
"""

import math
from fractions import Fraction

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, I32, from_float, to_float
from mapper.legalise.floats import FRACTION, INFINITY, SIGN, as_bits, as_float

_UNIT = FRACTION + 1  # the hidden bit, and a step of the exponent
_ONE = 127 * _UNIT
_INVALID = 0xFFC00000


def divide(emit: Builder, a: Operand, b: Operand) -> Operand:
    if isinstance(b, Const) and _UNIT <= b.value & ~SIGN <= 253 * _UNIT:
        return _by_constant(emit, a, to_float(b.value, F32))
    (x, taken, _), (y, _, given) = (_scaled(emit, each, 0x7E000000, 254 * _UNIT) for each in (a, b))
    near = emit("lshr", emit("shl", emit("add", emit("sub", x, y), _ONE), 1), 24)  # the exponent of x / y
    exponent = emit("add", near, emit("lshr", emit("add", taken, given), 23))  # 254 more than the result's
    # A subnormal result has fewer bits. The estimate has two spare ones besides.
    lack = emit("sub", 257, exponent)
    dropped = emit("sel", emit("icmp_ult", exponent, 255), lack, 2)
    magnitude = emit("add", emit("mul", emit("sub", dropped, lack), _UNIT), _rounded_quotient(emit, x, y, dropped))
    magnitude = emit("sel", emit("icmp_ult", magnitude, INFINITY), magnitude, INFINITY)
    # With its exponent inverted, y turns 0 and infinity into each other. So this is right if either is special.
    inverse = emit("sel", emit("icmp_ult", INFINITY << 1, emit("shl", y, 1)), y, emit("xor", y, INFINITY))
    rough = _on_floats(emit, "fmul", x, inverse)
    is_special = emit("icmp_eq", _on_floats(emit, "fadd", rough, rough), rough)
    return as_float(emit, emit("sel", is_special, rough, emit("or", magnitude, emit("and", rough, SIGN))))


def _on_floats(emit: Builder, opcode: str, a: Operand, b: Operand) -> Operand:
    return as_bits(emit, emit(opcode, as_float(emit, a), as_float(emit, b)))


def _scaled(emit: Builder, value: Operand, mask: int, top: int) -> tuple[Operand, Operand, Operand]:
    """Multiply a value by a power of two that brings it near 1.

    Give the bits of the product, the exponent that this takes away, and the bits of the power.
    """
    taken = emit("and", as_bits(emit, value), mask)
    scale = emit("sub", top, taken)
    return as_bits(emit, emit("fmul", value, as_float(emit, scale))), taken, scale


def _rounded_quotient(emit: Builder, x: Operand, y: Operand, dropped: Operand) -> Operand:
    """Give the significands' quotient, brought between 1 and 2, with `25 - dropped` bits after the point.

    This is long division in two digits, of 16 and 10 bits, each estimated from the divisor's top 14 bits. The true
    remainder at the nearest midpoint between two results then says which of them is right. A tie goes to the even one.
    """
    above, below = emit("and", x, FRACTION), emit("and", y, FRACTION)
    dividend = emit("shl", emit("or", above, _UNIT), emit("zext", emit("icmp_ult", above, below), type=I32))
    negated = emit("sub", -_UNIT, below)  # the divisor, negated so that each remainder is one multiply-add
    short = emit("div", negated, -1024)  # its top 14 bits
    first = emit("div", emit("shl", dividend, 6), short)
    rest = emit("add", emit("mul", first, negated), emit("shl", dividend, 16))
    estimate = emit("add", emit("mul", first, 1024), emit("div", rest, short))  # 26 bits, off by less than 3
    midpoint = emit("or", emit("lshr", estimate, dropped), 1)
    excess = emit("add", emit("mul", midpoint, negated), emit("shl", dividend, emit("sub", 26, dropped)))
    lower = emit("lshr", midpoint, 1)
    rounds_up = emit("icmp_sge", emit("add", excess, emit("and", lower, 1)), 1)
    return emit("add", lower, emit("zext", rounds_up, type=I32))


def _by_constant(emit: Builder, a: Operand, divisor: float) -> Operand:
    """Multiply by the inverse, and correct the last bits. The divisor and its inverse are both normal."""
    fraction, power = math.frexp(divisor)
    if abs(fraction) == 0.5:
        return emit("fmul", a, Const(from_float(1 / divisor, F32), F32))
    if power < 0:  # this is exact, and leaves no subnormal whose quotient has to be normalised
        a, divisor = emit("fmul", a, Const(from_float(2.0**-power, F32), F32)), fraction
    pattern, inverse = from_float(abs(divisor), F32), from_float(1 / divisor, F32)
    if abs(divisor) < 1 and _error(inverse, divisor) < 0:  # so that a quotient that overflows does so here too
        inverse += 1
    rough, magnitude = as_bits(emit, emit("fmul", a, Const(inverse, F32))), emit("and", as_bits(emit, a), SIGN - 1)
    # Both exponents count from the one that subnormals share with the smallest normal numbers.
    field, least = emit("lshr", magnitude, 23), pattern - _ONE + _UNIT
    before = emit("sub", field, emit("zext", emit("icmp_ult", 0, field), type=I32))
    after = emit("sel", emit("icmp_ult", magnitude, least), 0, emit("lshr", emit("sub", magnitude, least), 23))
    dividend, quotient = (
        emit("add", emit("mul", e, -_UNIT), word) for e, word in ((before, magnitude), (after, rough))
    )
    half, amount = pattern & FRACTION | _UNIT, emit("add", emit("sub", before, after), 151 - (pattern >> 23))
    excess = emit("add", emit("mul", quotient, -2 * half), emit("shl", dividend, amount))
    result = _corrected(emit, rough, excess, half, _error(inverse, divisor), can_tie=divisor % 2 == 0)
    is_finite = emit("icmp_ult", magnitude, min(INFINITY, INFINITY + pattern - _ONE))
    return as_float(emit, emit("sel", is_finite, result, rough))


def _error(inverse: int, divisor: float) -> Fraction:
    """Give the most by which a product with this inverse is too large before it is rounded, in last places."""
    return (Fraction(to_float(inverse, F32)) * Fraction(divisor) - 1) * 2**24


def _corrected(emit: Builder, rough: Operand, excess: Operand, half: int, error: Fraction, can_tie: bool) -> Operand:
    """Step a rough quotient to the correctly rounded one.

    `excess` is the true quotient less the rough one, in a unit in which `half` is half of the last place.
    """
    step = "sub" if error > 0 else "add"
    if can_tie:
        excess = emit(step, excess, emit("and", rough, 1))
    for bound in range(half + 1, 2 * half * math.ceil(abs(error)), 2 * half):
        is_off = emit("icmp_sge", -bound, excess) if error > 0 else emit("icmp_sge", excess, bound)
        rough = emit(step, rough, emit("zext", is_off, type=I32))
    return rough


def square_root(emit: Builder, a: Operand) -> Operand:
    x, taken, _ = _scaled(emit, a, 0x7C000000, 252 * _UNIT)
    low = emit("and", x, 2 * _UNIT - 1)
    radicand = emit("shl", emit("or", low, _UNIT), emit("lshr", low, 23))  # doubled if the exponent is odd
    exponent = emit("and", emit("lshr", emit("add", x, taken), 1), INFINITY)
    root = emit("add", exponent, _rounded_root(emit, radicand))
    below = emit("sub", as_bits(emit, a), 1)
    special = emit("sel", emit("icmp_sge", (SIGN | INFINITY) - 1, below), _INVALID, x)
    return as_float(emit, emit("sel", emit("icmp_ult", below, INFINITY - 1), root, special))


def _rounded_root(emit: Builder, radicand: Operand) -> Operand:
    """Give the root of the radicand times 2**23, from a linear estimate and two of Newton's steps.

    The line's constants were fitted, and 10 is a bias for the first step. The tests try them on all radicands. The
    last bit is settled by comparing the radicand with `lower * (lower + 1)`, which lies at the midpoint's square.
    """
    line = emit("add", emit("div", radicand, 1508), 11400)
    first = emit("add", emit("div", emit("shl", radicand, 5), line), emit("sub", line, 10))
    rest = emit("add", emit("mul", emit("mul", first, -1024), first), emit("shl", radicand, 17))
    lower = emit("lshr", emit("add", emit("mul", first, 2048), emit("div", rest, first)), 3)
    excess = emit("add", emit("mul", lower, emit("xor", lower, -1)), emit("shl", radicand, 23))
    return emit("add", lower, emit("zext", emit("icmp_sge", excess, 1), type=I32))
