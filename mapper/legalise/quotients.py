"""Single-precision division and square root, correctly rounded for all bits, and without a branch.

Each estimates its result, and settles the last bits by a residual that is small enough to be exact
in a word. No divisor here can be 0, whatever the inputs, and only common integer ops and `fmul` are used.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, I32, from_float, to_float
from mapper.legalise.floats import FRACTION, INFINITY, SIGN, as_bits, as_float

_UNIT = FRACTION + 1  # the hidden bit, and a step of the exponent
_ONE = 127 * _UNIT
_INVALID = 0xFFC00000


class _Divisor(NamedTuple):
    """What a division needs of its divisor. Divisions by one divisor share the ops that make this."""

    scale: Operand  # a power of two by which both operands are multiplied, so that the divisor is not subnormal
    magnitude: Operand  # the bits of the scaled divisor, without its sign
    significand: Operand
    inverse: Operand  # a float that is too large by less than 2**-20 of itself, and never too small
    limit: Operand  # a scaled dividend up to this magnitude has a finite quotient; 0 if the divisor is special


def divide(emit: Builder, a: Operand, b: Operand) -> Operand:
    """Multiply by a rough inverse, and correct the last bits.

    The float product gets the sign, overflow, zeros, infinities and NaNs right. Its error in last places is the
    residual `a - rough * b` over the divisor, and the residual of the significands is small enough to be exact.
    """
    if isinstance(b, Const) and _UNIT <= b.value & ~SIGN <= 253 * _UNIT:
        return _by_constant(emit, a, to_float(b.value, F32))
    divisor = _prepared(emit, b)
    scaled = emit("fmul", a, divisor.scale)
    rough = as_bits(emit, emit("fmul", scaled, divisor.inverse))
    magnitude = emit("and", as_bits(emit, scaled), SIGN - 1)
    # The exponents of the dividend and of the true quotient count from the one that subnormals have.
    before = emit("div", emit("sub", magnitude, _UNIT), _UNIT)
    above = emit("sub", magnitude, emit("sub", divisor.magnitude, _ONE - _UNIT))
    after = emit("sel", emit("icmp_sge", above, 0), emit("lshr", above, 23), 0)
    amount = emit("add", emit("sub", before, after), emit("sub", 151, emit("lshr", divisor.magnitude, 23)))
    dividend = emit("shl", emit("add", emit("mul", before, -_UNIT), magnitude), amount)
    # The estimate is an even number next to the rough quotient. It is held as its negated half.
    half = emit("div", rough, -2)
    two_places = emit("shl", divisor.significand, 2)  # in the unit of the residual
    excess = emit("add", emit("mul", emit("add", emit("mul", after, _UNIT // 2), half), two_places), dividend)
    result = emit("add", emit("mul", half, -2), _places(emit, excess, divisor.significand, two_places))
    is_regular = emit("icmp_ult", emit("sub", magnitude, 1), divisor.limit)
    return as_float(emit, emit("sel", is_regular, result, rough))


def _places(emit: Builder, excess: Operand, half_place: Operand, two_places: Operand) -> Operand:
    """Round an excess of less than 26 last places to a whole number of them, and a tie to an even number.

    For x places that is floor((x + 0.5) / 2) + ceil((x - 0.5) / 2). DIV rounds down above zero and up below it, so 26
    places are added to the first and taken from the second.
    """
    down, up = (emit("div", emit("add", emit("mul", half_place, bias), excess), two_places) for bias in (53, -53))
    return emit("add", down, up)


def _prepared(emit: Builder, b: Operand) -> _Divisor:
    """Scale a divisor below 1 up to between 0.5 and 1, or as near as a float's exponent allows, and invert it."""
    exponent = emit("and", as_bits(emit, b), INFINITY)
    is_small = emit("icmp_ult", exponent, _ONE)
    scale = as_float(emit, emit("sel", is_small, emit("sub", 253 * _UNIT, exponent), _ONE))
    scaled = as_bits(emit, emit("fmul", b, scale))
    magnitude, significand = emit("and", scaled, SIGN - 1), emit("or", emit("and", scaled, FRACTION), _UNIT)
    # Two digits of a long division, each by the significand's top 17 bits, give 2**47 over the significand.
    short = emit("div", significand, -128)
    first = emit("div", SIGN, short)
    second = emit("div", emit("mul", first, emit("shl", significand, 2)), short)
    fraction = emit("add", emit("add", emit("mul", first, 512), second), 124 * _UNIT + 4)
    # Inverting the exponent turns 0 and infinity into each other.
    power = emit("xor", emit("and", scaled, SIGN | INFINITY), INFINITY)
    power = emit("sel", emit("icmp_ult", INFINITY, magnitude), scaled, power)
    inverse = emit("fmul", as_float(emit, fraction), as_float(emit, power))
    limit = emit("sel", is_small, emit("add", magnitude, INFINITY - _ONE - 1), INFINITY - 1)
    limit = emit("sel", emit("icmp_ult", emit("sub", magnitude, 1), INFINITY - 1), limit, 0)
    return _Divisor(scale, magnitude, significand, inverse, limit)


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
    taken = emit("and", as_bits(emit, a), 0x7C000000)  # this much of the exponent is taken away, to come near 1
    x = as_bits(emit, emit("fmul", a, as_float(emit, emit("sub", 252 * _UNIT, taken))))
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
