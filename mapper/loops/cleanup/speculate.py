"""A division whose divisor is never zero cannot trap, and so can run in every iteration like any other op."""

from mapper.analysis.invariants import can_trap
from mapper.ir.nest import Nest
from mapper.ir.ops import Op
from mapper.ir.rewrite import Builder
from mapper.targets.zeonica.expansions import nonzero


def make_divisions_safe(nest: Nest) -> Nest:
    def rule(op: Op, emit: Builder) -> Op | None:
        return op.reading((op.operands[0], nonzero(emit, op.operands[1]))) if can_trap(op) else None

    return nest.rewritten(rule)
