"""Index set splitting: a loop's range is divided into pieces, which run in turn, each with a copy of the body.

The order of all ops stays, so no dependence matters, and the body may be anything. Only the loop's bounds must be
affine. Within a piece, each condition that comes out the same throughout becomes a constant.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import islpy as isl

from mapper.ir.nest import Copier, Guard, Guarded, Item, Loop, all_hold, drained, guard_of, loops_of, named
from mapper.ir.ops import FALSE, TRUE, Op, Operand
from mapper.loops.affine.bounds import Bounds, range_of
from mapper.loops.affine.iterations import CounterRange
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.sets import Refusal
from mapper.loops.counters import step_of


def span_to_divide(loop: Loop, reader: Reader) -> CounterRange:
    span = reader.iterations(loop).span
    if span is None or abs(span.step) != 1:
        raise Refusal(f"L{loop.label} does not count in steps of 1 between 32-bit bounds")
    return span


def comparisons_in(loop: Loop, reader: Reader) -> Iterator[tuple[Op, isl.Set, isl.Set]]:
    """Give each affine comparison in a loop, the points in which it is made, and those in which it holds.

    The tests that end the loops inside are left out, so that those stay counted.
    """
    tests = {test for inner in loops_of(loop.body) for test in inner.again}
    for op in loop.defined.values():
        if op.opcode.startswith("icmp_") and op.ref not in tests:
            loops = reader.values.loops_around(op)
            where = reader.points(loops).intersect(reader.context)
            if (holds := reader.condition(op.ref, loops, where)) is not None:
                yield op, where, holds


def in_pieces(loop: Loop, reader: Reader, pieces: Sequence[isl.Set]) -> Iterator[Item]:
    """The pieces are intervals of the counter, in their order. The first that is still a loop keeps the labels."""
    divider = _Divider(loop, reader)
    for piece in pieces:
        yield from divider.piece(piece)
    for id, value in divider.results.items():
        named(divider.emit, loop.defined[id], value)
    yield from drained(divider.emit, loop.guard)


class _Divider:
    def __init__(self, loop: Loop, reader: Reader) -> None:
        self.loop, self.reader, self.span = loop, reader, span_to_divide(loop, reader)
        self.emit = reader.nest.builder()
        self.bounds = Bounds(reader, self.emit)
        self.comparisons = list(comparisons_in(loop, reader))
        self.carried = {phi.id: phi.operands[0] for phi in loop.phis}  # what the pieces so far leave in each phi
        self.results: dict[int, Operand] = {}  # and in each value that is read after the loop
        self.fresh_labels = count(1 + max(each.label for each in loops_of(reader.nest.body)))
        self.has_kept_labels = False

    def piece(self, piece: isl.Set) -> Iterator[Item]:
        loop, emit, context = self.loop, self.emit, self.reader.context
        points = self.span.points.intersect(piece).intersect(context)
        if points.is_empty():
            return
        interval = range_of(self.span.atom, points, context)
        if not interval.inside.is_equal(points):
            raise Refusal("a piece of its range would not be an interval with affine bounds")
        emit.line = loop.line
        own_guard, least, most = self.bounds.ends(interval, context)
        first, last = (least, most) if self.span.step > 0 else (most, least)
        starts = {phi.id: self._start(phi, first) for phi in loop.phis}
        yield from drained(emit, loop.guard)
        guard = guard_of((*loop.guard, *own_guard))
        if interval.only_value is not None:
            copier = Copier(emit, starts | self._decided(points))
            yield from self._relabelled(copier.copy(loop.body, guard))
        else:
            copier = Copier(emit, self._decided(points))
            yield from self._shortened(copier, guard, starts, last)
        has_run = all_hold(emit, own_guard)
        for phi in loop.phis:
            self.carried[phi.id] = emit("sel", has_run, copier(phi.operands[1]), self.carried[phi.id])
        for id in sorted(self.reader.nest.outliving(loop)):
            value = copier(loop.defined[id].ref)
            self.results[id] = emit("sel", has_run, value, self.results[id]) if id in self.results else value
        yield from drained(emit, loop.guard)

    def _shortened(self, copier: Copier, guard: Guard, starts: dict[int, Operand], last: Operand) -> Sequence[Item]:
        (copy,) = copier.copy([self.loop])
        assert isinstance(copy, Loop)
        pairs = zip(self.loop.phis, copy.phis, strict=True)
        phis = tuple(new.reading((starts[old.id], new.operands[1])) for old, new in pairs)
        again = (self.emit("icmp_ne", copier(self.span.phi.ref), last),)
        copy = replace(copy, guard=guard, phis=phis, body=(*copy.body, *drained(self.emit, ())), again=again)
        if self.has_kept_labels:
            return self._relabelled([copy])
        self.has_kept_labels = True
        return [copy]

    def _start(self, phi: Op, first: Operand) -> Operand:
        """Emit a phi's value where the loop's counter is `first`. A counter need not wait for earlier pieces."""
        emit, step = self.emit, step_of(phi, self.emit)
        if phi is self.span.phi:
            return first
        if step is None or not (phi.type == first.type or emit.source(phi.operands[1], "gep")):
            return self.carried[phi.id]
        distance = emit("mul", emit("sub", first, self.span.phi.operands[0]), step * self.span.direction)
        return emit("add" if phi.type == first.type else "gep", phi.operands[0], distance)

    def _decided(self, points: isl.Set) -> dict[int, Operand]:
        decided: dict[int, Operand] = {}
        for op, where, holds in self.comparisons:
            if where.intersect(points).is_subset(holds):
                decided[op.id] = TRUE
            elif where.intersect(points).is_disjoint(holds):
                decided[op.id] = FALSE
        return decided

    def _relabelled(self, items: Sequence[Item]) -> Sequence[Item]:
        """Give each loop among the items a new label, which the facts about its independence follow."""
        labels = {label: next(self.fresh_labels) for label in dict.fromkeys(each.label for each in loops_of(items))}

        def relabelled(item: Item) -> Item:
            if isinstance(item, Loop):
                return replace(item, label=labels[item.label], body=tuple(map(relabelled, item.body)))
            facts = tuple(fact._replace(loop=labels.get(fact.loop, fact.loop)) for fact in item.op.independence)
            return Guarded(replace(item.op, independence=facts), item.guard)

        return list(map(relabelled, items))
