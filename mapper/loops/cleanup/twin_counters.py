"""A loop that counts up and down at the same pace keeps only the counter that its test reads.

    i = start; left = n             ->   left = n
    do:                                  do:
      a[i] = 0                             a[start + n - left] = 0
      i += 4; left -= 4                    left -= 4

Unrolling makes such twins. In a flattened nest, each counter of an inner loop takes a phi, an add and a select or two.
"""

from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.nest import Item, Loop, Nest, drained, named
from mapper.ir.ops import Op, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import step_of


def without_twin_counters(nest: Nest) -> Nest:
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> Iterator[Item]:
        tested = _tested_counter(loop, emit) if depth else None
        step = step_of(tested, emit) if tested else None
        twins = [phi for phi in loop.phis if step and phi.type == I32 and step_of(phi, emit) == -step]
        if tested is None or not twins:
            yield loop
            return
        emit.line = loop.line
        sums = [_sum(emit, twin.operands[0], tested.operands[0]) for twin in twins]
        yield from drained(emit, loop.guard)
        for twin, total in zip(twins, sums, strict=True):
            named(emit, twin, emit("sub", total, tested.ref))
        phis = tuple(phi for phi in loop.phis if phi not in twins)
        yield replace(loop, phis=phis, body=(*drained(emit, ()), *loop.body))

    changed = nest.with_loops(change)
    return nest if changed.body == nest.body else cleaned(changed)


def _tested_counter(loop: Loop, emit: Builder) -> Op | None:
    """Give the phi that an unrolled loop's one test compares with a constant."""
    test = emit.source(loop.again[0], "icmp_ule") if len(loop.again) == 1 else None
    return next((phi for phi in loop.phis if test and phi.ref == test.operands[1] and phi.type == I32), None)


def _sum(emit: Builder, start: Operand, length: Operand) -> Operand:
    """Emit `start + length`, which needs no op if the length was computed as `end - start`."""
    difference = emit.source(length, "sub")
    if difference and difference.operands[1] == start:
        return difference.operands[0]
    return emit("add", start, length)
