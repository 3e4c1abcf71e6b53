"""Single-precision ops from integer ones and from add, subtract and multiply. Every result is exact."""

from functools import reduce

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, I32, from_float

SIGN, INFINITY, FRACTION = 0x80000000, 0x7F800000, 0x007FFFFF


def as_bits(emit: Builder, value: Operand) -> Operand:
    return emit("cast_bitcast", value, type=I32)


def as_float(emit: Builder, value: Operand) -> Operand:
    return emit("cast_bitcast", value, type=F32)


def _number(value: float) -> Const:
    return Const(from_float(value, F32), F32)


def _magnitude(emit: Builder, value: Operand) -> Operand:
    return emit("and", as_bits(emit, value), SIGN - 1)


def _with_sign_of(emit: Builder, value: Operand, magnitude: Operand) -> Operand:
    return emit("sel", emit("icmp_sge", as_bits(emit, value), 0), magnitude, emit("sub", 0, magnitude))


def _is_number(emit: Builder, value: Operand) -> Operand:
    return emit("icmp_ult", _magnitude(emit, value), INFINITY + 1)


def compare(emit: Builder, outcomes: str, a: Operand, b: Operand) -> Operand:
    """Test for any of the outcomes (l)ess, (e)qual, (g)reater and (u)nordered.

    Magnitudes with their signs are ordered as the floats are, and make the two zeros equal.
    """
    if "u" in outcomes:
        return emit("not", compare(emit, "".join(sorted(set("leg") - set(outcomes))), a, b))
    ordered = [test for x in (a, b) if (test := _is_number(emit, x)) != Const(1, test.type)]
    x, y = (_with_sign_of(emit, value, _magnitude(emit, value)) for value in (a, b))
    if len(outcomes) == 3:
        return reduce(lambda p, q: emit("and", p, q), ordered or [_is_number(emit, a)])
    # Only == and >= are emitted. The outcomes without "e" are their negations: "lg" of ==, and "l" or "g" of >=.
    if ("l" in outcomes) == ("g" in outcomes):
        test = emit("icmp_eq", *((y, x) if isinstance(x, Const) else (x, y)))
    else:
        test = emit("icmp_sge", *((x, y) if ("g" in outcomes) == ("e" in outcomes) else (y, x)))
    return reduce(lambda p, q: emit("and", p, q), ordered, test if "e" in outcomes else emit("not", test))


def negate(emit: Builder, a: Operand) -> Operand:
    return as_float(emit, emit("xor", as_bits(emit, a), SIGN))


def minimum(emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("sel", emit("sel", _is_number(emit, a), compare(emit, "l", b, a), 1), b, a)


def maximum(emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("sel", emit("sel", _is_number(emit, a), compare(emit, "g", b, a), 1), b, a)


def from_unsigned(emit: Builder, a: Operand) -> Operand:
    return _from_halves(emit, a, 0)


def from_signed(emit: Builder, a: Operand) -> Operand:
    return _from_halves(emit, emit("xor", a, SIGN), 2**31)


def _from_halves(emit: Builder, a: Operand, bias: int) -> Operand:
    """Convert `a - bias` to a float.

    Each half is laid into the fraction of a power of two, which is then taken away. Only the sum rounds.
    """
    high = as_float(emit, emit("or", emit("lshr", a, 16), _number(2.0**39).value))
    low = as_float(emit, emit("or", emit("and", a, 0xFFFF), _number(2.0**23).value))
    return emit("fadd", emit("fsub", high, _number(2.0**39 + bias)), emit("fsub", low, _number(2.0**23)))


def to_integer(emit: Builder, a: Operand) -> Operand:
    """Convert a float: put its fraction's leading one at the top of the word, and shift down by the exponent."""
    digits = emit("or", emit("shl", as_bits(emit, a), 8), SIGN)
    amount = emit("sub", 127 + 31, emit("lshr", _magnitude(emit, a), 23))
    return _with_sign_of(emit, a, emit("lshr", digits, amount))
