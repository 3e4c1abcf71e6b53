"""The dependences between the instances of statements: the pairs that touch one byte, which one of them writes.

Whatever is not known of an access makes it touch more. So an order that keeps all these pairs is sure to be right.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement

import islpy as isl

from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import depth_shared
from mapper.analysis.polynomial import Atom, Monomial, Polynomial, number, variable
from mapper.ir.nest import Loop, Nest
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Op
from mapper.ir.types import WORD_BYTES, is_pointer
from mapper.loops.affine.order import Statement
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.sets import Refusal, bounded_work, function_of, vector_of, without
from mapper.loops.affine.statements import Access
from mapper.support.deadline import checkpoint

_MOST_PAIRS = 400  # of accesses that may be in one array


@dataclass(frozen=True)
class Dependence:
    """For each of the pairs, the instance of `source` must run before that of `target`."""

    source: Statement
    target: Statement
    pairs: isl.Map
    ops: tuple[Op, Op]  # the accesses that cause it


@dataclass(frozen=True)
class _Footprint:
    """What each instance touches by one access. Only footprints with the same `frame` can be compared."""

    frame: tuple[Polynomial, Atom | None]  # the part of the address that never changes, and the length of a row
    touched: isl.Map  # from an instance to an offset, or to a row and a column


def dependences_of(accesses: Sequence[Access], reader: Reader) -> list[Dependence]:
    arrays = analyses_of(reader.nest).arrays
    pairs = [
        (first, second)
        for first, second in combinations_with_replacement(accesses, 2)
        if (_writes(first) or _writes(second)) and arrays.may_share(first.op, second.op)
    ]
    if len(pairs) > _MOST_PAIRS:
        raise Refusal(f"it has more than {_MOST_PAIRS} pairs of accesses that may touch one array")
    involved = list(dict.fromkeys(access for pair in pairs for access in pair))
    footprints = _Footprints(involved, reader)
    found: list[Dependence] = []
    for first, second in pairs:
        checkpoint()
        meeting = footprints.meeting(first, second)
        found += _in_source_order(first, second, meeting, reader)
        if first is not second:
            found += _in_source_order(second, first, meeting.reverse(), reader)
    return found


def stay_apart(pairs: Sequence[tuple[Op, Op]], loop: Loop, nest: Nest) -> bool:
    """Say whether each pair of accesses is sure to touch different bytes within any one iteration of a loop around it.

    This sees more than the nest's dependence relation does of the rows of a triangle, as in `a[i * n + j]` for `j < i`.
    """
    with suppress(Refusal), bounded_work():
        reader = Reader(nest, [loop])
        iterations = reader.iterations(loop)
        if iterations.span and len(pairs) <= _MOST_PAIRS:
            body = Statement("S", (loop,), (iterations.span.atom,), iterations.points, (), frozenset())
            footprints = _Footprints([Access(op, body) for pair in pairs for op in pair], reader)
            meetings = (footprints.meeting(Access(first, body), Access(second, body)) for first, second in pairs)
            return all(meeting.is_disjoint(body.instances.identity()) for meeting in meetings)
    return False


def _writes(access: Access) -> bool:
    return OPCODES[access.op.opcode].writes and not access.is_reload


def _in_source_order(first: Access, second: Access, meeting: isl.Map, reader: Reader) -> Iterator[Dependence]:
    """Give those of the meeting pairs in which the source makes the first access earlier, by the loop that decides."""
    here, there = (reader.values.positions[each.op.id] for each in (first, second))
    source, target = first.statement, second.statement
    shared = min(depth_shared(source.loops, target.loops), depth_shared(here.loops, there.loops) - len(reader.outer))
    found = []
    for depth, loop in enumerate(source.loops[:shared]):
        span, coordinates = reader.iterations(loop).span, (isl.dim_type.in_, depth, isl.dim_type.out, depth)
        assert span is not None
        found.append(meeting.order_lt(*coordinates) if span.step > 0 else meeting.order_gt(*coordinates))
        meeting = meeting.equate(*coordinates)
    if (here.path, first.is_reload) < (there.path, second.is_reload):
        if source is target:  # within one instance, the statement's own code keeps the order
            meeting = meeting.subtract(source.instances.identity())
        found.append(meeting)
    for pairs in found:
        if not pairs.is_empty():
            yield Dependence(source, target, pairs.detect_equalities().coalesce(), (first.op, second.op))


class _Footprints:
    def __init__(self, accesses: Sequence[Access], reader: Reader) -> None:
        self.reader, self.values = reader, reader.values
        self._in_bytes = any(access.op.size for access in accesses)
        self._points = {access: self._points_of(access) for access in accesses}
        addresses = {access: self._address(access) for access in accesses}
        lengths: dict[Polynomial, set[Atom]] = defaultdict(set)  # of the rows behind each pointer
        for address in filter(None, addresses.values()):
            lengths[address.where(self._has_pointer)] |= self._row_lengths(address)
        self._footprints = {
            access: self._footprint(access, address, lengths[address.where(self._has_pointer)])
            for access, address in addresses.items()
            if address is not None
        }

    def meeting(self, first: Access, second: Access) -> isl.Map:
        """Give the pairs of instances in which two accesses may touch the same byte."""
        ours, theirs = self._footprints.get(first), self._footprints.get(second)
        if ours and theirs and ours.frame == theirs.frame:
            return ours.touched.apply_range(theirs.touched.reverse())
        anywhere = vector_of([])
        return self._map(first, anywhere).apply_range(self._map(second, anywhere).reverse())

    def _points_of(self, access: Access) -> isl.Set:
        """Give the values of the counters for which an access may run, those of closed loops included."""
        position = self.values.positions[access.op.id]
        points = access.statement.domain.intersect(self.reader.points(position.loops))
        for limit in self.values.limits(access.op):
            if (room := self.reader.function(limit, position.loops)) is not None:
                points = points.intersect(room.nonneg_set())
        return self.reader.narrowed(points, position.guard, position.loops)

    def _map(self, access: Access, touched: isl.Set) -> isl.Map:
        statement, loops = access.statement, self.values.loops_around(access.op)
        closed = (self.reader.iterations(loop).span for loop in loops[len(self.reader.outer) + len(statement.loops) :])
        touched = without(touched.intersect_params(self._points[access]), [span.atom for span in closed if span])
        return touched.unbind_params_insert_domain(statement.coordinates)

    def _address(self, access: Access) -> Polynomial | None:
        address = self.values.address(access.op)
        if address is None:
            return None
        address = self.values.numbered(self.reader.polynomial(address, self.values.loops_around(access.op)))
        return address * WORD_BYTES if self._in_bytes and not access.op.size else address

    def _has_pointer(self, monomial: Monomial) -> bool:
        return any(is_pointer(each.type) for each in self.values.operands(monomial))

    def _varies(self, monomial: Monomial) -> bool:
        return any(map(self.reader.varies, self.values.operands(monomial)))

    def _row_lengths(self, address: Polynomial) -> set[Atom]:
        """Give the unknowns by which the address multiplies something that changes more often, as `n` in `i * n`."""
        products = (monomial for monomial in address.terms if len(monomial) == 2)
        depths = ({len(self.values.home(atom)): atom for atom in monomial} for monomial in products)
        return {each[min(each)] for each in depths if len(each) == 2}

    def _footprint(self, access: Access, address: Polynomial, lengths: set[Atom]) -> _Footprint | None:
        loops, length = self.values.loops_around(access.op), min(lengths, default=None)

        def is_fixed(monomial: Monomial) -> bool:
            is_affine = self.reader.function(Polynomial({monomial: 1}), loops) is not None
            return not is_affine and not self._varies(monomial) and length not in monomial

        base = address.where(is_fixed)
        if length is not None:
            cell = self._in_rows(access, address - base, length)
            return None if cell is None else _Footprint((base, length), self._map(access, cell))
        offset = self.reader.function(address - base, loops)
        if offset is None:
            return None
        return _Footprint((base, None), self._map(access, self._bytes_from(offset, access.op)))

    def _in_rows(self, access: Access, offset: Polynomial, length: Atom) -> isl.Set | None:
        """Give the row and the column of an offset such as `i * n + j`, if the column is sure to lie in its row."""
        loops, rest = self.values.loops_around(access.op), offset.where(lambda monomial: length not in monomial)
        if self._in_bytes or self._varies((length,)):
            return None
        for carry in (0, 1, -1):  # `i * n + (n - 1 - j)` is multiplied out, so its row seems to be the next
            parts = offset.slope(length) - carry, rest + variable(length) * carry, variable(length)
            row, column, size = (self.reader.function(part, loops) for part in parts)
            if row is None or column is None or size is None:
                return None
            if self._points[access].is_subset(column.nonneg_set().intersect(column.lt_set(size))):
                return vector_of([row, column])
        return None

    def _bytes_from(self, offset: isl.PwAff, access: Op) -> isl.Set:
        count = (access.size or WORD_BYTES) if self._in_bytes else 1
        cells = (vector_of([offset.add(function_of(number(each)))]) for each in range(count))
        return reduce(isl.Set.union, cells).coalesce()
