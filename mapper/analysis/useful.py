"""The source's own arithmetic, as against the ops that count trips, make addresses and steer."""

from mapper.analysis.polynomials import Polynomials
from mapper.ir.nest import Nest
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Ref
from mapper.ir.types import is_pointer


def data_ops(nest: Nest, values: Polynomials) -> set[int]:
    """The ids of the ops, phis included, that lead to a stored or returned value or to a guard from a loaded one."""
    ops, loaded = nest.by_id, set[int]()
    for op in ops.values():
        is_carried = op.opcode == "phi" and values.step(op) is None
        if is_access(op) or is_carried or any(ref.id in loaded for ref in op.refs):
            loaded.add(op.id)
    waiting = [op.operands[0] for op in ops.values() if op.opcode in ("store", "return") and op.operands]
    waiting += [
        ops[id].ref for id in loaded if not is_access(ops[id]) and ops[id].type and not is_pointer(ops[id].type)
    ]
    found: set[int] = set()
    while waiting:
        if not isinstance(operand := waiting.pop(), Ref):
            continue
        op = ops[operand.id]
        if op.id not in found and not is_access(op) and (op.opcode != "phi" or op.id in loaded):
            found.add(op.id)
            waiting += op.operands
    return found
