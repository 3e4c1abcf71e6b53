"""A word that a loop updates in every trip is carried round it instead, and stored once at the end."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.dfg.analysis.addresses import Addresses
from mapper.dfg.loops.forward import is_same_word
from mapper.ir.nest import Guarded, Item, Loop, Nest, drained, named
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder


def promote(nest: Nest, may_alias: bool) -> Nest:
    addresses, emit = Addresses(nest.by_id, may_alias), nest.builder()

    def change(loop: Loop, _: int) -> Iterator[Item]:
        after: list[Item] = []
        for item in loop.body if loop.is_innermost else ():
            if (
                isinstance(item, Guarded)
                and item.op.opcode == "store"
                and not item.guard
                and item.op.id in loop.defined
            ):
                rivals = [op for op in loop.defined.values() if is_access(op) and addresses.share_an_array(op, item.op)]
                if not loop.varies(item.op.operands[1]) and all(is_same_word(addresses, op, item.op) for op in rivals):
                    first, loop, last = _carried(loop, item.op, {op.id for op in rivals}, emit)
                    yield first
                    after.append(last)
        yield loop
        yield from after

    return nest.with_loops(change)


def _carried(loop: Loop, store: Op, accesses: set[int], emit: Builder) -> tuple[Item, Loop, Item]:
    """The load before the loop, the loop without those accesses, and the store after it."""
    emit.line, (stored, address) = store.line, store.operands
    first = emit("load", address, type=stored.type)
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
