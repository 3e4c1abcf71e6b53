"""Unroll-and-jam: an outer loop is unrolled, and the copies of each loop inside it become one.

Where the bounds of an inner loop move with the outer counter, or the copies are skewed, the one loop covers the
ranges of all copies, and each is guarded by its own.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from mapper.analysis.addresses import Addresses
from mapper.analysis.polynomials import Polynomials, constant_of, slope
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, drained, guard_of, loops_of, reads_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import FALSE, TRUE, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32
from mapper.loops.copies import Copy
from mapper.loops.counters import Count, canonical_count, plus, step_of
from mapper.loops.primitives.unroll import Unroller
from mapper.loops.reassociate import Grouping

_STEEPEST = 4  # trips of an inner loop by which its bound may move from one jammed copy to the next


@dataclass(frozen=True)
class Drift:
    """By how many trips an inner loop's first and last values move on from one copy to the next."""

    first: int
    last: int


@dataclass(frozen=True)
class Shape:
    """How the loops inside an outer loop differ between its copies."""

    differing: frozenset[int]  # the ids of the values that do
    drifts: dict[object, Drift]  # by identity, for the loops whose bounds or guards do


def shape_of(loop: Loop, nest: Nest, skew: int = 0) -> Shape | None:
    """None if the copies cannot be joined, whatever memory they touch."""
    emit, inner = nest.builder(), list(loops_of(loop.body))
    counts = {each.identity: count for each in (loop, *inner) if (count := canonical_count(each, emit))}
    if (
        len(counts) <= len(inner)
        or step_of(counts[loop.identity].phi, emit) is None
        or not _chains_in_order(loop, emit)
    ):
        return None
    counters = {count.phi.id for count in counts.values()}
    shared = set() if skew else counters - {counts[loop.identity].phi.id}
    differing: set[int] = set()
    for op in loop.defined.values():
        if op.id not in shared and (not is_pure(op) or any(ref.id in differing for ref in op.refs)):
            differing.add(op.id)
    values, drifts = Polynomials(nest, counters), {}
    for each in inner:
        count = counts[each.identity]
        bounds = (count.phi.operands[0], count.bound)
        if skew or any(isinstance(x, Ref) and x.id in differing for x in (*bounds, *each.guard)):
            first, last = (_drift(values, x, each, counts[loop.identity], differing) for x in bounds)
            updates = {phi.operands[1] for phi in each.phis if phi is not count.phi}
            is_kept = all(each.defined[id].ref in updates for id in nest.outliving(each))
            if first is None or last is None or abs(count.step) != 1 or count.phi.type != I32 or not is_kept:
                return None
            drifts[each.identity] = Drift(first * count.step + skew, last * count.step + skew)
    return Shape(frozenset(differing), drifts)


def _drift(values: Polynomials, bound: Operand, inner: Loop, outer: Count, differing: set[int]) -> int | None:
    polynomial = values.value(bound, values.loop_places[inner.identity].loops)
    counter = values.atom(outer.phi.ref)
    things = (values.atoms[atom] for monomial in polynomial for atom in monomial if atom != counter)
    rate = constant_of(slope(polynomial, counter))
    if rate is None or any(isinstance(x, Loop) or (isinstance(x, Ref) and x.id in differing) for x in things):
        return None
    return rate * outer.step if abs(rate * outer.step) <= _STEEPEST else None


def _chains_in_order(loop: Loop, emit: Builder) -> bool:
    """A phi that is no counter may be read only where the copy before has made its next value."""
    parts = [(is_loop, list(items)) for is_loop, items in groupby(loop.body, lambda item: isinstance(item, Loop))]
    for phi in (phi for phi in loop.phis if step_of(phi, emit) is None):
        is_made = not loop.varies(phi.operands[1])
        for is_loop, items in parts:
            made = {x for item in items for x in (item.defined if isinstance(item, Loop) else [item.op.id])}
            makes = isinstance(phi.operands[1], Ref) and phi.operands[1].id in made
            read = {*reads_of(items), *(c for item in items for c in item.guard)}
            if phi.ref in read and not (is_made or (makes and not is_loop)):
                return False
            is_made |= makes
        if not is_made or any(phi.ref == other.operands[1] for other in loop.phis):
            return False
    return True


def jam(nest: Nest, label: int, factor: int, skew: int, grouping: Grouping, repeats: Addresses | None = None) -> Nest:
    """The dependences must allow it: see `skew.least_skew`. Each copy runs `skew` inner trips behind the one before."""
    emit = nest.builder()

    def run(items: Iterable[Item], depth: int) -> Iterator[Item]:
        for item in items:
            if isinstance(item, Guarded):
                yield item
            elif item.label == label and not item.is_innermost and (shape := shape_of(item, nest, skew)):
                count = canonical_count(item, emit)
                copies = min(factor, (count and count.trips) or factor)
                jammer = _Jammer(item, copies, nest.outliving(item), emit, grouping, None if shape.drifts else repeats)
                jammer.shape, jammer.skew = shape, skew
                yield from jammer.items(is_inner=depth > 0)
            else:
                yield replace(item, body=tuple(run(item.body, depth + 1)))

    return replace(nest, body=tuple(run(nest.body, 0)))


class _Jammer(Unroller):
    shape: Shape
    skew: int

    def spread(self, copies: list[Copy]) -> None:
        self.body += self._joined(self.loop.body, copies, [()] * len(copies))

    def _joined(self, items: Sequence[Item], copies: list[Copy], guards: list[Guard]) -> list[Item]:
        """Each copy has a guard of its own, beside its `exists`."""
        joined: list[Item] = []
        for is_loop, part in ((key, list(run)) for key, run in groupby(items, lambda item: isinstance(item, Loop))):
            for copy, guard in () if is_loop else zip(copies, guards, strict=True):
                joined += copy.items((item for item in part if isinstance(item, Guarded)), guard)
            for loop in (item for item in part if isinstance(item, Loop)):
                count = canonical_count(loop, self.emit)
                assert count is not None
                drift = self.shape.drifts.get(loop.identity)
                joined += (
                    self._widened(loop, count, drift, copies, guards)
                    if drift
                    else [self._alike(loop, count, copies, guards)]
                )
        return joined

    def _alike(self, loop: Loop, count: Count, copies: list[Copy], guards: list[Guard]) -> Loop:
        first = copies[0]
        shared = [phi for phi in loop.phis if phi is count.phi]
        for copy in copies[1:]:
            copy.names |= {phi.id: first(phi.ref) for phi in shared}
        body = self._joined(loop.body, copies, guards)
        phis = [copy.op(phi) for copy in copies for phi in loop.phis if copy is first or phi not in shared]
        guard, again = (guard_of(map(first, conditions)) for conditions in (loop.guard, loop.again))
        return Loop(guard, tuple(phis), tuple(body), again, loop.trips, loop.line, loop.label)

    def _widened(self, loop: Loop, count: Count, drift: Drift, copies: list[Copy], guards: list[Guard]) -> list[Item]:
        emit, step, spare = self.emit, count.step, len(copies) - 1
        early, late = min(drift.first * spare, 0), max(drift.last * spare, 0)  # in trips, from the first copy's
        start, end = (
            plus(emit, copies[0](count.phi.operands[0]), step * early),
            plus(emit, copies[0](count.bound), step * late),
        )
        entered = [guard_of((*guard, *map(copy, loop.guard))) for copy, guard in zip(copies, guards, strict=True)]
        anyone: Operand = FALSE
        for copy, guard in reversed(list(zip(copies, entered, strict=True))):
            anyone = emit("sel", self._reached((*copy.exists, *guard)), TRUE, anyone)
        is_fixed = not any(guards) and not any(isinstance(c, Ref) and c.id in self.shape.differing for c in loop.guard)
        before, counter = drained(emit, ()), Ref(emit.fresh_id(), I32)
        over, left = (emit("sub", *pair[::step]) for pair in ((counter, start), (end, counter)))
        active = []
        for number, (copy, guard) in enumerate(zip(copies, entered, strict=True)):
            copy.names[count.phi.id] = plus(emit, counter, -step * self.skew * number)
            margins = (drift.first * number - early, over), (late - drift.last * number, left)
            tests = (emit("icmp_ule", margin, trips) for margin, trips in margins if margin)
            active.append(guard_of((*(() if is_fixed else guard), *tests)))
        body = [*drained(emit, ()), *self._joined(loop.body, copies, active)]
        phis = [Op(counter.id, "phi", (start, plus(emit, counter, step)), I32, loop.line)]
        for copy, guard in zip(copies, active, strict=True):
            own = [(phi, copy.op(phi)) for phi in loop.phis if phi is not count.phi]
            for phi, made in own:
                following = emit("sel", self._reached((*copy.exists, *guard)), made.operands[1], made.ref)
                phis.append(made.reading((made.operands[0], following)))
                copy.names |= {
                    ref.id: following for ref in phi.refs[-1:] if ref == phi.operands[1] and loop.varies(ref)
                }
        again = (emit("icmp_ne", counter, end),)
        guard, trips = entered[0] if is_fixed else guard_of([anyone]), loop.trips + late - early
        return [*before, Loop(guard, tuple(phis), (*body, *drained(emit, ())), again, trips, loop.line, loop.label)]
