"""What the compiler asks of Neura's machine."""

from mapper.ir.meaning import fire
from mapper.ir.opcodes import BY_SPELLING, OPCODES
from mapper.ir.ops import Op
from mapper.machine.target import Target
from mapper.machine.template import STOCK_TILE


def _folds(op: Op, position: int) -> bool:
    """Say whether this operand may be an immediate.

    Neura's code generator reads back only the attributes `lhs_value`, `rhs_value` and `constant_value`.
    """
    if op.opcode in ("gep", "load_indexed"):
        return position == 0
    if op.opcode == "store_indexed":
        return position == 1
    if op.opcode in ("grant_once", "grant_always"):
        return True
    if op.opcode in ("fmax", "fmin"):
        return position == 1
    return OPCODES[op.opcode].arity == 2 and not op.opcode.startswith(("fcmp", "phi", "grant"))


NEURA = Target("neura", frozenset(BY_SPELLING.values()), _folds, fire, tile=STOCK_TILE, extensible=True)
