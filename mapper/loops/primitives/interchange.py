"""Interchange: an innermost loop changes places with the loop around it, which holds nothing else."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.analysis.instances import Instance
from mapper.analysis.polyhedra import Polyhedra
from mapper.ir.nest import Guarded, Item, Loop, Nest, guard_of, loops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Ref
from mapper.loops.counters import canonical_count, step_of


def interchange(nest: Nest) -> Nest:
    """Wherever it is allowed. What the outer loop did on its own is then done in every trip."""
    test = Polyhedra(nest)
    chosen = {loop.identity for loop in loops_of(nest.body) if _is_allowed(loop, nest, test)}

    def change(outer: Loop, _: int) -> Iterator[Item]:
        if outer.identity not in chosen:
            yield outer
            return
        (inner,) = loops_of(outer.body)
        at = outer.body.index(inner)
        steering = {x.id for x in (*inner.again, *(phi.operands[1] for phi in inner.phis)) if isinstance(x, Ref)}
        counting = [Guarded(item.op, ()) for item in inner.body if isinstance(item, Guarded) and item.op.id in steering]
        work = [item for item in inner.body if isinstance(item, Guarded) and item.op.id not in steering]
        swapped = replace(outer, guard=(), body=(*outer.body[:at], *work, *outer.body[at + 1 :]))
        yield replace(inner, guard=guard_of((*outer.guard, *inner.guard)), body=(*counting, swapped))

    return nest.with_loops(change)


def _is_allowed(outer: Loop, nest: Nest, test: Polyhedra) -> bool:
    emit, inside = nest.builder(), list(loops_of(outer.body))
    if len(inside) != 1 or nest.outliving(outer) or nest.outliving(inner := inside[0]):
        return False
    count = canonical_count(inner, emit)
    if (
        not count
        or not canonical_count(outer, emit)
        or any(step_of(x, emit) is None for x in (*outer.phis, *inner.phis))
    ):
        return False
    if any(map(outer.varies, (count.bound, *inner.guard))):
        return False
    others = [item for item in outer.body if isinstance(item, Guarded) and is_access(item.op)]
    if any(outer.varies(phi.operands[0]) for phi in inner.phis) or any(OPCODES[x.op.opcode].writes for x in others):
        return False
    depth = len(test.values.loop_places[outer.identity].loops)

    def is_crossed(a: Instance, b: Instance) -> list[str]:
        return [f"{a.trip(outer)} < {b.trip(outer)} and {a.trip(inner)} > {b.trip(inner)}"]

    return not any(test.rivals(others, [inner])) and not any(
        test.may_depend(first, second, depth, is_crossed) for first, second in test.rivals([inner], [inner])
    )
