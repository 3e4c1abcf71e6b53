"""Cutting a loop in two at an item of its body. This is the rewrite behind `distribute` and `fission`.

The first loop gets the items before the cut and the second gets the others. A value that the second part reads from
the first *crosses* the cut. If it is cheap, the second loop computes it again. Otherwise it needs a buffer.

Both loops get every *counter*, which here is a phi whose next value follows from itself alone. Any other phi goes to
the part that first reads it, and its next value must be known there.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.analysis.relation import DependenceRelation
from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest, drained, loops_of, ops_of, reads_of, substituted
from mapper.ir.opcodes import RESIZES, is_pure
from mapper.ir.ops import TRUE, Independence, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import is_pointer

# Every target has these ops, or spells them in very few.
_CHEAP = RESIZES | {"mov", "add", "sub", "mul", "and", "or", "xor", "not", "shl", "lshr", "ashr", "sel"}
_CHEAP_OPS = 12  # a value is computed again if that takes at most so many ops, which leaves addresses in view
_LOAD_OPS = 5  # a load counts for so many of those, since it also takes a port

Slots = Mapping[int, Callable[[], Operand]]  # for each buffered value, a function that emits the address of its word


class Crossing(NamedTuple):
    """The ids of the values that cross a cut, in program order."""

    repeated: list[int]  # the second loop computes these again
    buffered: list[int]


class BodyCuts:
    """The cuts of one counted loop. A cut is named by the index of the item with which the second part begins."""

    def __init__(self, loop: Loop, nest: Nest, repeats_all_counting: bool = False) -> None:
        """With `repeats_all_counting`, whatever follows from the counters alone is repeated, however dear it is."""
        self.loop, self.nest = loop, nest
        self.items = {item.op.id: item for item in loop.ops}
        self.counters = {phi.id for phi in loop.phis if self._is_counter(phi)}
        self.homes = self._homes()
        self._order = {id: number for number, id in enumerate(loop.defined)}
        self._cheap = self._cheap_values()
        if repeats_all_counting:
            self._cheap |= self._counting_values()
        self._live = self._live_values()

    def crossing(self, index: int) -> Crossing:
        repeated, buffered, waiting = set[int](), set[int](), list(self._live[index])
        while waiting:
            id = waiting.pop()
            if id in repeated or id in self.counters:
                continue
            if id in self._cheap or self._is_address(id):
                repeated.add(id)
                waiting += self._inputs(self.items[id])
            else:
                buffered.add(id)
        at_hand = repeated | buffered | self.counters
        for id in sorted(buffered & self.items.keys()):  # such as the negation of a condition that crosses anyway
            if _is_cheap(self.items[id].op) and at_hand.issuperset(self._inputs(self.items[id])):
                buffered.remove(id)
                repeated.add(id)
        return Crossing(sorted(repeated, key=self._order.__getitem__), sorted(buffered, key=self._order.__getitem__))

    def obstacle(self, index: int) -> str | None:
        """Say which value forbids a cut, or give None if none does. Memory is a matter for `reversed_pair`."""
        for phi in self.loop.phis:
            following = phi.operands[1]
            if isinstance(following, Ref) and self.homes.get(phi.id, index) < index <= self.homes.get(following.id, -1):
                return "the first part needs a value that the second computes in the iteration before"
        if any(is_pointer(self.loop.defined[id].type) for id in self.crossing(index).buffered):
            return "a pointer would have to pass through a buffer, which would hide the array that it leads into"
        return None

    def loops(self, index: int, emit: Builder, slots: Slots) -> tuple[Loop, Loop]:
        """Give the two loops. The second has the next free label."""
        first, second = self._first_loop(index, emit, slots), self._second_loop(index, emit, slots)
        label = 1 + max(each.label for each in loops_of(self.nest.body))

        def relabelled(fact: Independence) -> list[Independence]:
            return [fact._replace(loop=label) if fact.loop == self.loop.label else fact]

        return first, replace(second, label=label, body=with_facts(second.body, relabelled))

    def _first_loop(self, index: int, emit: Builder, slots: Slots) -> Loop:
        """Give the first loop, with a store after each buffered value.

        A value that is not defined leaves its word as it was, and nothing will want it.
        """

        def stores(ops: Iterable[Op], guard: tuple[Operand, ...]) -> list[Item]:
            for op in (op for op in ops if op.id in slots):
                emit.line = op.line or self.loop.line
                emit("store", op.ref, slots[op.id]())
            return drained(emit, guard)

        phis = [phi for phi in self.loop.phis if self.homes.get(phi.id, -1) < index]
        body = stores(phis, ())
        for item in self.loop.body[:index]:
            is_always_computed = isinstance(item, Guarded) and is_pure(item.op)
            body += [item, *stores(ops_of([item]), () if is_always_computed else item.guard)]
        return self._closed(phis, body, emit)

    def _second_loop(self, index: int, emit: Builder, slots: Slots) -> Loop:
        """Give the second loop. Its own items keep their ids, and what it takes from the first part gets new ones."""
        crossing, fetched = self.crossing(index), list[Item]()
        for op in (self.loop.defined[id] for id in crossing.buffered):
            emit.line = op.line or self.loop.line
            emit.add(Op(op.id, "load", (slots[op.id](),), op.type, emit.line))
            fetched += drained(emit, ())
        fetched += [self.items[id] for id in crossing.repeated]
        phis = [phi for phi in self.loop.phis if self.homes.get(phi.id, index) >= index]
        loop = self._closed(phis, [*fetched, *self.loop.body[index:]], emit)
        return _renumbered(loop, {*self.counters, *crossing.repeated, *crossing.buffered}, emit)

    def _closed(self, phis: Sequence[Op], body: list[Item], emit: Builder) -> Loop:
        """Make a loop of a part, with its own steps of the counters and its own test."""
        steps = Copier(emit, {})
        updates = [phi.operands[1] for phi in phis if phi.id in self.counters]
        wanted = [each.id for each in (*updates, *self.loop.again) if isinstance(each, Ref)]
        body = [*body, *steps.copy(Guarded(self.loop.defined[id], ()) for id in wanted)]
        phis = [
            phi.reading((phi.operands[0], steps(phi.operands[1]))) if phi.id in self.counters else phi for phi in phis
        ]
        absent = self.loop.defined.keys() - {op.id for op in (*phis, *ops_of(body))}
        # Only the guard of a pure op can name a value of the other part, and it can do without that.
        known = dict.fromkeys(absent, TRUE)
        again = tuple(map(steps, self.loop.again))
        return replace(self.loop, phis=tuple(phis), body=substituted(body, known), again=again, identity=object())

    def _is_counter(self, phi: Op) -> bool:
        following = phi.operands[1]
        update = self.items.get(following.id) if isinstance(following, Ref) else None
        return update is not None and _is_cheap(update.op) and self._inputs(update) == [phi.id]

    def _is_address(self, id: int) -> bool:
        """An address is always computed again, so that the dependence test still sees its array."""
        return id in self.items and is_pure(self.items[id].op) and is_pointer(self.items[id].op.type)

    def _inputs(self, item: Item) -> list[int]:
        """Give the ids of the loop's values that an item reads."""
        return [each.id for each in reads_of([item]) if isinstance(each, Ref) and self.loop.varies(each)]

    def _homes(self) -> dict[int, int]:
        """For each value but the counters, give the index of the item that makes it. A phi's is its first reader's."""
        body = self.loop.body
        carried = [phi for phi in self.loop.phis if phi.id not in self.counters]
        homes = {phi.id: len(body) for phi in carried}
        for index, item in enumerate(body):
            homes |= {op.id: index for op in ops_of([item])}
            homes |= {id: min(homes[id], index) for id in self._inputs(item) if id in homes}
        # A phi that hands its value on to another must be in that one's part, or in an earlier one.
        ids = {phi.id for phi in carried}
        chain = [(phi.id, x.id) for phi in carried if isinstance(x := phi.operands[1], Ref) and x.id in ids]
        while late := [(taker, giver) for taker, giver in chain if homes[giver] > homes[taker]]:
            for taker, giver in late:
                homes[giver] = min(homes[giver], homes[taker])
        return homes

    def _live_values(self) -> list[list[int]]:
        """For each cut, give the values that are made before it and read after it."""
        last_reads = {id: index for index, item in enumerate(self.loop.body) for id in self._inputs(item)}
        for phi in self.loop.phis:
            if phi.id in self.homes and isinstance(following := phi.operands[1], Ref):
                last_reads[following.id] = max(last_reads.get(following.id, 0), self.homes[phi.id])
        live: list[list[int]] = [[] for _ in range(len(self.loop.body) + 1)]
        for id, home in self.homes.items():
            for index in range(home + 1, last_reads.get(id, 0) + 1):
                live[index].append(id)
        return live

    def _cheap_values(self) -> set[int]:
        """Find the values that a few ops make of the counters, and of words that the loop leaves alone."""
        arrays = analyses_of(self.nest).arrays
        written = arrays.written_by(self.loop.defined.values())
        sources: dict[int, frozenset[int]] = dict.fromkeys(self.counters, frozenset())  # the ops that each needs
        for id, item in self.items.items():
            can_reload = item.op.opcode == "load" and not arrays.can_touch(item.op, written)
            if (can_reload or _is_cheap(item.op)) and all(each in sources for each in self._inputs(item)):
                ops = frozenset({id}).union(*(sources[each] for each in self._inputs(item)))
                if sum(1 if is_pure(self.items[each].op) else _LOAD_OPS for each in ops) <= _CHEAP_OPS:
                    sources[id] = ops
        return sources.keys() - self.counters

    def _counting_values(self) -> set[int]:
        """Find all values that follow from the counters alone."""
        known = set(self.counters)
        for id, item in self.items.items():
            if is_pure(item.op) and known.issuperset(self._inputs(item)):
                known.add(id)
        return known - self.counters


def reversed_pair(
    relation: DependenceRelation, loop: Loop, first: Sequence[Item], second: Sequence[Item]
) -> tuple[Op, Op] | None:
    """Find two accesses whose order a cut between these parts of a loop's body would reverse.

    One is in the first part, and may touch what the other touched in the second part of an earlier iteration.
    """

    def is_earlier(in_second: Instance, in_first: Instance) -> list[str]:
        return [f"{in_second.iteration(loop)} < {in_first.iteration(loop)}"]

    return relation.find(second, first, len(relation.values.loops_around(loop)), is_earlier)


def with_facts(items: Iterable[Item], change: Callable[[Independence], list[Independence]]) -> tuple[Item, ...]:
    """Give the items with each `Independence` replaced by those that `change` makes of it."""

    def changed(item: Item) -> Item:
        if isinstance(item, Loop):
            return replace(item, body=with_facts(item.body, change))
        facts = tuple(new for fact in item.op.independence for new in change(fact))
        return Guarded(replace(item.op, independence=facts), item.guard) if facts else item

    return tuple(map(changed, items))


def _is_cheap(op: Op) -> bool:
    return op.opcode in _CHEAP or op.opcode.startswith("icmp_") or (is_pure(op) and is_pointer(op.type))


def _renumbered(loop: Loop, ids: Iterable[int], emit: Builder) -> Loop:
    """Give the loop with fresh ids for some of its phis and of its own ops."""
    fresh = {id: Ref(emit.fresh_id(), loop.defined[id].type) for id in sorted(ids)}

    def renamed(op: Op) -> Op:
        return replace(op, id=fresh[op.id].id) if op.id in fresh else op

    body = (item if isinstance(item, Loop) else Guarded(renamed(item.op), item.guard) for item in loop.body)
    loop = replace(loop, phis=tuple(map(renamed, loop.phis)), body=tuple(body))
    (result,) = substituted([loop], fresh)
    assert isinstance(result, Loop)
    return result
