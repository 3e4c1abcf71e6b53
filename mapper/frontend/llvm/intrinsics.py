"""The intrinsics that are known exactly, by their names without `llvm.` and without their types."""

from collections.abc import Callable
from functools import partial

from mapper.frontend.llvm.mathematics import ROUNDINGS, is_in_classes, saturating_cast, whole_power
from mapper.frontend.llvm.overflow import with_overflow
from mapper.ir.opcodes import LIBRARY
from mapper.ir.ops import Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I1, I32, Type, bits, is_pointer


def extreme(test: str, emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("sel", emit(test, a, b), a, b)


def _absolute(emit: Builder, a: Operand, *_: Operand) -> Operand:
    return emit("sel", emit("icmp_sge", a, 0), a, emit("sub", 0, a))


def _funnel(left: bool, emit: Builder, high: Operand, low: Operand, amount: Operand) -> Operand:
    """Expand a funnel shift. A shift by the whole width gives 0 here, so an amount of 0 needs no case of its own."""
    width = bits(high.type)
    if width == 1:
        return high if left else low
    amount = emit("and", amount, width - 1) if width.bit_count() == 1 else emit("urem", amount, width)
    rest = emit("sub", width, amount)
    return emit("or", emit("shl", high, amount if left else rest), emit("lshr", low, rest if left else amount))


def _groups(width: int, size: int) -> int:
    """Give a mask of every other group of `size` bits, from the lowest on."""
    return sum(((1 << size) - 1) << start for start in range(0, width, 2 * size))


def _sizes(width: int, smallest: int = 1) -> list[int]:
    return [1 << power for power in range((width - 1).bit_length()) if 1 << power >= smallest]


def _reversed(unit: int, emit: Builder, a: Operand) -> Operand:
    """Swap ever larger groups of bits. That needs a width which is a power of two, so others are padded."""
    width = 1 << (bits(a.type) - 1).bit_length()
    padded = emit.convert(a, f"i{width}")
    for size in _sizes(width, unit):
        mask = _groups(width, size)
        lower, upper = emit("and", padded, mask), emit("and", emit("lshr", padded, size), mask)
        padded = emit("or", emit("shl", lower, size), upper)
    return padded if padded.type == a.type else emit.convert(emit("lshr", padded, width - bits(a.type)), a.type)


def _count_ones(emit: Builder, a: Operand) -> Operand:
    for size in _sizes(bits(a.type)):
        mask = _groups(bits(a.type), size)
        a = emit("add", emit("and", a, mask), emit("and", emit("lshr", a, size), mask))
    return a


def _leading_zeros(emit: Builder, a: Operand, *_: Operand) -> Operand:
    for size in _sizes(bits(a.type)):
        a = emit("or", a, emit("lshr", a, size))
    return _count_ones(emit, emit("xor", a, -1))


def _trailing_zeros(emit: Builder, a: Operand, *_: Operand) -> Operand:
    return _count_ones(emit, emit("and", emit("xor", a, -1), emit("sub", a, 1)))


def _signed_limit(emit: Builder, a: Operand) -> Operand:
    """Give the least or the greatest value of the type, whichever has the sign of `a`."""
    top = 1 << bits(a.type) - 1
    return emit("sel", emit("icmp_slt", a, 0), top, top - 1, type=a.type)


def _saturating(opcode: str, is_signed: bool, emit: Builder, a: Operand, b: Operand) -> Operand:
    result, overflows = with_overflow(opcode, is_signed, emit, a, b)
    return emit("sel", overflows, _signed_limit(emit, a) if is_signed else -1, result)


def _saturating_shift(is_signed: bool, emit: Builder, a: Operand, amount: Operand) -> Operand:
    shifted = emit("shl", a, amount)
    is_exact = emit("icmp_eq", emit("ashr" if is_signed else "lshr", shifted, amount), a)
    return emit("sel", is_exact, shifted, _signed_limit(emit, a) if is_signed else -1)


def _three_way(sign: str, emit: Builder, type: Type, a: Operand, b: Operand) -> Operand:
    return emit("sub", *(emit.convert(emit(f"icmp_{sign}{test}", a, b), type) for test in ("gt", "lt")))


def _masked_pointer(emit: Builder, pointer: Operand, mask: Operand) -> Operand:
    """Mask a pointer by stepping back from it, so that the result is still seen to point into the same array."""
    address = emit.convert(pointer, I32)
    return emit.element(pointer, emit("sub", emit("and", address, emit.convert(mask, I32)), address))


# These have no effect on any result. Their operands may be metadata. LLVM's parser turns `dbg.*` into records.
IGNORED = (
    *("lifetime.start", "lifetime.end", "invariant.end", "stackrestore", "experimental.noalias.scope.decl"),
    *("assume", "donothing", "sideeffect", "prefetch", "var.annotation", "pseudoprobe", "fake.use"),
)

# These give their first argument.
TRANSPARENT = (
    *("expect", "expect.with.probability", "annotation", "ptr.annotation"),
    *("launder.invariant.group", "strip.invariant.group", "threadlocal.address"),
)

# Each expansion takes the builder and the arguments.
INTRINSICS: dict[str, Callable[..., Operand]] = {
    "abs": _absolute,
    "smin": partial(extreme, "icmp_slt"),
    "smax": partial(extreme, "icmp_sgt"),
    "umin": partial(extreme, "icmp_ult"),
    "umax": partial(extreme, "icmp_ugt"),
    "fshl": partial(_funnel, True),
    "fshr": partial(_funnel, False),
    "bswap": partial(_reversed, 8),
    "bitreverse": partial(_reversed, 1),
    "ctpop": _count_ones,
    "ctlz": _leading_zeros,
    "cttz": _trailing_zeros,
    "uadd.sat": partial(_saturating, "add", False),
    "usub.sat": lambda emit, a, b: emit("sel", emit("icmp_ult", a, b), 0, emit("sub", a, b)),
    "sadd.sat": partial(_saturating, "add", True),
    "ssub.sat": partial(_saturating, "sub", True),
    "ushl.sat": partial(_saturating_shift, False),
    "sshl.sat": partial(_saturating_shift, True),
    "fmuladd": lambda emit, a, b, c: emit("fadd", emit("fmul", a, b), c),  # LLVM allows the product to be rounded
    "powi": whole_power,
    "is.fpclass": is_in_classes,
    "is.constant": lambda _, a: const(isinstance(a, Const) and not is_pointer(a.type), I1),
    "ptrmask": _masked_pointer,
}

# These give a struct of the wrapped result and a flag.
OVERFLOWS = {
    f"{sign}{opcode}.with.overflow": partial(with_overflow, opcode, sign == "s")
    for sign in "su"
    for opcode in ("add", "sub", "mul")
}

# Here the arguments do not tell the result's type, so each expansion takes it after the builder.
CONVERSIONS: dict[str, Callable[..., Operand]] = {
    "scmp": partial(_three_way, "s"),
    "ucmp": partial(_three_way, "u"),
    "fptosi.sat": partial(saturating_cast, True),
    "fptoui.sat": partial(saturating_cast, False),
    # The answer for an object of unknown size is always allowed.
    "objectsize": lambda _, type, pointer, wants_least, *flags: const(0 if wants_least.value else -1, type),
    # Only ignored intrinsics read these two.
    "invariant.start": lambda _, type, *arguments: const(0, type),
    "stacksave": lambda _, type: const(0, type),
}

# These stand for functions of the C library. Those from `fma` to `cosh` have no exact expansion, so each is
# refused unless the array declares an op for the function.
_SAME_NAMES = (
    *(*LIBRARY, *ROUNDINGS, "ldexp", "fabs", "copysign"),
    *("floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"),
    *("fma", "exp2", "exp10", "log2", "log10", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh"),
)
LIBRARY_NAMES = {name: name for name in _SAME_NAMES} | {
    "minnum": "fmin",
    "maxnum": "fmax",
    "minimum": "fminimum",
    "maximum": "fmaximum",
    "minimumnum": "fminimum_num",
    "maximumnum": "fmaximum_num",
}
