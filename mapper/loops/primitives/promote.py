"""`promote(L)`: a word that a loop keeps updating is held in a register. This is also called scalar replacement.

    for j in 0..n:                      ->   x = s[i]
      if a[j] < s[i]: s[i] = a[j]            for j in 0..n:
                                               x = a[j] < x ? a[j] : x
                                             s[i] = x

Every iteration must touch the word, since it is loaded and stored whatever the branches do.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from mapper.analysis.context import Analyses, analyses_of
from mapper.analysis.overlap import members, same_word, set_of, sharing_an_array
from mapper.analysis.relation import Generality, any_direction
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, drained, guard_of, loops_of, named
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant
from mapper.support.deadline import checkpoint


@dataclass(frozen=True)
class Promote(LoopPrimitive):
    name = "promote"
    saying = "updates kept in registers"
    enables_more = True

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return map(cls, dict.fromkeys(loop.label for loop in reversed(list(loops_of(nest.body)))))

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not any(_updates(loop, variant.nest)):
            return "it stores to no fixed word that every iteration touches, and that no other address may touch"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        emit, stores = variant.nest.builder(), []
        for update in list(_updates(loop, variant.nest)):
            checkpoint()
            load_before, loop, store_after = _in_register(loop, update, emit)
            yield load_before
            stores.append(store_after)
        yield loop
        yield from stores


class _Update(NamedTuple):
    """A fixed word that a loop stores to."""

    store: Op
    accesses: set[int]  # the ids of all that touch it
    guard: Guard  # fixed conditions without which none of them runs, and with which one runs in every iteration


def _updates(loop: Loop, nest: Nest) -> Iterator[_Update]:
    """Give each fixed word that the loop's own ops update, and that nothing in it touches by another address."""
    guards = {item.op.id: item.guard for item in loop.ops}
    accesses = [op for op in loop.defined.values() if is_access(op)]
    direct = set_of(index for index, op in enumerate(accesses) if op.id in guards)
    fixed_stores = [
        n for n in members(direct) if accesses[n].opcode == "store" and not loop.varies(accesses[n].operands[1])
    ]
    if not fixed_stores:
        return
    analyses, depth = analyses_of(nest), nest.depth_of(loop)
    sharing, same = sharing_an_array(accesses, analyses.arrays), same_word(accesses, analyses.values)
    tried = 0  # sets of accesses are as in `overlap.py`
    for index in fixed_stores:
        store, own = accesses[index], sharing[index] & same[index] & direct
        ids = {accesses[each].id for each in members(own)}
        guard = None if own & tried else _common_guard([guards[id] for id in sorted(ids)], loop)
        tried |= own
        others = (accesses[other] for other in members(sharing[index] & ~own))
        if guard is not None and not any(_may_meet(store, other, depth, analyses) for other in others):
            yield _Update(store, ids, guard)


def _common_guard(guards: list[Guard], loop: Loop) -> Guard | None:
    """Find a guard that the loop does not change, and that all the others include."""
    weakest = min(guards, key=len)
    is_common = all(set(weakest) <= set(guard) for guard in guards)
    return weakest if is_common and not any(map(loop.varies, weakest)) else None


def _may_meet(store: Op, other: Op, depth: int, analyses: Analyses) -> bool:
    """The store's own guard is ignored, since the word is in the register whether or not that holds."""
    relation = analyses.dependences
    if relation.values.positions[store.id].guard:
        return relation.distance(store, other, depth, any_direction, Generality(ignores_guards=True)) is not None
    return relation.may_depend(store, other, depth)


def _in_register(loop: Loop, update: _Update, emit: Builder) -> tuple[Item, Loop, Item]:
    """Give the load before the loop, the loop without the word's accesses, and the store after it."""
    store, guard = update.store, guard_of((*loop.guard, *update.guard))
    stored, address = store.operands
    emit.follow(store.line, store.also)
    first = emit.load(address, stored.type, store.size, store.align)
    before = Guarded(replace(emit.made.pop(), independence=store.independence), guard)
    phi = Ref(emit.fresh_id(), stored.type)
    current: Operand = phi
    body: list[Item] = []
    for item in loop.body:
        if isinstance(item, Loop) or item.op.id not in update.accesses:
            body.append(item)
        elif item.op.type:
            named(emit, item.op, current)
        else:
            value = item.op.operands[0]
            for condition in reversed([each for each in item.guard if each not in update.guard]):
                value = emit("sel", condition, value, current)
            current = value
        body += drained(emit, update.guard)
    phis = (*loop.phis, Op(phi.id, "phi", (first, current), phi.type, store.line))
    return before, replace(loop, phis=phis, body=tuple(body)), Guarded(store.reading((current, address)), guard)
