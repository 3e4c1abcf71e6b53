"""The tilings of a nest, ranked by their expected cycles. Each graph that is made corrects the estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

from mapper.ir.cycles import critical_cycle, least_ii
from mapper.ir.graph import Graph
from mapper.ir.nest import Item
from mapper.machine import cost
from mapper.machine.bank_model import Pacing
from mapper.optimiser.tiling.estimate import Estimator, Size
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.space import Tiling
from mapper.optimiser.tuning import TUNING
from mapper.support.deadline import checkpoint

Key = tuple[int, ...]  # a tiling's factors, in the order of the loops


@dataclass(frozen=True, order=True)
class Forecast:
    excess: int  # of its II over the largest that is allowed
    cycles: float
    ii: int
    ops: float
    key: Key


@dataclass(frozen=True)
class _Lesson:
    key: Key
    scale: float  # true ops over estimated ones
    recurrence: int
    grows: bool  # whether that recurrence goes through memory, and so lengthens as its loop is unrolled
    waits: float  # the share of it that each cycle of the memory's latency adds


class Ranking:
    def __init__(self, profile: Profile, items: Sequence[Item], most_ops: float, is_loaded: bool, beam: int) -> None:
        """`is_loaded` says that each run pays for loading the program."""
        self.estimator, self.space, self.context = Estimator(profile, items), profile.space, profile.context
        self.most_ops, self.is_loaded, self.capacity = most_ops, is_loaded, cost.Capacity.of(profile.context.array)
        self.labels = list(self.estimator.loops)
        self.options = [self.space.options(label) for label in self.labels]
        self.least: Key = tuple(options[0] for options in self.options)
        self.sizes = {self.least: self.estimator.size(self.tiling(self.least))}
        self.lessons: list[_Lesson] = []
        self._explore(beam)

    def tiling(self, key: Key) -> Tiling:
        return dict(zip(self.labels, key, strict=True))

    def forecasts(self) -> list[Forecast]:
        return sorted(map(self.forecast, self.sizes))

    def forecast(self, key: Key) -> Forecast:
        size = self.sizes[key]
        alike = (lesson for lesson in self._lessons_for(key) if self.sizes[lesson.key].loops == size.loops)
        nearest = min(alike, key=lambda lesson: _apart(lesson.key, key), default=None)
        scale = nearest.scale if nearest else 1
        if nearest and self.sizes[nearest.key].ops < size.ops:  # what a small graph has in excess is mostly control
            scale = 1 + (scale - 1) * (self.sizes[nearest.key].ops / size.ops) ** 0.5
        ops, request = size.ops * scale, self.space.request
        excess, cycles, ii = min(
            (max(ii - (request.ii or self.context.array.max_ii), 0), *self._run(size, ops, ii, pace))
            for _, ii, pace in self._pacings(key, size, ops)
        )
        return Forecast(excess, cycles, ii, ops, key)

    def _run(self, size: Size, ops: float, ii: int, pace: float) -> tuple[float, int]:
        """Its cycles, and its II if one is asked for."""
        ii = max(ii, self.space.request.ii or 1)
        loading = self.is_loaded * cost.loading(ops, ii, self.capacity.tiles)
        return cost.paced(size.iterations, ii, max(pace, ii), cost.pass_length(size.depth, ii)) + loading, ii

    def _pacings(self, key: Key, size: Size, ops: float) -> list[Pacing]:
        banks, recurrence = self.estimator.banks, self._recurrence(key, size)
        waits = max((each.waits for each in self._below(key)), default=0) * recurrence

        def ii_at(accesses: int, room: int) -> int:
            slots = ops + accesses * (room - 1)
            return max(
                self.capacity.ii(slots, size.loads, size.stores, size.carried), round(recurrence + waits * (room - 1))
            )

        if banks is None:
            return [Pacing(0, ii := ii_at(0, 1), ii)]
        return banks.pacings(size.streams, ii_at, round(recurrence + waits * (banks.memory.latency - 1)))

    def learn(self, key: Key, graph: Graph) -> None:
        array, target = self.context.array, self.context.target
        cycle, orders = critical_cycle(cost.arcs_of(graph, array, target)), {(o.before, o.after) for o in graph.orders}
        grows = any((arc.source, arc.target) in orders for arc in cycle)
        scale, recurrence = cost.size_of(graph, array, target)[0] / self.sizes[key].ops, least_ii(cycle)
        latency = self.estimator.banks.memory.latency if self.estimator.banks else 1
        longer = cost.recurrence_ii(graph, array, target, latency) / max(recurrence, 1) - 1 if latency > 1 else 0
        self.lessons.append(_Lesson(key, scale, recurrence, grows, longer / max(latency - 1, 1)))

    def _lessons_for(self, key: Key) -> Iterator[_Lesson]:
        """A graph that has to find its bytes in their words says little of one that knows where they are."""
        return (each for each in self.lessons if self.sizes[each.key].unplaced == self.sizes[key].unplaced)

    def _below(self, key: Key) -> Iterator[_Lesson]:
        return (each for each in self._lessons_for(key) if all(a <= b for a, b in zip(each.key, key, strict=True)))

    def _recurrence(self, key: Key, size: Size) -> int:
        grown = (
            each.recurrence * (self._serial(key) / self._serial(each.key) if each.grows else 1) ** 0.8
            for each in self._below(key)
        )
        return max([size.recurrence, *map(round, grown)])

    def _serial(self, key: Key) -> int:
        return max((n for n, label in zip(key, self.labels, strict=True) if not self.space.inside[label]), default=1)

    def _explore(self, width: int) -> None:
        """A beam: the few best tilings of each II have each of their factors raised, until no new one is among them."""
        by_ii: dict[int, list[Forecast]] = {}
        beam, done = [self.least], set[Key]()
        while beam and len(self.sizes) < width * TUNING.tilings:
            for key in beam:
                checkpoint()
                done.add(key)
                for raised in self._raised(key):
                    forecast = self.forecast(raised)
                    by_ii[forecast.ii] = sorted([*by_ii.get(forecast.ii, ()), forecast])[:width]
            beam = [each.key for best in by_ii.values() for each in best if each.key not in done and not each.excess]

    def _raised(self, key: Key) -> Iterator[Key]:
        limit = min(self.most_ops, TUNING.overshoot * self.capacity.tiles * self.context.array.max_ii)
        for index, options in enumerate(self.options):
            larger = [each for each in options if each > key[index]]
            for factor in dict.fromkeys(
                (*larger[: TUNING.strides], *larger[-1:], *(n for n in larger if n == 2 * key[index]))
            ):
                tiling = self.tiling(raised := (*key[:index], factor, *key[index + 1 :]))
                free = (label for label in self.labels if label not in self.space.forced)
                if raised not in self.sizes and all(self.space.is_allowed(label, tiling) for label in free):
                    size = self.estimator.size(tiling)
                    if size.ops <= max(limit, self.sizes[self.least].ops):
                        self.sizes[raised] = size
                        yield raised


def _apart(first: Key, second: Key) -> float:
    return prod(max(a / b, b / a) for a, b in zip(first, second, strict=True))
