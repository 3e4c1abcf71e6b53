"""The factors that each loop of a nest may be given."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from mapper.analysis.polyhedra import Polyhedra
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.ir.types import bits
from mapper.loops.counters import canonical_count
from mapper.loops.primitives.jam import shape_of
from mapper.loops.skew import least_skew
from mapper.optimiser.request import Request
from mapper.optimiser.tuning import TUNING

Tiling = Mapping[int, int]  # a factor for the label of each loop


class TilingSpace:
    def __init__(self, nest: Nest, request: Request) -> None:
        self.nest, self.request, self.test = nest, request, Polyhedra(nest)
        self.loops = {loop.label: loop for loop in loops_of(nest.body)}
        self.inside = {label: [each.label for each in loops_of(loop.body)] for label, loop in self.loops.items()}
        emit = nest.builder()
        counts = {label: canonical_count(loop, emit) for label, loop in self.loops.items()}
        self.counted = {label for label, count in counts.items() if count and bits(count.phi.type) >= 32}
        self.known = {label: count.trips for label, count in counts.items() if count and count.trips}
        self._skews: dict[tuple[int, int], int | None] = {}
        self._drifts: dict[tuple[int, int], dict[int, int]] = {}

    @cached_property
    def forced(self) -> dict[int, int]:
        """What the user or the source asks for, as far as it can be done."""
        asked = {label: self._asked(loop) for label, loop in self.loops.items()}
        tiling = {label: factor or 1 for label, factor in asked.items()}
        return {
            label: factor if self.is_allowed(label, tiling) or factor == self.known.get(label) else 1
            for label, factor in asked.items()
            if factor is not None
        }

    def refusals(self) -> Iterator[str]:
        lines = {loop.line for loop in self.loops.values()}
        for line in sorted(self.request.factors.keys() - lines):
            yield f"No loop that is left to unroll begins on line {line}, so its factor has no effect."
        for label, loop in self.loops.items():
            if self.request.factors.get(loop.line) == 0 and label not in self.known:
                yield f"The loop on line {loop.line} is not unrolled whole, since its length is not a constant."
            elif self.forced.get(label, 1) < (self._asked(loop) or 1):
                yield f"The loop on line {loop.line} is not unrolled: its dependences or its shape forbid jamming it."

    def options(self, label: int) -> list[int]:
        if label in self.forced:
            return [self.forced[label]]
        trips = self.known.get(label)
        whole = [trips] if trips and trips <= TUNING.whole_trips else []
        exact = [n for n in range(2, min(trips, TUNING.factors[-1]) + 1) if trips % n == 0] if trips else []
        others = [n for n in TUNING.factors if n <= self.loops[label].trips]
        return sorted({1, *whole, *([*exact, *others] if label in self.counted else ())})

    def is_gone(self, label: int, tiling: Tiling) -> bool:
        """Whether the loop and all in it are unrolled away."""
        return tiling[label] == self.known.get(label) and self.is_innermost(label, tiling)

    def is_innermost(self, label: int, tiling: Tiling) -> bool:
        return all(tiling[each] == self.known.get(each) for each in self.inside[label])

    def is_allowed(self, label: int, tiling: Tiling) -> bool:
        if tiling[label] == 1 or self.is_innermost(label, tiling):
            return True
        widened = self.drifts(label, tiling[label]) if self.skew(label, tiling[label]) is not None else None
        return widened is not None and not any(self.is_gone(each, tiling) for each in widened)

    def skew(self, label: int, factor: int) -> int | None:
        """What holds for a factor holds for the smaller ones, so few are tested."""
        tested = next((each for each in (2, 4, 8, 64) if each >= factor), factor)
        if (label, tested) not in self._skews:
            self._skews[label, tested] = least_skew(self.loops[label], self.nest, self.test, tested)
        return self._skews[label, tested]

    def drifts(self, label: int, factor: int) -> dict[int, int]:
        """For the loops that jamming widens: by how many trips, for each copy."""
        skew = self.skew(label, factor) or 0
        if (label, skew) not in self._drifts:
            shape = shape_of(self.loops[label], self.nest, skew)
            drifts = {each: shape.drifts.get(self.loops[each].identity) for each in self.inside[label]} if shape else {}
            self._drifts[label, skew] = {n: max(-d.first, 0) + max(d.last, 0) for n, d in drifts.items() if d}
        return self._drifts[label, skew]

    def _asked(self, loop: Loop) -> int | None:
        factor = self.request.factors.get(loop.line)
        if factor is None and self.request.unroll:
            factor = self.request.unroll if loop.is_innermost else 1
        trips = self.known.get(loop.label)
        return factor if factor is None else min(factor or trips or 1, trips or factor or 1)
