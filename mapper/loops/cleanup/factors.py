"""The factors of an integer product that a loop does not change are multiplied first, so that this can be hoisted.

for k: s += (a * x[k]) * b      ->   for k: s += x[k] * (a * b)
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.nest import Guarded, Item, Loop, Nest, drained, named, reads_of
from mapper.ir.ops import Op, Operand


def group_invariant_factors(nest: Nest) -> Nest:
    emit, reads = nest.builder(), Counter(reads_of(nest.body))

    def factors(op: Op | None, loop: Loop) -> tuple[Operand, Operand] | None:
        """Give the invariant factor and the changing one, if the op is a product that has one of each."""
        if op is None or op.opcode != "mul" or sum(map(loop.varies, op.operands)) != 1:
            return None
        invariant, changing = sorted(op.operands, key=loop.varies)
        return invariant, changing

    def regrouped(item: Item, loop: Loop) -> list[Item]:
        outer = factors(item.op, loop) if isinstance(item, Guarded) else None
        inner = factors(emit.source(outer[1]), loop) if outer and reads[outer[1]] == 1 else None
        if isinstance(item, Loop) or outer is None or inner is None:
            return [item]
        emit.follow(item.op.line, item.op.also)
        named(emit, item.op, emit("mul", inner[1], emit("mul", inner[0], outer[0])))
        return drained(emit, item.guard)

    def change(loop: Loop, _: int) -> Iterator[Item]:
        yield replace(loop, body=tuple(each for item in loop.body for each in regrouped(item, loop)))

    return nest.with_loops(change)
