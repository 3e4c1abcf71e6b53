"""An address becomes a pointer plus a constant, so that neighbouring accesses share the pointer."""

from mapper.ir.nest import Nest
from mapper.ir.ops import Const, Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, bits

_OFFSET_DEPTH = 6  # a constant offset is sought through this many ops of an address


def split_offsets(nest: Nest) -> Nest:
    def rule(op: Op, emit: Builder) -> Op | None:
        if op.opcode not in ("load", "store"):
            return None
        pointer, offset = _split(emit, op.operands[-1], _OFFSET_DEPTH)
        if not offset:
            return None
        return op.reading((*op.operands[:-1], emit("gep", pointer, const(offset, I32), type=POINTER)))

    return nest.rewritten(rule)


def _split(emit: Builder, value: Operand, depth: int) -> tuple[Operand, int]:
    """Give the value without its constant part, and that part. Addresses have 32 bits, so wider sums may wrap."""
    op = emit.source(value, "gep", "add", "shl", "mul", "sext", "zext") if depth else None
    if op is None or op.strides or len(op.operands) > 2 or any(bits(x.type) < 32 for x in op.operands):
        return value, 0
    first, offset = _split(emit, op.operands[0], depth - 1)
    others = list(op.operands[1:])
    if op.opcode in ("gep", "add") and others:
        if isinstance(others[0], Const):
            return first, offset + others[0].signed
        others[0], more = _split(emit, others[0], depth - 1)
        if offset or more:
            return emit(op.opcode, first, *others, type=op.type), offset + more
    elif others:
        if not isinstance(others[0], Const):
            return value, 0
        offset *= others[0].signed if op.opcode == "mul" else 1 << min(others[0].value, 32)
    return (emit(op.opcode, first, *others, type=op.type), offset) if offset else (value, 0)
