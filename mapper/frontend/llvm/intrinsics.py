"""LLVM's arithmetic intrinsics, as plain ops."""

from collections.abc import Callable
from functools import partial

from mapper.frontend.llvm.overflow import with_overflow
from mapper.ir.ops import Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import bits

IGNORED = (
    *("lifetime.start", "lifetime.end", "invariant.start", "invariant.end", "experimental.noalias.scope.decl"),
    *("dbg.declare", "dbg.value", "dbg.assign", "dbg.label", "assume", "donothing", "sideeffect", "prefetch"),
)


def _extreme(test: str, emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("sel", emit(test, a, b), a, b)


def _absolute(emit: Builder, a: Operand, _: Operand) -> Operand:
    return emit("sel", emit("icmp_sge", a, 0), a, emit("sub", 0, a))


def _funnel(left: bool, emit: Builder, high: Operand, low: Operand, amount: Operand) -> Operand:
    """A shift by the whole width gives 0 here, so an amount of 0 needs no case of its own."""
    width = bits(high.type)
    amount = emit("and", amount, width - 1) if width.bit_count() == 1 else emit("urem", amount, width)
    rest = emit("sub", width, amount)
    return emit("or", emit("shl", high, amount if left else rest), emit("lshr", low, rest if left else amount))


def _groups(width: int, size: int) -> int:
    """A mask of every other group of `size` bits, from the lowest on."""
    return sum(((1 << size) - 1) << start for start in range(0, width, 2 * size))


def _sizes(width: int, smallest: int = 1) -> list[int]:
    return [1 << power for power in range((width - 1).bit_length()) if 1 << power >= smallest]


def _reversed(unit: int, emit: Builder, a: Operand) -> Operand:
    for size in _sizes(bits(a.type), unit):
        mask = _groups(bits(a.type), size)
        a = emit("or", emit("shl", emit("and", a, mask), size), emit("and", emit("lshr", a, size), mask))
    return a


def _ones(emit: Builder, a: Operand) -> Operand:
    for size in _sizes(bits(a.type)):
        mask = _groups(bits(a.type), size)
        a = emit("add", emit("and", a, mask), emit("and", emit("lshr", a, size), mask))
    return a


def _leading_zeros(emit: Builder, a: Operand, _: Operand) -> Operand:
    for size in _sizes(bits(a.type)):
        a = emit("or", a, emit("lshr", a, size))
    return _ones(emit, emit("xor", a, -1))


def _trailing_zeros(emit: Builder, a: Operand, _: Operand) -> Operand:
    return _ones(emit, emit("and", emit("xor", a, -1), emit("sub", a, 1)))


def _saturating_signed(opcode: str, emit: Builder, a: Operand, b: Operand) -> Operand:
    (result, overflows), top = with_overflow(emit, opcode, True, a, b), 1 << bits(a.type) - 1
    return emit("sel", overflows, emit("sel", emit("icmp_slt", a, 0), top, top - 1, type=a.type), result)


def _saturating_sum(emit: Builder, a: Operand, b: Operand) -> Operand:
    total = emit("add", a, b)
    return emit("sel", emit("icmp_ult", total, a), -1, total)


INTRINSICS: dict[str, Callable[..., Operand]] = {
    "abs": _absolute,
    "smin": partial(_extreme, "icmp_slt"),
    "smax": partial(_extreme, "icmp_sgt"),
    "umin": partial(_extreme, "icmp_ult"),
    "umax": partial(_extreme, "icmp_ugt"),
    "fshl": partial(_funnel, True),
    "fshr": partial(_funnel, False),
    "bswap": partial(_reversed, 8),
    "bitreverse": partial(_reversed, 1),
    "ctpop": _ones,
    "ctlz": _leading_zeros,
    "cttz": _trailing_zeros,
    "uadd.sat": _saturating_sum,
    "usub.sat": lambda emit, a, b: emit("sel", emit("icmp_ult", a, b), 0, emit("sub", a, b)),
    "sadd.sat": partial(_saturating_signed, "add"),
    "ssub.sat": partial(_saturating_signed, "sub"),
    "fmuladd": lambda emit, a, b, c: emit("fadd", emit("fmul", a, b), c),
    "expect": lambda emit, a, _: a,
}
