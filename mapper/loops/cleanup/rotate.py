"""A loop that tests at the top tests at the bottom instead, which saves the pass in which the test fails."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest, drained, guard_of, named
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import TRUE, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.counters import counted_test


def rotate(nest: Nest) -> Nest:
    """An outermost loop that is not counted stays: one pass is all that it could save."""
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> Iterator[Item]:
        head = _head(loop)
        if _tests_at_the_top(loop, head, nest.outliving(loop)) and (depth or counted_test(loop, emit)):
            yield from _rotated(loop, head, emit)
        else:
            yield loop

    return nest.with_loops(change)


def _head(loop: Loop) -> list[Guarded]:
    """The ops that follow from the phis alone."""
    known, head = {phi.id for phi in loop.phis}, []
    for item in loop.body:
        if isinstance(item, Loop) or not is_pure(item.op):
            continue
        if all(ref.id in known or not loop.varies(ref) for ref in item.op.refs):
            known.add(item.op.id)
            head.append(Guarded(item.op, ()))
    return head


def _tests_at_the_top(loop: Loop, head: list[Guarded], outliving: set[int]) -> bool:
    early = {phi.id for phi in loop.phis} | {item.op.id for item in head}
    match loop.again:
        case [Ref(id) as test] if id in early and outliving <= early:
            return all(test in item.guard or (isinstance(item, Guarded) and is_pure(item.op)) for item in loop.body)
    return False


def _rotated(loop: Loop, head: list[Guarded], emit: Builder) -> Iterator[Item]:
    (test,) = loop.again
    assert isinstance(test, Ref)
    emit.line = loop.line
    before = Copier(emit, {phi.id: phi.operands[0] for phi in loop.phis})
    yield from before.copy(head, loop.guard)
    inside = Copier(emit, {test.id: TRUE})
    (copy,) = inside.copy([replace(loop, guard=())])
    assert isinstance(copy, Loop)
    following: dict[int, Operand] = {phi.id: inside(phi.operands[1]) for phi in loop.phis}
    after = Copier(emit, following)
    body = (*copy.body, *after.copy(head))
    yield replace(copy, guard=guard_of((*loop.guard, before(test))), body=body, again=guard_of([after(test)]))
    for phi in loop.phis:
        named(emit, phi, emit("sel", before(test), following[phi.id], phi.operands[0]))
    yield from drained(emit, loop.guard)
    yield from (Guarded(item.op, loop.guard) for item in head)
