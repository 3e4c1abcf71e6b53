"""Binding arguments to the values that a user gave."""

from collections.abc import Mapping

from mapper.ir.ops import Arg, Const, Op, Operand
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import is_pointer


def bind_arguments(code: Code, words: Mapping[int, int]) -> Code:
    def bound(operand: Operand) -> Operand:
        if isinstance(operand, Arg) and operand.index in words:
            return Const(words[operand.index], operand.type, f"%arg{operand.index}" if is_pointer(operand.type) else "")
        return operand

    def rule(op: Op, _: Builder) -> Op:
        return op.reading(map(bound, op.operands))

    return code.rewritten(rule) if words else code
