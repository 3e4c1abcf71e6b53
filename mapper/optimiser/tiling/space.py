"""The factors that each loop of a nest may be given. Loops are known by their labels."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from math import ceil, gcd

from mapper.ir.nest import Loop, Nest, loops_of
from mapper.ir.types import bits
from mapper.loops.counters import canonical_count
from mapper.loops.jam_shape import shape_of
from mapper.loops.primitives.lanes import obstacle_to_lanes
from mapper.loops.reassociate import Grouping
from mapper.loops.skew import least_skew
from mapper.loops.unrolled_trips import grain_of, is_likely_round, unrolled_trips
from mapper.optimiser.request import Request

Tiling = Mapping[int, int]  # a factor for each loop

_FACTORS = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32)  # these are tried beside the divisors of a known length
_FACTORS_IN_PROGRAMS = (7, 10)  # with --split, loops are long enough that filling the array outweighs a remainder
_LANES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 32)
_FACTORS_IN_LANES = (2, 3, 4)  # for a loop that is not counted; they spread the cost of a lane over more work
_LONGEST_WHOLE = 256  # a longer loop is never unrolled away, since it would fit no array
_TESTED_FACTORS = (2, 4, 8, 64)  # what is legal for a factor is so for the smaller ones, so only these are tested


class TilingSpace:
    def __init__(self, nest: Nest, request: Request) -> None:
        self.nest, self.request = nest, request
        self.loops = {loop.label: loop for loop in loops_of(nest.body)}
        self.inside = {label: [each.label for each in loops_of(loop.body)] for label, loop in self.loops.items()}
        emit = nest.builder()
        counts = {label: canonical_count(loop, emit) for label, loop in self.loops.items()}
        self.counted = {label for label, count in counts.items() if count and bits(count.phi.type) >= 32}
        # The trip counts that are constants. A loop whose factor equals its trip count is *unrolled away*.
        self.known = {label: count.trips for label, count in counts.items() if count and count.trips}
        self._skews: dict[tuple[int, int], int | None] = {}
        self._widenings: dict[tuple[int, int], dict[int, int]] = {}

    @cached_property
    def laned(self) -> frozenset[int]:
        """The outer loops whose factor is a number of lanes, since `jam` cannot follow the loops inside."""
        grouping, found = Grouping(self.request.fast_math), set()
        for label, loop in self.loops.items():
            has_unknown_trips = not all(each in self.known for each in self.inside[label])
            needs_lanes = has_unknown_trips and isinstance(shape_of(loop, self.nest), str)
            if needs_lanes and self._asked(loop) is None and obstacle_to_lanes(loop, self.nest, grouping) is None:
                found.add(label)
        return frozenset(found)

    def groups(self, label: int, factor: int) -> int:
        """Count the groups of a loop's copies that can be spare apart from each other."""
        return factor // gcd(factor, self._grains[label])

    def trips_after(self, label: int, trips: float, factor: int) -> float:
        """Give the iterations that a factor leaves of a loop's `trips`."""
        if label in self.known:
            return max(ceil(trips / factor), 1)
        return unrolled_trips(trips, factor, self._grains[label], label in self._round)

    @cached_property
    def _round(self) -> set[int]:
        return {label for label, loop in self.loops.items() if is_likely_round(loop, self.nest)}

    @cached_property
    def _grains(self) -> dict[int, int]:
        return {label: grain_of(loop, self.nest) for label, loop in self.loops.items()}

    def is_whole(self, label: int, tiling: Tiling) -> bool:
        """Say whether the loop's factor leaves nothing of it."""
        return tiling[label] == self.known.get(label) and label not in self.laned

    @cached_property
    def forced(self) -> dict[int, int]:
        """The factors that the user or the source asks for. One that cannot be had becomes 1."""
        asked = {label: self._asked(loop) for label, loop in self.loops.items()}
        tiling = {label: factor or 1 for label, factor in asked.items()}
        return {
            label: factor if self.is_allowed(label, tiling) or factor == self.known.get(label) else 1
            for label, factor in asked.items()
            if factor is not None
        }

    def refusals(self) -> Iterator[str]:
        """Give a note for each factor that was asked for and cannot be had."""
        lines = {loop.line for loop in self.loops.values()}
        for line in sorted(self.request.factors.keys() - lines):
            yield f"No loop that is left to unroll begins on line {line}, so its factor has no effect."
        for label, loop in self.loops.items():
            if self.request.factors.get(loop.line) == 0 and label not in self.known:
                yield f"The loop on line {loop.line} is not unrolled whole, since its length is not a constant."
            elif self.forced.get(label, 1) < (self._asked(loop) or 1):
                yield f"The loop on line {loop.line} is not unrolled: its dependences or its shape forbid jamming it."

    def options(self, label: int) -> list[int]:
        """Give the factors that are worth trying for a loop, in ascending order."""
        if label in self.forced:
            return [self.forced[label]]
        options, trips = {1}, self.known.get(label)
        if label in self.laned:
            return [1, *(lanes for lanes in _LANES if lanes <= self.loops[label].trips)]
        if label not in self.counted and not self.inside[label] and any(label in self.inside[n] for n in self.laned):
            return [1, *_FACTORS_IN_LANES]
        if trips and trips <= _LONGEST_WHOLE:
            options.add(trips)
        if label in self.counted:
            factors = (*_FACTORS, *_FACTORS_IN_PROGRAMS) if self.request.split else _FACTORS
            options.update(factor for factor in factors if factor <= self.loops[label].trips)
            if trips:
                options.update(factor for factor in range(2, min(trips, _FACTORS[-1]) + 1) if trips % factor == 0)
        return sorted(options)

    def is_gone(self, label: int, tiling: Tiling) -> bool:
        """Say whether the loop and all in it are unrolled away."""
        return tiling[label] == self.known.get(label) and self.is_innermost(label, tiling)

    def is_innermost(self, label: int, tiling: Tiling) -> bool:
        """Say whether all loops inside this one are unrolled away."""
        return all(tiling[each] == self.known.get(each) for each in self.inside[label])

    def is_allowed(self, label: int, tiling: Tiling) -> bool:
        if tiling[label] == 1 or self.is_innermost(label, tiling):
            return True
        if any(tiling[each] > 1 for each in self.laned.intersection(self.inside[label])):
            return False
        if label in self.laned:
            return True
        if self.skew(label, tiling[label]) is None:
            return False
        return not any(self.is_gone(each, tiling) for each in self.widening(label, tiling[label]))

    def skew(self, label: int, factor: int) -> int | None:
        """Give the skew with which a loop can be jammed by this factor, or None if it cannot be."""
        tested = next((each for each in _TESTED_FACTORS if each >= factor), factor)
        if (label, tested) not in self._skews:
            self._skews[label, tested] = least_skew(self.loops[label], self.nest, tested)
        return self._skews[label, tested]

    def widening(self, label: int, factor: int) -> dict[int, int]:
        """For each inner loop that jamming this one widens, give the iterations that each further copy adds."""
        skew = self.skew(label, factor) or 0
        if (label, skew) not in self._widenings:
            shape = shape_of(self.loops[label], self.nest, skew)
            drifts = {} if isinstance(shape, str) else shape.drifts
            self._widenings[label, skew] = {
                each: max(-drift.first, 0) + max(drift.last, 0)
                for each in self.inside[label]
                if (drift := drifts.get(self.loops[each].identity))
            }
        return self._widenings[label, skew]

    def _asked(self, loop: Loop) -> int | None:
        factor = self.request.factors.get(loop.line)
        if factor is None and self.request.unroll:
            factor = self.request.unroll if loop.is_innermost else 1
        trips = self.known.get(loop.label)
        if factor == 0:
            return trips or 1
        return min(factor, trips) if factor and trips else factor
