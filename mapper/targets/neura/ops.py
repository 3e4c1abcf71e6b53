"""Neura's own machine: typed values, and every op that mapper knows."""

from mapper.ir.meaning import fire
from mapper.ir.opcodes import BY_SPELLING, OPCODES
from mapper.ir.ops import Op
from mapper.machine.target import Target


def _folds(op: Op, position: int) -> bool:
    """The places that Neura's code generator reads back: `lhs_value`, `rhs_value` and `constant_value`."""
    if op.opcode in ("gep", "load_indexed", "store_indexed"):
        return position == (op.opcode == "store_indexed")
    if op.opcode in ("grant_once", "grant_always"):
        return True
    if op.opcode in ("fmax", "fmin"):
        return position == 1
    return OPCODES[op.opcode].arity == 2 and not op.opcode.startswith(("fcmp", "phi", "grant"))


NEURA = Target("neura", frozenset(BY_SPELLING.values()), _folds, fire, extensible=True)
