"""The nest from which every schedule starts: the source's own loops, cleaned up and labelled."""

from dataclasses import replace

from mapper.ir.cfg import Function
from mapper.ir.nest import Nest, loops_of
from mapper.ir.verifier import verified
from mapper.loops.cleanup.comparisons import fold_comparisons
from mapper.loops.cleanup.factors import group_invariant_factors
from mapper.loops.cleanup.hoist import hoist
from mapper.loops.cleanup.narrow_totals import widen_totals
from mapper.loops.cleanup.rotate import rotate
from mapper.loops.cleanup.single_trips import without_single_trips
from mapper.loops.cleanup.speculate import make_divisions_safe
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_counts
from mapper.loops.reassociate import Grouping
from mapper.loops.schedule import Variant
from mapper.loops.structure import TripGuesses, provisional_label, structure
from mapper.optimiser.bounds import with_bounds
from mapper.optimiser.guesses import with_likely_trips, with_rare_trips
from mapper.optimiser.measured import with_measured_trips
from mapper.optimiser.promises import with_promise
from mapper.optimiser.request import Request
from mapper.optimiser.restrictions import with_restrictions

_IN_A_KERNEL = TripGuesses(alone=64, nested=12)
_IN_A_PROGRAM = TripGuesses(alone=256, nested=32)  # with --split, which is meant for whole programs


def first_variant(function: Function, request: Request) -> Variant:
    """Give the nest of a prepared function, as every schedule finds it. Its loops have their labels."""
    nest = cleaned(verified("structure", structure(function, _IN_A_PROGRAM if request.split else _IN_A_KERNEL)))
    grouping, typical = Grouping(request.fast_math), dict(request.typical)
    variant = Variant(nest, steps=(("structure", nest),), grouping=grouping, typical=typical)
    variant = variant.then("speculate", make_divisions_safe).cleaned_up()
    variant = variant.then("rotate", rotate).cleaned_up().then("widen", widen_totals)
    variant = variant.then("counters", canonical_counts).then("single-trips", without_single_trips)
    variant = variant.then("certain", fold_comparisons).then("hoist", hoist)
    variant = variant.then("factors", group_invariant_factors).then("hoist", hoist)
    nest = with_restrictions(with_bounds(_labelled(variant.nest, function)))
    if not function.is_profiled:
        if request.split:
            nest = with_likely_trips(nest, _IN_A_PROGRAM)
        nest = with_rare_trips(nest)
    variant = replace(variant, nest=nest).recounted()
    return replace(variant, steps=(*variant.steps, ("labels", variant.nest)))


def _labelled(nest: Nest, function: Function) -> Nest:
    """Give the loops their labels, with what the source promises of them and what a profile has measured."""
    headers = {provisional_label(block): block for block in function.blocks if provisional_label(block)}
    labelled = nest.labelled()
    pairs = zip(loops_of(nest.body), loops_of(labelled.body), strict=True)
    labels = {headers[before.label].label: after.label for before, after in pairs if before.label in headers}
    if function.is_profiled:
        labelled = with_measured_trips(labelled, function, {labels[x]: function.by_label[x] for x in labels})
    for header, label in labels.items():
        if promise := function.by_label[header].promise:
            vectorised = None if promise.vectorised is None else labels.get(promise.vectorised)
            labelled = with_promise(labelled, label, promise, vectorised)
    return labelled
