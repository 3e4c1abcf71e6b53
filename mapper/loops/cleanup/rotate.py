"""Loop rotation: a loop that tests at the top tests at the bottom instead.

That saves the iteration in which the test fails.

    while test(i):   ->   if test(i):
      body                  do body while test(i)

The ops that lead up to the test are its *head*. They run once before the loop, and again at the end of each iteration.
"""

from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.nest import Copier, Guarded, Item, Loop, Nest, drained, guard_of, named
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import TRUE, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.counters import counted_test, counting_ops


def rotate(nest: Nest) -> Nest:
    """Rotate the loops that test at the top.

    An outermost loop that is not counted stays as it is, since one iteration is all that it could save.
    """
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> Iterator[Item]:
        head = counting_ops(loop)
        if _tests_at_the_top(loop, head, nest.outliving(loop)) and (depth or counted_test(loop, emit)):
            yield from _rotated(loop, head, emit)
        else:
            yield loop

    return nest.with_loops(change)


def _tests_at_the_top(loop: Loop, head: list[Guarded], outliving: set[int]) -> bool:
    """Say whether the test is in the head and guards all the rest, and only the head's values are used afterwards."""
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
