"""Unrolling a loop by a factor. A copy that the last trip lacks is guarded, or repeats the first to no effect."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from mapper.analysis.addresses import Addresses
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, drained, guard_of, named, reads_of
from mapper.ir.ops import FALSE, TRUE, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits, is_pointer
from mapper.loops.copies import Copy, repeatable_loads
from mapper.loops.counters import canonical_count, plus, step_of
from mapper.loops.reassociate import Grouping, identity


def unroll(nest: Nest, factors: Mapping[int, int], grouping: Grouping, repeats: Addresses | None = None) -> Nest:
    """Innermost loops, by the factors of their labels. With `repeats`, spare copies repeat loads where they can."""
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> Iterator[Item]:
        count = canonical_count(loop, emit)
        copies = min(factors.get(loop.label, 1), (count and count.trips) or factors.get(loop.label, 1))
        if loop.is_innermost and copies > 1 and bits(count.phi.type if count else I32) >= 32:
            yield from Unroller(loop, copies, nest.outliving(loop), emit, grouping, repeats).items(is_inner=depth > 0)
        else:
            yield loop

    return nest.with_loops(change)


class Unroller:
    def __init__(
        self, loop: Loop, factor: int, outliving: set[int], emit: Builder, grouping: Grouping, repeats: Addresses | None
    ) -> None:
        self.loop, self.factor, self.outliving, self.emit, self.grouping = loop, factor, outliving, emit, grouping
        self.repeats = repeats
        self.count = count = canonical_count(loop, emit)
        self.is_exact = bool(count and count.trips and count.trips % factor == 0)
        can_repeat = repeats is not None and count is not None and not self.is_exact
        self.repeatable = repeatable_loads(loop, repeats, emit) if repeats and can_repeat else set()
        self.phis = {phi.id: replace(phi, id=emit.fresh_id()) for phi in loop.phis}
        self.steps = {phi.id: step for phi in loop.phis if (step := step_of(phi, emit))}
        self.before: list[Item] = []
        self.body: list[Item] = []
        self.extra_phis: list[Op] = []
        emit.line = loop.line

    def items(self, is_inner: bool) -> Iterator[Item]:
        loop, emit = self.loop, self.emit
        tests = self._tests(is_inner)
        copies: list[Copy] = []
        for number in range(self.factor):
            copies.append(self._copy(number, copies[-1] if copies else None, tests))
        self.spread(copies)
        reductions = list(self._reductions())
        totals = {update.id: self._total(phi, update, copies) for phi, update in reductions}
        values = {phi.id: copies[-1](phi.operands[1]) for phi in loop.phis}
        values |= {phi.id: totals[update.id] for phi, update in reductions}
        values |= {id: plus(emit, self.phis[id].ref, step * self.factor) for id, step in self.steps.items()}
        phis = [phi.reading((phi.operands[0], values[id])) for id, phi in self.phis.items()]
        again = tests[-1] if tests else self._following(copies[-1])
        is_known = self.count and self.count.trips
        trips = (
            -(-loop.trips // self.factor) if is_known else max(1, (loop.trips + (self.factor - 1) / 2) / self.factor)
        )
        yield from self.before
        body = (*self.body, *drained(emit, ()))
        yield replace(loop, phis=(*phis, *self.extra_phis), body=body, again=again, trips=trips)
        for id in sorted(self.outliving):
            op = loop.defined[id]
            named(emit, op, totals.get(id) or self._latest(op.ref, copies))
        yield from drained(emit, loop.guard)

    def spread(self, copies: list[Copy]) -> None:
        """Add the copies to the body."""
        for copy in copies:
            self.body += copy.items(item for item in self.loop.body if isinstance(item, Guarded))

    def _copy(self, number: int, previous: Copy | None, tests: list[Guard]) -> Copy:
        copy = Copy(self.loop, self.emit, previous, self.repeatable)
        if previous is None:
            copy.names |= {id: phi.ref for id, phi in self.phis.items()}
            return copy
        copy.exists = tests[number - 1] if tests else self._following(previous)
        for id, step in self.steps.items():
            counter = self.phis[id].ref
            copy.names[id] = plus(self.emit, counter, step * number)
            for condition in copy.exists if self.repeatable else ():
                copy.names[id] = self.emit("sel", condition, copy.names[id], counter)
        self.body += drained(self.emit, ())
        return copy

    def _following(self, copy: Copy) -> Guard:
        """In a loop that is not counted, each copy waits for the test of the one before."""
        return guard_of((*copy.exists, *map(copy, self.loop.again)))

    def _tests(self, is_inner: bool) -> list[Guard]:
        """For a counted loop: whether there is a trip after each copy, from the count and not from that copy."""
        count, emit = self.count, self.emit
        if count is None:
            return []
        counter, first, size = self.phis[count.phi.id].ref, count.phi.operands[0], abs(count.step)
        if self.is_exact:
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
        """The phis that only gather something, each with the op that does so. A short chain may stay as it is."""
        reads = self._readers
        for phi in () if self.is_exact and self.factor <= self.grouping.chain else self.loop.phis:
            update = self.emit.source(phi.operands[1], *self.grouping.opcodes)
            is_private = update and reads[phi.ref] == reads[update.ref] == 1 and phi.id not in self.outliving
            if update and is_private and phi.ref in update.operands and phi.id not in self.steps:
                yield phi, update

    def _total(self, phi: Op, update: Op, copies: list[Copy]) -> Operand:
        """The copies' shares are combined first, so the recurrence stays one op long."""
        share, start = update.operands[update.operands[0] == phi.ref], self.phis[phi.id].ref
        shares = [self._share(update, share, copy) for copy in copies]
        is_short = len(shares) <= self.grouping.chain
        terms = [start, *shares] if is_short else [start, self.grouping.tree(self.emit, update.opcode, shares)]
        total = replace(self.grouping, chain=len(terms)).tree(self.emit, update.opcode, terms)
        self.body += drained(self.emit, ())
        return total

    def _share(self, update: Op, share: Operand, copy: Copy) -> Operand:
        """Nothing, if the loop lacks this trip. A product is cleared through the factor that others have too."""
        reached, nothing = self._reached(copy.exists), identity(update.opcode, update.type)
        product = self.emit.source(share, "mul") if update.opcode == "add" and self.repeatable else None
        if product is None or not all(ref.id in self.repeatable for ref in product.refs):
            return self.emit("sel", reached, copy(share), nothing)
        cleared, other = sorted(product.operands, key=self._rank)
        return self.emit("mul", self.emit("sel", reached, copy(cleared), nothing), copy(other))

    def _rank(self, factor: Operand) -> tuple[int, list[str]]:
        """Factors from one array are treated alike, so that their selects can be shared."""
        load = self.emit.source(factor)
        array = sorted(self.repeats.arrays(load)) if load and self.repeats else []
        return -self._readers[factor], array

    @cached_property
    def _readers(self) -> Counter[Operand]:
        return Counter(reads_of([self.loop]))

    def _latest(self, value: Operand, copies: list[Copy]) -> Operand:
        """The value in the last copy that ran."""
        latest = copies[0](value)
        for copy in copies[1:]:
            latest = self.emit("sel", self._reached(copy.exists), copy(value), latest)
        return latest

    def _reached(self, guard: Guard) -> Operand:
        reached: Operand = TRUE
        for condition in guard:
            reached = self.emit("sel", reached, condition, FALSE)
        return reached
