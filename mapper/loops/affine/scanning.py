"""*Scanning* makes the loops that run the instances of some statements in a given order.

A band's loop runs through the projection of its statements' instances onto the counters so far. A statement that has
no instance in some of those iterations gets a guard. No statement is ever repeated to save a guard, since in one
configuration each copy would take slots in every iteration.
"""

from collections.abc import Iterator, Mapping
from itertools import count

import islpy as isl

from mapper.analysis.polynomial import Atom, Polynomial, variable
from mapper.ir.nest import Copier, Guard, Item, Loop, drained, guard_of, loops_of
from mapper.ir.ops import Op, Operand, Ref, const
from mapper.ir.types import I32
from mapper.loops.affine.bounds import Bounds, Interval, range_of
from mapper.loops.affine.order import Band, Order, Statement, bands_of, statements_of
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.sets import (
    Refusal,
    affine_form,
    constant_range,
    function_of,
    new_counter,
    satisfying,
    union_of,
    without,
)
from mapper.loops.affine.statements import span_of
from mapper.loops.independence import marked_independent
from mapper.support.deadline import checkpoint

# For each statement, the points that give the source's counters and the new ones their values in one instance.
_Placed = Mapping[Statement, isl.Set]

_MOST_COPIES = 64  # of the body of a band that is unrolled


def scanned(order: Order, reader: Reader) -> tuple[Item, ...]:
    """Give the items that take the place of the reader's loops."""
    placed = {statement: statement.domain for statement in statements_of(order)}
    return tuple(_Scanner(order, reader).body(order, placed, reader.context, 0, reader.guard))


class _Scanner:
    def __init__(self, order: Order, reader: Reader) -> None:
        self.reader, self.emit = reader, reader.nest.builder()
        self.bounds = Bounds(reader, self.emit)
        self.labels = _labels(order, reader)

    def body(self, order: Order, placed: _Placed, context: isl.Set, depth: int, under: Guard) -> Iterator[Item]:
        for node in order:
            checkpoint()
            if isinstance(node, Band):
                yield from self._band(node, placed, context, depth, under)
            else:
                yield from self._statement(node, placed[node].intersect(context), context, under)

    def _band(self, band: Band, placed: _Placed, context: isl.Set, depth: int, under: Guard) -> Iterator[Item]:
        counter = new_counter(depth)
        is_its_value = function_of(variable(counter)).eq_set
        placed = {
            each: placed[each].intersect(is_its_value(band.values[each.name])) for each in statements_of(band.body)
        }
        points = union_of(without(placed[each], each.counters) for each in placed).intersect(context)
        if points.is_empty():
            return
        if band.is_unrolled:
            for value in _values_of(counter, points)[:: band.direction]:
                self.bounds.counters[counter] = const(value, I32)
                offset = variable(counter) - value
                inside = context.intersect(satisfying([offset, offset * -1]))
                yield from self.body(band.body, placed, inside, depth + 1, under)
            return
        span = range_of(counter, points, context)
        self.emit.line = band.source.line
        guard, least, most = self.bounds.ends(span, context)
        guard = guard_of((*under, *guard))
        if span.only_value is not None:
            self.bounds.counters[counter] = least
            yield from drained(self.emit, ())
            yield from self.body(band.body, placed, span.inside, depth + 1, guard)
            return
        first, last = (least, most) if band.direction > 0 else (most, least)
        yield from self._loop(band, placed, span, depth, guard, first, last)

    def _loop(
        self, band: Band, placed: _Placed, span: Interval, depth: int, guard: Guard, first: Operand, last: Operand
    ) -> Iterator[Item]:
        emit, start, length = self.emit, None, _sliding_length(span, depth)
        if length is not None:  # the copies of the loop around it can then share this loop's counter
            start, first, last = first, const(0, I32), self.bounds.value(length * band.direction)
        yield from drained(emit, ())
        phi = Ref(emit.fresh_id(), I32)
        self.bounds.counters[new_counter(depth)] = phi if start is None else emit("add", start, phi)
        body = [*drained(emit, ()), *self.body(band.body, placed, span.inside, depth + 1, ())]
        emit.line = line = band.source.line
        phis = (Op(phi.id, "phi", (first, emit("add", phi, band.direction)), I32, line),)
        again = (emit("icmp_ne", phi, last),)
        loop = Loop(guard, phis, (*body, *drained(emit, ())), again, band.source.trips, line, self.labels[band])
        yield marked_independent(loop) if band.is_independent else loop

    def _statement(self, statement: Statement, placed: isl.Set, context: isl.Set, under: Guard) -> Iterator[Item]:
        if placed.is_empty():
            return
        guard = self.bounds.guard(without(placed.detect_equalities(), statement.counters), context)
        phis = (span_of(loop, self.reader).phi.id for loop in statement.loops)
        counters = map(self.bounds.value, _source_counters(statement, placed))
        copier = Copier(self.emit, dict(zip(phis, counters, strict=True)))
        yield from drained(self.emit, ())
        yield from copier.copy(statement.code, (*under, *guard))


def _source_counters(statement: Statement, placed: isl.Set) -> list[Polynomial]:
    """Solve the bands' equations for the counters that the statement had in the source."""
    solutions = isl.Set.from_basic_set(placed.unbind_params(statement.coordinates).affine_hull())
    if not solutions.is_singleton():
        raise Refusal("the new order would run several instances of a statement at once")
    solution = solutions.as_pw_multi_aff()
    return [affine_form(solution.get_at(index), placed) for index in range(len(statement.counters))]


def _sliding_length(span: Interval, depth: int) -> Polynomial | None:
    """Give the distance between a range's ends, if both move alike with the counter of the loop around it."""
    if len(span.lower) > 1 or len(span.upper) > 1 or span.lower[0].divisor > 1 or span.upper[0].divisor > 1:
        return None
    least, most = span.lower[0].dividend, span.upper[0].dividend
    around = new_counter(depth - 1)
    return most - least if depth and around in least.atoms and around not in (most - least).atoms else None


def _values_of(counter: Atom, points: isl.Set) -> range:
    values = constant_range(counter, points)
    if values is None or len(values) > _MOST_COPIES:
        raise Refusal(f"it would have to write out more than {_MOST_COPIES} iterations of a loop")
    return values


def _labels(order: Order, reader: Reader) -> dict[Band, int]:
    """Give each band its source's label. Of several with one source, the deepest keeps it and the rest get new ones."""
    fresh, labels = count(1 + max(loop.label for loop in loops_of(reader.nest.body))), dict[Band, int]()
    bands = (band for band in bands_of(order) if not band.is_unrolled)
    for band in sorted(bands, key=lambda each: -max(len(s.counters) for s in statements_of(each.body))):
        labels[band] = next(fresh) if band.source.label in labels.values() else band.source.label
    return labels
