"""`count(L)`: a loop gets one plain counter, from which all its other counters and walking pointers are computed.

    for (i = 0; i < n; i += s)     ->   for t in 0..(n - 1) / s + 1:
      a[i] = 0                            a[t * s] = 0

Whatever its step, its trip count is then known when it starts, as unrolling, jamming and collapsing need. Jammed copies
share the one counter. A signed test may add fixed amounts to the counter, as in `i + s <= n`. The division gives the
true count under the requirement `no_overflow`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from mapper.ir.nest import Item, Loop, Nest, drained, loops_of, named
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.ranges import local_range
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits, is_pointer
from mapper.loops.cleanup.speculate import nonzero
from mapper.loops.counters import Count, canonical_count, counted_test, plus, step_of
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant


class _Stride(NamedTuple):
    """A test that first reads `start`, which then moves towards `bound` by `step` in each iteration."""

    test: Op
    start: Operand
    bound: Operand
    step: Operand
    grows: bool
    is_short: bool = False  # whether `start` is not negative, so that the way to the bound fits a signed word


@dataclass(frozen=True)
class CountLoop(LoopPrimitive):
    name = "count"
    saying = "trip counts computed"

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return (cls(loop.label) for loop in loops_of(nest.body))

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        emit = variant.nest.builder()
        if "no_overflow" in variant.nest.signature.relaxed:
            return "its counter may overflow, since no_overflow is relaxed"
        if count := canonical_count(loop, emit):
            has_further_counters = bits(count.phi.type) == 32 and len(_steps(loop, emit)) > 1
            return None if has_further_counters else "it has just one counter, which is plain already"
        return None if _stride(loop, emit) else "its test does not compare a 32-bit counter with a fixed bound"

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        emit = variant.nest.builder()
        emit.line = loop.line
        steps, last = _steps(loop, emit), _last_iteration(loop, emit)
        yield from drained(emit, loop.guard)
        iteration = Ref(emit.fresh_id(), I32)
        for phi, step in steps.items():
            offset = emit("mul", iteration, step)
            named(emit, phi, emit("gep" if is_pointer(phi.type) else "add", phi.operands[0], offset, type=phi.type))
        counter = Op(iteration.id, "phi", (const(0, I32), emit("add", iteration, 1)), I32, loop.line)
        again = emit("icmp_ne", iteration, last)
        phis = (counter, *(phi for phi in loop.phis if phi not in steps))
        yield replace(loop, phis=phis, body=(*drained(emit, ()), *loop.body), again=(again,))

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()


def _steps(loop: Loop, emit: Builder) -> dict[Op, Operand]:
    """Give the step of each of the loop's 32-bit counters."""
    constant = {phi: const(step, I32) for phi in loop.phis if bits(phi.type) == 32 and (step := step_of(phi, emit))}
    return {**constant, **_run_time_steps(loop, emit)}


def _run_time_steps(loop: Loop, emit: Builder) -> dict[Op, Operand]:
    """Give the step of each phi that grows by a fixed amount which is no constant."""
    found: dict[Op, Operand] = {}
    for phi in (phi for phi in loop.phis if bits(phi.type) == 32):
        update = emit.source(phi.operands[1], "add", "gep")
        if update is None or update.strides or len(update.operands) != 2 or update.operands.count(phi.ref) != 1:
            continue
        step = next(operand for operand in update.operands if operand != phi.ref)
        if step.type == I32 and not isinstance(step, Const) and not loop.varies(step):
            found[phi] = step
    return found


def _stride(loop: Loop, emit: Builder) -> _Stride | None:
    if count := counted_test(loop, emit):
        return _constant_stride(count, emit) if bits(count.phi.type) == 32 else None
    test = emit.source(loop.again[0], "icmp_slt", "icmp_sle", "icmp_ult") if len(loop.again) == 1 else None
    if test is None or loop.varies(test.operands[1]):
        return None
    for phi, step in _run_time_steps(loop, emit).items():
        first = phi.operands[0]
        # An unsigned counter that steps backwards could end by passing zero, which is no overflow.
        never_turns_back = first == const(0, I32) or local_range(emit.known, step).least >= 0
        cannot_end_below = test.opcode != "icmp_ult" or never_turns_back
        leads = _fixed_terms(test.operands[0], phi.operands[1], loop, emit) if phi.type == I32 else None
        if leads is None or not cannot_end_below or (leads and test.opcode == "icmp_ult"):
            continue
        start = emit("add", first, step)
        for lead in leads:
            start = emit("add", start, lead)
        is_short = isinstance(first, Const) and first.signed >= 0 and leads in ([], [step])
        return _Stride(test, start, test.operands[1], step, grows=True, is_short=is_short)
    return None


def _fixed_terms(value: Operand, base: Operand, loop: Loop, emit: Builder) -> list[Operand] | None:
    """Give the terms that are added to `base` to make a value, if the loop changes none of them."""
    terms: list[Operand] = []
    while value != base:
        addition = emit.source(value, "add")
        if addition is None or sum(map(loop.varies, addition.operands)) != 1:
            return None
        term, value = sorted(addition.operands, key=loop.varies)
        terms.append(term)
    return terms


def _constant_stride(count: Count, emit: Builder) -> _Stride:
    start = plus(emit, count.phi.operands[0], count.ahead)
    return _Stride(count.test, start, count.bound, const(abs(count.step), I32), grows=count.step > 0)


def _last_iteration(loop: Loop, emit: Builder) -> Operand:
    """Emit the number of the loop's last iteration, from 0."""
    if count := canonical_count(loop, emit):
        return const(count.trips - 1, I32) if count.trips else count.distance(emit, count.phi.operands[0], count.bound)
    stride = _stride(loop, emit)
    assert stride is not None
    smaller, larger = (stride.start, stride.bound) if stride.grows else (stride.bound, stride.start)
    way = emit("sub", larger, smaller, type=I32)
    if not stride.test.opcode.endswith("le"):
        way = emit("add", way, -1)
    # A signed division is cheaper on some targets.
    steps = emit("div" if stride.is_short else "udiv", way, nonzero(emit, stride.step))
    return emit("sel", emit(stride.test.opcode, smaller, larger), emit("add", steps, 1), 0)
