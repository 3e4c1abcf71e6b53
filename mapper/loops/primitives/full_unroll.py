"""Unrolling loops away altogether."""

from collections.abc import Collection, Iterator

from mapper.ir.nest import Copier, Item, Loop, Nest, drained, named
from mapper.ir.ops import FALSE
from mapper.loops.counters import canonical_count


def unroll_away(nest: Nest, labels: Collection[int] = ()) -> Nest:
    """Loops of one trip become straight code, and so do those with these labels, whose length must be known."""
    emit = nest.builder()

    def change(loop: Loop, _: int) -> Iterator[Item]:
        count = canonical_count(loop, emit)
        trips = 1 if FALSE in loop.again else count.trips if count else None
        if not trips or (trips > 1 and loop.label not in labels):
            yield loop
            return
        values = {phi.id: phi.operands[0] for phi in loop.phis}
        for _ in range(trips):
            copier = Copier(emit, values)
            yield from copier.copy(loop.body, loop.guard)
            values = {phi.id: copier(phi.operands[1]) for phi in loop.phis}
        for op in loop.defined.values():
            if op.type:
                named(emit, op, copier(op.ref))
        yield from drained(emit, loop.guard)

    return nest.with_loops(change)
