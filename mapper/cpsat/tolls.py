"""Tolls on the links that too many values would cross, such as those that lead to the memory tiles."""

import numpy as np

from mapper.machine.problem import Problem
from mapper.machine.resources import FAR

PLAIN = 16  # A link without a toll costs this much.
_EASY_LOAD = 0.7  # Values can take this share of a link's slots and still be routed with ease.
_RISE = 24  # A link's toll rises by this much, times the share of its slots by which it is over that.
_MOST = 5 * PLAIN  # A higher toll would outweigh the penalties of late edges.


class Tolls:
    """`between` has the cost of the cheapest way from each tile to each other."""

    def __init__(self, problem: Problem, ii: int) -> None:
        self.problem, self.slots = problem, problem.resources.period(ii)
        self.toll = [0] * len(problem.resources.wires)
        self.between = PLAIN * problem.resources.distances.astype(np.int64)

    def charge(self, tiles: list[int]) -> None:
        """Raise the tolls of the links that would be crowded with the ops on these tiles."""
        rises = (int(_RISE * (load / self.slots - _EASY_LOAD)) for load in self._loads(tiles))
        tolls = [min(toll + max(rise, 0), _MOST) for toll, rise in zip(self.toll, rises, strict=True)]
        if tolls == self.toll:
            return
        self.toll = tolls
        between = np.full_like(self.between, PLAIN * FAR)
        np.fill_diagonal(between, 0)
        for wire in self.problem.resources.wires:
            between[wire.source, wire.target] = PLAIN * wire.latency + tolls[wire.link]
        for via in self.problem.tiles:
            np.minimum(between, between[:, via, None] + between[via], out=between)
        self.between = between

    def _loads(self, tiles: list[int]) -> list[int]:
        """Estimate the number of values on each link, if each takes the emptiest of its shortest ways."""
        resources = self.problem.resources
        distance, values = resources.distance, [set[int]() for _ in resources.wires]
        edges = (edge for edge in self.problem.edges if not edge.is_token)
        ways = {(tiles[edge.source], tiles[edge.target], edge.source) for edge in edges}
        for here, goal, value in sorted(ways, key=lambda way: (distance[way[0]][way[1]], way)):
            while 0 < distance[here][goal] < FAR:
                left = distance[here][goal]
                onward = [wire for wire in resources.exits[here] if wire.latency + distance[wire.target][goal] == left]
                wire = min(onward, key=lambda wire: (value not in values[wire.link], len(values[wire.link])))
                values[wire.link].add(value)
                here = wire.target
        return [len(each) for each in values]
