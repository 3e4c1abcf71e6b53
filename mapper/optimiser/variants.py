"""The variants of a nest from which tiling starts: its loops in each legal order, with or without promotion."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from mapper.ir.cfg import Function
from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.verifier import verified
from mapper.loops.cleanup.comparisons import fold_comparisons
from mapper.loops.cleanup.hoist import hoist
from mapper.loops.cleanup.rotate import rotate
from mapper.loops.cleanup.single_trips import without_single_trips
from mapper.loops.cleanup.speculate import make_divisions_safe
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_counts, constant_trips
from mapper.loops.primitives.carry import Carry
from mapper.loops.primitives.distribute import Distribute
from mapper.loops.primitives.fuse import Fuse
from mapper.loops.primitives.interchange import Interchange
from mapper.loops.primitives.promote import Promote
from mapper.loops.reassociate import Grouping
from mapper.loops.schedule import Variant
from mapper.loops.structure import TripGuesses, structure
from mapper.optimiser.request import Request

_IN_A_KERNEL = TripGuesses(alone=64, nested=12)
_IN_A_PROGRAM = TripGuesses(alone=256, nested=32)  # with --split, which is meant for whole programs


def first_variant(function: Function, request: Request) -> Variant:
    """Give the nest of a prepared function, as every schedule finds it. Its loops have their labels."""
    nest = cleaned(verified("structure", structure(function, _IN_A_PROGRAM if request.split else _IN_A_KERNEL)))
    grouping, typical = Grouping(request.fast_math), dict(request.typical)
    variant = Variant(nest, steps=(("structure", nest),), grouping=grouping, typical=typical)
    variant = variant.then("speculate", make_divisions_safe).cleaned_up()
    variant = variant.then("rotate", rotate).cleaned_up()
    variant = variant.then("counters", canonical_counts).then("single-trips", without_single_trips)
    variant = variant.then("certain", fold_comparisons).then("hoist", hoist)
    nest = _with_long_loops(variant.nest) if request.split else variant.nest
    variant = replace(variant, nest=nest.labelled()).recounted()
    return replace(variant, steps=(*variant.steps, ("labels", variant.nest)))


def variants_of(first: Variant, request: Request) -> list[Variant]:
    """Give the variants that are worth tiling. The first in the list has the loops as the source has them."""
    if request.unroll or request.factors:  # a user who gives factors means the loops of the source
        return _in_registers(first)
    return [variant for order in _orders(first) for variant in _in_registers(order)]


def most_promoted(variants: list[Variant]) -> list[Variant]:
    """Leave out each variant that is the same as another, but for keeping less in registers."""
    schedules = (variant.schedule for variant in variants)
    unpromoted = [tuple(each for each in schedule if not isinstance(each, Promote)) for schedule in schedules]
    # The last variant with each key stays, and `_in_registers` puts the promoted one last.
    return list(dict(zip(unpromoted, variants, strict=True)).values())


def _orders(first: Variant) -> Iterator[Variant]:
    yield first
    distributed = first.everywhere(Distribute)
    interchanged = distributed.everywhere(Interchange)
    fused = first.everywhere(Fuse)
    for variant, before in ((distributed, first), (interchanged, distributed), (fused, first)):
        if variant.nest is not before.nest:
            yield variant


def _in_registers(variant: Variant) -> list[Variant]:
    """Give a variant with `Carry` applied, and a second with `Promote` as well if that changes anything.

    Carrying always pays. Promoting may not, since a sum that an unrolled loop updates can be cheaper in memory.
    """
    carried = variant.everywhere(Carry)
    promoted = carried.everywhere(Promote)
    return [promoted] if promoted.nest is carried.nest else [carried, promoted]


def _with_long_loops(nest: Nest) -> Nest:
    """Guess that a loop is as long as one that stands alone, if it has only short loops of known length inside."""
    emit = nest.builder()

    def change(loop: Loop, depth: int) -> list[Item]:
        inside = prod(constant_trips(each, emit) or 0 for each in loops_of(loop.body))  # 0 if any length is unknown
        if depth == 0 and constant_trips(loop, emit) is None and 0 < inside <= _IN_A_PROGRAM.nested:
            return [replace(loop, trips=_IN_A_PROGRAM.alone)]
        return [loop]

    return nest.with_loops(change)
