"""Mapping by CP-SAT alone, in steps: place the ops, route what can be routed, and repair the rest.

Windows, detours and neighbourhoods cut solutions off, so a failure here proves nothing.
"""

import math
import random
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from mapper.cpsat.domains import Domain, central_hosts, domains_near, windows_around
from mapper.cpsat.occupancy import Occupancy
from mapper.cpsat.placing import PlacementModel
from mapper.cpsat.routing import RoutingModel
from mapper.cpsat.tuning import SOLVER
from mapper.machine.problem import Problem
from mapper.machine.solution import Path, Placement, Solution
from mapper.machine.timing import nominal_times
from mapper.support import limits
from mapper.support.clock import Clock
from mapper.support.sat import Model

_FAILURES = 4  # After so many failed repairs in a row, a fresh placement is the better bet.


class Scope(NamedTuple):
    """The freedom that a placement has."""

    tiles: int  # It may use at least about so many tiles.
    width: int  # An op may run so many cycles before or after its nominal time.
    hops: int  # A value may go so far.


# Most small graphs fit in the first of these, which is the quickest to build and gives the shortest iterations.
NARROW_SCOPES = (Scope(tiles=8, width=1, hops=1), Scope(tiles=16, width=3, hops=2))


class Decomposition:
    def __init__(self, problem: Problem, ii: int, effort: int, seed: int, clock: Clock) -> None:
        """Each step of `effort`, from 0 up, about doubles the work."""
        self.problem, self.ii, self.effort, self.clock = problem, ii, effort, clock
        self.random = random.Random(seed)
        self.work = SOLVER.step_work * 2**effort * max(len(problem.ops) / 50, 1)
        self.limit = math.inf  # No step begins once the clock has counted this much work.

    @property
    def wide_scope(self) -> Scope:
        """The scope that has all the tiles, and more of everything else for more effort."""
        tiles = len(self.problem.tiles)
        width = max(self.ii // 4, self.ii // tiles // 2) + 4 + self.effort
        return Scope(tiles, width, hops=2 + (self.effort + 1) // 2)

    def place(self, scope: Scope) -> Solution | None:
        """Place every op, in a window around its nominal time, as if the links were unlimited."""
        problem, ii = self.problem, self.ii
        hosts = central_hosts(problem, ii, scope.tiles)
        if sum(map(len, hosts)) * min(2 * scope.width + 1, problem.resources.period(ii)) > limits.MODEL_SIZE:
            return None  # It would take gigabytes, and not be solved.
        windows = windows_around(problem, ii, self._nominal_times(), scope.width)
        placing = self._placing(dict(enumerate(map(Domain, hosts, windows))), None, takes_objective=True)
        placing.constrain(problem.edges, hops=scope.hops)
        found = placing.model.solve(self.clock, 4 * self.work, self._seed())
        return Solution(problem, ii, placing.read(found), {}) if found else None

    def route(self, solution: Solution) -> Solution:
        """Route as many of the unrouted edges as possible, with every op where it is.

        Values go before tokens. The direct ways are tried first, since their model is several times smaller.
        """
        for is_token, detour in product((False, True), (0, SOLVER.detour)):
            while edges := [n for n in solution.unrouted if self.problem.edges[n].is_token == is_token]:
                before, solution = solution, self._solved(solution, [], edges, [], 0, detour) or solution
                # A token can share a link only with those that have their routes already, so the rest try again.
                if not is_token or len(solution.paths) <= len(before.paths):
                    break
        return solution

    def repair(self, solution: Solution) -> Solution:
        """Free the ops around an edge that has no route, and place and route them together, for as long as it pays."""
        problem, failures = self.problem, 0
        while solution.unrouted and failures < _FAILURES + self.effort and self.clock.work < self.limit:
            number = self.random.choice(solution.unrouted)
            edge = problem.edges[number]
            free = problem.around([edge.source, edge.target], SOLVER.repair_size * (1 + failures))
            loose = sorted({number, *(n for op in free for n in problem.edges_at[op])})
            loose = [n for n in loose if n in solution.paths or n == number]
            repaired = self._solved(solution, free, loose, loose, 1 + failures // 2, SOLVER.detour)
            if repaired:
                solution, failures = repaired, 0
            else:
                failures += 1
        return solution

    def solve(self, scopes: Iterable[Scope]) -> Solution | None:
        """Take all three steps in one scope after another, until every edge has a route."""
        for scope in scopes:
            placed = self.place(scope) if self.clock.work < self.limit else None
            solution = self.repair(self.route(placed)) if placed else None
            if solution and not solution.unrouted:
                return solution
        return None

    def _solved(
        self, solution: Solution, free: list[int], loose: list[int], required: list[int], reach: int, detour: int
    ) -> Solution | None:
        """Solve one step, in which the `free` ops may move within `reach` and the `loose` edges are routed anew.

        Give None unless all the `required` edges get a route.
        """
        problem, placement = self.problem, solution.placement
        paths = {number: path for number, path in solution.paths.items() if number not in loose}
        placing = self._placing(domains_near(problem, placement, free, reach, reach), placement, bool(free))
        placing.constrain([problem.edges[n] for n in sorted({n for op in free for n in problem.edges_at[op]})])
        routing = self._routing(placing, paths, loose, required, detour)
        routing.constrain()
        found = placing.model.solve(self.clock, self.work, self._seed())
        if not found:
            return None
        placement = placing.read(found)
        return _with_sound_tokens(problem, self.ii, placement, paths | dict(routing.read(found, placement)))

    def _nominal_times(self) -> list[int]:
        times = nominal_times(self.problem, self.ii, travel=self.effort % 2)
        shift = max((time - times[op] for op, time in self.problem.pinned_times.items()), default=0)
        return [time + shift for time in times]

    def _placing(self, domains: dict[int, Domain], hint: Placement | None, takes_objective: bool) -> PlacementModel:
        """Make a step's placement model.

        `takes_objective` says that the step has no objective of its own, so `CustomisedDecomposition` may give it the
        user's.
        """
        return PlacementModel(Model(), self.problem, self.ii, domains, hint)

    def _routing(
        self, placing: PlacementModel, paths: dict[int, Path], loose: list[int], required: list[int], detour: int
    ) -> RoutingModel:
        return RoutingModel(placing, Occupancy(self.problem, self.ii, paths), loose, detour, set(required))

    def _seed(self) -> int:
        return self.random.getrandbits(30)


def _with_sound_tokens(problem: Problem, ii: int, placement: Placement, paths: dict[int, Path]) -> Solution:
    """Drop the route of each token that rode on a value which has gone another way, if its tile cannot send it."""
    values = {number: path for number, path in paths.items() if not problem.edges[number].is_token}
    sent = {(leg.link, leg.start % ii) for path in values.values() for leg in path}
    wires, can_signal = problem.resources.wires, problem.resources.can_signal
    sound = {
        number: path
        for number, path in paths.items()
        if all((leg.link, leg.start % ii) in sent or can_signal(wires[leg.link]) for leg in path)
    }
    return Solution(problem, ii, placement, sound)
