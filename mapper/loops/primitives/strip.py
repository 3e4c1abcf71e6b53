"""`strip(L, length)`: a loop runs in strips of at most so many iterations. This is also called strip-mining.

    for i in 0..n:        ->   for s in 0..n step 256:
      body(i)                    for j in 0..min(n - s, 256):
                                   body(s + j)

The inner loop keeps the label, and the one around it gets a new one. The order of the ops stays, so it is legal for
any loop whose length is known when it begins.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from mapper.ir.nest import Item, Loop, Nest, drained, loops_of, named
from mapper.ir.ops import Const, Independence, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, bits, is_pointer
from mapper.loops.body_cut import with_facts
from mapper.loops.cleanup.single_trips import without_single_trips
from mapper.loops.counters import Count, counted_test, plus, step_of
from mapper.loops.independence import carried_dependence, marked_independent
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant

_LONGEST = 2**16


@dataclass(frozen=True)
class Strip(LoopPrimitive):
    length: int

    name = "strip"
    saying = "loops strip-mined"

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not 2 <= self.length <= _LONGEST:
            return f"the length must be from 2 to {_LONGEST}"
        if not can_be_stripped(loop, variant.nest):
            return f"the length of L{loop.label} is not known when it begins"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        nest, emit = variant.nest, variant.nest.builder()
        emit.line, count = loop.line, counted_test(loop, emit)
        assert count is not None
        last = _last_iteration(count, emit)
        last_strip = emit("udiv", last, self.length)
        yield from drained(emit, loop.guard)

        strip = Ref(emit.fresh_id(), last.type)
        start = emit("mul", strip, self.length)
        # A counter of one word is computed from the iteration's number. Other phis are handed from strip to strip.
        counters = [phi for phi in loop.phis if step_of(phi, emit) and bits(phi.type) == 32]
        firsts = {phi.id: _advanced(emit, phi, phi.operands[0], emit.convert(start, I32)) for phi in counters}
        handed_on = {phi.id: replace(phi, id=emit.fresh_id()) for phi in loop.phis if phi.id not in firsts}
        firsts |= {id: phi.ref for id, phi in handed_on.items()}
        last_in_strip = self._last_in_strip(emit, last, start)
        head = drained(emit, ())

        strips = ceil(loop.trips / self.length)
        # The proof that iterations are independent may rest on the loop's bound, which strips hide.
        noted = loop if carried_dependence(loop, nest) else marked_independent(loop)
        inner = _counted_anew(noted, counters, firsts, last_in_strip, emit)
        inner = replace(inner, guard=(), trips=loop.trips / strips, chance=1.0)
        own = Op(strip.id, "phi", (const(0, strip.type), emit("add", strip, 1)), strip.type, loop.line)
        again = emit("icmp_ne", strip, last_strip)
        label = 1 + max(each.label for each in loops_of(nest.body))

        def for_both_loops(fact: Independence) -> list[Independence]:
            return [fact, fact._replace(loop=label)] if fact.loop == loop.label else [fact]

        body = with_facts((*head, inner, *drained(emit, ())), for_both_loops)
        phis = (own, *handed_on.values())
        yield replace(loop, phis=phis, body=body, again=(again,), trips=strips, label=label, identity=object())

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.then("single-trips", without_single_trips).cleaned_up().recounted()

    def _last_in_strip(self, emit: Builder, last: Operand, start: Operand) -> Operand:
        """Emit the number of a strip's last iteration, counted from the strip's start."""
        if isinstance(last, Const) and (last.value + 1) % self.length == 0:
            return const(self.length - 1, I32)
        left = emit("sub", last, start)
        return emit.convert(emit("sel", emit("icmp_ult", left, self.length - 1), left, self.length - 1), I32)


def can_be_stripped(loop: Loop, nest: Nest) -> bool:
    """Say whether a loop's length can be computed before it begins."""
    count = counted_test(loop, nest.builder())
    if count is None or count.is_canonical:
        return count is not None
    if count.test.opcode == "icmp_ne" or bits(count.phi.type) < 32 or "no_overflow" in nest.signature.relaxed:
        return False
    # The counter steps over its bound, and must not wrap when it does. The requirement says so of signed numbers.
    first = count.phi.operands[0]
    starts_low = is_pointer(first.type) or (isinstance(first, Const) and first.signed >= 0)
    return count.test.opcode.startswith("icmp_s") or (starts_low and count.step > 0 and count.ahead >= 0)


def _last_iteration(count: Count, emit: Builder) -> Operand:
    """Emit the number of a loop's last iteration, counted from 0. It is unsigned, and has at least 32 bits."""
    if count.is_canonical and count.trips:
        return const(count.trips - 1, I32 if count.trips <= 2**32 else count.phi.type)
    tested = plus(emit, count.phi.operands[0], count.ahead)  # what the first iteration compares with the bound
    distance = count.distance(emit, tested, count.bound)
    if count.is_canonical:
        return distance if bits(distance.type) >= 32 else emit.convert(distance, I32)
    goes_on = emit(count.test.opcode, *((tested, count.bound) if count.step > 0 else (count.bound, tested)))
    if count.test.opcode.endswith("lt"):
        distance = emit("add", distance, -1)
    return emit("sel", goes_on, emit("add", emit("udiv", distance, abs(count.step)), 1), 0)


def _advanced(emit: Builder, counter: Op, value: Operand, iterations: Operand) -> Operand:
    """Emit what becomes of a counter's value in so many iterations."""
    distance = emit("mul", iterations, step_of(counter, emit) or 0)
    return emit("gep" if is_pointer(counter.type) else "add", value, distance)


def _counted_anew(loop: Loop, counters: list[Op], firsts: dict[int, Operand], last: Operand, emit: Builder) -> Loop:
    """Give the loop with one counter from 0 to `last` in place of these, and with other first values of its phis."""
    own = Ref(emit.fresh_id(), I32)
    for counter in counters:
        named(emit, counter, _advanced(emit, counter, firsts[counter.id], own))
    head = drained(emit, ())
    phis = [phi.reading((firsts[phi.id], phi.operands[1])) for phi in loop.phis if phi not in counters]
    phis.append(Op(own.id, "phi", (const(0, I32), emit("add", own, 1)), I32, loop.line))
    again = emit("icmp_ne", own, last)
    return replace(loop, phis=tuple(phis), body=(*head, *loop.body, *drained(emit, ())), again=(again,))
