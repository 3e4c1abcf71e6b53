"""Functions on floats that are ops, or that plain ops give exactly."""

import math
from collections.abc import Callable
from functools import partial, reduce

from mapper.ir.opcodes import LIBRARY, OPCODES
from mapper.ir.ops import Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, F64, I1, I32, Type, bits, from_float
from mapper.support.errors import InputError

_FRACTION_BITS = {F32: 23, F64: 52}
_LARGEST_EXPONENT = {F32: 127, F64: 1023}


def plain_op(opcode: str, emit: Builder, *operands: Operand) -> Operand:
    return emit(opcode, *operands)


def number_like(value: Operand, number: float) -> Const:
    """Give the number as a constant of the value's type."""
    return Const(from_float(number, value.type), value.type)


def _as_bits(emit: Builder, a: Operand) -> Operand:
    return emit.convert(a, f"i{bits(a.type)}")


def magnitude_bits(emit: Builder, a: Operand) -> Operand:
    """Give the bits of a float without its sign. As integers, they are ordered as the magnitudes are."""
    return emit("and", _as_bits(emit, a), (1 << bits(a.type) - 1) - 1)


def _with_sign(emit: Builder, size: Operand, sign: Operand | None = None) -> Operand:
    result = magnitude_bits(emit, size)
    if sign:
        result = emit("or", result, emit("and", _as_bits(emit, sign), 1 << bits(size.type) - 1))
    return emit.convert(result, size.type)


def _nearest(emit: Builder, a: Operand) -> Operand:
    """Round to the nearest even. From `whole` on, every float is an integer, so adding it drops the fraction."""
    size, whole = _with_sign(emit, a), number_like(a, 2.0 ** _FRACTION_BITS[a.type])
    rounded = emit("fsub", emit("fadd", size, whole), whole)
    return _with_sign(emit, emit("sel", emit("fcmp_olt", size, whole), rounded, size), a)


def _directed(overshoots: str, back: float, emit: Builder, a: Operand) -> Operand:
    near = _nearest(emit, a)
    return _with_sign(emit, emit("sel", emit(overshoots, near, a), emit("fadd", near, number_like(a, back)), near), a)


_floor, _ceiling = partial(_directed, "fcmp_ogt", -1.0), partial(_directed, "fcmp_olt", 1.0)


def _truncated(emit: Builder, a: Operand) -> Operand:
    return _with_sign(emit, _floor(emit, _with_sign(emit, a)), a)


def _nearly_half(a: Operand) -> Const:
    """Give the float just below a half. Adding a half itself would round that float up to 1."""
    return Const(number_like(a, 0.5).value - 1, a.type)


def _halves_away(emit: Builder, a: Operand) -> Operand:
    return _with_sign(emit, _floor(emit, emit("fadd", _with_sign(emit, a), _nearly_half(a))), a)


def _half_further(emit: Builder, a: Operand) -> Operand:
    return emit("fadd", a, _with_sign(emit, _nearly_half(a), a))


def _extreme_number(opcode: str, emit: Builder, a: Operand, b: Operand) -> Operand:
    """Expand `fmin` or `fmax` with -0 below +0. The ops themselves give the first of two zeros."""
    tied = emit("or" if opcode == "fmin" else "and", _as_bits(emit, a), _as_bits(emit, b))
    return emit("sel", emit("fcmp_oeq", a, b), emit.convert(tied, a.type), emit(opcode, a, b))


def _extreme_or_nan(opcode: str, emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("sel", emit("fcmp_uno", a, b), emit("fadd", a, b), _extreme_number(opcode, emit, a, b))


def saturating_cast(is_signed: bool, emit: Builder, type: Type, a: Operand) -> Operand:
    """Give the integer that the float is cut to, or the nearest that the type has. A NaN gives 0."""
    end = 1 << (bits(type) - 1 if is_signed else bits(type))
    whole = emit("cast_fptosi" if is_signed else "cast_fptoui", a, type=type)
    capped = emit("sel", emit("fcmp_oge", a, number_like(a, float(end))), end - 1, whole)
    if not is_signed:
        return emit("sel", emit("fcmp_ogt", a, number_like(a, 0.0)), capped, 0)
    least = emit("sel", emit("fcmp_uno", a, a), 0, -end, type=type)
    return emit("sel", emit("fcmp_ogt", a, number_like(a, -float(end))), capped, least)


def is_in_classes(emit: Builder, a: Operand, classes: Const) -> Operand:
    """Test a float's class. Each class is a range of bit patterns, so the answer changes only where one starts."""
    normal, infinity, sign = 1 << _FRACTION_BITS[a.type], number_like(a, math.inf).value, 1 << bits(a.type) - 1
    # Zero, subnormal, normal, infinite, signalling NaN and quiet NaN: their starts, and their bits in `classes`.
    starts = [0, 1, normal, infinity, infinity + 1, infinity + normal // 2]
    positive, negative = ([classes.value >> n & 1 for n in each] for each in ((6, 7, 8, 9, 0, 1), (5, 4, 3, 2, 0, 1)))
    if positive == negative:
        pattern, answers = magnitude_bits(emit, a), positive
    else:
        pattern, answers = _as_bits(emit, a), positive + negative
        starts += [sign + start for start in starts]
    changes = [emit("icmp_uge", pattern, starts[n]) for n in range(1, len(starts)) if answers[n] != answers[n - 1]]
    first: Operand = const(answers[0], I1)
    return reduce(partial(emit, "xor"), changes, first)


def whole_power(emit: Builder, a: Operand, exponent: Operand) -> Operand:
    """Raise to a power by squaring, with the products in the order that LLVM and its run-time library give them."""
    if not isinstance(exponent, Const):
        raise InputError("the intrinsic 'llvm.powi' can be mapped only with a constant exponent")
    one, count = number_like(a, 1.0), abs(exponent.signed)
    squares = [a]
    while len(squares) < count.bit_length():
        squares.append(emit("fmul", squares[-1], squares[-1]))
    power = reduce(partial(emit, "fmul"), [square for n, square in enumerate(squares) if count >> n & 1] or [one])
    return emit("fdiv", one, power) if exponent.signed < 0 else power


def times_power_of_two(emit: Builder, a: Operand, exponent: Operand) -> Operand:
    """Scale a float in up to three steps, each by a normal float.

    An early step down stops a significand's length short. If it had to round, the next one gives 0 anyway.
    """
    most, fraction = _LARGEST_EXPONENT[a.type], _FRACTION_BITS[a.type]
    for is_last in (False, False, True):
        down, within = (1 - most, exponent) if is_last else (1 - most + fraction + 1, const(0, I32))
        step = emit("sel", emit("icmp_slt", exponent, 1 - most), down, within)
        step = emit("sel", emit("icmp_sgt", exponent, most), most, step)
        if step != const(0, I32):
            power = emit("shl", emit.convert(emit("add", step, most), f"i{bits(a.type)}"), fraction)
            a, exponent = emit("fmul", a, emit.convert(power, a.type)), emit("sub", exponent, step)
    return a


# The functions that round to an integer type, by their names for doubles. Each gives a float that is then cut.
ROUNDINGS = {"lround": _half_further, "llround": _half_further, "lrint": _nearest, "llrint": _nearest}

# By the name of the function on doubles: the number of arguments, and the expansion.
MATHEMATICS: dict[str, tuple[int | None, Callable[..., Operand]]] = {
    **{name: (OPCODES[name].arity, partial(plain_op, name)) for name in (*LIBRARY, "fmin", "fmax")},
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), (1, _nearest)),
    "fabs": (1, _with_sign),
    "copysign": (2, _with_sign),
    "floor": (1, _floor),
    "ceil": (1, _ceiling),
    "trunc": (1, _truncated),
    "round": (1, _halves_away),
    "fminimum": (2, partial(_extreme_or_nan, "fmin")),
    "fmaximum": (2, partial(_extreme_or_nan, "fmax")),
    "fminimum_num": (2, partial(_extreme_number, "fmin")),
    "fmaximum_num": (2, partial(_extreme_number, "fmax")),
}
