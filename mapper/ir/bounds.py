"""What the ops that make a word tell of its size and of its low bits. This holds in dead passes too."""

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import bits


def largest(emit: Builder, value: Operand, depth: int = 5) -> int:
    """An upper bound on the value, as unsigned."""
    if isinstance(value, Const):
        return value.value
    anything, op = (1 << bits(value.type)) - 1, emit.source(value)
    if op is None or not depth:
        return anything
    inputs = [largest(emit, operand, depth - 1) for operand in op.operands]
    amount = op.operands[-1].value if op.operands and isinstance(op.operands[-1], Const) else None
    match op.opcode:
        case "zext" | "grant_predicate" | "grant_once" | "constant" | "cast_trunc" | "udiv":
            bound = inputs[0]
        case "and":
            bound = min(inputs)
        case "or" | "xor":
            bound = (1 << max(inputs).bit_length()) - 1
        case "sel":
            bound = max(inputs[1:])
        case "add":
            bound = sum(inputs)
        case "mul":
            bound = inputs[0] * inputs[1]
        case "lshr":
            bound = inputs[0] >> (amount or 0)
        case "shl" if amount is not None:
            bound = inputs[0] << min(amount, 64)
        case "urem" if amount:
            bound = amount - 1
        case _:
            bound = anything
    return min(bound, anything)


def low_zeros(emit: Builder, value: Operand, depth: int = 5) -> int:
    """The number of the value's lowest bits that are known to be zero."""
    if isinstance(value, Const):
        return (value.value & -value.value).bit_length() - 1 if value.value else bits(value.type)
    op = emit.source(value, "zext", "sext", "cast_trunc", "add", "sub", "or", "and", "mul", "shl")
    if op is None or not depth:
        return 0
    zeros = [low_zeros(emit, operand, depth - 1) for operand in op.operands]
    match op.opcode:
        case "and":
            return max(zeros)
        case "mul":
            return sum(zeros)
        case "shl":
            return zeros[0] + (op.operands[1].value if isinstance(op.operands[1], Const) else 0)
    return min(zeros)
