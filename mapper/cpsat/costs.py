"""What a place costs in the draft. The unit is one link for one cycle."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mapper.cpsat.problem import FAR, Edge, Kind, Problem

Costs = NDArray[np.float32]

LATENESS, LENGTH, HASTE = range(3)  # the prices of an edge


@dataclass(frozen=True)
class Weights:
    conflict: float  # per cycle that a value is late, and per op too many in a slot; at first
    wait: float  # per cycle that a value waits
    haste: float  # per cycle that an edge lacks for a detour
    spread: float  # for a tile whose slots are all taken
    trespass: float  # for a tile that other ops need and cannot do without, if they fill it


# A small array is full anyway. On a large one, ops that huddle together would jam the links between them.
_DENSE = Weights(conflict=2, wait=0.15, haste=0, spread=0, trespass=4)
_ROOMY = Weights(conflict=3, wait=0.15, haste=0.3, spread=6, trespass=8)
_DEAD_END = 1000  # for an op with readers, on a tile that no link leaves


def weights_for(problem: Problem, ease: float) -> Weights:
    """An `ease` above 1 lets values wait and make detours, which helps to find a mapping; one below 1 hurries them."""
    weights = _ROOMY if len(problem.tiles) > 16 else _DENSE
    return replace(weights, wait=weights.wait / ease, haste=weights.haste + 0.4 * max(ease - 1, 0))


def edge_shares(problem: Problem) -> list[float]:
    """The edges at an op with many share their routes, so each counts for less."""
    fan = Counter(end for edge in problem.edges for end in (edge.source, ~edge.target))
    return [min(1.0, 3 / max(fan[edge.source], fan[~edge.target])) for edge in problem.edges]


def tile_costs(problem: Problem, period: int, weights: Weights) -> list[Costs]:
    """For each op, a cost per tile: infinite where it cannot run."""
    demand = Counter(map(tuple, problem.hosts))
    rows = {}
    for hosts in demand:
        rows[hosts] = row = np.full(len(problem.tiles), np.inf, np.float32)
        row[list(hosts)] = 0
        for others, count in demand.items():
            if len(others) < len(hosts):
                row[list(others)] += weights.trespass * count / (len(others) * period)
    dead_ends = np.array([_DEAD_END * (not exits) for exits in problem.exits], np.float32)
    senders = {edge.source for edge in problem.edges}
    return [rows[tuple(hosts)] + dead_ends * (op in senders) for op, hosts in enumerate(problem.hosts)]


class EdgeTables:
    """An edge's lateness, length and haste, by the time between its ends and the distance between them."""

    def __init__(self, problem: Problem, ii: int, weights: Weights, width: int) -> None:
        """`width` is how many times are looked at in one move."""
        self.problem, self.ii, self.weights, self.width = problem, ii, weights, width
        distances, index = np.unique(problem.distance, return_inverse=True)
        self._distances = distances.astype(np.float32)[None, :]
        self._span = width + 2 * ii + int(distances[distances < FAR].max())
        index = index.reshape(len(problem.tiles), -1)
        # By whether the edge comes in, and by the tile of its other end. The last row is for one not placed yet.
        self._index = [np.vstack([each, np.zeros_like(each[0])]) for each in (index.T, index)]
        self._tables: dict[tuple[Kind, bool], Costs] = {}

    def costs(self, edge: Edge, incoming: bool, other: int, first: int, prices: Costs) -> Costs:
        """By time and tile, with the other end on tile `other`. Times begin `first` after the closest allowed."""
        if (key := (edge.kind, incoming)) not in self._tables:
            self._tables[key] = self._build(edge, incoming)
        start = min(max(first + self._span, 0), 2 * self._span - self.width)  # further out, the slope is the same
        by_distance = self._tables[key][start : start + self.width] @ prices
        by_tile: Costs = by_distance.take(self._index[incoming][other], axis=1)
        return by_tile

    def _build(self, edge: Edge, incoming: bool) -> Costs:
        distance = self._distances
        time = np.arange(-self._span, self._span, dtype=np.float32)[:, None] * (1 if incoming else -1)
        spare = time - (np.maximum(distance - 1, 0) if edge.kind is Kind.VALUE else distance)
        waiting = np.maximum(spare, 0)
        lateness = waiting - spare + np.maximum(spare - self.problem.longest_wait(edge, self.ii), 0)
        if edge.kind is Kind.TOKEN:
            length = distance + waiting * (self.weights.wait / 4)
        else:  # a value that waits for longer than II must move on to another tile
            hops = np.maximum(np.ceil((time + 1 - self.ii) / (self.ii + 1)), 0)
            length = np.maximum(distance, hops + (hops - distance) % 2 * (hops > 0)) + waiting * self.weights.wait
        haste = np.maximum(np.minimum(distance, 2) - waiting, 0)  # a detour takes two more hops
        return np.stack([lateness, length, haste], axis=-1).astype(np.float32)
