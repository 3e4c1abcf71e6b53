"""The tilings of a nest, ranked by their expected cycles. Each graph that is made calibrates the estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod, sqrt

from mapper.ir.graph import Candidate
from mapper.ir.nest import Item
from mapper.machine import cost
from mapper.machine.bank_model import Pacing
from mapper.optimiser.tiling.calibration import Calibration, Factors, calibration_of
from mapper.optimiser.tiling.estimate import Estimator
from mapper.optimiser.tiling.pauses import Crossing, Pauses, least_ii, pause_choices
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.space import Tiling
from mapper.optimiser.tuning import TUNING
from mapper.support.deadline import checkpoint

_RECURRENCE_GROWTH = 0.8  # a recurrence through memory grows with this power of the factor, since the copies overlap
_PAUSE_OPS = 10  # these steer the phases of a loop that pauses
_IDLE_OPS = 2  # and these each of its idle iterations


@dataclass(frozen=True, order=True)
class Forecast:
    """The least of several forecasts is the best."""

    excess: int  # by how much its II exceeds the largest that is allowed
    cycles: float
    ii: int
    ops: float
    factors: Factors
    pauses: Pauses


class Ranking:
    def __init__(self, profile: Profile, items: Sequence[Item], most_ops: float, is_loaded: bool, beam: int) -> None:
        """`is_loaded` says that each launch pays for loading the program. `beam` is the width of the search."""
        self.estimator, self.space, self.context = Estimator(profile, items), profile.space, profile.context
        self.most_ops, self.is_loaded, self.capacity = most_ops, is_loaded, cost.Capacity.of(profile.context.array)
        self.labels = list(self.estimator.loops)
        self._laned = self.space.laned.intersection(self.labels)
        self.options = [self.space.options(label) for label in self.labels]
        self.least: Factors = tuple(options[0] for options in self.options)
        self.sizes = {self.least: self.estimator.size(self.tiling(self.least))}  # of every tiling that was explored
        self.calibrations: list[Calibration] = []
        self._forecasts: dict[Factors, Forecast] = {}  # since the latest calibration
        self._explore(beam)

    def tiling(self, factors: Factors) -> Tiling:
        return dict(zip(self.labels, factors, strict=True))

    def forecasts(self) -> Iterator[Forecast]:
        return map(self.forecast, self.sizes)

    def forecast(self, factors: Factors) -> Forecast:
        """Give a tiling's forecast, with the pauses that suit it best."""
        if factors not in self._forecasts:
            size = self.sizes[factors]
            resource_ii = self.capacity.ii(
                size.ops * self._scale(factors), self._loads(factors), size.stores, size.carried
            )
            floor = max(resource_ii, self._recurrence(factors), self.space.request.ii or 1)
            choices = pause_choices(self._crossings(factors), floor)
            self._forecasts[factors] = min(self.forecast_with(factors, pauses) for pauses in choices)
        return self._forecasts[factors]

    def forecast_with(self, factors: Factors, pauses: Pauses) -> Forecast:
        size, request = self.sizes[factors], self.space.request
        ops, forecasts = self._estimated_ops(factors, pauses) * self._scale(factors), []
        iterations = size.iterations + sum(size.runs[label] * idle for label, idle in pauses)
        for _, least, pace in self._pacings(factors, pauses, ops):
            excess, ii = max(least - (request.ii or self.context.array.max_ii), 0), max(least, request.ii or 1)
            cycles = cost.paced(iterations, ii, max(pace, ii), cost.iteration_length(size.depth, ii))
            if self.is_loaded:
                cycles += cost.loading(ops, ii, self.capacity.tiles)
            forecasts.append(Forecast(excess, cycles, ii, ops, factors, pauses))
        return min(forecasts)

    def calibrate(self, forecast: Forecast, candidate: Candidate) -> None:
        factors, pauses = forecast.factors, forecast.pauses
        ops = self._estimated_ops(factors, pauses)
        self.calibrations.append(calibration_of(candidate, factors, pauses, ops, self.context))
        self._forecasts.clear()

    def _estimated_ops(self, factors: Factors, pauses: Pauses) -> float:
        tiling, ops = self.tiling(factors), self.sizes[factors].ops
        for label, idle in pauses:
            lanes = prod(tiling[n] for n in self._laned if label in (n, *self.space.inside[n]))
            ops += lanes * (_PAUSE_OPS + _IDLE_OPS * idle)
        return ops

    def _scale(self, factors: Factors) -> float:
        """Give the true ops over the estimated ones, by the most similar graph that has been made."""
        nearest = self._nearest(factors)
        if nearest is None:
            return 1
        share = self._ops_per_lane(nearest.factors) / self._ops_per_lane(factors)
        if share < 1:  # what a smaller graph has in excess is mostly control, which does not grow with it
            return 1 + (nearest.scale - 1) * sqrt(share)
        return nearest.scale

    def _loads(self, factors: Factors) -> float:
        """Give a tiling's loads, with as many more as the most similar graph has shown to be needed."""
        loads, nearest = self.sizes[factors].loads, self._nearest(factors)
        if nearest is None or not loads:
            return loads
        return loads * max(nearest.loads / max(self.sizes[nearest.factors].loads, 1), 1)

    def _nearest(self, factors: Factors) -> Calibration | None:
        """Give the most similar calibration whose tiling leaves the same loops."""
        remaining = self.sizes[factors].remaining
        alike = [each for each in self._relevant(factors) if self.sizes[each.factors].remaining == remaining]
        return min(reversed(alike), key=lambda each: _dissimilarity(each.factors, factors), default=None)

    def _ops_per_lane(self, factors: Factors) -> float:
        return self.sizes[factors].ops / prod(self.tiling(factors)[label] for label in self._laned)

    def _pacings(self, factors: Factors, pauses: Pauses, ops: float) -> list[Pacing]:
        """Give the II and the pace for each latency that the accesses could be scheduled with."""
        size, banks, loads = self.sizes[factors], self.estimator.banks, self._loads(factors)
        recurrence = max(self._recurrence(factors), least_ii(self._crossings(factors), pauses))
        if self._ops_per_lane(factors) < size.ops:
            recurrence = self.capacity.ii_of_rival_recurrences(recurrence)
        cycles_per_latency = max((each.latency_share for each in self._smaller(factors)), default=0) * recurrence

        def recurrence_at(latency: int) -> int:
            return round(recurrence + cycles_per_latency * (latency - 1))

        def ii_at(accesses: int, latency: int) -> int:
            slots = ops + accesses * (latency - 1)
            return max(self.capacity.ii(slots, loads, size.stores, size.carried), recurrence_at(latency))

        if banks is None:
            return [Pacing(0, ii_at(0, 1), ii_at(0, 1))]
        return banks.pacings(size.streams, ii_at, recurrence_at(banks.memory.latency))

    def _recurrence(self, factors: Factors) -> int:
        """Estimate a tiling's longest recurrence that no pause helps. It is no shorter than a smaller tiling's."""
        longest = self.sizes[factors].recurrence
        for each in self._smaller(factors):
            growth = 1.0
            if each.is_through_memory:
                growth = self._innermost_factor(factors) / self._innermost_factor(each.factors)
            longest = max(longest, round(each.recurrence * growth**_RECURRENCE_GROWTH))
        return longest

    def _crossings(self, factors: Factors) -> list[Crossing]:
        """Give a tiling's estimated crossings, and those of smaller tilings whose loops are still outer loops in it."""
        size = self.sizes[factors]
        outer = {label for label in size.remaining if size.remaining.intersection(self.space.inside[label])}
        shown = (each.crossing for each in self._smaller(factors))
        return [*size.crossings, *(crossing for crossing in shown if crossing and crossing.loops[0] in outer)]

    def _relevant(self, factors: Factors) -> Iterator[Calibration]:
        """Give the calibrations that have as many `unplaced` streams as this tiling.

        A graph that has to find its bytes in their words says little of one that knows where they are.
        """
        unplaced = self.sizes[factors].unplaced
        return (each for each in self.calibrations if self.sizes[each.factors].unplaced == unplaced)

    def _smaller(self, factors: Factors) -> Iterator[Calibration]:
        for each in self._relevant(factors):
            if all(theirs <= ours for theirs, ours in zip(each.factors, factors, strict=True)):
                yield each

    def _innermost_factor(self, factors: Factors) -> int:
        return max(
            (factor for label, factor in self.tiling(factors).items() if not self.space.inside[label]), default=1
        )

    def _explore(self, width: int) -> None:
        """Search by a beam: the few best tilings of each II get larger factors, until no new one is among them."""
        best_by_ii: dict[int, list[Forecast]] = {}
        beam, done = [self.least], set[Factors]()
        while beam and len(self.sizes) < width * TUNING.tilings:
            for factors in beam:
                checkpoint()
                done.add(factors)
                for forecast in map(self.forecast, self._raised(factors)):
                    best_by_ii[forecast.ii] = sorted([*best_by_ii.get(forecast.ii, ()), forecast])[:width]
            best = (each for forecasts in best_by_ii.values() for each in forecasts)
            beam = [each.factors for each in best if each.factors not in done and not each.excess]

    def _raised(self, factors: Factors) -> Iterator[Factors]:
        """Estimate the new, legal tilings that have one larger factor, and give those that are not too large."""
        slots = self.capacity.tiles * self.context.array.max_ii
        most_ops = max(min(self.most_ops, TUNING.overshoot * slots), self.sizes[self.least].ops)
        free = [label for label in self.labels if label not in self.space.forced]
        for index, options in enumerate(self.options):
            larger = [each for each in options if each > factors[index]]
            doubled = [each for each in larger if each == 2 * factors[index]]
            for factor in dict.fromkeys((*larger[: TUNING.next_factors], *larger[-1:], *doubled)):
                raised = (*factors[:index], factor, *factors[index + 1 :])
                tiling = self.tiling(raised)
                if raised in self.sizes or not all(self.space.is_allowed(label, tiling) for label in free):
                    continue
                size = self.estimator.size(tiling)
                if size.ops <= most_ops:
                    self.sizes[raised] = size
                    yield raised


def _dissimilarity(first: Factors, second: Factors) -> float:
    return prod(max(a / b, b / a) for a, b in zip(first, second, strict=True))
