"""The values of a nest that are the same wherever they are computed.

A load under a guard cannot leave its loop, since the source may never touch that word. But if nothing writes its array,
it gives the same value each time. So `s->out[i]` and `s->out[j]` differ by `i - j`, even in `if (x) s->out[i] = y`.
"""

from collections.abc import Collection, Hashable

from mapper.analysis.arrays import Arrays
from mapper.ir.nest import Nest
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Operand, Ref


def unchanging_values(nest: Nest, outside_loops: Collection[int]) -> dict[Operand, Ref]:
    """Give for each such value the first that is known to equal it. `outside_loops` are the ops that run once."""
    arrays = Arrays(nest)
    written = arrays.written_by(nest.by_id.values())
    found: dict[Operand, Ref] = {}
    firsts: dict[Hashable, Ref] = {}
    for op in nest.by_id.values():
        is_repeatable = is_pure(op) or (OPCODES[op.opcode].reads and not arrays.can_touch(op, written))
        if is_repeatable and all(ref in found for ref in op.refs):
            key = op.opcode, op.type, op.strides, op.size, *(found.get(each, each) for each in op.operands)
            found[op.ref] = firsts.setdefault(key, op.ref)
        elif op.id in outside_loops:
            found[op.ref] = op.ref
    return found
