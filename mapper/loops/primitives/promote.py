"""`promote(L)`: a word that every iteration updates is kept in a register. This is also called scalar replacement.

for j in 0..n:        ->   x = s[i]
  s[i] += a[j]             for j in 0..n:
                             x += a[j]
                           s[i] = x
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.analysis.overlap import members, same_word, sharing_an_array
from mapper.ir.nest import Guarded, Item, Loop, Nest, drained, named
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.loop_primitive import LoopPrimitive, innermost_labels
from mapper.loops.schedule import Variant
from mapper.support.deadline import checkpoint


@dataclass(frozen=True)
class Promote(LoopPrimitive):
    name = "promote"
    saying = "updates kept in registers"

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return map(cls, innermost_labels(nest))

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not loop.is_innermost:
            return "it is not an innermost loop"
        if not any(_updates(loop, variant.nest)):
            return "it has no store to a fixed word that every iteration makes, and that no other address may touch"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        emit, stores = variant.nest.builder(), []
        for store, accesses in list(_updates(loop, variant.nest)):
            checkpoint()
            load_before, loop, store_after = _in_register(loop, store, accesses, emit)
            yield load_before
            stores.append(store_after)
        yield loop
        yield from stores


def _updates(loop: Loop, nest: Nest) -> Iterator[tuple[Op, set[int]]]:
    """Give a store to each fixed word that the loop touches by no other address, and the ids of its accesses."""
    items = [item for item in loop.ops if is_access(item.op)]
    fixed_stores = [
        index
        for index, item in enumerate(items)
        if item.op.opcode == "store" and not item.guard and not loop.varies(item.op.operands[1])
    ]
    if not fixed_stores:
        return
    analyses, accesses, depth = analyses_of(nest), [item.op for item in items], nest.depth_of(loop)
    sharing, same = sharing_an_array(accesses, analyses.arrays), same_word(accesses, analyses.values)
    promoted = 0  # sets of accesses are as in `overlap.py`
    for index in fixed_stores:
        store, own = accesses[index], sharing[index] & same[index]
        others = (accesses[other] for other in members(sharing[index] & ~own))
        if not own & promoted and not any(analyses.dependences.may_depend(store, other, depth) for other in others):
            promoted |= own
            yield store, {accesses[each].id for each in members(own)}


def _in_register(loop: Loop, store: Op, accesses: set[int], emit: Builder) -> tuple[Item, Loop, Item]:
    """Give the load before the loop, the loop without those accesses, and the store after it."""
    stored, address = store.operands
    emit.follow(store.line, store.also)
    first = emit.load(address, stored.type, store.size, store.align)
    before = Guarded(replace(emit.made.pop(), independence=store.independence), loop.guard)
    phi = Ref(emit.fresh_id(), stored.type)
    current: Operand = phi
    body: list[Item] = []
    for item in loop.ops:
        if item.op.id not in accesses:
            body.append(item)
        elif item.op.type:
            named(emit, item.op, current)
        else:
            value = item.op.operands[0]
            for condition in reversed(item.guard):
                value = emit("sel", condition, value, current)
            current = value
        body += drained(emit, ())
    phis = (*loop.phis, Op(phi.id, "phi", (first, current), phi.type, store.line))
    return before, replace(loop, phis=phis, body=tuple(body)), Guarded(store.reading((current, address)), loop.guard)
