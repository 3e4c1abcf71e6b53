"""A draft of places and times, by local search. CP-SAT starts from it, and settles what it leaves.

One op at a time moves to its cheapest tile and time. An edge costs for its length, and much more if its value
cannot arrive in time; a slot costs if it is taken. Whatever stays in conflict costs more after each round.
"""

import math
import random
from collections import defaultdict
from itertools import accumulate

import numpy as np

from mapper.cpsat.costs import HASTE, LATENESS, LENGTH, Costs, EdgeTables, edge_shares, tile_costs, weights_for
from mapper.cpsat.problem import Placement, Problem
from mapper.cpsat.timing import nominal_times
from mapper.support.sat import Clock

_HOT, _COLD = 1.0, 0.2  # the scale of the noise on each cost
_NOISES = 61


class PlaceDraft:
    def __init__(self, problem: Problem, ii: int, seed: int, clock: Clock, ease: float) -> None:
        self.problem, self.ii, self.clock, self.period = problem, ii, clock, problem.period(ii)
        self.random = random.Random(seed)
        stretch = max(ease, 1)
        times = [int(time * stretch) for time in nominal_times(problem, math.ceil(ii / stretch))]
        self.placement = Placement([-1] * len(problem.ops), times)
        self.weights = weights = weights_for(problem, ease)
        self.lags = [problem.lag(edge, ii) for edge in problem.edges]

        # How many cycles one move may go. On a few tiles with many slots, a free one can be far off.
        self.reach = min(ii // 2 + 2, max(6, 64 // len(problem.tiles)) if problem.array.links else ii + 2)
        self.width = 2 * self.reach + 1
        self.slots = [np.arange(first, first + self.width) % self.period for first in range(self.period)]
        tiles = len(problem.tiles)
        self.noise = np.random.default_rng(seed).gumbel(size=(_NOISES, self.width, tiles)).astype(np.float32)
        self.step_work = 5e-5 + 1e-8 * tiles * self.width

        self.tables = EdgeTables(problem, ii, weights, self.width)
        self.tile_costs = tile_costs(problem, self.period, weights)
        prices = [(weights.conflict, share, weights.haste * share) for share in edge_shares(problem)]
        self.prices: Costs = np.array(prices, np.float32).reshape(-1, 3)
        self.slot_cost: Costs = np.full((self.period, tiles), weights.conflict, np.float32)
        self.load: Costs = np.zeros_like(self.slot_cost)
        self.fullness: Costs = np.zeros(tiles, np.float32)
        self.users: dict[tuple[int, int], list[int]] = defaultdict(list)

    def anneal(self, sweeps: int) -> None:
        """Place every op, then move them all with less and less noise, which shortens the edges."""
        if len(self.problem.tiles) == 1:  # one op after another is right, and hard to come upon by chance
            self.adopt(Placement([0] * len(self.problem.ops), [0, *accumulate(self.problem.latency[:-1])]))
            return
        order = sorted(self.problem.ops, key=lambda op: (len(self.problem.hosts[op]) > 1, self.placement.time[op]))
        for sweep in range(sweeps):
            for op in order:
                self._move(op, _HOT + (_COLD - _HOT) * sweep / sweeps if sweep else _COLD)
            self._raise_costs(0.3)
            self.random.shuffle(order)

    def legalise(self, steps: int) -> list[int]:
        """Move the ops that are in conflict until none is. Gives those that are left."""
        best: tuple[list[int], Placement] | None = None
        while (troubled := self._raise_costs(1.0)) and steps > 0:
            if best is None or len(troubled) < len(best[0]):
                best = troubled, self.placement.copy()
            self.random.shuffle(troubled)
            for op in troubled:
                self._move(op, _COLD)
            steps -= len(troubled) + len(self.lags) // 100
        if best and len(best[0]) < len(troubled):
            self.adopt(best[1])
            return best[0]
        return troubled

    def adopt(self, placement: Placement) -> None:
        for op, (tile, time) in enumerate(zip(placement.tile, placement.time, strict=True)):
            if (tile, time) != (self.placement.tile[op], self.placement.time[op]):
                self._vacate(op)
                self._occupy(op, tile, time)

    def shake(self, edges: list[int]) -> None:
        """Move the ends of edges that found no route. Those edges should be shorter, and less hurried."""
        for number in edges:
            self.prices[number, LENGTH] += 0.3
            self.prices[number, HASTE] += 0.5
        for number in edges:
            edge = self.problem.edges[number]
            for op in (edge.source, edge.target):
                self._move(op, _HOT * (0.7 if self.weights.spread else 2))

    def _move(self, op: int, noise: float) -> None:
        self.clock.spend(self.step_work)
        tiles, times = self.placement.tile, self.placement.time
        self._vacate(op)
        first = times[op] - self.reach
        costs = self.noise[self.random.randrange(_NOISES)] * -noise
        costs += self.tile_costs[op] + self.fullness
        crowding = self.load * self.slot_cost
        for offset in range(self.problem.busy[op]):
            costs += crowding.take(self.slots[(first + offset) % self.period], axis=0)
        for number in self.problem.edges_at[op]:
            edge = self.problem.edges[number]
            incoming = edge.target == op
            if (other := edge.source if incoming else edge.target) != op:
                meets = times[other] + (self.lags[number] if incoming else -self.lags[number])
                costs += self.tables.costs(edge, incoming, tiles[other], first - meets, self.prices[number])
        step, tile = divmod(int(costs.argmin()), len(self.fullness))
        self._occupy(op, tile, first + step)

    def _cells(self, op: int) -> list[tuple[int, int]]:
        tile, time = self.placement.tile[op], self.placement.time[op]
        return [((time + offset) % self.period, tile) for offset in range(self.problem.busy[op]) if tile >= 0]

    def _occupy(self, op: int, tile: int, time: int) -> None:
        self.placement.tile[op], self.placement.time[op] = tile, time
        for cell in self._cells(op):
            self.users[cell].append(op)
            self.load[cell] += 1
            self.fullness[tile] += self.weights.spread / self.period

    def _vacate(self, op: int) -> None:
        for cell in self._cells(op):
            self.users[cell].remove(op)
            self.load[cell] -= 1
            self.fullness[cell[1]] -= self.weights.spread / self.period

    def _raise_costs(self, amount: float) -> list[int]:
        """Make each conflict dearer, and now and then the past ones cheaper. Gives the ops in conflict."""
        self.clock.spend(5e-7 * len(self.lags))
        troubled: list[int] = []
        for number in self._mistimed():
            self.prices[number, LATENESS] += amount
            troubled += self.problem.edges[number][:2]
        for slot, tile in np.argwhere(self.load > 1).tolist():
            self.slot_cost[slot, tile] += amount
            troubled += self.users[slot, tile]
        if self.random.random() < 0.1:
            base = self.weights.conflict
            self.prices[:, LATENESS] += 0.2 * (base - self.prices[:, LATENESS])
            self.slot_cost += 0.2 * (base - self.slot_cost)
        return list(dict.fromkeys(troubled))

    def _mistimed(self) -> list[int]:
        problem, tiles, times = self.problem, self.placement.tile, self.placement.time
        distance, is_linked = problem.distance, bool(problem.array.links)
        return [
            number
            for number, (edge, lag) in enumerate(zip(problem.edges, self.lags, strict=True))
            # Most edges pass the first test, which is quicker than the exact one.
            if times[edge[1]] - times[edge[0]] - lag < distance[tiles[edge[0]]][tiles[edge[1]]] or not is_linked
            if not 0 <= problem.spare(edge, self.ii, self.placement) <= problem.longest_wait(edge, self.ii)
        ]
