"""Expand the ops of arith and math, and the arithmetic of the LLVM dialect, into plain ops."""

from collections.abc import Callable, Sequence
from functools import partial

from mapper.frontend.llvm.intrinsics import INTRINSICS, OVERFLOWS, extreme
from mapper.frontend.llvm.mathematics import MATHEMATICS, number_like, plain_op, whole_power
from mapper.ir.opcodes import CALL, FLOAT_TESTS, OPCODES
from mapper.ir.ops import FALSE, TRUE, Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, Type, bits, from_float, is_float, is_integer, to_float
from mapper.support.errors import InputError

# The predicates of arith.cmpi and arith.cmpf, in the order of the numbers that the generic syntax has for them.
_INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)

Expansion = Callable[..., Operand]  # takes the builder, then the operands


def _call(name: str, emit: Builder, *operands: Operand) -> Operand:
    return emit(f"{CALL}{name}f" if operands[0].type == F32 else CALL + name, *operands)


def strict_extreme(is_maximum: bool, emit: Builder, a: Operand, b: Operand) -> Operand:
    """Give IEEE's maximum or minimum, in which a NaN wins and -0 is below +0."""
    a, b = (b, a) if isinstance(a, Const) else (a, b)
    result = extreme("fcmp_ugt" if is_maximum else "fcmp_ult", emit, a, b)
    wins_ties = number_like(b, 0.0 if is_maximum else -0.0)
    if isinstance(b, Const) and (abs(to_float(b.value, b.type)) > 0 or b == wins_ties):
        return result
    words = [emit("cast_bitcast", each, type=f"i{bits(a.type)}") for each in (a, b)]
    tied = emit("cast_bitcast", emit("and" if is_maximum else "or", *words), type=a.type)
    return emit("sel", emit("fcmp_uno", b, b), b, emit("sel", emit("fcmp_oeq", a, b), tied, result))


def _rounded_quotient(direction: int, emit: Builder, a: Operand, b: Operand) -> Operand:
    """Divide, and round down for a direction of -1 and up for 1."""
    quotient = emit("div", a, b)
    rest = emit("sub", a, emit("mul", quotient, b))
    is_off = emit("icmp_sge" if direction > 0 else "icmp_slt", emit("xor", rest, b), 0)
    return emit("sel", emit("and", emit("icmp_ne", rest, 0), is_off), emit("add", quotient, direction), quotient)


def _unsigned_ceiling(emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("sel", emit("icmp_eq", a, 0), a, emit("add", emit("udiv", emit("sub", a, 1), b), 1))


def float_power(emit: Builder, a: Operand, exponent: Operand) -> Operand:
    if not isinstance(exponent, Const) or not is_integer(exponent.type) or not is_float(a.type):
        raise InputError("math.fpowi can be mapped only with a float and a constant integer")
    return whole_power(emit, a, exponent)


def _plain(dialect: str, pairs: str) -> dict[str, tuple[int, Expansion]]:
    """Make the entries for ops that are one opcode each, from pairs such as "addi:add". A name alone is both."""
    opcodes = {pair.split(":")[0]: pair.split(":")[-1] for pair in pairs.split()}
    return {f"{dialect}.{name}": (OPCODES[op].arity or 0, partial(plain_op, op)) for name, op in opcodes.items()}


# By an op's name: the number of its operands, which all have the type of its result, and its expansion.
_ON_INTEGERS: dict[str, tuple[int, Expansion]] = {
    **_plain("arith", "addi:add subi:sub muli:mul divsi:div divui:udiv remsi:rem remui:urem"),
    **_plain("arith", "andi:and ori:or xori:xor shli:shl shrsi:ashr shrui:lshr"),
    **_plain("llvm", "add sub mul sdiv:div udiv srem:rem urem and or xor shl ashr lshr"),
    **{f"arith.{end}{sign}i": (2, INTRINSICS[sign + end]) for end in ("max", "min") for sign in "su"},
    "arith.floordivsi": (2, partial(_rounded_quotient, -1)),
    "arith.ceildivsi": (2, partial(_rounded_quotient, 1)),
    "arith.ceildivui": (2, _unsigned_ceiling),
    "math.absi": (1, INTRINSICS["abs"]),
    **{f"math.{name}": (1, INTRINSICS[name]) for name in ("ctlz", "cttz", "ctpop")},
}
_ON_FLOATS: dict[str, tuple[int, Expansion]] = {
    **_plain("arith", "addf:fadd subf:fsub mulf:fmul divf:fdiv negf:fneg maxnumf:fmax minnumf:fmin"),
    **_plain("llvm", "fadd fsub fmul fdiv fneg"),
    **_plain("math", "sqrt exp log powf:pow sin cos tanh"),
    **dict.fromkeys(("arith.maximumf", "arith.maxf"), (2, partial(strict_extreme, True))),
    **dict.fromkeys(("arith.minimumf", "arith.minf"), (2, partial(strict_extreme, False))),
    **{f"math.{x}": (1, MATHEMATICS[x][1]) for x in ("floor", "ceil", "trunc", "round", "roundeven")},
    **dict.fromkeys(("math.absf", "math.abs"), (1, MATHEMATICS["fabs"][1])),
    "math.copysign": (2, MATHEMATICS["copysign"][1]),
    "math.rsqrt": (1, lambda emit, a: emit("fdiv", number_like(a, 1), emit("sqrt", a))),
    "math.exp2": (1, lambda emit, a: emit("pow", number_like(a, 2), a)),
}
# These have no exact expansion. Each is a call to this function of C's, for which an array may have an op.
_UNARY = "acos acosh asin asinh atan atanh cbrt cosh erf erfc expm1 log10 log1p log2 sinh tan"
_ON_FLOATS |= {f"math.{name}": (1, partial(_call, name)) for name in _UNARY.split()}
_ON_FLOATS |= {"math.atan2": (2, partial(_call, "atan2")), "math.fma": (3, partial(_call, "fma"))}
_ON_FLOATS["arith.remf"] = (2, partial(_call, "fmod"))
OPERATIONS = _ON_INTEGERS | _ON_FLOATS

# By a cast's name: its opcode, and whether it takes and gives a float.
_CASTS = {
    "extsi sext index_cast": ("sext", False, False),
    "extui zext index_castui trunci trunc": ("zext", False, False),
    "extf fpext": ("cast_extf", True, True),
    "truncf fptrunc": ("cast_truncf", True, True),
    **{name: (f"cast_{name}", False, True) for name in ("sitofp", "uitofp")},
    **{name: (f"cast_{name}", True, False) for name in ("fptosi", "fptoui")},
    "bitcast": ("cast_bitcast", None, None),
}
CASTS = {f"{x}.{name}": cast for names, cast in _CASTS.items() for name in names.split() for x in ("arith", "llvm")}


def operation(emit: Builder, name: str, operands: Sequence[Operand], type: Type) -> Operand:
    arity, expand = OPERATIONS[name]
    is_of_kind = is_float if name in _ON_FLOATS else is_integer
    if [each.type for each in operands] != [type] * arity or not is_of_kind(type):
        raise mismatch(name, operands, type)
    return expand(emit, *operands)


EXTENDED = ("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended")


def extended(emit: Builder, name: str, a: Operand, b: Operand) -> tuple[Operand, Operand]:
    """Give the wrapped sum and its carry, or the low and the high half of the product."""
    if a.type != b.type or not is_integer(a.type):
        raise mismatch(name, [a, b], a.type)
    if name == "arith.addui_extended":
        return OVERFLOWS["uadd.with.overflow"](emit, a, b)
    width, extension = bits(a.type), "sext" if name == "arith.mulsi_extended" else "zext"
    product = emit("mul", *(emit(extension, factor, type=f"i{2 * width}") for factor in (a, b)))
    return emit("cast_trunc", product, type=a.type), emit("cast_trunc", emit("lshr", product, width), type=a.type)


def cast(emit: Builder, name: str, value: Operand, type: Type) -> Operand:
    opcode, takes_float, gives_float = CASTS[name]
    is_right = [is_float(value.type), is_float(type)] == [takes_float, gives_float]
    if takes_float is None:
        is_right = bits(value.type) == bits(type)
    if not is_right or not all(is_float(each) or is_integer(each) for each in (value.type, type)):
        raise mismatch(name, [value], type)
    growth = bits(type) - bits(value.type)
    if ("ext" in name and growth < 0) or ("trunc" in name and growth > 0):
        raise mismatch(name, [value], type)
    if opcode in ("sext", "zext"):
        return resized(emit, value, type, opcode)
    return emit(opcode, value, type=type)


def resized(emit: Builder, value: Operand, type: Type, extension: str = "sext") -> Operand:
    if bits(value.type) == bits(type):
        return value
    return emit(extension if bits(value.type) < bits(type) else "cast_trunc", value, type=type)


def comparison(emit: Builder, name: str, predicate: str | int | None, a: Operand, b: Operand) -> Operand:
    """Compare two values. The generic form gives the predicate by its number."""
    on_floats = name.endswith(("cmpf", "fcmp"))
    tests = _FLOAT_PREDICATES if on_floats else _INTEGER_PREDICATES
    test = dict(enumerate(tests)).get(predicate, "") if isinstance(predicate, int) else predicate or ""
    if test not in tests:
        raise InputError(f"{name} has no predicate '{test}'")
    if a.type != b.type or is_float(a.type) != on_floats:
        raise mismatch(name, [a, b], "i1")
    if on_floats and test not in FLOAT_TESTS:
        return TRUE if test == "true" else FALSE
    return emit(f"{'f' if on_floats else 'i'}cmp_{test}", a, b)


def number(value: float, type: Type) -> Const:
    if isinstance(value, float) and not is_float(type):
        raise InputError(f"{value} is not a number of the type {type}")
    return Const(from_float(value, type), type) if is_float(type) else const(int(value), type)


def mismatch(name: str, operands: Sequence[Operand], type: Type) -> InputError:
    return InputError(f"{name} cannot take ({', '.join(each.type for each in operands)}) to {type}")
