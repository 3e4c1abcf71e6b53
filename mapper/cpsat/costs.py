"""What an op's tile and time cost while its neighbours stay where they are. These are the objective's coefficients.

An edge is *late* if its value cannot arrive in time even on the shortest route. A placement may have late edges for a
while, and each has a *penalty* per cycle, which grows for as long as the edge is late.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from mapper.cpsat.tolls import PLAIN, Tolls
from mapper.machine.problem import Problem
from mapper.machine.resources import Resource
from mapper.machine.timing import least_lags

Integers = NDArray[np.int64]

HOP = 32  # A hop costs this much if its value has one reader.
_PENALTY = 80  # A cycle of lateness costs this much at first, and this much more after each step that leaves it.
_FADING = 100  # Any other step takes one part in so many off the penalty.
_HASTE = 8  # An edge with no cycle to spare costs this much for its first hop, since it must have that link's slot.
_FURTHER_HASTE = 24  # Each further hop costs this much, since it competes with the tile's own result.
_LITTLE_SLACK = 2  # An edge with more cycles than this to spare does not lack a route for want of time.
_WAITS_PER_HOP = 48  # So many cycles in a register cost as much as a hop.
_MOST_LATENESS = 100  # More than this counts no further, as where there is no route at all.


def hop_weights(problem: Problem) -> list[int]:
    """Give the cost of a hop for each edge. The readers of a value share links, and so do the tokens for an op."""
    readers = Counter(edge.source for edge in problem.edges if not edge.is_token)
    tokens = Counter(edge.target for edge in problem.edges if edge.is_token)
    shares = (0.5 / tokens[edge.target] if edge.is_token else readers[edge.source] ** -0.5 for edge in problem.edges)
    return [max(round(HOP * share), 1) for share in shares]


def _surplus_inputs(problem: Problem) -> list[bool]:
    """Say of each edge whether its reader's tiles have no bank left for it, after the reader's other inputs."""
    banks = [kind.banks for kind in problem.resources.array.tiles.values()]
    most = {hosts: max(banks[tile] for tile in hosts) for hosts in set(problem.hosts)}
    values: list[list[tuple[int, int]]] = [[] for _ in problem.ops]
    # The inputs that can only come from a register are served first.
    for edge in sorted(problem.edges, key=lambda edge: edge.may_end_at(Resource.LINK)):
        if not edge.is_token and (edge.source, edge.distance) not in values[edge.target]:
            values[edge.target].append((edge.source, edge.distance))
    return [
        not edge.is_token
        and edge.source != edge.target
        and values[edge.target].index((edge.source, edge.distance)) >= most[problem.hosts[edge.target]]
        for edge in problem.edges
    ]


class EdgeCosts:
    """The costs of a problem's edges, in arrays by their numbers."""

    def __init__(self, problem: Problem, ii: int) -> None:
        edges, self.ii = problem.edges, ii
        self.source = np.array([edge.source for edge in edges], np.int64)
        self.target = np.array([edge.target for edge in edges], np.int64)
        self.is_value = np.array([not edge.is_token for edge in edges], bool)
        self.lag = np.array(least_lags(problem, ii), np.int64)
        delays = [problem.delays(edge) for edge in edges]
        kinds = list(dict.fromkeys(delays))
        self.kind = np.array([kinds.index(each) for each in delays], np.int64)
        self.distances = problem.resources.distances
        tables = [problem.resources.transit(kind) for kind in kinds]
        self.transit = np.array(tables, np.int16).reshape(-1, *self.distances.shape)
        self.tolls = Tolls(problem, ii)
        self.weight = np.array(hop_weights(problem), np.int64)
        self.penalty = np.full(len(edges), _PENALTY)
        # An edge between two tiles is late unless it has so many cycles to spare.
        self.margin = np.zeros(len(edges), np.int64)
        # Even within one tile, these edges need a link. They go to a neighbour and back, which takes a cycle more.
        self.needs_link = np.array(_surplus_inputs(problem), bool)

    def slack(self, tile: Integers, time: Integers) -> Integers:
        """Give the cycles that each edge has to spare beyond its margin. They are negative if it is late."""
        sources, targets = tile[self.source], tile[self.target]
        margin = np.where(sources == targets, self.needs_link, self.margin)
        needed = self.lag + self.transit[self.kind, sources, targets] + margin
        slack: Integers = time[self.target] - time[self.source] - needed
        return slack

    def penalise(self, late: NDArray[np.bool_]) -> None:
        """Raise the penalties of the late edges, and let the others fade."""
        faded = np.maximum(self.penalty - self.penalty // _FADING, _PENALTY)
        self.penalty = np.where(late, self.penalty + _PENALTY, faded)

    def blame(self, edges: list[int], tile: Integers, time: Integers) -> None:
        """Make the hops of edges that found no route dearer. Give those that have little slack a wider margin.

        One that stays on its tile lacks a register or a port there, so it is sent over a link.
        """
        slack = self.slack(tile, time)
        self.weight[edges] += HOP
        for edge in edges:
            if tile[self.source[edge]] == tile[self.target[edge]]:
                self.needs_link[edge] = self.source[edge] != self.target[edge]
            elif slack[edge] <= _LITTLE_SLACK:
                self.margin[edge] += slack[edge] + 1

    def table(self, ops: Integers, times: Integers, tile: Integers, time: Integers) -> Integers:
        """Give the cost of each of these ops on each tile at each of its `times`. No edge may join two of them."""
        row_of = np.full(len(tile), -1)
        row_of[ops] = np.arange(len(ops))
        table = np.zeros((len(ops), len(self.distances), times.shape[1]), np.int64)
        for own, other, sign in ((self.source, self.target, 1), (self.target, self.source, -1)):
            edges = np.flatnonzero((row_of[own] >= 0) & (own != other))
            rows, there = row_of[own[edges]], tile[other[edges]]
            if sign > 0:
                transit, hops = self.transit[self.kind[edges], :, there], self.distances[:, there].T
                ways = self.tolls.between[:, there].T
            else:
                transit, hops = self.transit[self.kind[edges], there, :], self.distances[there]
                ways = self.tolls.between[there]
            gaps = sign * (time[other[edges], None] - times[rows]) - self.lag[edges, None]
            costs = self._costs(edges[:, None, None], hops[:, :, None], transit[:, :, None], gaps[:, None, :])
            ways = np.where((hops == 0) & self.needs_link[edges, None], 2 * PLAIN, ways)
            costs += (self.weight[edges, None] * ways // PLAIN)[:, :, None]
            for row, cost in zip(rows.tolist(), costs, strict=True):
                table[row] += cost
        return table

    def _costs(self, edges: Integers, hops: NDArray[np.int16], transit: NDArray[np.int16], gaps: Integers) -> Integers:
        """Give the costs in time of edges whose ops are so many hops apart, and `gaps` cycles more than their lags."""
        weight, slack = (
            self.weight[edges],
            gaps - transit - np.where(hops == 0, self.needs_link[edges], self.margin[edges]),
        )
        lateness = np.clip(-slack, 0, _MOST_LATENESS)
        haste = np.where(hops > 0, _HASTE + _FURTHER_HASTE * (hops.astype(np.int64) - 1), 0)
        # A register keeps a value for II cycles. One that outstays all those on its way goes to a neighbour and back.
        round_trips = np.maximum(gaps // self.ii - hops, 0)
        waiting = weight * self.is_value[edges] * (2 * _WAITS_PER_HOP * round_trips + np.maximum(slack, 0))
        costs: Integers = self.penalty[edges] * lateness + haste * (slack <= 0) + waiting // _WAITS_PER_HOP
        return costs
