"""Distribution: a loop around several loops becomes a loop around each."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.analysis.polyhedra import Polyhedra
from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest, loops_of, ops_of, reads_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Ref
from mapper.loops.counters import canonical_count, step_of


def distribute(nest: Nest) -> Nest:
    while True:
        test, loops = Polyhedra(nest), reversed(list(loops_of(nest.body)))
        if (cut := next(((loop, at) for loop in loops for at in _cuts(loop, nest, test)), None)) is None:
            return nest
        nest = _cut(nest, *cut)


def _cuts(loop: Loop, nest: Nest, test: Polyhedra) -> Iterator[int]:
    """The places between two inner loops which only counters cross, and no dependence crosses backwards."""
    emit = nest.builder()
    inner = [index for index, item in enumerate(loop.body) if isinstance(item, Loop)]
    if not inner[1:] or not canonical_count(loop, emit) or nest.outliving(loop):
        return
    if any(step_of(phi, emit) is None for phi in loop.phis):
        return
    depth, repeated = len(test.values.loop_places[loop.identity].loops), {item.op.id for item in _counting(loop)}
    for at in range(inner[0] + 1, inner[-1] + 1):
        first, second = loop.body[:at], loop.body[at:]
        own = {op.id for op in ops_of(first)} - repeated
        if not any(isinstance(x, Ref) and x.id in own for x in (*reads_of(second), *_guards(second))) and not any(
            test.may_depend(later, earlier, depth, lambda a, b: [f"{a.trip(loop)} < {b.trip(loop)}"])
            for later, earlier in test.rivals(second, first)
        ):
            yield at


def _guards(items: tuple[Item, ...]) -> list[object]:
    bodies = (items, *(loop.body for loop in loops_of(items)))
    return [condition for body in bodies for item in body for condition in item.guard]


def _counting(loop: Loop) -> list[Guarded]:
    """The ops of the body that follow from the counters alone."""
    known, found = {phi.id for phi in loop.phis}, []
    for item in loop.body:
        op = item.op if isinstance(item, Guarded) else None
        if op and is_pure(op) and all(ref.id in known or not loop.varies(ref) for ref in op.refs):
            known.add(op.id)
            found.append(Guarded(op, ()))
    return found


def _cut(nest: Nest, loop: Loop, at: int) -> Nest:
    counting = _counting(loop)
    ids = {item.op.id for item in counting}
    first, second = (
        replace(loop, body=(*counting, *(x for x in part if isinstance(x, Loop) or x.op.id not in ids)))
        for part in (loop.body[:at], loop.body[at:])
    )
    halves = [first, *Copier(nest.builder(), {}).copy([second])]
    return nest.with_loops(lambda each, _: halves if each.identity is loop.identity else [each]).without_dead_ops()
