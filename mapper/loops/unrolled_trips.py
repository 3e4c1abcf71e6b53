"""The iterations that unrolling is expected to leave of a loop whose length is not a constant."""

from math import ceil, gcd, log2

from mapper.analysis.context import analyses_of
from mapper.analysis.polynomial import MODULUS
from mapper.ir.nest import Loop, Nest
from mapper.loops.counters import canonical_count


def grain_of(loop: Loop, nest: Nest) -> int:
    """Give a power of two that divides a trip count which is no constant, as 4 does for a loop up to `4 * n`."""
    count, values = canonical_count(loop, nest.builder()), analyses_of(nest).closed_forms
    extent = values.extent(loop)
    if extent is None or extent.stride != 1 or count is None or count.trips:
        return 1
    trips = extent.left.without(values.atom(loop)) + 1
    return gcd(MODULUS, *trips.terms.values())


def is_likely_round(loop: Loop, nest: Nest) -> bool:
    """Say whether a loop of a nest runs over a size that is guessed to be a power of two, as many sizes are."""
    values = analyses_of(nest).closed_forms
    extent = values.extent(loop)
    if extent is None or not log2(max(loop.trips, 1)).is_integer():
        return False
    is_in_a_nest = bool(values.loops_around(loop)) or not loop.is_innermost
    return is_in_a_nest and not any(values.home(atom) for atom in extent.left.without(values.atom(loop)).atoms)


def unrolled_trips(trips: float, factor: int, grain: int, is_round: bool) -> float:
    """Give the expected trip count of an unrolled loop whose length is not a constant.

    The last iteration is half full on average. `grain` is known to divide the length. With `is_round`, the length is
    guessed to be a power of two, and that guess is taken to be exactly right half of the time.
    """
    average = max(1, (trips + (factor - gcd(factor, grain)) / 2) / factor)
    return (average + ceil(trips / factor)) / 2 if is_round else average
