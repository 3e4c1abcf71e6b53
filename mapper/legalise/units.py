"""Float ops for an array that lacks their units."""

from collections.abc import Callable

from mapper.ir.graph import Graph
from mapper.ir.opcodes import LIBRARY
from mapper.ir.ops import Const, Op, Operand
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import F32, F64, from_float, to_float
from mapper.legalise.quotients import divide, square_root
from mapper.machine.array import Array

_SEQUENCES: dict[str, Callable[..., Operand]] = {"fdiv": divide, "sqrt": square_root}


def without_missing_units(graph: Graph, array: Array) -> Graph:
    """Spell each division and square root that the array has no unit for in other ops."""
    missing = {op.id for op in graph.ops if op.opcode in _SEQUENCES and op.type == F32 and not array.offers(op.opcode)}
    if not missing:
        return graph
    return graph.rewritten(lambda op, emit: _SEQUENCES[op.opcode](emit, *op.operands) if op.id in missing else None)


def in_single_precision(code: Code) -> Code:
    """Compute in floats what C computes in doubles and then rounds, as in `float y = sqrt(x)`.

    For these ops, that gives the same bits.
    """

    def rule(op: Op, emit: Builder) -> Operand | None:
        inner = emit.source(op.operands[0], "fdiv", *LIBRARY) if op.opcode == "cast_truncf" else None
        if inner is None or (inner.type, op.type) != (F64, F32):
            return None
        operands = [single for x in inner.operands if (single := _as_single(emit, x))]
        return emit(inner.opcode, *operands) if len(operands) == len(inner.operands) else None

    return code.rewritten(rule)


def _as_single(emit: Builder, value: Operand) -> Operand | None:
    """Give the float that a double is known to be exactly equal to, if there is one."""
    if isinstance(value, Const):
        single = from_float(to_float(value.value, F64), F32)
        return Const(single, F32) if to_float(single, F32) == to_float(value.value, F64) else None
    widened = emit.source(value, "cast_extf")
    return widened.operands[0] if widened and widened.operands[0].type == F32 else None
