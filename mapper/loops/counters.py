"""Counted loops. Their test becomes `counter != its last value`, which needs no add before it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mapper.ir.nest import Item, Loop, Nest, drained
from mapper.ir.ops import TRUE, Const, Op, Operand, const
from mapper.ir.rewrite import Builder, folded
from mapper.ir.types import I1, bits, is_integer, is_pointer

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
    def is_canonical(self) -> bool:
        return self.test.opcode == "icmp_ne" and not self.ahead and (abs(self.step) == 1 or self.trips is not None)

    @property
    def trips(self) -> int | None:
        """Of a canonical count between constants."""
        first = self.phi.operands[0]
        if not isinstance(first, Const) or not isinstance(self.bound, Const):
            return None
        steps, rest = divmod(
            const((self.bound.value - first.value) * (1 if self.step > 0 else -1), first.type).value, abs(self.step)
        )
        return None if rest else steps + 1


def counted_test(loop: Loop, emit: Builder) -> Count | None:
    test = emit.source(loop.again[0], *_TESTS) if len(loop.again) == 1 else None
    for side, (moving, bound) in enumerate((test.operands, test.operands[::-1]) if test else ()):
        base, ahead = _offset(emit, moving)
        phi = next((phi for phi in loop.phis if phi.ref == base), None)
        if test and phi and not loop.varies(bound) and phi.type != I1:
            source, step = _offset(emit, phi.operands[1])
            is_towards_bound = test.opcode == "icmp_ne" or (step > 0) == (side == 0)
            if source == base and step and is_towards_bound:
                return Count(phi, step, test, ahead, bound)
    return None


def canonical_counts(nest: Nest) -> Nest:
    emit = nest.builder()

    def change(loop: Loop, _: int) -> Iterator[Item]:
        emit.line, emit.made = loop.line, []
        count = counted_test(loop, emit)
        last = count and _last_value(count, loop, emit)
        if count and last:
            yield from drained(emit, loop.guard)
            again = emit("icmp_ne", count.phi.ref, last)
            trips = replace(count, bound=last).trips or loop.trips
            loop = replace(loop, body=(*loop.body, *drained(emit, ())), again=(again,), trips=trips)
        yield loop

    return nest.with_loops(change)


def _last_value(count: Count, loop: Loop, emit: Builder) -> Operand | None:
    """The counter's value in the last trip."""
    first, step, opcode = count.phi.operands[0], count.step, count.test.opcode
    direction = 1 if step > 0 else -1
    if opcode != "icmp_ne" and not _holds_on_entry(count, loop, emit):
        return None
    reach = direction * opcode.endswith("le") - count.ahead  # the first value at which the test fails, past the bound
    if abs(step) == 1:
        return plus(emit, count.bound, reach)
    if not isinstance(first, Const) or not isinstance(count.bound, Const):
        return None
    distance = const((count.bound.value + reach - first.value) * direction, first.type).signed
    limit = 1 << bits(first.type) - 2
    if distance < 0 or (opcode == "icmp_ne" and distance % step) or max(abs(count.bound.signed), abs(step)) >= limit:
        return None
    if opcode.startswith("icmp_u") and count.bound.signed + min(step, 0) < 0:
        return None
    return plus(emit, first, -(-distance // abs(step)) * step)


def _holds_on_entry(count: Count, loop: Loop, emit: Builder) -> bool:
    """Whether the counter starts on the right side of its bound, so that it must meet it."""
    base, offset = _offset(emit, count.phi.operands[0])
    offset += count.ahead - count.step
    order = 1 if count.step > 0 else -1
    if isinstance(base, Const) and isinstance(count.bound, Const):
        return folded(count.test.reading((const(base.value + offset, base.type), count.bound)[::order])) == TRUE
    start = _normal(base, offset)
    for condition in loop.guard:
        if guard := emit.source(condition, count.test.opcode):
            moving, bound = guard.operands[::order]
            if bound == count.bound and _normal(*_offset(emit, moving)) == start:
                return True
    return False


def canonical_count(loop: Loop, emit: Builder) -> Count | None:
    count = counted_test(loop, emit)
    return count if count and count.is_canonical else None


def step_of(phi: Op, emit: Builder) -> int | None:
    """The constant by which a phi grows in each trip, if it is an induction."""
    source, step = _offset(emit, phi.operands[1])
    return step if source == phi.ref and step and bits(phi.type) >= 32 else None


def plus(emit: Builder, value: Operand, amount: int) -> Operand:
    if is_pointer(value.type):
        return emit("gep", value, const(amount, "i32"), type=value.type)
    return emit("add", value, amount)


def _offset(emit: Builder, value: Operand) -> tuple[Operand, int]:
    op = emit.source(value, "add", "gep")
    if op and len(op.operands) == 2 and isinstance(op.operands[1], Const) and is_integer(op.operands[1].type):
        return op.operands[0], op.operands[1].signed * (op.strides or (1,))[0]
    return value, 0


def _normal(base: Operand, offset: int) -> tuple[Operand, int]:
    return (const(base.value + offset, base.type), 0) if isinstance(base, Const) else (base, offset)
