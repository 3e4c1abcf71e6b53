"""Turn a nest's `subscript` marks into facts on its accesses, which outlast every transform, and remove the marks.

- A `Limit` bounds the sizes at run time, as `analysis/subscripts.py` explains.
- An `Independence` is for a loop whose iterations each stay in a row of their own, whatever they do there.
- A `Span` says in which array a loaded subscript stays. It is not relied on until a primitive asks for it.

The requirement `in_bounds` covers whole lines. So nothing is taken from a line on which some subscript is known or
likely to leave its array. A line is required only if it helps with an array that is written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import Polynomial
from mapper.analysis.subscripts import Subscript, root_of
from mapper.ir.marks import unmarked
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Limit, Op, Ref, Span
from mapper.ir.ranges import Range, hull
from mapper.ir.rewrite import trusting
from mapper.ir.types import WORD_BYTES
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.independence import marked_independent
from mapper.support.deadline import checkpoint

_MOST_MARKS = 400  # each costs a few questions to isl; any further ones are ignored
_MOST_ACCESSES = 40  # to one array in a loop, for which independence is looked into


class _Footprint(NamedTuple):
    """An access touches only the bytes `row + within`, of which `row` is the same throughout an iteration of a loop."""

    row: Polynomial
    within: Range
    lines: frozenset[int]  # of the subscripts that this rests on


def with_bounds(nest: Nest) -> Nest:
    """Give a labelled nest with the facts in place of the marks."""
    marks = [op for op in nest.by_id.values() if op.opcode == "subscript"]
    if not marks:
        return nest
    if nest.signature.relaxed.isdisjoint({"in_bounds", "no_overflow"}):
        values = analyses_of(nest).closed_forms
        subscripts = [Subscript(mark, values) for mark in marks[:_MOST_MARKS]]
        limits = {each: each.limits() for each in subscripts if not each.is_proved}
        false = {each.mark.line for each in limits if each.steps_over_rows or limits[each] is None}
        believed = [each for each in subscripts if each.mark.line not in false]
        nest = _with_limits(_with_spans(nest, believed), {x: found for x in believed if (found := limits.get(x))})
        nest = _with_independent_rows(nest, [each for each in believed if each in limits])
    return cleaned(unmarked(nest, frozenset({"subscript"})))


def _in_bytes(access: Op, values: NestValues) -> Polynomial | None:
    address = values.address(access)
    return address * WORD_BYTES if address and not access.size else address


def _with_spans(nest: Nest, subscripts: Sequence[Subscript]) -> Nest:
    by_id, waiting = {each.mark.id: each for each in subscripts}, list[Subscript]()
    own: dict[int, list[Subscript]] = {}  # by an access's id, the marks since the access before it, the latest first
    for op in nest.by_id.values():
        if op.id in by_id:
            waiting.insert(0, by_id[op.id])
        elif is_access(op):
            own[op.id], waiting = waiting, []

    def spans(access: Op) -> Iterator[Span]:
        for each in (each for each in own[access.id] if each.holds_at(access)):
            address, length = _in_bytes(access, each.values), each.length.as_number
            first = address - each.index * each.stride if address else None
            if first and length and len(first.atoms) == 1 and (root := root_of(first, each.values)):
                start = first.constant + (WORD_BYTES * root.value if isinstance(root, Const) else 0)
                yield Span(start, each.stride, length, each.mark.line)

    return nest.rewritten(lambda op, _: replace(op, span=next(spans(op), None)) if is_access(op) else None)


def _with_limits(nest: Nest, limits: dict[Subscript, list[Limit]]) -> Nest:
    """Give each access the limits that hold where it stands, if some store is among them that has rows."""

    def has_rows(store: Op, values: NestValues) -> bool:
        address = values.address(store)
        return address is not None and len(address.atoms) > 2  # a pointer and two subscripts

    def rule(op: Op, _: object) -> Op | None:
        if not is_access(op):
            return None
        found = (limit for each in limits if each.holds_at(op) for limit in limits[each])
        # New ops get ids above all others. So while the access is there, no other op can get the id of an older size.
        older = (x for x in found if all(size.id < op.id for size, _ in x.terms if isinstance(size, Ref)))
        return replace(op, limits=tuple(dict.fromkeys(older)))

    stores = [op for op in nest.by_id.values() if OPCODES[op.opcode].writes]
    if not any(each.holds_at(store) and has_rows(store, each.values) for each in limits for store in stores):
        return nest
    return trusting(nest.rewritten(rule), (each.mark.line for each in limits))


def _with_independent_rows(nest: Nest, subscripts: Sequence[Subscript]) -> Nest:
    """Mark the accesses to each array of which every iteration of a loop has its own row, if that is news."""
    for label in [loop.label for loop in loops_of(nest.body)] if subscripts else ():
        (loop,) = nest.loops_labelled(label)
        relation, marked, lines = analyses_of(nest).dependences, set[int](), set[int]()
        for accesses in _written_arrays(loop, nest):
            checkpoint()
            rests_on = _lines_that_part_rows(accesses, label, subscripts)
            if rests_on and any(relation.may_be_carried(a, b, loop) for a, b in product(accesses, repeat=2)):
                marked |= {access.id for access in accesses}
                lines |= rests_on
        if marked:
            nest = trusting(_marking(nest, loop, marked), lines)
    return nest


def _marking(nest: Nest, loop: Loop, ids: set[int]) -> Nest:
    return nest.replacing(loop, [marked_independent(loop, lambda op: op.id in ids)])


def _written_arrays(loop: Loop, nest: Nest) -> Iterator[list[Op]]:
    """Give a loop's accesses to each array that it writes, unless some access may be in that array or in another."""
    arrays, accesses = analyses_of(nest).arrays, list(filter(is_access, loop.defined.values()))
    for written in dict.fromkeys(arrays.of(op) for op in accesses if OPCODES[op.opcode].writes):
        sharing = [op for op in accesses if arrays.can_touch(op, written)]
        has_facts = any(fact.loop == loop.label for op in sharing for fact in op.independence)
        if len(sharing) <= _MOST_ACCESSES and not has_facts and all(arrays.of(op) == written for op in sharing):
            yield sharing


def _lines_that_part_rows(accesses: Sequence[Op], label: int, subscripts: Sequence[Subscript]) -> set[int]:
    """If each iteration of a loop keeps these accesses in a row of its own, give the lines that this rests on."""
    values = subscripts[0].values
    (loop,) = values.nest.loops_labelled(label)
    footprints = [found for access in accesses if (found := _footprint(access, loop, subscripts, values))]
    if len(footprints) < len(accesses) or len({each.row for each in footprints}) > 1:
        return set()
    step, within = footprints[0].row.slope(values.atom(loop)).as_number, hull(*(each.within for each in footprints))
    if step is None or within.most - within.least >= abs(step):
        return set()
    return {line for each in footprints for line in each.lines}


def _footprint(access: Op, loop: Loop, subscripts: Sequence[Subscript], values: NestValues) -> _Footprint | None:
    depth, iteration = len(values.loops_around(loop)), values.atom(loop)

    def changing(polynomial: Polynomial) -> Polynomial:
        return polynomial.where(lambda term: any(x != iteration and len(values.home(x)) > depth for x in term))

    address, within, lines = _in_bytes(access, values), Range(0, (access.size or WORD_BYTES) - 1), set()
    if address is None:
        return None
    for each in (each for each in subscripts if each.holds_at(access)):
        rest, length = address - each.index * each.stride, each.length.as_number
        if length and changing(rest).atoms < changing(address).atoms:
            address, within = rest, within.plus(Range(0, (length - 1) * each.stride))
            lines.add(each.mark.line)
    known = values.range_of(changing(address) + address.constant)
    return _Footprint(address.moving - changing(address), within.plus(known), frozenset(lines)) if known else None
