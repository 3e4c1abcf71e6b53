"""`carry(L)`: a word that one iteration stores and the next loads stays in a register.

    for i in 1..n:                ->   x = a[0]
      a[i] = a[i - 1] + b[i]           for i in 1..n:
                                         x = x + b[i]
                                         a[i] = x

The recurrence then no longer goes through memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.analysis.relation import DependenceRelation
from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Op
from mapper.ir.rewrite import needed
from mapper.loops.loop_primitive import LoopPrimitive, innermost_labels
from mapper.loops.schedule import Variant


@dataclass(frozen=True)
class Carry(LoopPrimitive):
    name = "carry"
    saying = "stored words carried to the next trip"

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return map(cls, innermost_labels(nest))

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not loop.is_innermost:
            return "it is not an innermost loop"
        if not any(_handed_on(loop, variant.nest)):
            return "none of its loads is sure to read what the iteration before has stored"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        emit, phis = variant.nest.builder(), []
        for load, store in _handed_on(loop, variant.nest):
            first = Copier(emit, {phi.id: phi.operands[0] for phi in loop.phis})
            yield from first.copy([Guarded(op, ()) for op in _with_its_address(loop, load)], loop.guard)
            phis.append(Op(load.id, "phi", (first(load.ref), store.operands[0]), load.type, load.line))
        carried = {phi.id for phi in phis}
        body = tuple(item for item in loop.ops if item.op.id not in carried)
        yield replace(loop, phis=(*loop.phis, *phis), body=body)


def _handed_on(loop: Loop, nest: Nest) -> Iterator[tuple[Op, Op]]:
    """Give each load that always reads what a store of the iteration before wrote, with that store."""
    relation = analyses_of(nest).dependences
    stores = [item for item in loop.ops if OPCODES[item.op.opcode].writes]
    for item in loop.ops:
        if item.op.opcode != "load" or item.guard:
            continue
        conflicting = [store for store in stores if relation.conflict(store.op, item.op)]
        writer = _writer(item.op, conflicting, loop, relation) if conflicting else None
        if writer and _is_left_alone(item.op, writer, conflicting, loop, relation):
            yield item.op, writer


def _writer(load: Op, stores: list[Guarded], loop: Loop, relation: DependenceRelation) -> Op | None:
    """Find the one store that always writes the word which the load reads in the next iteration."""
    values, iteration = relation.values, relation.values.atom(loop)
    address = values.address(load)
    if address is None or values.changes_within(address, loop):
        return None
    step = address.slope(iteration)
    if not step.terms or iteration in step.atoms or not all(map(is_pure, _with_its_address(loop, load)[:-1])):
        return None
    writers = [store.op for store in stores if not store.guard and values.address(store.op) == address + step]
    if len(writers) != 1 or (writers[0].operands[0].type, writers[0].size) != (load.type, load.size):
        return None
    return writers[0]


def _is_left_alone(load: Op, writer: Op, stores: list[Guarded], loop: Loop, relation: DependenceRelation) -> bool:
    """Say whether nothing can change the word between the start of the writer's iteration and the load."""
    depth = len(relation.values.loops_around(loop))

    def is_recent(store: Instance, load: Instance) -> list[str]:
        nearest = 1 if store.position.path > load.position.path else 0
        return [f"{nearest} <= {load.iteration(loop)} - {store.iteration(loop)} <= 1"]

    if any(relation.may_depend(store.op, load, depth, is_recent) for store in stores if store.op is not writer):
        return False
    return not relation.may_depend(writer, load, depth + 1)


def _with_its_address(loop: Loop, load: Op) -> list[Op]:
    """Give the ops of the body that make a load's address, and then the load."""
    ops = {item.op.id: item.op for item in loop.ops}
    inside = {id: op.reading(ref for ref in op.refs if ref.id in ops) for id, op in ops.items() if op.type}
    wanted = needed(inside, [load.ref])
    return [op for op in ops.values() if op.id in wanted]
