"""The base of the primitives that replace one loop, which most do."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.ops import Op
from mapper.loops.schedule import Label, Primitive, Variant


@dataclass(frozen=True)
class LoopPrimitive(Primitive):
    """A primitive that replaces one loop.

    Where full unrolling has copied that loop, it replaces each copy that it can.
    """

    loop: Label

    @abstractmethod
    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        """Say why it cannot be applied to this loop, or give None if it is legal."""

    @abstractmethod
    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        """Give the items that take the loop's place. New ops come from `variant.nest.builder()`."""

    def copies(self, loop: Loop, nest: Nest) -> int:
        """Count the copies of this loop's body that the rewrite leaves."""
        return 1

    def added_ops(self, nest: Nest) -> int:
        return sum((self.copies(loop, nest) - 1) * len(loop.defined) for loop in nest.loops_labelled(self.loop))

    def obstacle(self, variant: Variant) -> str | None:
        obstacles = [self.obstacle_at(loop, variant) for loop in variant.nest.loops_labelled(self.loop)]
        if None in obstacles:
            return None
        return obstacles[0] if obstacles else f"there is no loop L{self.loop}"

    def transform(self, variant: Variant) -> Nest:
        copies = variant.nest.loops_labelled(self.loop)
        for loop in copies:
            if len(copies) == 1 or self.obstacle_at(loop, variant) is None:
                variant = replace(variant, nest=variant.nest.replacing(loop, self.rewrite(loop, variant)))
        return variant.nest


def innermost_labels(nest: Nest) -> Iterator[int]:
    return iter(dict.fromkeys(loop.label for loop in loops_of(nest.body) if loop.is_innermost))


def reversal(pair: tuple[Op, Op] | None) -> str | None:
    """Say that the order of these two accesses would change, or give None if there is no such pair."""
    if pair is None:
        return None
    first, second = (f"the {op.opcode} on line {op.line}" if op.line else f"a {op.opcode}" for op in pair)
    return f"{first} and {second} may touch the same word, and their order would change"
