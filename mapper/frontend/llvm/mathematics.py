"""The functions of <math.h> that are ops, or that plain ops give exactly."""

from collections.abc import Callable
from functools import partial

from mapper.ir.opcodes import LIBRARY, OPCODES
from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, bits, from_float


def _op(opcode: str, emit: Builder, *operands: Operand) -> Operand:
    return emit(opcode, *operands)


def _with_sign(emit: Builder, size: Operand, sign: Operand | None = None) -> Operand:
    whole, top = f"i{bits(size.type)}", 1 << bits(size.type) - 1
    result = emit("and", emit.convert(size, whole), top - 1)
    if sign:
        result = emit("or", result, emit("and", emit.convert(sign, whole), top))
    return emit.convert(result, size.type)


def _like(value: Operand, number: float) -> Const:
    return Const(from_float(number, value.type), value.type)


def _nearest(emit: Builder, a: Operand) -> Operand:
    """From `whole` on, every float is an integer. So adding it rounds the fraction away."""
    size, whole = _with_sign(emit, a), _like(a, 2.0 ** (23 if a.type == F32 else 52))
    rounded = emit("fsub", emit("fadd", size, whole), whole)
    return _with_sign(emit, emit("sel", emit("fcmp_olt", size, whole), rounded, size), a)


def _directed(overshoots: str, back: float, emit: Builder, a: Operand) -> Operand:
    near = _nearest(emit, a)
    return _with_sign(emit, emit("sel", emit(overshoots, near, a), emit("fadd", near, _like(a, back)), near), a)


_floor, _ceiling = partial(_directed, "fcmp_ogt", -1.0), partial(_directed, "fcmp_olt", 1.0)


def _truncated(emit: Builder, a: Operand) -> Operand:
    return _with_sign(emit, _floor(emit, _with_sign(emit, a)), a)


def _halves_away(emit: Builder, a: Operand) -> Operand:
    """With a half itself, the sum would round the float just below a half up to 1."""
    nearly_half = Const(_like(a, 0.5).value - 1, a.type)
    return _with_sign(emit, _floor(emit, emit("fadd", _with_sign(emit, a), nearly_half)), a)


# By the name of the function on doubles: the number of arguments, and the expansion.
MATHEMATICS: dict[str, tuple[int | None, Callable[..., Operand]]] = {
    **{name: (OPCODES[name].arity, partial(_op, name)) for name in (*LIBRARY, "fmin", "fmax")},
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), (1, _nearest)),
    "fabs": (1, _with_sign),
    "copysign": (2, _with_sign),
    "floor": (1, _floor),
    "ceil": (1, _ceiling),
    "trunc": (1, _truncated),
    "round": (1, _halves_away),
}
