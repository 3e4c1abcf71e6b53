"""A loop that runs once becomes straight code."""

from collections.abc import Iterable, Iterator

from mapper.ir.nest import Copier, Item, Loop, Nest, drained, named
from mapper.ir.ops import FALSE
from mapper.ir.rewrite import Builder
from mapper.loops.counters import constant_trips


def without_single_trips(nest: Nest) -> Nest:
    emit = nest.builder()

    def change(loop: Loop, _: int) -> Iterable[Item]:
        runs_once = FALSE in loop.again or constant_trips(loop, emit) == 1
        keeps_its_phase = loop.is_idle or loop.lane
        return straight_code(loop, 1, emit) if runs_once and not keeps_its_phase else [loop]

    return nest.with_loops(change)


def straight_code(loop: Loop, trips: int, emit: Builder) -> Iterator[Item]:
    """Give a copy of the body for each iteration. The values of the last copy take the ids that the loop's had."""
    values = {phi.id: phi.operands[0] for phi in loop.phis}
    for _ in range(trips):
        copier = Copier(emit, values)
        yield from copier.copy(loop.body, loop.guard)
        values = {phi.id: copier(phi.operands[1]) for phi in loop.phis}
    for op in loop.defined.values():
        if op.type:
            named(emit, op, copier(op.ref))
    yield from drained(emit, loop.guard)
