"""On a target whose addresses can have an immediate base but no immediate index, a constant offset becomes the base.

An address is only a sum of words. So `p[5]` can be spelt `5[p]`, which takes one indexed access, where a constant, a
gep and a load took three ops.
"""

from dataclasses import replace

from mapper.ir.graph import Graph
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32
from mapper.legalise.marks import with_arrays_noted
from mapper.machine.target import Target


def offsets_as_bases(graph: Graph, target: Target) -> Graph:
    """Swap the operands of such geps. One that only accesses read gets a copy for each, so that all can be fused."""
    offsets = {op.id: op for op in graph.ops if _has_constant_offset(op) and not target.folds(op, 1)}
    if not offsets:
        return graph

    def is_only_an_address(gep: Op) -> bool:
        return all(is_access(user) and gep.ref not in user.operands[:-1] for user in graph.users[gep.id])

    def rule(op: Op, emit: Builder) -> Op | Operand | None:
        if op.id in offsets:
            return op.reading(op.operands[::-1])
        gep = emit.source(op.operands[-1]) if op.opcode in ("load", "store") else None
        if gep and gep.id in offsets and is_only_an_address(gep):
            return op.reading((*op.operands[:-1], emit.add(replace(gep, id=emit.fresh_id()))))
        return None

    return with_arrays_noted(graph).rewritten(rule).without_dead_ops()


def _has_constant_offset(op: Op) -> bool:
    if op.opcode != "gep" or len(op.operands) != 2 or op.strides not in ((), (1,)):
        return False
    pointer, offset = op.operands
    return isinstance(pointer, Ref) and isinstance(offset, Const) and offset.type == I32
