"""A division whose divisor is never zero cannot trap, and so can run in every iteration like any other op."""

from mapper.analysis.invariants import can_trap
from mapper.ir.nest import Nest
from mapper.ir.ops import Const, Op, Operand
from mapper.ir.rewrite import Builder


def make_divisions_safe(nest: Nest) -> Nest:
    def rule(op: Op, emit: Builder) -> Op | None:
        return op.reading((op.operands[0], nonzero(emit, op.operands[1]))) if can_trap(op) else None

    return nest.rewritten(rule)


def nonzero(emit: Builder, divisor: Operand) -> Operand:
    """Give the divisor, or 1 where it is 0. That happens only in iterations whose result is not used.

    The test is a NOT, since some targets' comparisons do not find a false 0 equal to a true one.
    """
    if isinstance(divisor, Const):
        return divisor if divisor.value else Const(1, divisor.type)
    if _is_guarded(emit, divisor):
        return divisor
    return emit("or", divisor, emit("zext", emit("not", divisor), type=divisor.type))


def _is_guarded(emit: Builder, divisor: Operand) -> bool:
    """Say whether the divisor already has the form `x | zext(not x)`."""
    made = emit.source(divisor, "or")
    if made is None:
        return False
    for value, other in (made.operands, made.operands[::-1]):
        widened = emit.source(other, "zext")
        test = emit.source(widened.operands[0], "not") if widened else None
        if test and test.operands[0] == value:
            return True
    return False
