"""The few orders of a nest's loops that promise a gain, beyond those of `distribute`, `interchange` and `fuse` alone.

A *remedy* is a short schedule for a loop with a certain shortcoming. Each loop takes the first remedy that applies to
it, and if none does, the loops inside it try. Most remedies come in two forms, between which only a cost model can
choose. So there is one variant with the first form of each, and one with the second.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import prod
from typing import NamedTuple

from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.opcodes import OPCODES
from mapper.loops.affine.boundaries import borders_of
from mapper.loops.counters import step_of
from mapper.loops.independence import carried_dependence
from mapper.loops.primitives.block import Block
from mapper.loops.primitives.demote import Demote
from mapper.loops.primitives.fuse import Fuse
from mapper.loops.primitives.peel import Peel
from mapper.loops.primitives.reorder import Reorder
from mapper.loops.schedule import Primitive, Variant
from mapper.loops.skew import obstacle_to_jamming

_Remedy = Callable[[Variant, Loop], Variant | None]

_MOST_OPS = 600  # a larger nest leaves the array no room to gain from another order
_TESTED_FACTOR = 4  # a loop counts as one that can be jammed if it can be by so much
_SHIFTS = (1, 2)  # a stencil needs its radius
_WIDEST_BORDER = 2
_HOT_SHARE = 0.25  # of the iterations of the hottest loop

# The kinds of innermost loops. The best only adds to sums, of which jamming gives it many, and stores nothing.
_SERIAL, _PARALLEL, _INTERLEAVED_SUMS = range(3)


class _Merit(NamedTuple):
    """How well an innermost loop can be tiled. More is better."""

    jammable: int  # the loops around it that can be jammed
    kind: int


def orders_of(variant: Variant) -> Iterator[Variant]:
    """Give at most four variants of the whole nest, which differ from it and from each other."""
    if len(variant.nest.by_id) > _MOST_OPS:
        return
    found = [variant.nest.body]
    for changed in _attempts(variant):
        if changed.nest.body not in found:
            found.append(changed.nest.body)
            yield changed


def _attempts(variant: Variant) -> Iterator[Variant]:
    body = variant.nest.body
    in_first_forms = _remedied(variant, body, [partial(_in_blocks, 4), partial(_reordered, 0)])
    if in_first_forms.nest.body != body:  # the second forms apply only where the first ones do
        yield in_first_forms
        yield _remedied(variant, body, [partial(_in_blocks, 8), partial(_reordered, 1)])
    yield _remedied(variant, body, [_fused_with_shifts])
    yield _remedied(variant, body, [_without_borders])


def _remedied(variant: Variant, body: Iterable[Item], remedies: Sequence[_Remedy]) -> Variant:
    for label in [item.label for item in body if isinstance(item, Loop)]:
        loops = variant.nest.loops_labelled(label)
        if len(loops) == 1:
            changed = next(filter(None, (remedy(variant, loops[0]) for remedy in remedies)), None)
            variant = changed or _remedied(variant, loops[0].body, remedies)
    return variant


def _applied(variant: Variant, primitive: Primitive) -> Variant | None:
    changed = variant.where_legal(type(primitive), [primitive])
    return None if changed.nest is variant.nest else changed


def _demoted(variant: Variant, loop: Loop) -> Variant:
    for inner in loops_of(loop.body):
        while inner.is_innermost and (changed := _applied(variant, Demote(inner.label))):
            variant = changed
    return variant


def _in_blocks(size: int, variant: Variant, loop: Loop) -> Variant | None:
    """A triangle whose rows depend on each other, as in a substitution."""
    inside = list(loops_of(loop.body))
    if len(inside) != 1 or loop.trips < 2 * size or _merit([loop], variant.nest).jammable:
        return None
    return _applied(_demoted(variant, loop), Block(loop.label, size))


def _reordered(distributed: int, variant: Variant, loop: Loop) -> Variant | None:
    """A nest whose hot loops are easier to tile in isl's order."""
    if loop.is_innermost:
        return None
    before, depth = _merit([loop], variant.nest), max(map(len, _paths([loop])))
    if before == (depth - 1, _INTERLEAVED_SUMS):
        return None
    changed = _applied(_demoted(variant, loop), Reorder(loop.label, distributed))
    if changed is None:
        return None
    others = {each.label for each in loops_of(variant.nest.body)} - {each.label for each in loops_of([loop])}
    new_loops = [each for each in loops_of(changed.nest.body) if each.label not in others]
    return changed if new_loops and _merit(new_loops, changed.nest) > before else None


def _fused_with_shifts(variant: Variant, loop: Loop) -> Variant | None:
    """Sweeps in a row inside a loop, each of which would leave the slots of the others idle."""
    fused = variant
    for first, second in reversed(list(pairwise(item for item in loop.body if isinstance(item, Loop)))):
        fused = _fused_throughout(fused, first, second) or fused
    has_shift = any(isinstance(each, Fuse) and each.shift for each in fused.schedule[len(variant.schedule) :])
    return fused if has_shift else None


def _fused_throughout(variant: Variant, first: Loop, second: Loop) -> Variant | None:
    """Fuse two perfect nests at every depth, each time with the least shift that is legal."""
    ours, theirs = list(loops_of([first])), list(loops_of([second]))
    if len(ours) != len(theirs) or len(list(_paths([first, second]))) > 2:
        return None
    for one, other in zip(ours, theirs, strict=True):
        attempts = (_applied(variant, Fuse(one.label, other.label, shift)) for shift in (0, *_SHIFTS))
        if (fused := next(filter(None, attempts), None)) is None:
            return None
        variant = fused
    return variant


def _without_borders(variant: Variant, loop: Loop) -> Variant | None:
    """An innermost loop that tests in every iteration for its first or last ones."""
    first, last = borders_of(loop, variant.nest, _WIDEST_BORDER) if loop.is_innermost else (0, 0)
    if not first + last or loop.trips < 4 * (first + last):
        return None
    return _applied(variant, Peel(loop.label, first, last))


def _paths(items: Iterable[Item]) -> Iterator[list[Loop]]:
    """Give each innermost loop, after the loops around it."""
    for loop in (item for item in items if isinstance(item, Loop)):
        yield from ([[loop]] if loop.is_innermost else ([loop, *path] for path in _paths(loop.body)))


def _merit(loops: Sequence[Loop], nest: Nest) -> _Merit:
    """Give the least merit of the innermost loops that have a good share of the iterations."""
    paths = list(_paths(loops))
    iterations = [prod(loop.trips for loop in path) for path in paths]
    hot = (path for path, own in zip(paths, iterations, strict=True) if own >= _HOT_SHARE * max(iterations))
    return min(_merit_of(path, nest) for path in hot)


def _merit_of(path: list[Loop], nest: Nest) -> _Merit:
    *around, inner = path
    jammable = sum(obstacle_to_jamming(loop, nest, _TESTED_FACTOR, 0) is None for loop in around)
    emit, stores = nest.builder(), [item.op for item in inner.ops if OPCODES[item.op.opcode].writes]
    moves = [inner.varies(store.operands[-1]) for store in stores]
    if not all(moves) or any(step_of(phi, emit) is None for phi in inner.phis):
        return _Merit(jammable, _INTERLEAVED_SUMS if jammable and not any(moves) else _SERIAL)
    return _Merit(jammable, _SERIAL if carried_dependence(inner, nest) else _PARALLEL)
