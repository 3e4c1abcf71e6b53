"""Mapping a large or crowded graph by CP-SAT: bind the ops to tiles, search for times, and route.

One model of all tiles and times is out of reach once nearly every slot is taken. The search in `neighbourhoods.py`
takes its place, and the decomposition's model of routes and registers judges what that finds.
"""

import random

from mapper.cpsat.binding import bind
from mapper.cpsat.decomposition import Decomposition
from mapper.cpsat.neighbourhoods import Neighbourhoods
from mapper.cpsat.tuning import SOLVER
from mapper.ir.mapping import Mapping
from mapper.machine.problem import Problem
from mapper.machine.solution import STAY, Placement, Solution
from mapper.regalloc.allocate import allocate
from mapper.support.clock import Clock

_STEPS = 40  # A deadline is given up after so many steps at the least effort, for a graph of up to `_OPS` ops.
_OPS = 300
_DEADLINES = 5  # A first mapping tries so many deadlines, each later than the one before.
_FEW_LATE = 0.03  # Up to this share of the edges, late ones are worked off where they are.
_CUT = 2  # A shorter iteration is sought this many cycles at a time.
_ROUTINGS = 6  # A placement is routed so many times at the least effort, and eased in between.
_ROUTING_WORK = 5e-4  # A routing gets this much work per edge. More would go into proving that an edge has no route.
_REPAIRABLE_FILL = 0.85  # Up to this share of the slots, ops find room to move in a repair.
_REPAIR_WORK = 0.5  # The repairs after a routing get this much work.
_MOST_UNROUTED = 0.1  # A placement is given up if more than this share of the edges find no route.


class LargeGraph:
    def __init__(self, problem: Problem, ii: int, effort: int, seed: int, clock: Clock) -> None:
        """Each step of `effort`, from 0 up, about doubles the work. The problem must have no pinned times."""
        self.problem, self.ii, self.effort, self.seed, self.clock = problem, ii, effort, seed, clock
        self.search = Neighbourhoods(problem, ii, seed, clock)
        self.steps = int(_STEPS * 2**effort * max(len(problem.ops) / _OPS, 1))

    def find(self) -> Mapping | None:
        """Aim at an iteration of about the longest path plus one II, and allow more while edges stay late."""
        search, tiles = self.search, bind(self.problem, self.ii, self.seed, self.clock)
        if tiles is None:
            return None
        length = max(search.least_length + self.ii, search.length_on(tiles))
        search.aim_at(length)
        if not search.spread(tiles):
            return None
        search.settle(self.steps)
        for turn in range(_DEADLINES):
            if search.settle(self.steps):
                return self._routed()
            # The slack of a later deadline spreads slowly. So if much is late, the whole schedule is stretched anew.
            is_far_off = search.late_edges > _FEW_LATE * len(self.problem.edges)
            length += length // 4 if is_far_off else _CUT * 2**turn
            search.aim_at(length)
            if is_far_off and not search.spread(search.placement.tile):
                return None
        return None

    def shorten(self, mapping: Mapping, goal: int) -> Mapping | None:
        """Bring a mapping's length as near to the goal as the search can. Give None if it gains nothing."""
        problem, search = self.problem, self.search
        places = [mapping.places[op.id] for op in problem.graph.ops]
        number = {tile: index for index, tile in enumerate(problem.resources.tiles)}
        search.start_from(Placement([number[place.tile] for place in places], [place.time for place in places]))
        first, shortest = search.length, None
        length, cut = first, _CUT
        while length > goal and cut:
            search.aim_at(max(length - cut, goal))
            if search.settle(self.steps * cut // _CUT):
                length, shortest = search.length, search.placement
            else:
                cut -= 1
        if shortest is None:
            return None
        search.start_from(shortest)
        search.aim_at(search.length)
        shorter = self._routed()
        if shorter is None or any(shorter.places[problem.graph.ops[op].id].time >= first - 1 for op in search.ends):
            return None
        return shorter

    def _routed(self) -> Mapping | None:
        """Route the placement and give out its registers. Where that fails, ease the edges at fault and try again."""
        problem, search, chance = self.problem, self.search, random.Random(self.seed)
        router = Decomposition(problem, self.ii, 0, self.seed, self.clock)
        router.work = _ROUTING_WORK * len(problem.edges) * (1 + self.effort)
        has_room = sum(problem.busy) <= _REPAIRABLE_FILL * len(problem.tiles) * problem.resources.period(self.ii)
        for turn in range(_ROUTINGS * (1 + self.effort)):
            solution = router.route(Solution(problem, self.ii, search.placement, {}))
            troubled = solution.unrouted
            if len(troubled) > max(_MOST_UNROUTED * len(problem.edges), SOLVER.repair_size):
                return None
            if turn and has_room and len(troubled) <= SOLVER.repair_size:
                router.limit = self.clock.work + _REPAIR_WORK
                solution = router.repair(solution)
            if not solution.unrouted:
                outcome = allocate(solution, self.clock)
                if isinstance(outcome, Mapping):
                    return outcome
                troubled = [chance.choice(_edges_through(solution, group)) for group in outcome]
            search.ease(troubled)
            if not search.settle(self.steps // 2, is_cautious=True):
                search.aim_at(search.length + _CUT)
                if not search.settle(self.steps, is_cautious=True):
                    return None
        return None


def _edges_through(solution: Solution, group: int) -> list[int]:
    """Give the edges whose values stay in a register of this bank group."""
    paths = solution.paths.items()
    return [number for number, path in paths if any(leg.link == STAY and leg.group == group for leg in path)]
