"""What does not change in a loop is moved in front of it, where the other transforms can see that."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.analysis.addresses import Addresses
from mapper.ir.nest import Guarded, Item, Loop, Nest
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Ref


def hoist(nest: Nest) -> Nest:
    addresses = Addresses(nest)

    def change(loop: Loop, _: int) -> Iterator[Item]:
        varying = set(loop.defined)
        stored = addresses.arrays_of(op for op in loop.defined.values() if OPCODES[op.opcode].writes)
        body = []
        for item in loop.body:
            if isinstance(item, Guarded) and not any(ref.id in varying for ref in item.op.refs):
                fixed = tuple(x for x in item.guard if not isinstance(x, Ref) or x.id not in varying)
                is_steady_load = (
                    OPCODES[item.op.opcode].reads and fixed == item.guard and not addresses.can_touch(item.op, stored)
                )
                if is_pure(item.op) or is_steady_load:
                    varying.remove(item.op.id)
                    yield Guarded(item.op, (*loop.guard, *fixed))
                    continue
            body.append(item)
        yield replace(loop, body=tuple(body))

    return nest.with_loops(change)
