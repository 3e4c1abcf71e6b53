"""The base of the primitives that rest on the polyhedral model.

One that reorders a nest reads it with `read_part`, says which order it wants, and has `Part.in_order` check that and
make the loops. Only making them shows whether it can be done, so the outcome is kept for the rewrite that follows.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mapper.analysis.context import asked_once
from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.affine.sets import Refusal, bounded_work
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant

Replacement = Callable[[Loop, Nest], Iterable[Item]]  # gives the items that take a loop's place, or raises a `Refusal`


@dataclass(frozen=True)
class AffinePrimitive(LoopPrimitive):
    stands_alone = True

    @abstractmethod
    def replacement(self, loop: Loop, nest: Nest) -> Iterable[Item]:
        """Give the items that take the loop's place, or raise a `Refusal`."""

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        return refusal_of(self.replacement, loop, variant.nest)

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        return items_of(self.replacement, loop, variant.nest)

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()


def refusal_of(replacement: Replacement, loop: Loop, nest: Nest) -> str | None:
    outcome = _outcome(loop, nest, replacement)
    return outcome if isinstance(outcome, str) else None


def items_of(replacement: Replacement, loop: Loop, nest: Nest) -> tuple[Item, ...]:
    outcome = _outcome(loop, nest, replacement)
    assert not isinstance(outcome, str)
    return outcome


@asked_once
def _outcome(loop: Loop, nest: Nest, replacement: Replacement) -> tuple[Item, ...] | str:
    try:
        with bounded_work():
            return tuple(replacement(loop, nest))
    except Refusal as refusal:
        return str(refusal)
