"""What every stage takes for granted about code. Only code that comes from a saved file can lack it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES, TERMINATORS, address_terms, is_opcode
from mapper.ir.ops import Arg, Const, Op
from mapper.ir.types import BYTE_POINTER, bits, is_pointer
from mapper.support import limits

_SUCCESSORS = {"return": 0, "br": 1, "cond_br": 2}


def malformations(code: Function | Graph) -> Iterator[str]:
    """Take only the first: the later tests rest on the earlier ones."""
    ops, is_bare = list(code.ops), isinstance(code, Graph) and code.bare
    if not ops or len(ops) != len(code.by_id):
        yield "it has no ops, or two with one id"
    if not all(map(_is_type, (*code.signature.parameters, code.signature.result or "i1"))):
        yield "its signature has an unknown type"
    seen: set[int] = set()
    for op in ops:
        yield from (f"{op} {fault}" for fault in _faults(op, len(code.signature.parameters), is_bare))
        for ref in op.refs:
            can_be_later = ref.distance > 0 if isinstance(code, Graph) else op.opcode == "phi"
            if ref.id not in (code.by_id if can_be_later else seen) or not 0 <= ref.distance <= limits.DISTANCE:
                yield f"{op} reads op {ref.id}, which is undefined there"
        seen.add(op.id)
    if isinstance(code, Function):
        yield from _broken_blocks(code)
    elif any(op.opcode in TERMINATORS for op in ops):
        yield "its graph has a branch"


def _faults(op: Op, parameters: int, is_bare: bool) -> Iterator[str]:
    if not is_opcode(op.opcode):
        yield "has an unknown opcode"
    opcode = OPCODES[op.opcode]
    least = 0 if op.opcode == "return" else 1 + opcode.writes
    if not is_bare and len(op.operands) != (max(len(op.operands), least) if opcode.arity is None else opcode.arity):
        yield f"cannot have {len(op.operands)} operands"
    if op.strides and (opcode.arity is not None or len(op.strides) != len(address_terms(replace(op, strides=()))) - 1):
        yield "has strides that do not match its indices"
    if not all(_is_type(x.type) for x in op.operands) or (opcode.yields and not _is_type(op.type)):
        yield "has an unknown type"
    if op.size and op.opcode not in ("load", "store"):
        yield "has a size, but is neither a load nor a store"
    if op.size and not is_bare and op.operands[-1].type != BYTE_POINTER:
        yield "has a size, but its address does not count bytes"
    if op.align & (op.align - 1):
        yield "has an alignment that is not a power of two"
    for operand in op.operands:
        if isinstance(operand, Arg) and not 0 <= operand.index < parameters:
            yield "reads an argument that the kernel lacks"
        if isinstance(operand, Const) and not 0 <= operand.value < 1 << bits(operand.type):
            yield "has a constant that does not fit its type"


def _broken_blocks(function: Function) -> Iterator[str]:
    blocks = function.blocks
    edges = sorted((block.label, target) for block in blocks for target in block.successors)
    if len(function.by_label) < len(blocks) or edges != sorted((s, b.label) for b in blocks for s in b.predecessors):
        yield "its blocks' predecessors and successors disagree"
    for block in blocks:
        if not block.ops or _SUCCESSORS.get(block.terminator.opcode) != len(block.successors):
            yield f"block {block.label} does not end in the branch that its successors need"
        if any(op.opcode in TERMINATORS for op in block.body):
            yield f"block {block.label} has a branch before its end"
        if any(len(phi.operands) != len(block.predecessors) for phi in block.phis):
            yield f"a phi of block {block.label} does not match its predecessors"


def _is_type(type: str) -> bool:
    return is_pointer(type) or re.fullmatch(r"i[1-9][0-9]{0,2}|f32|f64", type) is not None
