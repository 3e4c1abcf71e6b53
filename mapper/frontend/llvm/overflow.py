"""The `*.with.overflow` intrinsics, as plain ops."""

from mapper.ir.ops import Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import bits


def with_overflow(opcode: str, is_signed: bool, emit: Builder, a: Operand, b: Operand) -> tuple[Operand, Operand]:
    """Give the wrapped result, and whether the true one differs from it."""
    result = emit(opcode, a, b)
    if opcode == "mul":
        overflows = _narrow_product_overflows if bits(a.type) <= 32 else _wide_product_overflows
        return result, overflows(emit, is_signed, a, b)
    if not is_signed:
        return result, emit("icmp_ult", result, a) if opcode == "add" else emit("icmp_ult", a, b)
    return result, emit("xor", emit("icmp_slt", result, a), emit("icmp_slt" if opcode == "add" else "icmp_sgt", b, 0))


def _narrow_product_overflows(emit: Builder, is_signed: bool, a: Operand, b: Operand) -> Operand:
    extend, wide = "sext" if is_signed else "zext", "i32" if bits(a.type) <= 16 else "i64"
    product = emit("mul", emit(extend, a, type=wide), emit(extend, b, type=wide))
    return emit("icmp_ne", product, emit(extend, emit("cast_trunc", product, type=a.type), type=wide))


def _wide_product_overflows(emit: Builder, is_signed: bool, a: Operand, b: Operand) -> Operand:
    """Test for overflow on the halves of the factors' magnitudes, so that no wider type is needed."""
    width = bits(a.type)
    limit: Operand | int = (1 << width) - 1
    if is_signed:
        top = 1 << width - 1
        limit = emit("sel", emit("icmp_slt", emit("xor", a, b), 0), top, top - 1, type=a.type)
        a, b = (emit("sel", emit("icmp_slt", x, 0), emit("sub", 0, x), x) for x in (a, b))
    if width % 2:
        even = f"i{width + 1}"
        a, b = emit("zext", a, type=even), emit("zext", b, type=even)
        limit = limit if isinstance(limit, int) else emit("zext", limit, type=even)
    half = (width + 1) // 2
    (a1, a0), (b1, b0) = ((emit("lshr", x, half), emit("and", x, (1 << half) - 1)) for x in (a, b))
    middle = emit("add", emit("add", emit("mul", a1, b0), emit("mul", a0, b1)), emit("lshr", emit("mul", a0, b0), half))
    are_both_large = emit("and", emit("icmp_ne", a1, 0), emit("icmp_ne", b1, 0))
    wraps = emit("or", are_both_large, emit("icmp_ne", emit("lshr", middle, half), 0))
    return emit("or", wraps, emit("icmp_ugt", emit("mul", a, b), limit))
