"""`fuse(L, M, shift=0)`: two neighbouring loops become one, which keeps the first label.

    for i in 0..n: first      ->   for i in 0..n:
    for j in 0..n: second            first
                                     second

It is legal if the second loop never touches what the first does in a later iteration. Ops between the two go before
both.

With a `shift`, the second runs so many iterations behind the first, as a stencil needs. Loops with a shift or with
different bounds must be affine. The new loop then covers both ranges, and each body is guarded by its own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Guarded, Item, Loop, Nest, conditions_of, loops_of, reads_of
from mapper.ir.ops import Op
from mapper.loops.affine.order import Band, statements_of
from mapper.loops.affine.part import read_part
from mapper.loops.affine.reordering import items_of, refusal_of
from mapper.loops.affine.sets import Refusal
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_count
from mapper.loops.loop_primitive import reversal
from mapper.loops.schedule import Label, Primitive, Variant

_LARGEST_SHIFT = 64


class _Neighbours(NamedTuple):
    first: Loop
    between: tuple[Item, ...]
    second: Loop


@dataclass(frozen=True)
class Fuse(Primitive):
    first: Label
    second: Label
    shift: int = 0

    name = "fuse"
    step = "fusion"
    saying = "loops fused"
    enables_more = True

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        alike = (pair for pair in _all_neighbours(nest) if _have_the_same_bounds(pair, nest))
        return (cls(pair.first.label, pair.second.label) for pair in alike)

    def obstacle(self, variant: Variant) -> str | None:
        pair = self._find(variant.nest)
        if pair is None:
            return f"there is no loop L{self.first} that has L{self.second} as the next loop beside it"
        if self.shift > _LARGEST_SHIFT:
            return f"the shift must be at most {_LARGEST_SHIFT}"
        if cause := _obstacle_to_joining(pair, variant.nest):
            return cause
        if self.shift or not _have_the_same_bounds(pair, variant.nest):
            return refusal_of(self._over_both_ranges, pair.first, variant.nest)
        return _obstacle_to_sharing_a_counter(pair, variant.nest)

    def transform(self, variant: Variant) -> Nest:
        nest, pair = variant.nest, self._find(variant.nest)
        assert pair is not None
        first, _, second = pair
        if self.shift or not _have_the_same_bounds(pair, nest):
            return nest.replacing(first, []).replacing(second, items_of(self._over_both_ranges, first, nest))
        ours, theirs = (canonical_count(loop, nest.builder()) for loop in (first, second))
        assert ours is not None and theirs is not None
        same_counter = Guarded(Op(theirs.phi.id, "mov", (ours.phi.ref,), theirs.phi.type, second.line), ())
        phis = (*first.phis, *(phi for phi in second.phis if phi is not theirs.phi))
        fused = replace(first, phis=phis, body=(*first.body, same_counter, *second.body))
        return cleaned(nest.replacing(first, []).replacing(second, [fused]))

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()

    def _over_both_ranges(self, first: Loop, nest: Nest) -> Iterable[Item]:
        pair = self._find(nest)
        assert pair is not None
        part = read_part(nest, [first, pair.second])
        match part.order:
            case [Band() as ours, Band() as theirs] if ours.direction == theirs.direction:
                lag = self.shift * ours.direction
                late = {
                    each.name: theirs.values[each.name].add_constant_val(lag) for each in statements_of(theirs.body)
                }
                return part.in_order(replace(ours, values={**ours.values, **late}).around((*ours.body, *theirs.body)))
        raise Refusal("both loops must store, and count in the same direction")

    def _find(self, nest: Nest) -> _Neighbours | None:
        wanted = self.first, self.second
        return next((pair for pair in _all_neighbours(nest) if (pair.first.label, pair.second.label) == wanted), None)


def _all_neighbours(nest: Nest) -> Iterator[_Neighbours]:
    for body in (nest.body, *(loop.body for loop in loops_of(nest.body))):
        loops = [(index, item) for index, item in enumerate(body) if isinstance(item, Loop)]
        for (start, first), (end, second) in pairwise(loops):
            yield _Neighbours(first, body[start + 1 : end], second)


def _have_the_same_bounds(pair: _Neighbours, nest: Nest) -> bool:
    emit = nest.builder()
    ours, theirs = canonical_count(pair.first, emit), canonical_count(pair.second, emit)
    if ours is None or theirs is None or pair.first.guard != pair.second.guard:
        return False
    return (ours.phi.operands[0], ours.step, ours.bound) == (theirs.phi.operands[0], theirs.step, theirs.bound)


def _obstacle_to_joining(pair: _Neighbours, nest: Nest) -> str | None:
    """Say what keeps the first loop from moving down to the second."""
    first, between, second = pair
    rest = (*between, second)
    if any(map(first.varies, (*reads_of(rest), *conditions_of(rest)))):
        return "a value that the first loop computes is used before the second has ended"
    return reversal(analyses_of(nest).dependences.find([first], between, nest.depth_of(first)))


def _obstacle_to_sharing_a_counter(pair: _Neighbours, nest: Nest) -> str | None:
    first, _, second = pair

    def is_later(in_first: Instance, in_second: Instance) -> list[str]:
        return [f"{in_second.iteration(second)} < {in_first.iteration(first)}"]

    return reversal(analyses_of(nest).dependences.find([first], [second], nest.depth_of(first), is_later))
