"""The forms of a nest from which tiling starts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import prod

from mapper.analysis.trips import with_true_trips
from mapper.dfg.graph.finish import TargetContext
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.legalise.coalesce import coalesce
from mapper.legalise.repeat import repeat_loads
from mapper.loops.cleanup.comparisons import decide_comparisons
from mapper.loops.cleanup.forward import forward
from mapper.loops.cleanup.hoist import hoist
from mapper.loops.cleanup.offsets import split_offsets
from mapper.loops.cleanup.pointers import share_pointers
from mapper.loops.cleanup.rotate import rotate
from mapper.loops.cleanup.speculate import make_divisions_safe
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_count, canonical_counts
from mapper.loops.primitives.carry import carry
from mapper.loops.primitives.distribute import distribute
from mapper.loops.primitives.full_unroll import unroll_away
from mapper.loops.primitives.fuse import fuse_loops
from mapper.loops.primitives.interchange import interchange
from mapper.loops.primitives.promote import promote
from mapper.loops.structure import structure
from mapper.optimiser.request import Request
from mapper.optimiser.tuning import TUNING

Steps = tuple[tuple[str, Nest | Graph], ...]  # each step's name and what it gave


@dataclass(frozen=True)
class Variant:
    """A clean nest, and the steps that led to it."""

    nest: Nest
    recipe: tuple[str, ...] = ("flattened",)
    steps: Steps = ()
    is_final: bool = True  # False if another is the same but for keeping more in registers

    def then(self, step: str, transform: Callable[[Nest], Nest], saying: str = "") -> "Variant":
        """If the step changes the nest, the recipe gains its `saying`."""
        nest = transform(self.nest)
        if nest.body == self.nest.body:
            return replace(self, steps=(*self.steps, (step, self.nest)))
        nest = cleaned(nest)
        return Variant(nest, (*self.recipe, saying) if saying else self.recipe, (*self.steps, (step, nest)))

    def lean(self) -> "Variant":
        """With nothing computed or loaded more often than it must be."""
        variant = self.then("certain", decide_comparisons).then("offsets", split_offsets)
        variant = variant.then("hoist", hoist)
        return variant.then("forward", forward)


def first_variant(function: Function, context: TargetContext, request: Request) -> Variant:
    """What every recipe does first, to a function that is prepared."""
    nest = cleaned(structure(function, TUNING.program_trips if request.split else TUNING.kernel_trips))
    variant = Variant(nest, steps=(("structure", nest),)).then("speculate", make_divisions_safe)
    variant = variant.lean().then("rotate", rotate).lean()
    variant = variant.then("counters", canonical_counts).then("single-trips", unroll_away)
    variant = variant.then("certain", decide_comparisons).then("hoist", hoist)
    nest = _with_long_loops(variant.nest) if request.split else variant.nest
    return replace(variant, nest=with_true_trips(nest, request.typical).labelled())


def _with_long_loops(nest: Nest) -> Nest:
    """A loop around one short loop of known length is guessed to be as long as one that stands alone."""
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> list[Item]:
        counts = (canonical_count(each, emit) for each in loops_of([loop]))
        known = [(count and count.trips) or 0 for count in counts]
        return [
            replace(loop, trips=TUNING.program_trips[0])
            if not depth and not known[0] and 0 < prod(known[1:]) <= TUNING.program_trips[1]
            else loop
        ]

    return nest.with_loops(change)


def orders(first: Variant, context: TargetContext, request: Request) -> Iterator[Variant]:
    """The nest with its loops as they are, and in each other order that its dependences allow."""
    yield first
    if request.unroll or request.factors:  # a user who names factors means the loops of the source
        return
    apart = first.then("distribute", distribute, "loops distributed")
    turned = apart.then("interchange", interchange, "loops interchanged")
    fused = first.then("fusion", fuse_loops, "loops fused")
    for variant, before in ((apart, first), (turned, apart), (fused, first)):
        if variant.nest is not before.nest:
            variant = variant.lean()
            yield replace(variant, nest=with_true_trips(variant.nest, request.typical).labelled())


def in_registers(variant: Variant, context: TargetContext) -> list[Variant]:
    """With the words that pass from trip to trip kept out of memory. A sum that a tile updates may be cheaper there."""
    carried = variant.then("carry", carry, "stored words carried to the next trip")
    carried = carried if carried.nest is variant.nest else carried.lean()
    kept = carried.then("promote", promote, "updates kept in registers")
    return [kept] if kept.nest is carried.nest else [replace(carried, is_final=False), kept.lean()]


def in_words(variant: Variant) -> Variant:
    """With its sized accesses made into accesses of whole words, whose addresses are then tidied like any other."""
    if not any(op.size for op in variant.nest.by_id.values()):
        return variant
    variant = variant.then("coalesce", coalesce)
    return variant.lean().then("pointers", share_pointers).then("repeat", repeat_loads)
