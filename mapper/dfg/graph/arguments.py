"""Binding arguments to the values that a user gave."""

from collections.abc import Mapping

from mapper.ir.ops import Arg, Const, Op, Operand
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import BYTE_POINTER, WORD_BYTES, is_pointer, wrap


def bind_arguments(code: Code, words: Mapping[int, int]) -> Code:
    """Replace arguments by constants. A pointer is given as the address of a word."""

    def bound(operand: Operand) -> Operand:
        if isinstance(operand, Arg) and operand.index in words:
            word = words[operand.index] * (WORD_BYTES if operand.type == BYTE_POINTER else 1)
            symbol = f"%arg{operand.index}" if is_pointer(operand.type) else ""
            return Const(wrap(word, operand.type), operand.type, symbol)
        return operand

    def rule(op: Op, _: Builder) -> Op:
        return op.reading(map(bound, op.operands))

    return code.rewritten(rule) if words else code
