"""`collapse(L, M)`: two loops whose iterations are all independent become one, which keeps the label L.

    for g in 0..m:            ->   for t in 0..m * n:
      for k in 0..n:                 g, k = t / n, t % n
        body(g, k)                   body(g, k)

The one loop can be unrolled or run as lanes however its length divides between the two, as in the stages of an FFT.
The dependence test cannot see through the division, so the loop is marked as independent.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Copier, Item, Loop, Nest, drained, guard_of, loops_of, named
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits, is_pointer
from mapper.loops.cleanup.speculate import nonzero
from mapper.loops.counters import Count, canonical_count, counting_ops, step_of, why_not_plainly_counted
from mapper.loops.independence import carried_dependence, marked_independent
from mapper.loops.loop_primitive import LoopPrimitive, reversal
from mapper.loops.schedule import Label, Variant


@dataclass(frozen=True)
class Collapse(LoopPrimitive):
    inner: Label

    name = "collapse"
    saying = "loops collapsed"
    enables_more = True

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        """Choose the pairs for which no one tiling is good: the inner loop's length varies, or its iterations' do."""
        for outer in reversed(list(loops_of(nest.body))):
            inside = _directly_inside(outer)
            if len(inside) == 1 and _is_uneven(inside[0], nest):
                yield cls(outer.label, inside[0].label)

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        nest, outer, inside = variant.nest, loop, _directly_inside(loop)
        if [each.label for each in inside] != [self.inner]:
            return f"L{self.inner} must be the only loop directly inside L{self.loop}"
        (inner,) = inside
        if "no_overflow" in nest.signature.relaxed:
            return "the product of the trip counts may overflow, since no_overflow is relaxed"
        if cause := why_not_plainly_counted(outer, nest) or why_not_plainly_counted(inner, nest):
            return cause
        if any(bits(phi.type) != 32 for phi in (*outer.phis, *inner.phis)):
            return "a counter is wider than 32 bits"
        if not _is_rectangular(outer, inner, nest):
            return f"the trip count of L{self.inner} changes with L{self.loop}"
        arrays = analyses_of(nest).arrays
        written = arrays.written_by(outer.defined.values())
        accesses = (item.op for item in outer.ops if OPCODES[item.op.opcode].reads or OPCODES[item.op.opcode].writes)
        if any(arrays.can_touch(access, written) for access in accesses):
            return f"L{self.loop} touches an array that is written, outside L{self.inner}"
        return reversal(carried_dependence(outer, nest) or carried_dependence(inner, nest))

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        outer, (inner,), emit = loop, _directly_inside(loop), variant.nest.builder()
        outer_count, inner_count = canonical_count(outer, emit), canonical_count(inner, emit)
        assert outer_count is not None and inner_count is not None
        emit.line = outer.line
        at_first = Copier(emit, {phi.id: phi.operands[0] for phi in outer.phis})
        yield from at_first.copy(counting_ops(outer), outer.guard)
        guard = guard_of((*outer.guard, *map(at_first, inner.guard)))
        length = _trip_count(inner_count, at_first, emit)
        last = emit("add", emit("mul", _trip_count(outer_count, at_first, emit), length), -1)
        divisor = nonzero(emit, length)
        yield from drained(emit, guard)

        counter = Ref(emit.fresh_id(), I32)
        is_power_of_two = isinstance(length, Const) and length.value.bit_count() == 1
        row = emit("udiv" if is_power_of_two else "div", counter, divisor)
        index = outer.body.index(inner)
        body = [*_counters(outer, row, emit), *outer.body[:index]]
        body += [*_counters(inner, emit("sub", counter, emit("mul", row, length)), emit), *inner.body]
        phi = Op(counter.id, "phi", (const(0, I32), emit("add", counter, 1)), I32, outer.line)
        again = (emit("icmp_ne", counter, last),)
        body += drained(emit, ())
        trips = outer.trips * inner.trips
        yield marked_independent(replace(outer, guard=guard, phis=(phi,), body=tuple(body), again=again, trips=trips))

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()


def _directly_inside(loop: Loop) -> list[Loop]:
    return [item for item in loop.body if isinstance(item, Loop)]


def _is_uneven(loop: Loop, nest: Nest) -> bool:
    values = analyses_of(nest).closed_forms
    extent = values.extent(loop)
    if extent and any(values.home(atom) for atom in extent.left.atoms - {values.atom(loop)}):
        return True
    return any(values.extent(inner) is None for inner in loops_of(loop.body))


def _is_rectangular(outer: Loop, inner: Loop, nest: Nest) -> bool:
    """Say whether the inner loop is as long in every iteration of the outer one, even if its bounds move."""
    values, count = analyses_of(nest).closed_forms, canonical_count(inner, nest.builder())
    assert count is not None
    counting = {item.op.id for item in counting_ops(outer)} | {phi.id for phi in outer.phis}
    around = values.loops_around(inner)
    first, last = (values.value(each, around) for each in (count.phi.operands[0], count.bound))

    def is_counted(value: Operand) -> bool:
        return not isinstance(value, Ref) or not outer.varies(value) or value.id in counting

    def is_fixed(condition: Operand) -> bool:
        """Only the loop's own bounds may move in a test. `no_overflow` keeps nothing else from wrapping."""
        if not isinstance(condition, Ref) or not outer.varies(condition):
            return True
        test = outer.defined[condition.id]
        if test.opcode not in ("icmp_slt", "icmp_sle") or test.operands[0].type != I32:
            return False
        bounds = first, last, last + count.step
        return all(is_counted(each) and values.value(each, around) in bounds for each in test.operands)

    length = last - first
    is_always_as_long = values.atom(outer) not in length.atoms and not values.changes_within(length, outer)
    has_counted_bounds = is_counted(count.phi.operands[0]) and is_counted(count.bound)
    return is_always_as_long and has_counted_bounds and all(map(is_fixed, inner.guard))


def _trip_count(count: Count, at_first: Copier, emit: Builder) -> Operand:
    if count.trips:
        return const(count.trips, I32)
    return emit("add", count.distance(emit, at_first(count.phi.operands[0]), at_first(count.bound)), 1)


def _counters(loop: Loop, iteration: Operand, emit: Builder) -> list[Item]:
    """Give the ops that compute a loop's counters from the number of its iteration, in place of its phis."""
    for phi in loop.phis:
        offset = emit("mul", iteration, step_of(phi, emit) or 0)
        named(emit, phi, emit("gep" if is_pointer(phi.type) else "add", phi.operands[0], offset, type=phi.type))
    return drained(emit, ())
