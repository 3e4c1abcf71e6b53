"""How large a word can be, from the ops that make it. This holds in dead passes too."""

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
