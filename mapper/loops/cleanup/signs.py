"""Rules that drop a sign extension or a signed shift where the sign makes no difference.

A target that has only words spells the sign extension of a byte as `((x & 255) ^ 128) - 128`, and likewise for other
widths. The docstrings here call that `sext x`.
"""

from typing import NamedTuple

from mapper.ir.ops import Const, Op, Operand
from mapper.ir.ranges import Range, largest, local_range
from mapper.ir.rewrite import Builder
from mapper.ir.types import bits, is_integer


class SignExtension(NamedTuple):
    """A value that is the low `width` bits of `source`, read as a signed number."""

    source: Operand
    width: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def values(self) -> Range:
        return Range(-(1 << self.width - 1), (1 << self.width - 1) - 1)


def sign_extension(emit: Builder, op: Op | None) -> SignExtension | None:
    """Recognise the last op of a sign extension."""
    if op is None or op.opcode not in ("add", "sub") or not is_integer(op.type):
        return None
    flip, bias = emit.source(op.operands[0], "xor"), op.operands[1]
    if flip is None or not isinstance(bias, Const) or not isinstance(sign := flip.operands[1], Const):
        return None
    taken = bias.signed if op.opcode == "sub" else -bias.signed
    unsigned = flip.operands[0]
    if taken != sign.value or taken.bit_count() != 1:
        return None
    masked = emit.source(unsigned, "and")
    if masked and masked.operands[1] == Const(2 * taken - 1, op.type):
        return SignExtension(masked.operands[0], taken.bit_length())
    return SignExtension(unsigned, taken.bit_length()) if largest(emit, unsigned) < 2 * taken else None


def without_sign(emit: Builder, value: Operand, mask: int) -> Operand:
    """Give a value that has the same bits under the mask, and takes no care of the sign. That may be `value` itself."""
    made = emit.source(value)
    if (extension := sign_extension(emit, made)) and mask <= extension.mask:
        return extension.source
    if made and made.opcode == "ashr" and isinstance(amount := made.operands[1], Const):
        is_sign_masked = mask.bit_length() + amount.value <= bits(made.type)
        return emit("lshr", *made.operands) if is_sign_masked else value
    return value


def masked_sign(op: Op, x: Operand, c: Const, emit: Builder) -> Operand | None:
    """(sext x) & 15 -> x & 15, and the shift in (x >> 8) & 255 need not be signed."""
    unsigned = without_sign(emit, x, c.value)
    return emit("and", unsigned, c) if unsigned != x else None


def idle_extension(op: Op, emit: Builder) -> Operand | None:
    """sext x -> x, if x is known to fit."""
    extension = sign_extension(emit, op)
    if extension and local_range(emit.known, extension.source).within(extension.values):
        return extension.source
    return None


def equal_extensions(op: Op, emit: Builder) -> Operand | None:
    """sext x == sext y -> x & 255 == y & 255. The second may be a constant that fits the width."""
    first, second = (sign_extension(emit, emit.source(operand)) for operand in op.operands)
    other = op.operands[1]
    if first is None:
        return None
    if second and second.width == first.width:
        other = second.source
    elif not isinstance(other, Const) or not Range(other.signed, other.signed).within(first.values):
        return None
    return emit(op.opcode, emit("and", first.source, first.mask), emit("and", other, first.mask))
