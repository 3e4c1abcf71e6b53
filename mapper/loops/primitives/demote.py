"""`demote(L)`: a sum that L carries is kept in the word that it ends up in. This is the opposite of `promote`.

    x = b[i]                ->   y[i] = b[i]
    for j in 0..i:               for j in 0..i:
      x -= a[i][j] * y[j]          y[i] -= a[i][j] * y[j]
    y[i] = x / d[i]              y[i] /= d[i]

The loop then carries only its counter, and so can change places with others. It is legal if nothing else touches that
word between the start of the loop and the store.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest, loops_of, ops_of, reads_of, substituted
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.loops.affine.dependences import stay_apart
from mapper.loops.counters import step_of
from mapper.loops.loop_primitive import innermost_labels, reversal
from mapper.loops.schedule import Label, Primitive, Variant


class _Sum(NamedTuple):
    """A value that a loop carries, and the store in which it ends."""

    loop: Loop
    phi: Op
    body: Sequence[Item]  # the one that has the loop
    between: Sequence[Guarded]  # the loop and the store
    store: Op
    address: Sequence[Guarded]  # those of the ops between that make the store's address


@dataclass(frozen=True)
class Demote(Primitive):
    loop: Label

    name = "demote"
    saying = "sums kept in memory"

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return map(cls, innermost_labels(nest))

    def obstacle(self, variant: Variant) -> str | None:
        if not variant.nest.loops_labelled(self.loop):
            return f"there is no loop L{self.loop}"
        obstacles = [_obstacle(each, variant.nest) for each in self._sums(variant.nest)]
        if not obstacles:
            return "it carries no value that ends in a word which is always stored right after it"
        return None if None in obstacles else obstacles[0]

    def transform(self, variant: Variant) -> Nest:
        nest = variant.nest
        found = next(each for each in self._sums(nest) if _obstacle(each, nest) is None)
        body = tuple(_in_memory(found, nest))
        around = analyses_of(nest).values.loops_around(found.loop)
        return nest.replacing(around[-1], [replace(around[-1], body=body)]) if around else replace(nest, body=body)

    def _sums(self, nest: Nest) -> Iterator[_Sum]:
        emit = nest.builder()
        for body in (nest.body, *(loop.body for loop in loops_of(nest.body))):
            for place, loop in enumerate(body):
                if isinstance(loop, Loop) and loop.label == self.loop:
                    for phi in loop.phis:
                        if step_of(phi, emit) is None and loop.varies(phi.operands[1]):
                            yield from _endings(loop, phi, body, place)


def _endings(loop: Loop, phi: Op, body: Sequence[Item], place: int) -> Iterator[_Sum]:
    """Give each store after the loop whose value follows from the phi's last one, and whose address does not."""
    results, between = {phi.operands[1]}, list[Guarded]()
    for item in body[place + 1 :]:
        if isinstance(item, Loop):
            return
        op = item.op
        if op.opcode == "store" and not item.guard and not op.size and op.operands[0] in results:
            address = _making(op.operands[1], between)
            needs_the_loop = any(map(loop.varies, (op.operands[1], *reads_of(address))))
            if op.operands[0].type == phi.type and all(is_pure(each.op) for each in address) and not needs_the_loop:
                yield _Sum(loop, phi, body, tuple(between), op, address)
        if not results.isdisjoint(op.operands):
            results.add(op.ref)
        between.append(item)


def _making(value: Operand, items: Sequence[Guarded]) -> list[Guarded]:
    wanted, found = {value}, list[Guarded]()
    for item in reversed(items):
        if item.op.ref in wanted:
            wanted.update(item.op.operands)
            found.insert(0, Guarded(item.op, ()))
    return found


def _obstacle(found: _Sum, nest: Nest) -> str | None:
    relation = analyses_of(nest).dependences
    around = relation.values.loops_around(found.loop)
    pairs = relation.conflicting_pairs([found.loop, *found.between], [Guarded(found.store, ())])
    doubtful = [pair for pair in pairs if relation.may_depend(*pair, len(around))]
    if not doubtful or (around and stay_apart(doubtful, around[-1], nest)):
        return None
    return reversal(doubtful[0])


def _in_memory(found: _Sum, nest: Nest) -> Iterator[Item]:
    """Give the body that has the loop, with the phi replaced by accesses."""
    loop, phi, body, between, store, _ = found
    emit, place = nest.builder(), body.index(loop)
    copier, (first, following) = Copier(emit, {}), phi.operands
    making_the_address = copier.copy(found.address)
    address = copier(store.operands[1])

    def load(id: int) -> Guarded:
        return Guarded(replace(store, id=id, opcode="load", operands=(address,), type=phi.type, independence=()), ())

    def storing(value: Operand) -> Guarded:
        return Guarded(replace(store, id=emit.fresh_id(), operands=(value, address), independence=()), ())

    yield from (*body[:place], *making_the_address)
    if not _is_there_already(first, store, body[:place], nest):
        yield storing(first)
    phis = tuple(each for each in loop.phis if each is not phi)
    yield replace(loop, phis=phis, body=(load(phi.id), *loop.body, storing(following)))
    result = load(emit.fresh_id())
    yield result
    # The word also has the right value if the loop is skipped, so a select for that case is not needed.
    choices = (item.op for item in between if item.op.opcode == "sel")
    same = {following, *(op.ref for op in choices if op.operands == (*loop.guard, following, first))}
    is_idle = store.operands[0] in same
    rest = (item for item in body[place + 1 :] if not (is_idle and isinstance(item, Guarded) and item.op is store))
    yield from substituted(rest, {each.id: result.op.ref for each in same if isinstance(each, Ref)})


def _is_there_already(value: Operand, store: Op, before: Sequence[Item], nest: Nest) -> bool:
    """Say whether a value was loaded from the store's word by one of these items, and none has written since."""
    values = analyses_of(nest).values
    for item in reversed(before):
        if isinstance(item, Guarded) and item.op.ref == value:
            is_plain_load = item.op.opcode == "load" and not item.guard and not item.op.size
            return is_plain_load and values.comparable_address(item.op) == values.comparable_address(store)
        if any(OPCODES[op.opcode].writes for op in ops_of([item])):
            return False
    return False
