"""The tilings of a nest, ranked by their expected cycles. Each graph that is made calibrates the estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod, sqrt

from mapper.ir.cycles import critical_cycle, least_ii
from mapper.ir.graph import Graph
from mapper.ir.nest import Item
from mapper.machine import cost
from mapper.machine.bank_model import Pacing
from mapper.optimiser.tiling.estimate import Estimator
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.space import Tiling
from mapper.optimiser.tuning import TUNING
from mapper.support.deadline import checkpoint

Factors = tuple[int, ...]  # a tiling's, in the order of the loops

_RECURRENCE_GROWTH = 0.8  # a recurrence through memory grows with this power of the factor, since the copies overlap


@dataclass(frozen=True, order=True)
class Forecast:
    """The least of several forecasts is the best."""

    excess: int  # by how much its II exceeds the largest that is allowed
    cycles: float
    ii: int
    ops: float
    factors: Factors


@dataclass(frozen=True)
class _Calibration:
    """What the graph of one tiling has shown."""

    factors: Factors
    scale: float  # its true ops over the estimated ones
    recurrence: int
    is_through_memory: bool  # if so, the recurrence lengthens as its loop is unrolled
    latency_share: float  # the share of the recurrence that each further cycle of the memory's latency adds


class Ranking:
    def __init__(self, profile: Profile, items: Sequence[Item], most_ops: float, is_loaded: bool, beam: int) -> None:
        """`is_loaded` says that each launch pays for loading the program. `beam` is the width of the search."""
        self.estimator, self.space, self.context = Estimator(profile, items), profile.space, profile.context
        self.most_ops, self.is_loaded, self.capacity = most_ops, is_loaded, cost.Capacity.of(profile.context.array)
        self.labels = list(self.estimator.loops)
        self.options = [self.space.options(label) for label in self.labels]
        self.least: Factors = tuple(options[0] for options in self.options)
        self.sizes = {self.least: self.estimator.size(self.tiling(self.least))}  # of every tiling that was explored
        self.calibrations: list[_Calibration] = []
        self._explore(beam)

    def tiling(self, factors: Factors) -> Tiling:
        return dict(zip(self.labels, factors, strict=True))

    def forecasts(self) -> Iterator[Forecast]:
        return map(self.forecast, self.sizes)

    def forecast(self, factors: Factors) -> Forecast:
        size, request = self.sizes[factors], self.space.request
        ops, forecasts = size.ops * self._scale(factors), []
        for _, least, pace in self._pacings(factors, ops):
            excess, ii = max(least - (request.ii or self.context.array.max_ii), 0), max(least, request.ii or 1)
            cycles = cost.paced(size.iterations, ii, max(pace, ii), cost.iteration_length(size.depth, ii))
            if self.is_loaded:
                cycles += cost.loading(ops, ii, self.capacity.tiles)
            forecasts.append(Forecast(excess, cycles, ii, ops, factors))
        return min(forecasts)

    def calibrate(self, factors: Factors, graph: Graph) -> None:
        array, target = self.context.array, self.context.target
        cycle = critical_cycle(cost.arcs_of(graph, array, target))
        orders = {(order.before, order.after) for order in graph.orders}
        is_through_memory = any((arc.source, arc.target) in orders for arc in cycle)
        scale, recurrence = cost.size_of(graph, array, target)[0] / self.sizes[factors].ops, least_ii(cycle)
        latency, latency_share = self.estimator.banks.memory.latency if self.estimator.banks else 1, 0.0
        if latency > 1:
            growth = cost.recurrence_ii(graph, array, target, latency) / max(recurrence, 1) - 1
            latency_share = growth / (latency - 1)
        self.calibrations.append(_Calibration(factors, scale, recurrence, is_through_memory, latency_share))

    def _scale(self, factors: Factors) -> float:
        """Give the true ops over the estimated ones, by the most similar graph that has been made."""
        size = self.sizes[factors]
        alike = (each for each in self._relevant(factors) if self.sizes[each.factors].remaining == size.remaining)
        nearest = min(alike, key=lambda each: _dissimilarity(each.factors, factors), default=None)
        if nearest is None:
            return 1
        share = self.sizes[nearest.factors].ops / size.ops
        if share < 1:  # what a smaller graph has in excess is mostly control, which does not grow with it
            return 1 + (nearest.scale - 1) * sqrt(share)
        return nearest.scale

    def _pacings(self, factors: Factors, ops: float) -> list[Pacing]:
        """Give the II and the pace for each latency that the accesses could be scheduled with."""
        size, banks, recurrence = self.sizes[factors], self.estimator.banks, self._recurrence(factors)
        cycles_per_latency = max((each.latency_share for each in self._smaller(factors)), default=0) * recurrence

        def recurrence_at(latency: int) -> int:
            return round(recurrence + cycles_per_latency * (latency - 1))

        def ii_at(accesses: int, latency: int) -> int:
            slots = ops + accesses * (latency - 1)
            return max(self.capacity.ii(slots, size.loads, size.stores, size.carried), recurrence_at(latency))

        if banks is None:
            return [Pacing(0, ii_at(0, 1), ii_at(0, 1))]
        return banks.pacings(size.streams, ii_at, recurrence_at(banks.memory.latency))

    def _recurrence(self, factors: Factors) -> int:
        """Estimate a tiling's longest recurrence. It is no shorter than one that a smaller tiling has shown."""
        longest = self.sizes[factors].recurrence
        for each in self._smaller(factors):
            growth = 1.0
            if each.is_through_memory:
                growth = self._innermost_factor(factors) / self._innermost_factor(each.factors)
            longest = max(longest, round(each.recurrence * growth**_RECURRENCE_GROWTH))
        return longest

    def _relevant(self, factors: Factors) -> Iterator[_Calibration]:
        """Give the calibrations that have as many `unplaced` streams as this tiling.

        A graph that has to find its bytes in their words says little of one that knows where they are.
        """
        unplaced = self.sizes[factors].unplaced
        return (each for each in self.calibrations if self.sizes[each.factors].unplaced == unplaced)

    def _smaller(self, factors: Factors) -> Iterator[_Calibration]:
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
