"""Loops whose iterations do not depend on each other through memory.

The addresses need not show it: the source may promise it, or a primitive may have proved it before it obscured them.
Each access of such a loop then carries an `Independence`, which the dependence test believes.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from mapper.analysis.context import Analyses, analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Guarded, Item, Loop, Nest, loops_of
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Independence, Op

_MOST_PAIRS = 1000  # a loop with more pairs of conflicting accesses is not tested unless a primitive needs that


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


def with_independence_noted(nest: Nest) -> Nest:
    """Mark every loop that the dependence test shows to be independent.

    After tiling, the test has many more pairs to ask about, and guards and products hide what it could see before.
    """
    return _noted(analyses_of(nest))


@lru_cache(maxsize=16)
def _noted(analyses: Analyses) -> Nest:
    nest = analyses.code
    assert isinstance(nest, Nest)

    def is_independent(loop: Loop) -> bool:
        pairs = list(islice(analyses.dependences.conflicting_pairs([loop], [loop]), _MOST_PAIRS + 1))
        return 0 < len(pairs) <= _MOST_PAIRS and carried_dependence(loop, nest) is None

    independent = {loop.identity for loop in loops_of(nest.body) if is_independent(loop)}
    if not independent:
        return nest
    return nest.with_loops(lambda loop, _: [marked_independent(loop) if loop.identity in independent else loop])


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
