"""`exp`, `log`, `tanh`, `sin` and `cos` on floats, as polynomials. They are not exact, so only --fast-math allows them.

Each function splits its argument into a whole number of periods or octaves and a small rest, and evaluates a polynomial
of the rest. Special arguments are found by tests on bits, since a target may have no comparison of floats. Nothing
divides.

The coefficients are minimax fits. `tools/polynomials.py` derives them, and measures the errors that `ERRORS` states.
The rounding steps rely on the order of their sums, so the ops are put into a graph only after sums have been regrouped.
"""

import math
from collections.abc import Callable, Collection, Sequence

from mapper.ir.graph import Graph
from mapper.ir.ops import Const, Op, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, from_float
from mapper.legalise.floats import FRACTION, INFINITY, SIGN, as_bits, as_float

# The coefficients, from the constant term up, of these functions of a rest f, its square s, or a divisor d.
POWER = (0.6931471, 0.24022351, 0.055505004, 0.009666245, 0.0013333538)  # (2**f - 1) / f
LOGARITHM = (-0.5000032, 0.33334714, -0.24971229, 0.19906883, -0.17243224, 0.161805, -0.100823775)  # (log(1+f) - f) / s
SINE = (-0.1666666, 0.008333061, -0.00019809195, 2.6026275e-06)  # (sin(f) / f - 1) / s
COSINE = (-0.4999993, 0.041663937, -0.0013855514, 2.3184453e-05)  # (cos(f) - 1) / s
INVERSE = (2.1212118, -1.4545448, 0.3232321)  # 1 / d

ERRORS = {
    "exp": "3e-7 of its value for |x| <= 1 and 5e-6 beyond, and is 0 for x < -86.9",
    "log": "4e-7 of its value, and takes a subnormal for 0",
    "tanh": "1e-6 of its value",
    "sin": "4e-7 for |x| <= 10,000, more beyond, and is NaN from 2^22 on",
    "cos": "4e-7 for |x| <= 10,000, more beyond, and is NaN from 2^22 on",
}

# A float of this size has no fraction. So adding it rounds a number, and leaves that in the lowest bits of the sum.
_ROUNDER = 1.5 * 2**23
_BIAS, _FRACTION_BITS = 127, 23
_NAN = 0x7FC00000
_SHORT_PI = 3.140625  # it has so few bits that its product with a count of periods is exact


def with_polynomials(graph: Graph, opcodes: Collection[str]) -> Graph:
    """Replace the ops on floats that have these opcodes."""

    def rule(op: Op, emit: Builder) -> Operand | None:
        return POLYNOMIALS[op.opcode](emit, *op.operands) if op.opcode in opcodes and op.type == F32 else None

    return graph.rewritten(rule) if any(op.opcode in opcodes for op in graph.ops) else graph


def _exp(emit: Builder, x: Operand) -> Operand:
    """With x / log(2) = n + f, this is 2**(n - 1) times 2 * 2**f. The first factor is then a float for n = 128 too."""
    bits, rounder = as_bits(emit, x), _ROUNDER + _BIAS - 1
    # At these bounds the first factor is 0 and infinity.
    x = emit("sel", _reaches(emit, bits, -87.5), _number(-87.5), x)
    octaves = emit("fmul", x, _number(1 / math.log(2)))
    is_large = emit("icmp_sge", bits, from_float(89.2, F32))
    rounded = emit("sel", is_large, _number(rounder + 129), emit("fadd", octaves, _number(rounder)))
    rest = emit("fsub", octaves, emit("fsub", rounded, _number(rounder)))
    return emit("fmul", _horner(emit, rest, [2 * each for each in (1, *POWER)]), _power_of_two(emit, rounded))


def _log(emit: Builder, x: Operand) -> Operand:
    """With x = 2**n * (1 + f), and 1 + f within a factor of sqrt(2) of 1, this is n * log(2) + log(1 + f)."""
    bits, least, smallest_normal = as_bits(emit, x), from_float(math.sqrt(0.5), F32), FRACTION + 1
    shifted = emit("add", bits, from_float(1, F32) - least)
    rest = emit("fsub", as_float(emit, emit("add", emit("and", shifted, FRACTION), least)), _number(1))
    biased = as_float(emit, emit("or", emit("lshr", shifted, _FRACTION_BITS), from_float(_ROUNDER, F32)))
    whole = emit("fmul", emit("fsub", biased, _number(_ROUNDER + _BIAS)), _number(math.log(2)))
    result = emit("fadd", emit("fmul", _horner(emit, rest, (1, *LOGARITHM)), rest), whole)
    is_zero = emit("icmp_ult", emit("shl", bits, 1), 2 * smallest_normal)
    special = emit("sel", is_zero, _number(-math.inf), emit("sel", emit("icmp_sge", bits, 0), x, Const(_NAN, F32)))
    is_ordinary = emit("icmp_ult", emit("sub", bits, smallest_normal), INFINITY - smallest_normal)
    return emit("sel", is_ordinary, result, special)


def _tanh(emit: Builder, x: Operand) -> Operand:
    """With w = 1 - exp(-2|x|), this is w / (2 - w). A small w keeps its digits, since no 1 is added to it."""
    bits, rounder = as_bits(emit, x), _ROUNDER + _BIAS
    magnitude = emit("and", bits, SIGN - 1)
    size = emit("sel", _reaches(emit, magnitude, 10), _number(10), as_float(emit, magnitude))
    octaves = emit("fmul", size, _number(-2 / math.log(2)))
    rounded = emit("fadd", octaves, _number(rounder))
    rest, power = emit("fsub", octaves, emit("fsub", rounded, _number(rounder))), _power_of_two(emit, rounded)
    growth = emit("fmul", _horner(emit, rest, POWER), emit("fmul", rest, power))
    dividend = emit("fsub", emit("fsub", _number(1), power), growth)
    divisor = emit("fsub", _number(2), dividend)
    inverse = _horner(emit, divisor, INVERSE)
    for _ in range(2):  # each of Newton's steps squares the error
        inverse = emit("fmul", inverse, emit("fsub", _number(2), emit("fmul", divisor, inverse)))
    quotient = as_bits(emit, emit("fmul", dividend, inverse))
    return as_float(emit, emit("or", quotient, emit("xor", bits, magnitude)))


def _sin(emit: Builder, x: Operand) -> Operand:
    rest, rounded = _half_turns(emit, x)
    sine = emit("fmul", _horner(emit, emit("fmul", rest, rest), (1, *SINE)), rest)
    return _after_half_turns(emit, sine, rounded, x)


def _cos(emit: Builder, x: Operand) -> Operand:
    rest, rounded = _half_turns(emit, x)
    return _after_half_turns(emit, _horner(emit, emit("fmul", rest, rest), (1, *COSINE)), rounded, x)


def _half_turns(emit: Builder, x: Operand) -> tuple[Operand, Operand]:
    """Split x into n * pi + f. Give f, and a float whose lowest bits hold n."""
    rounded = emit("fadd", emit("fmul", x, _number(1 / math.pi)), _number(_ROUNDER))
    count = emit("fsub", rounded, _number(_ROUNDER))
    for part in (_SHORT_PI, math.pi - _SHORT_PI):
        x = emit("fadd", emit("fmul", count, _number(-part)), x)
    return x, rounded


def _after_half_turns(emit: Builder, value: Operand, rounded: Operand, x: Operand) -> Operand:
    """Negate a value after an odd number of half turns. Give NaN where floats lie too far apart to say anything."""
    signed = emit("xor", as_bits(emit, value), emit("shl", as_bits(emit, rounded), 31))
    is_small = emit("icmp_ult", emit("shl", as_bits(emit, x), 1), 2 * from_float(2**22, F32))
    return as_float(emit, emit("sel", is_small, signed, _NAN))


def _horner(emit: Builder, x: Operand, coefficients: Sequence[float]) -> Operand:
    value: Operand = _number(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = emit("fadd", emit("fmul", x, value), _number(coefficient))
    return value


def _reaches(emit: Builder, bits: Operand, bound: float) -> Operand:
    """Test whether a float lies between the bound and the infinity of the same sign. A NaN does not."""
    first, last = from_float(bound, F32), from_float(math.copysign(math.inf, bound), F32)
    return emit("icmp_ult", emit("sub", bits, first), last - first + 1)


def _power_of_two(emit: Builder, rounded: Operand) -> Operand:
    """Make the float whose biased exponent is in the lowest bits of another."""
    return as_float(emit, emit("shl", as_bits(emit, rounded), _FRACTION_BITS))


def _number(value: float) -> Const:
    return Const(from_float(value, F32), F32)


POLYNOMIALS: dict[str, Callable[[Builder, Operand], Operand]] = {
    "exp": _exp,
    "log": _log,
    "tanh": _tanh,
    "sin": _sin,
    "cos": _cos,
}
