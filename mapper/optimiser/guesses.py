"""Better guesses of the trip counts from what the loops look like."""

from dataclasses import replace
from math import inf, prod

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.opcodes import is_access
from mapper.ir.rewrite import needed
from mapper.loops.counters import constant_trips
from mapper.loops.primitives.privatise import tabled_updates
from mapper.loops.structure import TripGuesses

_UPDATES_PER_WORD = 32  # a histogram is guessed to have so many samples for each of its bins
_SHORT_TRIPS = 10  # of an inner loop that ends when its data say so, such as a search or a sparse row
_RARE_TRIPS = 2  # of one that goes on where it stopped, so that it mostly has little to do


def with_rare_trips(nest: Nest) -> Nest:
    """Guess few trips for each inner loop that goes on where it stopped, as in a matcher of strings."""
    rare = {loop.identity for loop in _searches(nest) if _resumes(loop, nest)}
    if not rare:
        return nest
    return nest.with_loops(lambda loop, _: [replace(loop, trips=_RARE_TRIPS) if loop.identity in rare else loop])


def with_likely_trips(nest: Nest, guesses: TripGuesses) -> Nest:
    """Guess anew for the loops of unknown length in a whole program.

    An outermost loop is as long as one that stands alone, if those inside are short or depend on their data.
    """
    emit = nest.builder()
    searches = {loop.identity for loop in _searches(nest)}

    def change(loop: Loop, depth: int) -> list[Item]:
        if constant_trips(loop, emit):
            return [loop]
        if loop.identity in searches:
            return [replace(loop, trips=_SHORT_TRIPS)]
        if depth:
            return [replace(loop, trips=loop.trips / 2) if _is_triangular(loop, nest) else loop]
        others = (each for each in loops_of(loop.body) if each.identity not in searches)
        inside = prod(constant_trips(each, emit) or inf for each in others)
        if inside > guesses.nested:
            return [loop]
        bins = max((table.words for _, table in tabled_updates(loop, nest)), default=0)
        return [replace(loop, trips=max(guesses.alone, _UPDATES_PER_WORD * bins))]

    return nest.with_loops(change)


def _searches(nest: Nest) -> list[Loop]:
    """Give the inner loops that end when their data say so."""
    return [loop for loop in loops_of(nest.body) if nest.depth_of(loop) and _ends_by_data(loop, nest)]


def _ends_by_data(loop: Loop, nest: Nest) -> bool:
    """Say whether a loop's test follows from words that some loop loads, or from phis that are no counters."""
    values = analyses_of(nest).closed_forms
    steering = (nest.by_id[id] for id in _steering(loop, nest))
    return any(
        (is_access(op) and values.loops_around(op)) or (op in loop.phis and values.step(op) is None) for op in steering
    )


def _is_triangular(loop: Loop, nest: Nest) -> bool:
    values = analyses_of(nest).closed_forms
    extent = values.extent(loop)
    return extent is not None and any(values.atom(outer) in extent.left.atoms for outer in values.loops_around(loop))


def _resumes(loop: Loop, nest: Nest) -> bool:
    """Say whether an inner loop that is not counted starts from a value which the loop around it carries."""
    values = analyses_of(nest).closed_forms
    carried = {phi.ref for phi in values.loops_around(loop)[-1].phis if values.step(phi) is None}
    steering = _steering(loop, nest)
    return any(phi.id in steering and phi.operands[0] in carried for phi in loop.phis)


def _steering(loop: Loop, nest: Nest) -> set[int]:
    """Give the ids of the ops that a loop's test follows from."""
    return needed({id: op for id, op in nest.by_id.items() if op.type}, loop.again)
