"""Fusion: two loops in a row with the same trips become one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from mapper.analysis.polyhedra import Polyhedra
from mapper.ir.nest import Guarded, Item, Loop, Nest, loops_of, reads_of
from mapper.ir.ops import Op
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_count

Body = tuple[Item, ...]


def fuse_loops(nest: Nest) -> Nest:
    while fused := next(_fusions(nest, Polyhedra(nest)), None):
        nest = cleaned(fused)
    return nest


def _fusions(nest: Nest, test: Polyhedra) -> Iterator[Nest]:
    for outer in (None, *loops_of(nest.body)):
        body = outer.body if outer else nest.body
        for at, to in pairwise(index for index, item in enumerate(body) if isinstance(item, Loop)):
            if joined := _joined(body[at : to + 1], nest, test):
                changed = (*body[:at], *joined, *body[to + 1 :])
                yield _with_body(nest, outer, changed) if outer else replace(nest, body=changed)


def _with_body(nest: Nest, outer: Loop, body: Body) -> Nest:
    return nest.with_loops(lambda each, _: [replace(each, body=body) if each.identity is outer.identity else each])


def _joined(items: Body, nest: Nest, test: Polyhedra) -> Body | None:
    """What stands between the two loops goes before both."""
    first, *between, second = items
    assert isinstance(first, Loop) and isinstance(second, Loop)
    emit, depth = nest.builder(), len(test.values.loop_places[first.identity].loops)
    ours, theirs = canonical_count(first, emit), canonical_count(second, emit)
    if not ours or not theirs or first.guard != second.guard:
        return None
    if (ours.phi.operands[0], ours.step, ours.bound) != (theirs.phi.operands[0], theirs.step, theirs.bound):
        return None
    guards = (c for body in (items[1:], *(each.body for each in loops_of([second]))) for x in body for c in x.guard)
    if any(map(first.varies, (*reads_of(items[1:]), *guards))):
        return None
    if any(test.may_depend(a, b, depth) for a, b in test.rivals([first], between)) or any(
        test.may_depend(earlier, later, depth, lambda a, b: [f"{b.trip(second)} < {a.trip(first)}"])
        for earlier, later in test.rivals([first], [second])
    ):
        return None
    counter = Guarded(Op(theirs.phi.id, "mov", (ours.phi.ref,), theirs.phi.type, second.line), ())
    phis = (*first.phis, *(phi for phi in second.phis if phi is not theirs.phi))
    return (*between, replace(first, phis=phis, body=(*first.body, counter, *second.body)))
