"""A schedule is a list of primitives: small values that name loops, know if they are legal, and rewrite a nest.

A *variant* is a nest together with the schedule that has led to it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Annotated, ClassVar, Self, TypeVar

from mapper.analysis.trips import with_true_trips
from mapper.ir.graph import Graph
from mapper.ir.nest import Nest
from mapper.ir.ops import Independence
from mapper.ir.verifier import verified
from mapper.loops.cleanup.comparisons import fold_comparisons
from mapper.loops.cleanup.forward import forward
from mapper.loops.cleanup.hoist import hoist
from mapper.loops.cleanup.offsets import split_offsets
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.cleanup.tables import fold_tables
from mapper.loops.independence import keeping_independence, with_independence_noted
from mapper.loops.reassociate import Grouping
from mapper.support import limits
from mapper.support.errors import InputError

Steps = tuple[tuple[str, Nest | Graph], ...]  # each step's name and what it gave

_MOST_COPIED_OPS = 4 * limits.OPS  # a graph has far fewer ops than its copies had, since they share and fuse

EMPTY = "none"  # how the schedule without primitives is spelt
Label = Annotated[int, "label"]  # an argument that names a loop, and is written as `L1`


@dataclass(frozen=True)
class Primitive(ABC):
    """A subclass's fields are its arguments. Each is a `Label` or an `int`."""

    name: ClassVar[str]  # as a schedule spells it
    step: ClassVar[str] = ""  # as `mapper lower` calls it, if that differs from its name
    saying: ClassVar[str] = ""  # what a recipe says of it, in words
    is_tiling: ClassVar[bool] = False  # whether it only groups iterations; see `Variant.untiled`
    copies_bodies: ClassVar[bool] = False  # whether it multiplies accesses, so that independence is best noted before
    stands_alone: ClassVar[bool] = False  # whether the nest must be cleaned up between two of its kind
    enables_more: ClassVar[bool] = False  # whether applying one can add to the `choices`
    is_final: ClassVar[bool] = False  # whether it sets the loops' timing, so that only others that do may follow it

    def __str__(self) -> str:
        """Spell it as a call. An argument that has a default is given by name, or left out if it has that value."""
        arguments = []
        for parameter in fields(self):
            value = getattr(self, parameter.name)
            text = f"L{value}" if parameter.type == Label else str(value)
            if parameter.default is MISSING:
                arguments.append(text)
            elif value != parameter.default:
                arguments.append(f"{parameter.name}={text}")
        return f"{self.name}({', '.join(arguments)})"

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
        """Give the variant with its nest transformed. Override this to change more of it than the nest."""
        return replace(variant, nest=self.transform(variant))

    def keeps(self, fact: Independence) -> bool:
        """Say whether a loop that was known to be independent still is. That is so unless loops change places."""
        return True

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


Kind = TypeVar("Kind", bound=Primitive)


def spelt(schedule: Iterable[Primitive]) -> str:
    return "; ".join(map(str, schedule)) or EMPTY


@dataclass(frozen=True)
class Variant:
    """A nest, with the schedule that has led to it.

    Primitives of one kind that stand in a row make one *step*. The nest is cleaned up after each step.
    """

    nest: Nest
    schedule: tuple[Primitive, ...] = ()
    recipe: tuple[str, ...] = ("flattened",)  # the schedule in words
    steps: Steps = ()
    grouping: Grouping = field(default_factory=Grouping)  # how the sums of an unrolled loop may be regrouped
    typical: dict[int, int] = field(default_factory=dict)  # values of arguments, from which trip counts are estimated
    # The nest before the latest run of tiling primitives, on which jamming is checked, since it has far fewer accesses.
    # That is enough: unrolling keeps the order of all accesses, and `skew.py` says why jams can be combined.
    untiled: Nest | None = None
    has_copies: bool = False  # whether a primitive that `copies_bodies` has been applied

    def following(self, schedule: Iterable[Primitive]) -> "Variant":
        """Apply a user's schedule, and refuse it at the first primitive that is not legal."""
        variant = self
        before = variant  # as it was when the current step began
        for primitive in schedule:
            if variant is not before and not variant._continues_step(primitive):
                variant = variant._ending_step(type(variant.schedule[-1]), before)
                before = variant
            if obstacle := variant._obstacle_to(primitive):
                raise InputError(f"{primitive} cannot be applied: {obstacle}", "schedule")
            size = len(variant.nest.by_id) + primitive.added_ops(variant.nest)
            limits.enforce(f"the number of ops after {primitive}", size, _MOST_COPIED_OPS)
            variant = variant._applying(primitive)
        return variant if variant is before else variant._ending_step(type(variant.schedule[-1]), before)

    def where_legal(self, kind: type[Kind], primitives: Iterable[Kind]) -> "Variant":
        """Apply those of the primitives that are legal, as one step."""
        variant = self
        for primitive in primitives:
            if variant._obstacle_to(primitive) is None:
                variant = variant._applying(primitive)
        return variant._ending_step(kind, self)

    def everywhere(self, kind: type[Primitive]) -> "Variant":
        """Apply a kind of primitive wherever it is legal, as one step."""
        if not kind.enables_more:
            return self.where_legal(kind, kind.choices(self.nest))
        variant = self
        while found := next((each for each in kind.choices(variant.nest) if each.obstacle(variant) is None), None):
            variant = variant._applying(found)
        return variant._ending_step(kind, self)

    def then(self, step: str, transform: Callable[[Nest], Nest]) -> "Variant":
        """Run a step that is no part of the schedule."""
        return self._after(step, transform(self.nest))

    def then_clean(self, step: str, transform: Callable[[Nest], Nest]) -> "Variant":
        """Run a step that cleans up after itself, and gives the very same nest if it changes nothing."""
        nest = verified(step, transform(self.nest))
        return replace(self, nest=nest, steps=(*self.steps, (step, nest)))

    def cleaned_up(self) -> "Variant":
        """Give the variant with nothing computed or loaded more often than it must be."""
        variant = self.then("certain", lambda nest: fold_comparisons(fold_tables(nest))).then("offsets", split_offsets)
        return variant.then("hoist", hoist).then("forward", forward)

    def recounted(self) -> "Variant":
        """Estimate the trip counts anew, as is needed when the loops have been rearranged."""
        return replace(self, nest=with_true_trips(self.nest, self.typical))

    def _obstacle_to(self, primitive: Primitive) -> str | None:
        final = next((each for each in self.schedule if each.is_final), None)
        if final and not primitive.is_final:
            return f"it must come before {final}"
        return primitive.obstacle(self)

    def _applying(self, primitive: Primitive) -> "Variant":
        variant, untiled = self, None
        if primitive.is_tiling:
            untiled = self.untiled or self.nest
        if primitive.copies_bodies and not self.has_copies:
            variant = replace(self, nest=with_independence_noted(self.nest), has_copies=True)
        applied = primitive.applied(variant)
        nest = keeping_independence(applied.nest, lambda op, fact: primitive.keeps(fact))
        return replace(applied, nest=nest, schedule=(*self.schedule, primitive), untiled=untiled)

    def _continues_step(self, primitive: Primitive) -> bool:
        """Say whether a primitive joins the current step. One that is not legal yet waits for the clean-up."""
        is_alike = type(primitive) is type(self.schedule[-1]) and not primitive.stands_alone
        return is_alike and primitive.obstacle(self) is None

    def _ending_step(self, kind: type[Primitive], before: "Variant") -> "Variant":
        """Record the primitives applied since `before` as one step. If they changed the nest, word it and tidy up."""
        primitives: Sequence[Primitive] = self.schedule[len(before.schedule) :]
        variant = replace(self, nest=before.nest)._after(kind.step or kind.name, self.nest)
        if variant.nest is before.nest:
            return variant
        saying = kind.said(primitives, before.nest) or spelt(primitives)
        return kind.tidied(replace(variant, recipe=(*variant.recipe, saying)))

    def _after(self, step: str, nest: Nest) -> "Variant":
        """Record what a step gave.

        If that is no change, the nest stays the very same object, and keeps its analyses.
        """
        if nest.body == self.nest.body:
            nest = self.nest
        else:
            nest = verified(f"the clean-up after {step}", cleaned(verified(step, nest)))
        return replace(self, nest=nest, steps=(*self.steps, (step, nest)))
