"""`fuse(L, M)`: two neighbouring loops with the same bounds become one, which keeps the first label.

    for i in 0..n: first      ->   for i in 0..n:
    for j in 0..n: second            first
                                     second

It is legal if the second loop never touches what the first does in a later iteration. Ops between the two go before
both.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.ir.nest import Guarded, Item, Loop, Nest, conditions_of, loops_of, reads_of
from mapper.ir.ops import Op
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_count
from mapper.loops.loop_primitive import reversal
from mapper.loops.schedule import Label, Primitive, Variant


class _Neighbours(NamedTuple):
    first: Loop
    between: tuple[Item, ...]
    second: Loop


@dataclass(frozen=True)
class Fuse(Primitive):
    first: Label
    second: Label

    name = "fuse"
    step = "fusion"
    saying = "loops fused"
    enables_more = True

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return (cls(pair.first.label, pair.second.label) for pair in _all_neighbours(nest))

    def obstacle(self, variant: Variant) -> str | None:
        pair = self._find(variant.nest)
        if pair is None:
            return f"there is no loop L{self.first} that has L{self.second} as the next loop beside it"
        return _obstacle(pair, variant.nest)

    def transform(self, variant: Variant) -> Nest:
        nest, pair = variant.nest, self._find(variant.nest)
        assert pair is not None
        first, _, second = pair
        ours, theirs = (canonical_count(loop, nest.builder()) for loop in (first, second))
        assert ours is not None and theirs is not None
        same_counter = Guarded(Op(theirs.phi.id, "mov", (ours.phi.ref,), theirs.phi.type, second.line), ())
        phis = (*first.phis, *(phi for phi in second.phis if phi is not theirs.phi))
        fused = replace(first, phis=phis, body=(*first.body, same_counter, *second.body))
        return cleaned(nest.replacing(first, []).replacing(second, [fused]))

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()

    def _find(self, nest: Nest) -> _Neighbours | None:
        wanted = self.first, self.second
        return next((pair for pair in _all_neighbours(nest) if (pair.first.label, pair.second.label) == wanted), None)


def _all_neighbours(nest: Nest) -> Iterator[_Neighbours]:
    for body in (nest.body, *(loop.body for loop in loops_of(nest.body))):
        loops = [(index, item) for index, item in enumerate(body) if isinstance(item, Loop)]
        for (start, first), (end, second) in pairwise(loops):
            yield _Neighbours(first, body[start + 1 : end], second)


def _obstacle(pair: _Neighbours, nest: Nest) -> str | None:
    first, between, second = pair
    emit = nest.builder()
    ours, theirs = canonical_count(first, emit), canonical_count(second, emit)
    if ours is None or theirs is None:
        return "both loops must be counted"
    our_bounds = ours.phi.operands[0], ours.step, ours.bound
    their_bounds = theirs.phi.operands[0], theirs.step, theirs.bound
    if our_bounds != their_bounds or first.guard != second.guard:
        return "the loops do not have the same bounds"
    rest = (*between, second)
    if any(map(first.varies, (*reads_of(rest), *conditions_of(rest)))):
        return "a value that the first loop computes is used before the second has ended"

    def is_later(in_first: Instance, in_second: Instance) -> list[str]:
        return [f"{in_second.iteration(second)} < {in_first.iteration(first)}"]

    relation, depth = analyses_of(nest).dependences, nest.depth_of(first)
    return reversal(relation.find([first], between, depth) or relation.find([first], [second], depth, is_later))
