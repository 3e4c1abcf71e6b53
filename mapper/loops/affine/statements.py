"""Dividing some loops into statements.

A loop is *open* if its iterations can be rearranged: it counts by 1 between affine bounds, and carries nothing but
counters. Each run of items between open loops that stores anything is one statement. So a loop that carries a sum is
*closed*, and stays inside a statement with the ops before and after it.

A statement can be moved only if it needs no value from another. So it repeats what it reads from earlier runs, and
loads again what those have stored. Such a load keeps its place in the source, from which its dependences follow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import islpy as isl

from mapper.ir.nest import Guard, Guarded, Item, Loop, drained, named, ops_of, reads_of, substituted
from mapper.ir.opcodes import has_effect, is_access, is_pure
from mapper.ir.ops import FALSE, TRUE, Op, Operand, Ref
from mapper.ir.types import I1, I32
from mapper.loops.affine.iterations import CounterRange
from mapper.loops.affine.order import Band, Statement, statements_of
from mapper.loops.affine.reader import Loops, Reader
from mapper.loops.affine.sets import Refusal
from mapper.loops.counters import why_not_plainly_counted


@dataclass(frozen=True)
class Access:
    """An access that each instance of a statement may make."""

    op: Op  # the op of the source that has its address, its guard and its place
    statement: Statement
    is_reload: bool = False  # whether it stands for a load of what that op, a store, has just written


def why_closed(loop: Loop, reader: Reader) -> str | None:
    """Say why a loop's iterations cannot be rearranged, apart from memory. Give None if they can."""
    iterations = reader.iterations(loop)
    if iterations.span is None or not iterations.is_exact:
        cause = why_not_plainly_counted(loop, reader.nest)
        return cause or f"the bounds of L{loop.label} are not affine in 32-bit counters and sizes"
    others = [phi for phi in loop.phis if phi is not iterations.span.phi]
    if any(reader.values.step(phi) is None or _step_of(phi, loop).type != I32 for phi in others):
        return f"L{loop.label} carries a value that is no counter from one iteration to the next"
    if abs(iterations.span.step) != 1:
        return f"L{loop.label} does not count in steps of 1"
    if reader.nest.outliving(loop):
        return f"a value of L{loop.label} is used after it"
    return None


class Statements:
    """The statements of a reader's loops, in the source's order, and their accesses."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.accesses = reader, list[Access]()
        self._count = 0
        for loop in reader.loops:
            if cause := why_closed(loop, reader):
                raise Refusal(cause)
            if other := next((op for op in loop.defined.values() if not _is_understood(op)), None):
                raise Refusal(f"{other} has effects that are not known")
        self.order = tuple(self._body(reader.loops, ()))

    def _body(self, items: Sequence[Item], loops: Loops) -> Iterator[Band | Statement]:
        def is_open(item: Item) -> bool:
            return isinstance(item, Loop) and why_closed(item, self.reader) is None

        for are_open, group in groupby(items, is_open):
            run = list(group)
            if not are_open:
                yield from self._statement(run, loops)
                continue
            for loop in (item for item in run if isinstance(item, Loop)):
                span, body = span_of(loop, self.reader), tuple(self._body(loop.body, (*loops, loop)))
                values = {statement.name: span.counter for statement in statements_of(body)}
                yield from Band(values, (), loop, span.direction).around(body)

    def _statement(self, run: list[Item], loops: Loops) -> Iterator[Statement]:
        effects = [item for item in run if any(map(has_effect, ops_of([item])))]
        if not effects:
            return
        reader = self.reader
        around = (*reader.outer, *loops)
        common = tuple(each for each in effects[0].guard if all(each in item.guard for item in effects))
        domain = reader.narrowed(reader.points(around), common, around).intersect(reader.context).coalesce()
        if domain.is_empty():
            return
        code = _Code(reader, loops, run, domain, common)
        items = code.needed_by(effects)
        self._count += 1
        counters = tuple(span_of(loop, reader).atom for loop in loops)
        statement = Statement(f"S{self._count}", loops, counters, domain, items, frozenset(code.reloads))
        for access in filter(is_access, ops_of(items)):
            store = code.reloads.get(access.id)
            self.accesses.append(Access(store or reader.nest.by_id[access.id], statement, store is not None))
        yield statement


def span_of(loop: Loop, reader: Reader) -> CounterRange:
    span = reader.iterations(loop).span
    assert span is not None
    return span


class _Code:
    """Collects the items that a statement needs. A condition that its domain decides becomes a constant."""

    def __init__(self, reader: Reader, loops: Loops, run: list[Item], domain: isl.Set, guard: Guard) -> None:
        self.reader, self.loops, self.run, self.domain = reader, loops, run, domain
        self.given = {*guard, *(each for loop in loops for each in loop.guard)}
        self.emit = reader.nest.builder()
        self.own = {op.id: item for item in run for op in ops_of([item])}
        self.reloads: dict[int, Op] = {}  # by the id of a value that is loaded again, the store that wrote it
        self.decided: dict[int, Operand] = {}
        self.repeated: list[Item] = []
        self.wanted: set[int] = {span_of(loop, reader).phi.id for loop in loops}

    def needed_by(self, effects: list[Item]) -> tuple[Item, ...]:
        waiting = [op.ref for op in ops_of(effects)]
        while waiting:
            ref = waiting.pop()
            if ref.id in self.own and ref.id not in self.wanted and not self._decide(ref):
                item = self.own[ref.id]
                self.wanted.update(op.id for op in ops_of([item]))
                waiting += [each for each in reads_of([item]) if isinstance(each, Ref)]
            elif ref.id not in self.own:
                self._repeat(ref)
        own = (item for item in self.run if any(op.id in self.wanted for op in ops_of([item])))
        return substituted(map(self._movable, (*self.repeated, *own)), self.decided)

    def _repeat(self, operand: Operand) -> None:
        """Make a value from outside the run again, after the values that it needs."""
        if not isinstance(operand, Ref) or operand.id in self.wanted or not self.reader.varies(operand):
            return
        if self._decide(operand):
            return
        self.wanted.add(operand.id)
        op, position = self.reader.nest.by_id[operand.id], self.reader.values.positions[operand.id]
        home, guard = position.loops[-1], () if is_pure(op) else position.guard
        if store := self._store_of(operand):
            self.reloads[op.id], guard = store.op, store.guard
            op = replace(store.op, id=op.id, opcode="load", operands=store.op.operands[1:], type=op.type)
        elif not any(home.identity is loop.identity for loop in self.loops):
            raise Refusal(f"a value of L{home.label} is used in another loop, and is not kept in memory")
        elif op.opcode == "phi":
            self._count_again(op, home)
            return
        for each in (*op.operands, *guard):
            self._repeat(each)
        self.repeated.append(Guarded(op, guard))

    def _count_again(self, phi: Op, loop: Loop) -> None:
        """Compute a further counter from its loop's main one."""
        emit, span, step = self.emit, span_of(loop, self.reader), _step_of(phi, loop)
        for each in (phi.operands[0], span.phi.operands[0], step):
            self._repeat(each)
        done = emit("mul", emit("sub", span.phi.ref, span.phi.operands[0]), span.direction)
        named(emit, phi, emit("add" if phi.type == I32 else "gep", phi.operands[0], emit("mul", done, step)))
        self.repeated += drained(emit, ())

    def _store_of(self, value: Ref) -> Guarded | None:
        """Find a store of a value that runs before the statement, unless the counters alone give that value."""
        reader = self.reader
        if reader.nest.by_id[value.id].opcode in ("load", "phi") and self._is_in_sight(value):
            return None
        if reader.value(value, (*reader.outer, *self.loops)) is not None:
            return None
        start = reader.values.positions[next(iter(self.own))].path
        for item in (item for loop in reversed(self.loops) for item in loop.ops):
            is_plain_store = item.op.opcode == "store" and not item.op.size
            has_run = reader.values.positions[item.op.id].path < start and self.given.issuperset(item.guard)
            if is_plain_store and has_run and item.op.operands[0] == value and not self._leads_to(value, item):
                return item
        return None

    def _is_in_sight(self, value: Ref) -> bool:
        home = self.reader.values.positions[value.id].loops[-1]
        return any(home.identity is loop.identity for loop in self.loops)

    def _leads_to(self, value: Ref, store: Guarded) -> bool:
        """Say whether a store's address or guard needs the value that it stores. A load of it would need itself."""
        waiting, seen = [store.op.operands[1], *store.guard], set()
        while waiting:
            if isinstance(each := waiting.pop(), Ref) and each not in seen and self.reader.varies(each):
                seen.add(each)
                waiting += (*self.reader.nest.by_id[each.id].operands, *self.reader.values.positions[each.id].guard)
        return value in seen

    def _decide(self, value: Ref) -> bool:
        """Say whether a value is a condition that holds for all instances, or for none. If so, note which."""
        if value.type == I1 and value.id not in self.decided:
            holds = self.reader.condition(value, (*self.reader.outer, *self.loops), self.domain)
            if holds is not None and self.domain.is_subset(holds):
                self.decided[value.id] = TRUE
            elif holds is not None and self.domain.is_disjoint(holds):
                self.decided[value.id] = FALSE
        return value.id in self.decided

    def _movable(self, item: Item) -> Item:
        """Drop what ties an item to its place.

        An access forgets which open loops were independent. A pure op loses the conditions that nothing else needs.
        """
        if isinstance(item, Loop):
            return replace(item, body=tuple(map(self._movable, item.body)))
        if not is_pure(item.op):
            labels = {loop.label for loop in self.loops}
            facts = tuple(fact for fact in item.op.independence if fact.loop not in labels)
            return Guarded(replace(item.op, independence=facts), item.guard)
        at_hand = (each for each in item.guard if isinstance(each, Ref))
        return Guarded(item.op, tuple(x for x in at_hand if x.id in self.wanted or not self.reader.varies(x)))


def _step_of(phi: Op, loop: Loop) -> Operand:
    following = phi.operands[1]
    assert isinstance(following, Ref)
    return next(each for each in loop.defined[following.id].operands if each != phi.ref)


def _is_understood(op: Op) -> bool:
    return is_pure(op) or is_access(op) or op.opcode == "phi"
