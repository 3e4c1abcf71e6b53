"""A word that one trip stores and the next loads is carried in a register, which keeps memory off that cycle."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.analysis.instances import Instance
from mapper.analysis.polyhedra import Polyhedra
from mapper.analysis.polynomials import add, slope
from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest, loops_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Op
from mapper.ir.rewrite import needed


def carry(nest: Nest) -> Nest:
    test, emit = Polyhedra(nest), nest.builder()
    found = {loop.identity: list(_pairs(loop, test)) for loop in loops_of(nest.body) if loop.is_innermost}

    def change(loop: Loop, _: int) -> Iterator[Item]:
        phis, carried = [], set()
        for load, store in found.get(loop.identity, ()):
            first = Copier(emit, {phi.id: phi.operands[0] for phi in loop.phis})
            yield from first.copy([Guarded(op, ()) for op in _slice(loop, load)], loop.guard)
            phis.append(Op(load.id, "phi", (first(load.ref), store.operands[0]), load.type, load.line))
            carried.add(load.id)
        body = tuple(item for item in loop.body if isinstance(item, Loop) or item.op.id not in carried)
        yield replace(loop, phis=(*loop.phis, *phis), body=body)

    return nest.with_loops(change)


def _slice(loop: Loop, load: Op) -> list[Op]:
    """The load, and the ops of the body that make its address."""
    ops = {item.op.id: item.op for item in loop.body if isinstance(item, Guarded)}
    inside = {id: op.reading(ref for ref in op.refs if ref.id in ops) for id, op in ops.items() if op.type}
    wanted = needed(inside, [load.ref])
    return [op for op in ops.values() if op.id in wanted]


def _pairs(loop: Loop, test: Polyhedra) -> Iterator[tuple[Op, Op]]:
    """Each load with the one store that can have written its word since the trip before began."""
    values, trip = test.values, test.values.atom(loop)
    items = [item for item in loop.body if isinstance(item, Guarded)]
    stores = [item for item in items if item.op.opcode in ("store", "store_indexed", "memset")]
    depth = len(values.home(trip)) - 1

    def is_recent(a: Instance, b: Instance) -> list[str]:
        return [f"{1 if a.place.path > b.place.path else 0} <= {b.trip(loop)} - {a.trip(loop)} <= 1"]

    for load in (item.op for item in items if item.op.opcode == "load" and not item.guard):
        address = values.address(load)
        rivals = [each for each in stores if test.conflict(each.op, load)]
        if not address or not rivals or any(len(values.home(a)) > depth and a != trip for m in address for a in m):
            continue
        ahead = add(address, slope(address, trip))
        writers = [each for each in rivals if not each.guard and values.address(each.op) == ahead != address]
        if len(writers) != 1 or (writers[0].op.operands[0].type, writers[0].op.size) != (load.type, load.size):
            continue
        is_linear = all(m.count(trip) < 2 for m in address) and all(map(is_pure, _slice(loop, load)[:-1]))
        is_spoilt = any(test.may_depend(each.op, load, depth, is_recent) for each in rivals if each is not writers[0])
        if is_linear and not is_spoilt and not test.may_depend(writers[0].op, load, depth + 1):
            yield load, writers[0].op
