"""The source's own arithmetic, as against the ops that count iterations, make addresses and steer."""

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Nest
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Ref
from mapper.ir.types import is_pointer


def data_ops(nest: Nest) -> set[int]:
    """Give the ids of the ops and phis that compute a stored or returned value, or that compute on loaded data."""
    ops, values = nest.by_id, analyses_of(nest).values
    from_data = set[int]()
    for op in ops.values():
        is_carried = op.opcode == "phi" and values.step(op) is None
        if is_access(op) or is_carried or any(ref.id in from_data for ref in op.refs):
            from_data.add(op.id)
    waiting = [op.operands[0] for op in ops.values() if op.opcode in ("store", "return") and op.operands]
    waiting += [op.ref for op in map(ops.__getitem__, from_data) if op.type and not is_pointer(op.type)]
    found: set[int] = set()
    while waiting:
        if not isinstance(operand := waiting.pop(), Ref):
            continue
        op = ops[operand.id]
        if op.id not in found and not is_access(op) and (op.opcode != "phi" or op.id in from_data):
            found.add(op.id)
            waiting += op.operands
    return found
