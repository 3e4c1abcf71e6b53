"""Arguments and literals become constant ops in the entry block."""

from dataclasses import replace

from mapper.ir.cfg import Function
from mapper.ir.ops import Op, Operand, Ref


def promote_constants(function: Function) -> Function:
    first_id = max(function.by_id) + 1
    constants: dict[Operand, Op] = {}

    def promoted(operand: Operand) -> Operand:
        if isinstance(operand, Ref):
            return operand
        return constants.setdefault(operand, Op(first_id + len(constants), "constant", (operand,), operand.type)).ref

    entry, *rest = function.rewritten(lambda op, _: op.reading(map(promoted, op.operands))).blocks
    return replace(function, blocks=(replace(entry, ops=(*constants.values(), *entry.ops)), *rest))
