"""A first placement of a large graph: its ops are clustered, and the clusters are annealed level by level."""

from collections.abc import Callable, Iterable

import numpy as np

from mapper.heuristic.cache import HEURISTIC
from mapper.heuristic.state import NEAR_TILES, TOKEN, Draft
from mapper.heuristic.tables import floorplan_of
from mapper.heuristic.tuning import TUNING
from mapper.machine.problem import Problem

_ROUNDS_AT_ONCE = 4  # The clock is read after so many.


def is_worth_a_floorplan(problem: Problem) -> bool:
    """Say whether the graph is large enough to have a structure, and free to be scheduled in any way."""
    return len(problem.ops) >= TUNING.floorplanned_ops and len(problem.tiles) > 1 and not problem.pinned_times


def next_span(span: float, kept: float, tiles: int) -> float:
    """Give the number of tiles among which a move chooses. It shrinks while under 3 in 10 are kept, and else grows."""
    return min(max(span * (0.7 + kept), NEAR_TILES), tiles)


class Floorplanner:
    def __init__(self, draft: Draft, effort: int, spend: Callable[[float], None]) -> None:
        """`spend` counts the steps that were taken, each as so much work."""
        self.draft, self.spend, self.plan, self.run = draft, spend, floorplan_of(draft), draft.run[0]
        self.rounds = int(TUNING.cluster_rounds * 2**effort * max(len(draft.tiles) / 64, 1) ** 0.5)

    def place(self) -> None:
        """Give each op of the draft a tile, and a time that ignores the slots."""
        ops, top = self.draft.ops, self._cluster()
        ops["tile"] = ops["tile"][self.plan.clusters[top]["leader"]]
        HEURISTIC.call("count_loads", self.draft)
        # The finer the clusters, the more exactly they must fit their tiles.
        overloads = np.linspace(TUNING.fine_overload, TUNING.coarse_overload, top + 1)
        hot = self._melting_point(top)
        coarse = np.geomspace(hot, max(hot * TUNING.coarse_cooling, TUNING.refining), TUNING.coarse_temperatures)
        self._cool(top, coarse, len(self.draft.tiles), overloads[top])
        for level in reversed(range(top)):
            steps = TUNING.middle_temperatures if level else TUNING.fine_temperatures
            self._cool(level, np.geomspace(TUNING.refining, TUNING.refined, steps), NEAR_TILES, overloads[level])
        ops["time"] = np.rint(ops["moment"])

    def _cluster(self) -> int:
        """Make ever coarser levels of clusters, until hardly any more join. Give the number of the last."""
        largest = TUNING.largest_cluster * self.run["period"]
        for level in range(1, len(self.plan.clusters)):
            count = self._list_leaders(level - 1)
            self.plan.clusters[level] = self.plan.clusters[level - 1]
            left = HEURISTIC.call("coarsen", self.draft, self.plan, level, int(min(3 * 2 ** (level - 1), largest)))
            self.spend(TUNING.placing_step_work)
            if left > 0.9 * count:
                break
        return level

    def _list_leaders(self, level: int) -> int:
        """Make the clusters of this level the ones to work on, and give their number."""
        leaders = np.flatnonzero(self.plan.clusters[level]["leader"] == np.arange(len(self.draft.ops)))
        self.plan.leaders[: len(leaders)], self.run["clusters"] = leaders, len(leaders)
        return len(leaders)

    def _melting_point(self, level: int) -> float:
        """Give a temperature at which the clusters of a level move freely. It grows with the edges between them."""
        edges, leader = self.draft.edges, self.plan.clusters[level]["leader"]
        is_outer = (leader[edges["source"]] != leader[edges["target"]]) & (edges["kind"] != TOKEN)
        return max(TUNING.cluster_hot * float(edges["share"][is_outer].sum()) / self._list_leaders(level), TUNING.hot)

    def _cool(self, level: int, temperatures: Iterable[float], span: float, overload: float) -> None:
        run, count = self.run, self._list_leaders(level)
        run["overload"], run["toll_step"] = overload, TUNING.toll_step / self.rounds
        for temperature in temperatures:
            run["temperature"], run["kept"] = temperature, 0
            for _ in range(0, self.rounds, _ROUNDS_AT_ONCE):
                HEURISTIC.call("anneal_clusters", self.draft, self.plan, level, _ROUNDS_AT_ONCE, int(span))
                self.spend(TUNING.placing_step_work)
            span = next_span(span, run["kept"] / (self.rounds * count), len(self.draft.tiles))
