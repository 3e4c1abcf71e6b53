"""A word that a loop updates in every trip is carried round it instead, and stored once at the end."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from mapper.analysis.addresses import Addresses
from mapper.analysis.overlap import alike, members, sharing_an_array
from mapper.analysis.polyhedra import Polyhedra
from mapper.ir.nest import Guarded, Item, Loop, Nest, drained, named
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.cleanup.forward import word_of
from mapper.support.deadline import checkpoint


def promote(nest: Nest) -> Nest:
    addresses, emit = Addresses(nest), nest.builder()
    test = cache(lambda: Polyhedra(nest))

    def change(loop: Loop, depth: int) -> Iterator[Item]:
        after: list[Item] = []
        for store, accesses in (
            list(_updates(loop, addresses, lambda a, b: test().may_depend(a, b, depth))) if loop.is_innermost else ()
        ):
            checkpoint()
            first, loop, last = _carried(loop, store, accesses, emit)
            yield first
            after.append(last)
        yield loop
        yield from after

    return nest.with_loops(change)


def _updates(loop: Loop, addresses: Addresses, may_depend: Callable[[Op, Op], bool]) -> Iterator[tuple[Op, set[int]]]:
    """Each store to a fixed word that the loop touches by no other address, and that word's accesses."""
    items = [item for item in loop.body if isinstance(item, Guarded) and is_access(item.op)]
    accesses = [item.op for item in items]
    same, taken = alike([word_of(addresses, op) for op in accesses]), 0
    for item, rivals, twins in zip(items, sharing_an_array(accesses, addresses), same, strict=True):
        is_steady = item.op.opcode == "store" and not item.guard and not loop.varies(item.op.operands[1])
        others = (accesses[place] for place in members(rivals & ~twins))
        if is_steady and not rivals & twins & taken and not any(may_depend(item.op, other) for other in others):
            taken |= rivals & twins
            yield item.op, {accesses[place].id for place in members(rivals & twins)}


def _carried(loop: Loop, store: Op, accesses: set[int], emit: Builder) -> tuple[Item, Loop, Item]:
    """The load before the loop, the loop without those accesses, and the store after it."""
    stored, address = store.operands
    emit.follow(store.line, store.also)
    first = emit.load(address, stored.type, store.size, store.align)
    (before,) = drained(emit, loop.guard)
    phi = Ref(emit.fresh_id(), stored.type)
    current: Operand = phi
    body: list[Item] = []
    for item in loop.body:
        if isinstance(item, Loop) or item.op.id not in accesses:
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
