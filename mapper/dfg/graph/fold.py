"""Constants fold into their users: at most one per op, in the place that it had."""

from mapper.ir.opcodes import OPCODES, carriers
from mapper.ir.ops import Op, Ref
from mapper.ir.rewrite import Builder, Code
from mapper.machine.target import Target

SOURCES = ("constant", "grant_once", "grant_always")


def fold_constants(code: Code, target: Target) -> Code:
    """Fold constants. Each op keeps a routed operand, through which its block's condition can reach it."""

    def rule(op: Op, emit: Builder) -> Op | None:
        if len(op.refs) < len(op.operands):
            return None
        if OPCODES[op.opcode].commutes and emit.source(op.operands[0], "constant"):
            op = op.reading(op.operands[::-1])
        for position, operand in reversed(list(enumerate(op.operands))):
            constant = emit.source(operand, "constant")
            can_spare = op.opcode in SOURCES or any(other != position for other in carriers(op))
            if constant and can_spare and target.folds(op, position) and not isinstance(constant.operands[0], Ref):
                return op.reading((*op.operands[:position], constant.operands[0], *op.operands[position + 1 :]))
        return op

    return code.rewritten(rule).without_dead_ops()
