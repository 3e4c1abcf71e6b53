"""Values that depend on the arguments alone. They can be computed anew in every iteration, so they need no phi."""

from collections.abc import Collection, Iterable

from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Const, Op


def can_trap(op: Op) -> bool:
    """Say whether an op may divide by zero."""
    return OPCODES[op.opcode].traps and not (isinstance(op.operands[1], Const) and op.operands[1].value)


def invariants(ops: Iterable[Op], are_safe: bool = False, fixed_loads: Collection[int] = ()) -> set[int]:
    """Give the ids of the ops that depend on arguments and constants alone.

    Unless the ops `are_safe`, a division counts only if its divisor cannot be zero. The `fixed_loads` always
    give the same word for the same address.
    """
    found: set[int] = set()
    for op in ops:
        is_function = op.id in fixed_loads or (is_pure(op) and (are_safe or not can_trap(op)))
        if is_function and all(ref.id in found for ref in op.refs):
            found.add(op.id)
    return found
