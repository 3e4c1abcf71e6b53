"""What a scheduling primitive is: a small value that names loops, says whether it is legal, and rewrites the nest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.ops import Op

if TYPE_CHECKING:
    from mapper.loops.variant import Variant

Label = Annotated[int, "label"]  # an argument that names a loop, and is written as `L1`


@dataclass(frozen=True)
class Primitive(ABC):
    """A subclass's fields are its arguments. Each is a `Label` or an `int`."""

    name: ClassVar[str]  # as a schedule spells it
    step: ClassVar[str] = ""  # as `mapper lower` calls it, if that differs from its name
    saying: ClassVar[str] = ""  # what a recipe says of it, in words
    is_tiling: ClassVar[bool] = False  # whether it only groups iterations; see `Variant.untiled`
    stands_alone: ClassVar[bool] = False  # whether the nest must be cleaned up between two of its kind
    enables_more: ClassVar[bool] = False  # whether applying one can add to the `choices`

    @abstractmethod
    def obstacle(self, variant: "Variant") -> str | None:
        """Say why it cannot be applied to the variant's nest, or give None if it is legal."""

    @abstractmethod
    def transform(self, variant: "Variant") -> Nest:
        """Give the changed nest. This is called only if there is no obstacle."""

    @classmethod
    def choices(cls, nest: Nest) -> Iterable[Self]:
        """Give the primitives of this kind that are worth trying on a nest, whether they are legal or not."""
        return ()

    def applied(self, variant: "Variant") -> "Variant":
        return replace(variant, nest=self.transform(variant))

    def added_ops(self, nest: Nest) -> int:
        """Estimate the ops that it adds, so that a nest which would be too large is refused before it is made."""
        return 0

    @classmethod
    def said(cls, primitives: Sequence[Self], nest: Nest) -> str:
        """Give the recipe's words for some primitives in a row, which were applied to this nest."""
        return cls.saying

    @classmethod
    def tidied(cls, variant: "Variant") -> "Variant":
        """Clean up after some primitives of this kind."""
        return variant.cleaned_up()


@dataclass(frozen=True)
class LoopPrimitive(Primitive):
    """A primitive that replaces one loop.

    Where full unrolling has copied that loop, it replaces each copy that it can.
    """

    loop: Label

    @abstractmethod
    def obstacle_at(self, loop: Loop, variant: "Variant") -> str | None:
        """Say why it cannot be applied to this loop, or give None if it is legal."""

    @abstractmethod
    def rewrite(self, loop: Loop, variant: "Variant") -> Iterable[Item]:
        """Give the items that take the loop's place. New ops come from `variant.nest.builder()`."""

    def obstacle(self, variant: "Variant") -> str | None:
        obstacles = [self.obstacle_at(loop, variant) for loop in variant.nest.loops_labelled(self.loop)]
        if None in obstacles:
            return None
        return obstacles[0] if obstacles else f"there is no loop L{self.loop}"

    def transform(self, variant: "Variant") -> Nest:
        copies = variant.nest.loops_labelled(self.loop)
        for loop in copies:
            if len(copies) == 1 or self.obstacle_at(loop, variant) is None:
                variant = replace(variant, nest=variant.nest.replacing(loop, self.rewrite(loop, variant)))
        return variant.nest


def innermost_labels(nest: Nest) -> Iterator[int]:
    return iter(dict.fromkeys(loop.label for loop in loops_of(nest.body) if loop.is_innermost))


def reversal(pair: tuple[Op, Op] | None) -> str | None:
    """Word the obstacle that a pair of accesses is, if one was found."""
    if pair is None:
        return None
    first, second = (f"the {op.opcode} on line {op.line}" if op.line else f"a {op.opcode}" for op in pair)
    return f"{first} and {second} may touch the same word, and their order would change"
