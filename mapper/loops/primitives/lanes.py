"""`lanes(L, n)`: n copies of an outer loop run side by side, and take its iterations in turn.

    for q in 0..m:              ->   for q in 0..m step 2:    |    for q in 1..m step 2:
      while ...: search(q)             while ...: search(q)   |      while ...: search(q)

Each lane has its own counters and tests, and goes on to its next iteration as soon as it is done with one. So the loops
inside may have any trip counts, exits and loaded bounds, which `jam` cannot follow. The iterations must be independent,
but for reductions: each lane gathers its own total, and those are joined at the end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from mapper.ir.nest import Copier, Item, Loop, Nest, drained, guard_of, named
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Op, Operand
from mapper.ir.rewrite import Builder
from mapper.loops.counters import Count, canonical_count, plus, step_of
from mapper.loops.independence import carried_dependence, marked_independent
from mapper.loops.loop_primitive import LoopPrimitive, reversal
from mapper.loops.reassociate import Grouping
from mapper.loops.reductions import Reduction, reductions_of
from mapper.loops.schedule import Variant
from mapper.loops.unroller import copies_of


@dataclass(frozen=True)
class Lanes(LoopPrimitive):
    factor: int

    name = "lanes"
    is_final = True
    copies_bodies = True

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if self.factor < 2:
            return "there must be at least 2 lanes"
        if loop.is_innermost:
            return f"it has no loop inside; use unroll(L{self.loop}, {self.factor})"
        if loop.lane:
            return "it has lanes already; give it one factor"
        return obstacle_to_lanes(loop, variant.nest, variant.grouping)

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        nest = variant.nest
        emit, lanes = nest.builder(), self.copies(loop, nest)
        count, reductions = canonical_count(loop, emit), _reductions(loop, nest, variant.grouping)
        assert count is not None
        emit.line = loop.line
        exists = _existence(count, lanes, emit)
        firsts = [_first_values(loop, number, reductions, emit) for number in range(lanes)]
        yield from drained(emit, loop.guard)
        copiers = [Copier(emit, {}) for _ in range(lanes)]
        for number, copier in enumerate(copiers):
            lane = _lane(marked_independent(loop), count, firsts[number], number, lanes, emit)
            yield from copier.copy([replace(lane, guard=guard_of((*loop.guard, *exists[number])))])
        for reduction in reductions:
            totals = [copier(reduction.update.ref) for copier in copiers]
            for number, conditions in enumerate(exists):
                for condition in conditions:
                    totals[number] = emit("sel", condition, totals[number], reduction.identity)
            named(emit, reduction.update, reduction.joined(emit, totals))
        yield from drained(emit, loop.guard)

    def copies(self, loop: Loop, nest: Nest) -> int:
        return copies_of(loop, nest, self.factor)

    @classmethod
    def said(cls, primitives: Sequence[Self], nest: Nest) -> str:
        loops = [nest.loops_labelled(each.loop)[0] for each in primitives]
        pairs = zip(primitives, loops, strict=True)
        return ", ".join(f"line {loop.line} in {each.copies(loop, nest)} lanes" for each, loop in pairs)

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        """Skip the clean-up, which has nothing new to find in the copies."""
        return variant


def obstacle_to_lanes(loop: Loop, nest: Nest, grouping: Grouping) -> str | None:
    emit = nest.builder()
    count = canonical_count(loop, emit)
    if count is None or step_of(count.phi, emit) is None:
        return f"L{loop.label} is not a counted loop, or has been unrolled already"
    reductions = _reductions(loop, nest, grouping)
    gathering = {reduction.phi.id for reduction in reductions}
    if any(step_of(phi, emit) is None and phi.id not in gathering for phi in loop.phis):
        return f"L{loop.label} carries a value that is neither a counter nor a reduction"
    if nest.outliving(loop) - {reduction.update.id for reduction in reductions}:
        return f"a value of L{loop.label} is used after it"
    if any(op.size and OPCODES[op.opcode].writes for op in loop.defined.values()):
        return "it stores parts of words, which two lanes could share"
    return reversal(carried_dependence(loop, nest))


def _reductions(loop: Loop, nest: Nest, grouping: Grouping) -> list[Reduction]:
    """Give the reductions whose terms may be taken in any order. Among equal minima, the order decides the place."""
    found = reductions_of(loop, nest.builder(), nest.outliving(loop), grouping)
    return [reduction for reduction in found if not reduction.companions]


def _existence(count: Count, lanes: int, emit: Builder) -> list[tuple[Operand, ...]]:
    """Give for each lane the conditions under which the loop has an iteration for it."""
    if count.trips:
        return [()] * lanes
    length = count.distance(emit, count.phi.operands[0], count.bound)
    return [(), *((emit("icmp_ule", number, length),) for number in range(1, lanes))]


def _first_values(loop: Loop, number: int, reductions: Sequence[Reduction], emit: Builder) -> dict[int, Operand]:
    """Give the first value of each phi in the lane with this number, from 0."""
    if not number:
        return {phi.id: phi.operands[0] for phi in loop.phis}
    steps = {phi: step for phi in loop.phis if (step := step_of(phi, emit))}
    counters = {phi.id: plus(emit, phi.operands[0], step * number) for phi, step in steps.items()}
    return counters | {reduction.phi.id: reduction.identity for reduction in reductions}


def _lane(loop: Loop, count: Count, firsts: dict[int, Operand], number: int, lanes: int, emit: Builder) -> Loop:
    """Give the loop with counters that step over the other lanes' iterations. It still has the ids of the original."""
    phis: list[Op] = []
    for phi in loop.phis:
        step = step_of(phi, emit)
        phis.append(phi.reading((firsts[phi.id], plus(emit, phi.ref, step * lanes) if step else phi.operands[1])))
    if count.trips:
        trips: float = len(range(number, count.trips, lanes))
        again = emit("icmp_ne", count.phi.ref, plus(emit, firsts[count.phi.id], count.step * lanes * (int(trips) - 1)))
    else:
        trips = max((loop.trips + (lanes - 1) / 2) / lanes, 1)
        again = emit("icmp_ule", lanes, count.distance(emit, count.phi.ref, count.bound))
    body = (*drained(emit, ()), *loop.body)
    return replace(loop, phis=tuple(phis), body=body, again=(again,), trips=trips, lane=number + 1)
