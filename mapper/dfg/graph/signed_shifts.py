"""Signed shifts for a target that has none, but divides as quickly as it shifts.

A signed division rounds towards zero, and a shift rounds down. The two agree once the bits that fall out are zeros:

    x >> 8                        ->   (x & -256) / 256
    ((x & 255) ^ 128) - 128       ->   (x << 24) / 2**24

That takes two ops, where flipping the sign bit takes three.
"""

from mapper.dfg.graph.fuse import can_replace
from mapper.ir.graph import Graph
from mapper.ir.ops import Const, Op, Operand
from mapper.ir.ranges import SIGNED_WORD, largest, low_zeros
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits
from mapper.loops.cleanup.signs import sign_extension
from mapper.machine.array import Array
from mapper.machine.target import Target

_WORD_BITS = bits(I32)
_LONGEST_SHIFT = 30  # the next power of two is negative


def shifts_as_divisions(graph: Graph, target: Target, array: Array) -> Graph:
    if "ashr" in target.opcodes or "div" not in target.opcodes or not can_replace(array, "lshr", "div"):
        return graph
    return graph.rewritten(_as_division)


def _as_division(op: Op, emit: Builder) -> Operand | None:
    if op.type != I32:
        return None
    if op.opcode == "ashr" and isinstance(amount := op.operands[1], Const):
        may_be_negative = largest(emit, op.operands[0]) > SIGNED_WORD.most
        if may_be_negative and amount.value <= _LONGEST_SHIFT:
            return _shifted(emit, op.operands[0], amount.value)
    if (extension := sign_extension(emit, op)) and extension.width > 1:
        spare = _WORD_BITS - extension.width
        lowered = emit.source(extension.source, "lshr")
        if lowered and lowered.operands[1] == Const(spare, I32):  # the bits were at the top of their word already
            return _shifted(emit, lowered.operands[0], spare)
        return emit("div", emit("shl", extension.source, spare), 1 << spare)
    return None


def _shifted(emit: Builder, value: Operand, amount: int) -> Operand:
    if low_zeros(emit, value) < amount:
        value = emit("and", value, -(1 << amount))
    return emit("div", value, 1 << amount)
