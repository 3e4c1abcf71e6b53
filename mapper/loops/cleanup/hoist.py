"""Loop-invariant code motion.

What does not change in a loop is moved in front of it, so that other transforms can see that it is invariant.
"""

from collections.abc import Iterator
from dataclasses import replace

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Guarded, Item, Loop, Nest
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Ref


def hoist(nest: Nest) -> Nest:
    arrays = analyses_of(nest).arrays

    def change(loop: Loop, _: int) -> Iterator[Item]:
        varying, written = set(loop.defined), arrays.written_by(loop.defined.values())
        body = []
        for item in loop.body:
            if isinstance(item, Loop) or any(ref.id in varying for ref in item.op.refs):
                body.append(item)
                continue
            fixed_guard = tuple(each for each in item.guard if not isinstance(each, Ref) or each.id not in varying)
            is_unchanged = OPCODES[item.op.opcode].reads and not arrays.can_touch(item.op, written)
            can_run_once = (is_unchanged or item.op.opcode == "subscript") and fixed_guard == item.guard
            if is_pure(item.op) or can_run_once:
                varying.remove(item.op.id)
                yield Guarded(item.op, (*loop.guard, *fixed_guard))
            else:
                body.append(item)
        yield replace(loop, body=tuple(body))

    return nest.with_loops(change)
