"""Unrolling innermost loops, by a factor or away altogether."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from mapper.dfg.loops.algebra import IDENTITIES
from mapper.dfg.loops.counters import Count, counted_test, plus
from mapper.dfg.loops.regroup import balanced
from mapper.ir.nest import Copier, Guard, Item, Loop, Nest, drained, guard_of, named, reads_of
from mapper.ir.ops import FALSE, TRUE, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits, is_pointer


def unroll_away(nest: Nest, most_ops: int) -> Nest:
    """Innermost loops of a known, small length become straight code."""
    emit = nest.builder()

    def change(loop: Loop, _: int) -> Iterator[Item]:
        count = _count(loop, emit)
        trips = 1 if FALSE in loop.again else count.trips if count and count.test.id in innermost else None
        if not trips or (trips > 1 and trips * len(loop.body) > most_ops):
            yield loop
            return
        values = {phi.id: phi.operands[0] for phi in loop.phis}
        for _ in range(trips):
            copier = Copier(emit, values)
            yield from copier.copy(loop.body, loop.guard)
            values = {phi.id: copier(phi.operands[1]) for phi in loop.phis}
        for op in loop.defined.values():
            if op.type:
                named(emit, op, copier(op.ref))
        yield from drained(emit, loop.guard)

    innermost = {id for loop in innermost_loops(nest.body) for id in loop.defined}
    return nest.with_loops(change)


def innermost_loops(items: tuple[Item, ...]) -> Iterator[Loop]:
    for item in items:
        if isinstance(item, Loop):
            yield from [item] if item.is_innermost else innermost_loops(item.body)


def unroll(nest: Nest, factor: int, any_loop: bool) -> Nest:
    """Loops that are not counted gain little, since each copy waits for the test of the one before."""
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> Iterator[Item]:
        count = _count(loop, emit)
        copies = min(factor, (count and count.trips) or factor)
        if loop.is_innermost and copies > 1 and (count or any_loop) and bits(count.phi.type if count else I32) >= 32:
            emit.line = loop.line
            yield from _Unroller(loop, count, copies, nest.outliving(loop), emit).items(is_inner=depth > 0)
        else:
            yield loop

    return nest.with_loops(change)


def _count(loop: Loop, emit: Builder) -> Count | None:
    count = counted_test(loop, emit)
    return count if count and count.is_canonical else None


class _Unroller:
    def __init__(self, loop: Loop, count: Count | None, factor: int, outliving: set[int], emit: Builder) -> None:
        self.loop, self.count, self.factor, self.outliving, self.emit = loop, count, factor, outliving, emit
        self.phis = {phi.id: replace(phi, id=emit.fresh_id()) for phi in loop.phis}
        self.reductions = list(self._reductions())
        self.before: list[Item] = []
        self.body: list[Item] = []
        self.extra_phis: list[Op] = []

    def items(self, is_inner: bool) -> Iterator[Item]:
        loop, emit = self.loop, self.emit
        values: dict[int, Operand] = {id: phi.ref for id, phi in self.phis.items()}
        tests = self._tests(is_inner)
        guard: Guard = ()
        copies: list[tuple[Guard, Copier]] = []
        for number in range(self.factor):
            copier = Copier(emit, values)
            self.body += copier.copy(loop.body, guard)
            copies.append((guard, copier))
            values = {phi.id: copier(phi.operands[1]) for phi in loop.phis}
            guard = tests[number] if tests else guard_of((*guard, *map(copier, loop.again)))
        totals = {update.id: self._total(phi, update, copies) for phi, update in self.reductions}
        values |= {phi.id: totals[update.id] for phi, update in self.reductions}
        phis = [phi.reading((phi.operands[0], values[id])) for id, phi in self.phis.items()]
        yield from self.before
        trips = (
            -(-loop.trips // self.factor)
            if self.count and self.count.trips
            else max(1, (loop.trips - 1) / self.factor + 0.9)
        )
        yield replace(loop, phis=(*phis, *self.extra_phis), body=tuple(self.body), again=guard, trips=trips)
        for id in sorted(self.outliving):
            op = loop.defined[id]
            named(emit, op, totals.get(id) or self._latest(op.ref, copies))
        yield from drained(emit, loop.guard)

    def _tests(self, is_inner: bool) -> list[Guard]:
        """For a counted loop: whether there is a trip after each copy, from the count and not from that copy."""
        count, emit = self.count, self.emit
        if count is None:
            return []
        counter, first, size = self.phis[count.phi.id].ref, count.phi.operands[0], abs(count.step)
        if count.trips and count.trips % self.factor == 0:
            again = emit("icmp_ne", counter, plus(emit, count.bound, -count.step * (self.factor - 1)))
            self.body += drained(emit, ())
            return [()] * (self.factor - 1) + [(again,)]
        type = I32 if is_pointer(first.type) else first.type

        def left(value: Operand) -> Operand:
            return emit("sub", *(count.bound, value)[:: 1 if count.step > 0 else -1], type=type)

        if is_inner:  # its test decides when it starts again, so a second counter keeps that cycle short
            start = left(first)
            self.before += drained(emit, self.loop.guard)
            down = Ref(emit.fresh_id(), type)
            remaining: Operand = down
            following = emit("add", remaining, -size * self.factor)
            self.extra_phis.append(Op(down.id, "phi", (start, following), type, self.loop.line))
        else:
            remaining = left(counter)
        certain = count.trips % self.factor if count.trips else 0
        tests: list[Guard] = [
            (emit("icmp_ule", size * k, remaining),) if k >= certain else () for k in range(1, self.factor + 1)
        ]
        self.body += drained(emit, ())
        return tests

    def _reductions(self) -> Iterator[tuple[Op, Op]]:
        """The phis that only gather something, each with the op that does so."""
        reads = Counter(reads_of([self.loop]))
        for phi in self.loop.phis:
            update = self.emit.source(phi.operands[1], *IDENTITIES)
            is_private = update and reads[phi.ref] == reads[update.ref] == 1 and phi.id not in self.outliving
            if update and is_private and phi.ref in update.operands:
                yield phi, update

    def _total(self, phi: Op, update: Op, copies: list[tuple[Guard, Copier]]) -> Operand:
        """The copies' shares are combined first, so the recurrence stays one op long."""
        share, nothing = update.operands[update.operands[0] == phi.ref], const(IDENTITIES[update.opcode], phi.type)
        shares = [self.emit("sel", self._reached(guard), copier(share), nothing) for guard, copier in copies]
        total = self.emit(update.opcode, self.phis[phi.id].ref, balanced(self.emit, update.opcode, shares))
        self.body += drained(self.emit, ())
        return total

    def _latest(self, value: Operand, copies: list[tuple[Guard, Copier]]) -> Operand:
        """The value in the last copy that ran."""
        latest = copies[0][1](value)
        for guard, copier in copies[1:]:
            latest = self.emit("sel", self._reached(guard), copier(value), latest)
        return latest

    def _reached(self, guard: Guard) -> Operand:
        reached: Operand = TRUE
        for condition in guard:
            reached = self.emit("sel", reached, condition, FALSE)
        return reached
