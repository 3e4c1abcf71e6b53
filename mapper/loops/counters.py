"""Counted loops. In their *canonical* form the test is `counter != its last value`, which needs no add before it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mapper.ir.nest import Guarded, Item, Loop, Nest, drained
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import TRUE, Const, Op, Operand, const
from mapper.ir.rewrite import Builder, folded
from mapper.ir.types import I1, I32, bits, is_integer, is_pointer

_TESTS = ("icmp_ne", "icmp_slt", "icmp_sle", "icmp_ult", "icmp_ule")


@dataclass(frozen=True)
class Count:
    """The loop goes on while `test` holds, which compares `phi + ahead` with `bound`."""

    phi: Op
    step: int
    test: Op
    ahead: int
    bound: Operand

    @property
    def direction(self) -> int:
        return 1 if self.step > 0 else -1

    @property
    def is_canonical(self) -> bool:
        return self.test.opcode == "icmp_ne" and not self.ahead and (abs(self.step) == 1 or self.trips is not None)

    @property
    def trips(self) -> int | None:
        """The trip count of a canonical loop whose bounds are constants."""
        first = self.phi.operands[0]
        if not isinstance(first, Const) or not isinstance(self.bound, Const):
            return None
        distance = const((self.bound.value - first.value) * self.direction, first.type).value
        steps, rest = divmod(distance, abs(self.step))
        return None if rest else steps + 1

    def distance(self, emit: Builder, earlier: Operand, later: Operand) -> Operand:
        """Emit how far the counter moves from one value to another."""
        larger, smaller = (later, earlier) if self.step > 0 else (earlier, later)
        return emit("sub", larger, smaller, type=I32 if is_pointer(self.phi.type) else self.phi.type)


def canonical_counts(nest: Nest) -> Nest:
    """Bring each counted loop into the canonical form, where its last value can be computed."""
    emit = nest.builder()

    def change(loop: Loop, _: int) -> Iterator[Item]:
        emit.line, emit.made = loop.line, []
        count = counted_test(loop, emit)
        last = _last_value(count, loop, emit) if count else None
        if count and last:
            yield from drained(emit, loop.guard)
            again = emit("icmp_ne", count.phi.ref, last)
            trips = replace(count, bound=last).trips or loop.trips
            loop = replace(loop, body=(*loop.body, *drained(emit, ())), again=(again,), trips=trips)
        yield loop

    return nest.with_loops(change)


def counted_test(loop: Loop, emit: Builder) -> Count | None:
    """Recognise a loop whose one test compares a counter with a bound that it moves towards."""
    test = emit.source(loop.again[0], *_TESTS) if len(loop.again) == 1 else None
    if test is None:
        return None
    smaller, larger = test.operands
    for moving, bound, must_grow in ((smaller, larger, True), (larger, smaller, False)):
        base, ahead = _base_and_offset(emit, moving)
        phi = next((phi for phi in loop.phis if phi.ref == base), None)
        if phi and not loop.varies(bound) and phi.type != I1:
            source, step = _base_and_offset(emit, phi.operands[1])
            if source == base and step and (test.opcode == "icmp_ne" or (step > 0) == must_grow):
                return Count(phi, step, test, ahead, bound)
    return None


def canonical_count(loop: Loop, emit: Builder) -> Count | None:
    count = counted_test(loop, emit)
    return count if count and count.is_canonical else None


def constant_trips(loop: Loop, emit: Builder) -> int | None:
    count = canonical_count(loop, emit)
    return count.trips if count else None


def step_of(phi: Op, emit: Builder) -> int | None:
    """Give the constant by which a phi grows in each iteration, if it is a counter of at least 32 bits."""
    source, step = _base_and_offset(emit, phi.operands[1])
    return step if source == phi.ref and step and bits(phi.type) >= 32 else None


def why_not_plainly_counted(loop: Loop, nest: Nest) -> str | None:
    """Say what keeps a loop's iterations from being rearranged, apart from memory. Give None if nothing does."""
    emit = nest.builder()
    if not canonical_count(loop, emit):
        return f"L{loop.label} is not a counted loop"
    if any(step_of(phi, emit) is None for phi in loop.phis):
        return f"L{loop.label} carries a value that is no counter from one iteration to the next"
    if nest.outliving(loop):
        return f"a value of L{loop.label} is used after it"
    return None


def counting_ops(loop: Loop) -> list[Guarded]:
    """Give the pure ops of the body that follow from the phis alone, without their guards."""
    known, found = {phi.id for phi in loop.phis}, []
    for op in (item.op for item in loop.ops):
        if is_pure(op) and all(ref.id in known or not loop.varies(ref) for ref in op.refs):
            known.add(op.id)
            found.append(Guarded(op, ()))
    return found


def plus(emit: Builder, value: Operand, amount: int) -> Operand:
    if is_pointer(value.type):
        return emit("gep", value, const(amount, I32), type=value.type)
    return emit("add", value, amount)


def _last_value(count: Count, loop: Loop, emit: Builder) -> Operand | None:
    """Emit the value that the counter has in the last iteration."""
    first, step, opcode = count.phi.operands[0], count.step, count.test.opcode
    if opcode != "icmp_ne" and not _holds_on_entry(count, loop, emit):
        return None
    # The test first fails when the counter is so far past the bound.
    past = count.direction - count.ahead if opcode.endswith("le") else -count.ahead
    if abs(step) == 1:
        return plus(emit, count.bound, past)
    if not isinstance(first, Const) or not isinstance(count.bound, Const):
        return None
    distance = const((count.bound.value + past - first.value) * count.direction, first.type).signed
    misses_its_bound = distance < 0 or (opcode == "icmp_ne" and distance % step != 0)
    may_wrap = max(abs(count.bound.signed), abs(step)) >= 1 << (bits(first.type) - 2)
    passes_zero = opcode.startswith("icmp_u") and count.bound.signed + min(step, 0) < 0
    if misses_its_bound or may_wrap or passes_zero:
        return None
    steps = (distance + abs(step) - 1) // abs(step)
    return plus(emit, first, steps * step)


def _holds_on_entry(count: Count, loop: Loop, emit: Builder) -> bool:
    """Say whether the counter starts on the right side of its bound, so that it must meet it."""
    base, offset = _base_and_offset(emit, count.phi.operands[0])
    start = _folded(base, offset + count.ahead - count.step)
    if isinstance(base, Const) and isinstance(count.bound, Const):
        operands = (start[0], count.bound) if count.step > 0 else (count.bound, start[0])
        return folded(count.test.reading(operands)) == TRUE
    for condition in loop.guard:
        if guard := emit.source(condition, count.test.opcode):
            moving, bound = guard.operands if count.step > 0 else reversed(guard.operands)
            if bound == count.bound and _folded(*_base_and_offset(emit, moving)) == start:
                return True
    return False


def _base_and_offset(emit: Builder, value: Operand) -> tuple[Operand, int]:
    """Split a value into another and a constant that is added to it."""
    op = emit.source(value, "add", "gep")
    if op and len(op.operands) == 2 and isinstance(op.operands[1], Const) and is_integer(op.operands[1].type):
        stride = op.strides[0] if op.strides else 1
        return op.operands[0], op.operands[1].signed * stride
    return value, 0


def _folded(base: Operand, offset: int) -> tuple[Operand, int]:
    """Put `base + offset` into a form that can be compared: a constant base absorbs the offset."""
    return (const(base.value + offset, base.type), 0) if isinstance(base, Const) else (base, offset)
