"""One run of the heuristic at one II: simulated annealing, and then PathFinder. A failed run proves nothing."""

import numpy as np

from mapper.heuristic.cache import HEURISTIC
from mapper.heuristic.state import NEAR_TILES, NONE, RouterState
from mapper.heuristic.tables import draft_of, router_state_of, wire_order
from mapper.machine.problem import Problem
from mapper.machine.solution import STAY, Leg, Path, Placement, Solution
from mapper.machine.timing import components
from mapper.support.clock import Clock
from mapper.support.tuning import TUNING

_MOVES_AT_ONCE = 100_000  # The clock is read after so many moves, which take some 20 ms.


class Attempt:
    """Call `place`, and then `route`. `solution` gives what has been found so far."""

    def __init__(self, problem: Problem, ii: int, effort: int, seed: int, clock: Clock) -> None:
        """Each step of `effort`, from 0 up, about doubles the work."""
        self.problem, self.ii, self.effort, self.clock = problem, ii, effort, clock
        self.draft = draft_of(problem, ii, seed)
        self.run = self.draft.run[0]
        self.routing: RouterState | None = None
        self.troubled = len(problem.edges)  # So many troubled edges are listed.
        self.allowance = 0.0  # Routing may take this much work.
        clock.spend(TUNING.setup_work * len(problem.ops))

    def place(self) -> bool:
        """Place the ops, and say whether each has a slot of its own and every edge has time enough."""
        draft, run, before = self.draft, self.run, self.clock.work
        HEURISTIC.call("count_loads", draft)
        rounds = int(TUNING.rounds * 2**self.effort * max(len(draft.ops) / 100, 1) ** 0.5)
        span = float(len(draft.tiles))
        for progress in np.linspace(0, 1, TUNING.temperatures):
            run["temperature"] = TUNING.hot * (TUNING.cold / TUNING.hot) ** progress
            # Lateness counts in full for about the last quarter of the cooling.
            run["urgency"] = min(TUNING.first_urgency ** (1 - 1.3 * progress), 1)
            conflicts, taken = self._anneal(rounds, int(span), TUNING.lateness_step * progress / rounds, 0.0)
            # The range of the moves shrinks while fewer than 3 in 10 are taken, and else grows.
            span = min(max(span * (0.7 + taken), NEAR_TILES), len(draft.tiles))
        run["temperature"] = TUNING.settling
        if conflicts:  # Work the last ones off, with most moves going to the ops in conflict.
            conflicts, _ = self._anneal(rounds * TUNING.temperatures, NEAR_TILES, TUNING.history_step, 0.7)
        self._gather()
        self.allowance = (self.clock.work - before) * TUNING.routing_share
        return not conflicts

    def route(self) -> bool:
        """Route the edges, and say whether all fit within the capacities. It may be called again after `evict`."""
        draft, run = self.draft, self.run
        if self.routing is None:
            self.routing = router_state_of(draft, self.problem.resources.diameter, self.clock.cancelled)
            draft.slots["history"], draft.edges["lateness"] = 0, 0
            run["pressure"], run["temperature"] = TUNING.first_pressure, TUNING.routing_temperature
        fewest, limit, rounds = len(draft.edges) + len(draft.slots), self.clock.work + self.allowance, 0
        while self.clock.work < limit or rounds < 8:
            moves = TUNING.routing_moves if rounds > 2 else 0
            self.troubled = HEURISTIC.call("pathfinder", draft, self.routing, 3, moves)
            overused = int(run["overused"])
            self._spend(TUNING.routing_step_work)
            if not self.troubled + overused:
                return True
            if self.troubled + overused < 0.8 * fewest:  # Progress earns more time.
                fewest, limit = self.troubled + overused, max(limit, self.clock.work + self.allowance / 2)
            run["pressure"], rounds = min(run["pressure"] * 1.3, TUNING.most_pressure), rounds + 1
        return False

    @property
    def is_nearly_routed(self) -> bool:
        """Say whether a failed routing has left every op a slot, and so few edges troubled that a repair may pay."""
        units = self.draft.slots.reshape(-1, self.run["period"])[self.run["units"] : self.run["writes"]]
        return self.troubled <= TUNING.repair_size and bool((units["use"] <= 1).all())

    def evict(self, groups: list[int]) -> None:
        """Make the fullest slot of each of these bank groups hold one value less, after register allocation failed."""
        run, random = self.run, np.random.default_rng(int(self.run["random"]))
        slots = self.draft.slots.reshape(-1, run["period"])
        for group in groups:
            nodes = [run[kind] + group for kind in ("writes", "reads", "registers")]
            own = slots[nodes]
            fullness = np.where(own["use"] > 1, own["use"] / np.maximum(own["capacity"], 1), 0)
            kind, slot = np.unravel_index(np.argmax(fullness + 0.2 * random.random(fullness.shape)), fullness.shape)
            resource = nodes[kind]
            slots["capacity"][resource, slot] = max(slots["use"][resource, slot] - 1, 1)

    def solution(self) -> Solution:
        """Give the placement, with the routes that are not troubled."""
        ops, edges = self.draft.ops, self.draft.edges
        links = [wire.link for wire in wire_order(self.problem.resources)]
        paths: dict[int, Path] = {}
        troubled = set(self.draft.troubled[: self.troubled].tolist())
        for number, count in enumerate(edges["legs"].tolist()):
            if self.routing and count != NONE and number not in troubled:
                legs = self.routing.legs[number, :count].tolist()
                paths[number] = tuple(
                    Leg(tile, STAY if link == STAY else links[link], start, end, group)
                    for tile, link, start, end, group, *_ in legs
                )
        return Solution(self.problem, self.ii, Placement(ops["tile"].tolist(), ops["time"].tolist()), paths)

    def _gather(self) -> None:
        """Shift the graph's unconnected parts, which drift apart in time, together again by whole IIs."""
        times, parts = self.draft.ops["time"], np.array(components(self.problem, both_ways=True))
        is_tied = any(parts[first] != parts[second] for first, second in self.problem.conflicting_pairs)
        if self.problem.pinned_times or is_tied:  # A shift would break a pin, or change which banks are used.
            return
        for part in np.unique(parts):
            times[parts == part] -= times[parts == part].min() // self.ii * self.ii

    def _anneal(self, rounds: int, span: int, step: float, focus: float) -> tuple[int, float]:
        """Run `placer.anneal` in pieces, and read the clock between them."""
        piece = max(_MOVES_AT_ONCE // len(self.draft.ops), 1)
        for done in range(0, rounds, piece):
            conflicts = HEURISTIC.call("anneal", self.draft, min(piece, rounds - done), span, step, focus)
            self._spend(TUNING.placing_step_work)
            if focus and not conflicts:
                break
        kept, self.run["kept"] = int(self.run["kept"]), 0
        return conflicts, kept / (rounds * len(self.draft.ops))

    def _spend(self, work_per_step: float) -> None:
        steps, self.run["steps"] = int(self.run["steps"]), 0
        self.clock.spend(steps * work_per_step)
