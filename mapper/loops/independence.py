"""Loops whose iterations do not depend on each other through memory.

The addresses need not show it: the source may promise it, or a primitive may have proved it before it obscured them.
Each access of such a loop then carries an `Independence`, which the dependence test believes.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Guarded, Item, Loop, Nest, loops_of
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Independence, Op


def carried_dependence(loop: Loop, nest: Nest) -> tuple[Op, Op] | None:
    """Find two accesses by which one iteration of a loop may depend on another."""

    def is_earlier(first: Instance, second: Instance) -> list[str]:
        return [f"{first.iteration(loop)} < {second.iteration(loop)}"]

    return analyses_of(nest).dependences.find([loop], [loop], nest.depth_of(loop), is_earlier)


def marked_independent(loop: Loop, among: Callable[[Op], bool] = is_access) -> Loop:
    """Note that a loop's iterations are independent, on those of its accesses that `among` accepts."""

    def marked(item: Item) -> Item:
        if isinstance(item, Loop):
            return replace(item, body=tuple(map(marked, item.body)))
        if not is_access(item.op) or not among(item.op):
            return item
        others = (each for each in item.op.independence if each.loop != loop.label)
        return Guarded(replace(item.op, independence=(*others, Independence(loop.label))), item.guard)

    return replace(loop, body=tuple(map(marked, loop.body)))


def in_copy(op: Op, label: int, inner_labels: Collection[int], number: int, copies: int) -> tuple[Independence, ...]:
    """Give the facts of an op's copy with this number, when a loop is unrolled or jammed."""

    def renumbered(fact: Independence) -> Independence:
        if fact.loop == label:
            return fact._replace(copy=fact.copy * copies + number)
        if fact.loop in inner_labels:
            return fact._replace(family=fact.family * copies + number)
        return fact

    return tuple(map(renumbered, op.independence))


def keeping_independence(nest: Nest, holds: Callable[[Op, Independence], bool]) -> Nest:
    """Give the nest with only those facts that still hold, and whose loops still exist."""
    if not any(op.independence for op in nest.by_id.values()):
        return nest
    labels = {loop.label for loop in loops_of(nest.body)}

    def kept(op: Op) -> tuple[Independence, ...]:
        return tuple(fact for fact in op.independence if fact.loop in labels and holds(op, fact))

    if all(kept(op) == op.independence for op in nest.by_id.values()):
        return nest
    return nest.rewritten(lambda op, _: replace(op, independence=kept(op)) if op.independence else None)
