"""A division whose divisor is never zero cannot trap, and so can run in every pass like any other op."""

from mapper.analysis.invariants import can_trap
from mapper.ir.nest import Nest
from mapper.targets.zeonica.expansions import nonzero


def make_divisions_safe(nest: Nest) -> Nest:
    return nest.rewritten(
        lambda op, emit: op.reading((op.operands[0], nonzero(emit, op.operands[1]))) if can_trap(op) else None
    )
