"""A draft of places and times, by local search. CP-SAT starts from it, and settles what it leaves.

One op at a time moves to its cheapest tile and time. An edge costs for its length, and much more if its value
cannot arrive in time; a slot costs if it is taken. Whatever stays in conflict costs more after each round.
"""

import random

import numpy as np
from numpy.typing import NDArray

from mapper.cpsat.problem import FAR, Edge, Kind, Placement, Problem
from mapper.cpsat.timing import nominal_times
from mapper.sat import Clock

Costs = NDArray[np.float32]

import os

P = lambda k, d: float(os.environ.get(k, d))
_WAIT_COST = P("WAIT", 0.15)
_CONFLICT_COST = P("CONF", 2.0)
_GROWTH = P("GROW", 1.0)
_DECAY = P("DECAY", 0.98)
_HOT = P("HOT", 1.0)
_COLD = P("COLD", 0.2)


class PlaceDraft:
    def __init__(self, problem: Problem, ii: int, seed: int, clock: Clock, brisk: bool) -> None:
        self.wait_cost = _WAIT_COST * (3 if brisk else 1)
        self.problem, self.ii, self.clock = problem, ii, clock
        self.period = problem.period(ii)
        self.random = random.Random(seed)
        self.placement = Placement([-1] * len(problem.ops), nominal_times(problem, ii))
        self.reach = min(ii // 2 + 2, 6 if problem.fabric.links else FAR)  # the steps that one move may go
        self.width = 2 * self.reach + 1
        self.lags = [problem.lag(edge, ii) for edge in problem.edges]
        self.lateness_cost = [_CONFLICT_COST] * len(problem.edges)
        self.length_cost = [1.0] * len(problem.edges)
        shape = (len(problem.tiles), self.period)
        self.load: Costs = np.zeros(shape, np.float32)
        self.slot_cost: Costs = np.full(shape, _CONFLICT_COST, np.float32)
        self.users: dict[tuple[int, int], list[int]] = {}
        self.slots = [np.arange(first, first + self.width) % self.period for first in range(self.period)]
        self.noise = np.random.default_rng(seed).gumbel(size=(61, shape[0], self.width)).astype(np.float32)
        barred = {hosts: self._barred(hosts) for hosts in set(map(tuple, problem.hosts))}
        self.barred = [barred[tuple(hosts)] for hosts in problem.hosts]
        self.distance = np.array(problem.distance, np.float32)
        self.tables: dict[tuple[Kind, bool, int], tuple[Costs, Costs]] = {}
        self.span = 3 * self.width + 2 * ii + problem.fabric.columns + problem.fabric.rows
        self.step_work = 5e-5 + 3e-8 * shape[0] * self.width

    def anneal(self, sweeps: int) -> None:
        """Place every op, then move them all with less and less noise, which shortens the edges."""
        order = sorted(self.problem.ops, key=lambda op: (len(self.problem.hosts[op]) > 1, self.placement.time[op]))
        for sweep in range(sweeps):
            for op in order:
                self._move(op, _HOT + (_COLD - _HOT) * sweep / sweeps if sweep else _COLD)
            self._raise_costs(0.3)
            self.random.shuffle(order)
            self.clock.spend(self.step_work * len(order))

    def legalise(self, steps: int) -> list[int]:
        """Move the ops that are in conflict until none is. Gives those that are left."""
        best: tuple[list[int], Placement] | None = None
        while (troubled := self._raise_costs(1.0)) and steps > 0:
            if best is None or len(troubled) < len(best[0]):
                best = troubled, Placement(list(self.placement.tile), list(self.placement.time))
            self.random.shuffle(troubled)
            for op in troubled:
                self._move(op, _COLD)
            steps -= len(troubled) + len(self.lags) // 60
            self.clock.spend(self.step_work * (len(troubled) + len(self.lags) // 60))
        if best and len(best[0]) < len(troubled):
            self.adopt(best[1])
            return best[0]
        return troubled

    def adopt(self, placement: Placement) -> None:
        for op, (tile, time) in enumerate(zip(placement.tile, placement.time, strict=True)):
            self._occupy(op, -1)
            self.placement.tile[op], self.placement.time[op] = tile, time
            self._occupy(op, 1)

    def shake(self, edges: list[int]) -> None:
        """Move the ends of edges that found no route, with those edges dearer from now on."""
        for number in edges:
            self.length_cost[number] += 0.5
        for number in edges:
            edge = self.problem.edges[number]
            for op in (edge.source, edge.target):
                self._move(op, 2 * _HOT)

    def _move(self, op: int, noise: float) -> None:
        tiles, times = self.placement.tile, self.placement.time
        self._occupy(op, -1)
        first = times[op] - self.reach
        costs = self.noise[self.random.randrange(61)] * -noise
        costs += self.barred[op]
        crowding = self.load * self.slot_cost
        for offset in range(self.problem.busy[op]):
            costs += crowding.take(self.slots[(first + offset) % self.period], axis=1)
        for number in self.problem.edges_at[op]:
            edge = self.problem.edges[number]
            incoming = edge.target == op
            other = edge.source if incoming else edge.target
            if other == op:
                continue
            lateness, length = self._tables(edge, incoming, tiles[other])
            meets = times[other] + (self.lags[number] if incoming else -self.lags[number])
            start = min(max(first - meets + self.span, 0), 2 * self.span - self.width)
            costs += lateness[:, start : start + self.width] * self.lateness_cost[number]
            costs += length[:, start : start + self.width] * self.length_cost[number]
        tiles[op], step = divmod(int(costs.argmin()), self.width)
        times[op] = first + step
        self._occupy(op, 1)

    def _occupy(self, op: int, change: int) -> None:
        if (tile := self.placement.tile[op]) >= 0:
            for offset in range(self.problem.busy[op]):
                cell = tile, (self.placement.time[op] + offset) % self.period
                self.load[cell] += change
                users = self.users.setdefault(cell, [])
                users.append(op) if change > 0 else users.remove(op)

    def _raise_costs(self, rate: float) -> list[int]:
        """Make each conflict dearer, and the past ones cheaper. Gives the ops in conflict."""
        problem, troubled = self.problem, []
        tiles, times, distance = self.placement.tile, self.placement.time, problem.distance
        costs, linked = self.lateness_cost, bool(problem.fabric.links)
        for number, edge in enumerate(problem.edges):
            source, target = edge.source, edge.target
            spare = times[target] - times[source] - self.lags[number]
            if spare < (apart := distance[tiles[source]][tiles[target]]) or not linked:
                if not 0 <= spare - edge.transit(apart) <= problem.longest_wait(edge, self.ii):
                    costs[number] += _GROWTH * rate
                    troubled += source, target
        for cell, users in self.users.items():
            if len(users) > 1:
                self.slot_cost[cell] += _GROWTH * rate
                troubled += users
        if self.random.random() < 0.1:
            keep = _DECAY**10
            self.lateness_cost = [_CONFLICT_COST + (cost - _CONFLICT_COST) * keep for cost in costs]
            self.slot_cost += (_CONFLICT_COST - self.slot_cost) * (1 - keep)
        return list(dict.fromkeys(troubled))

    def _tables(self, edge: Edge, incoming: bool, tile: int) -> tuple[Costs, Costs]:
        """An edge's lateness and length, by the tile and the relative time of one end; the other is on `tile`."""
        if found := self.tables.get((edge.kind, incoming, tile)):
            return found
        distance = (self.distance[tile] if incoming else self.distance[:, tile])[:, None] * (tile >= 0)
        time = np.arange(-self.span, self.span, dtype=np.float32)[None, :] * (1 if incoming else -1)
        spare = time - (np.maximum(distance - 1, 0) if edge.kind is Kind.VALUE else distance)
        late = np.maximum(-spare, 0) + np.maximum(spare - self.problem.longest_wait(edge, self.ii), 0)
        if edge.kind is Kind.TOKEN:
            length = distance + np.maximum(spare, 0) * (self.wait_cost / 4)
        else:  # a value that waits for longer than II must move on to another tile
            hops = np.maximum(np.ceil((time + 1 - self.ii) / (self.ii + 1)), 0)
            length = (
                np.maximum(distance, hops + (hops - distance) % 2 * (hops > 0)) + np.maximum(spare, 0) * self.wait_cost
            )
        self.tables[edge.kind, incoming, tile] = found = late.astype(np.float32), length.astype(np.float32)
        return found

    def _barred(self, hosts: tuple[int, ...]) -> Costs:
        barred = np.full((len(self.problem.tiles), 1), np.inf, np.float32)
        barred[list(hosts)] = 0
        return barred
