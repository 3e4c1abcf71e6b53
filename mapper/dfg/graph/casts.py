"""Remove the casts that do nothing."""

from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Op, Operand
from mapper.ir.rewrite import Builder, Code


def drop_casts(code: Code) -> Code:
    def rule(op: Op, _: Builder) -> Operand | None:
        is_idle = OPCODES[op.opcode].unit == "type_conv" and op.operands[0].type == op.type
        return op.operands[0] if is_idle else None

    return code.rewritten(rule)
