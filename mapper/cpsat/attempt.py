"""One attempt at one II: place, route, repair both together, then give out registers.

A failed attempt proves nothing: its windows and neighbourhoods cut solutions off.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

from mapper.cpsat.draft_places import PlaceDraft
from mapper.cpsat.draft_routes import RouteDraft
from mapper.cpsat.placing import Placing, domains_near
from mapper.cpsat.problem import Problem
from mapper.cpsat.routes import STAY, Leg, Routes
from mapper.cpsat.routing import Routing
from mapper.ir.graph import Graph
from mapper.ir.mapping import Hop, Mapping, Place, Route, Stay, Step, Tile
from mapper.machine.array import Array
from mapper.support.sat import Clock, Model

# The next stage. It completes a mapping, or names the tiles whose registers it could not give out.
Allocator = Callable[[Graph, Array, Mapping, Clock], Mapping | list[Tile]]

_WHOLE_GRAPH = 120  # ops that CP-SAT may place at once


@dataclass(frozen=True)
class Neighbourhood:
    ops: int
    hops: int
    steps: int
    detour: int


_NEIGHBOURHOODS = (Neighbourhood(8, 1, 1, 2), Neighbourhood(16, 2, 1, 2), Neighbourhood(30, 2, 2, 2))


class Attempt:
    def __init__(self, problem: Problem, ii: int, effort: int, seed: int, clock: Clock, ease: float = 1) -> None:
        """Each step of `effort`, from 0 up, about doubles the work that the attempt may do.

        `ease` stretches the schedule, by at most II / RecMII. Below 1, it asks for a short one.
        """
        self.problem, self.ii, self.effort, self.clock = problem, ii, effort, clock
        self.random = random.Random(seed)
        self.places = PlaceDraft(problem, ii, seed, clock, ease)
        self.placement = self.places.placement
        self.routes = Routes(problem, ii)
        self.router = RouteDraft(self.routes, seed, clock)
        self.size = len(problem.ops)

    def run(self, allocate: Allocator) -> Mapping | None:
        self.places.anneal(12 + self.size // 25 + 4 * min(self.effort, 6))
        if not self.place():
            return None
        allowed = self.clock.work + (0.1 + self.size / 400) * 2**self.effort * max(1, self.size / 150)
        troubled = self.router.negotiate(self.placement, 6)
        rounds = 0
        while True:
            if not troubled:
                outcome = allocate(self.problem.graph, self.problem.array, self.mapping(), self.clock)
                if isinstance(outcome, Mapping):
                    return outcome
                troubled = self._evict(outcome)
            if self.clock.work > allowed:
                return None
            rounds += 1
            troubled = self.repair(troubled, rounds)

    def place(self) -> bool:
        """Settle the places and times: by the draft if it can, and else by CP-SAT around its conflicts."""
        troubled = self.places.legalise(25 * self.size * 2 ** min(self.effort, 4))
        if troubled and self.effort and len(troubled) <= _WHOLE_GRAPH // 4:
            free = self.problem.around(troubled, min(40 * self.effort, _WHOLE_GRAPH))
            placing = self._placing(free, 1 + self.effort, 1 + min(self.effort, 3))
            if answer := placing.model.solve(self.clock, 0.1 * 2**self.effort, self.random.getrandbits(30)):
                self.places.adopt(placing.read(answer))
                return True
        return not troubled

    def repair(self, troubled: list[int], rounds: int) -> list[int]:
        """One round on the edges that have no route. Gives those that are left."""
        if len(troubled) <= 8 and rounds % 3 == 0:
            width = min(self.effort, self.random.randrange(len(_NEIGHBOURHOODS)))
            if self.repair_jointly(troubled, _NEIGHBOURHOODS[width]):
                return self.router.negotiate(self.placement, 2)
        before = self.placement.copy()
        self.places.shake(self.random.sample(troubled, min(len(troubled), 2 + len(troubled) // 4)))
        if self.places.legalise(10 * self.size):
            self.places.adopt(before)
        self.routes.forget_moved(before, self.placement)
        return self.router.negotiate(self.placement, 3)

    def repair_jointly(self, troubled: list[int], around: Neighbourhood) -> bool:
        """Free the ops around the troubled edges, and have CP-SAT place and route them together."""
        edges = self.problem.edges
        ends = [op for number in troubled for op in (edges[number].source, edges[number].target)]
        free = self.problem.around(ends, max(around.ops, len(set(ends))))
        loose = sorted({*troubled, *(number for op in free for number in self.problem.edges_at[op])})
        former = {number: self.routes.paths[number] for number in loose if number in self.routes.paths}
        for number in loose:
            self.routes.remove(number)
        placing = self._placing(free, around.hops, around.steps)
        routing = Routing(placing, self.routes, loose, around.detour)
        routing.constrain()
        if answer := placing.model.solve(self.clock, 0.05 * 2**self.effort, self.random.getrandbits(30)):
            self.places.adopt(placing.read(answer))
        for number, path in list(routing.read(answer, self.placement)) if answer else former.items():
            self.routes.add(number, path)
        return bool(answer)

    def mapping(self) -> Mapping:
        """What has been found, shifted to start at time 0."""
        tiles, ops, shift = self.problem.tiles, self.problem.graph.ops, -min(self.placement.time)
        links = list(self.problem.array.links)

        def step(leg: Leg) -> Step:
            if leg.link == STAY:
                return Stay(tiles[leg.tile], leg.start + shift, leg.end + shift)
            return Hop(*links[leg.link], leg.start + shift, leg.end + shift)

        places = {
            op.id: Place(tiles[tile], time + shift)
            for op, tile, time in zip(ops, self.placement.tile, self.placement.time, strict=True)
        }
        routes = (
            Route(ops[edge.source].id, ops[edge.target].id, edge.operand, tuple(map(step, self.routes.paths[n])))
            for n, edge in enumerate(self.problem.edges)
        )
        return Mapping(self.ii, places, tuple(routes), ())

    def _placing(self, free: list[int], hops: int, steps: int) -> Placing:
        domains = domains_near(self.problem, self.placement, free, hops, steps)
        placing = Placing(Model(), self.problem, self.ii, domains, self.placement)
        numbers = sorted({number for op in free for number in self.problem.edges_at[op]})
        placing.constrain([self.problem.edges[number] for number in numbers])
        return placing

    def _evict(self, crowded: list[Tile]) -> list[int]:
        """Unroute some of the values that wait on tiles whose registers did not work out."""
        evicted = []
        for tile in map(self.problem.tiles.index, crowded):
            stays = [
                (number, leg)
                for number, path in self.routes.paths.items()
                for leg in path
                if leg.link == STAY and leg.tile == tile
            ]
            for number, leg in self.random.sample(stays, min(len(stays), 3)):
                self.router.history[self.routes.write_port(tile, leg.start)] += 1
                self.router.history[self.routes.read_port(tile, leg.end)] += 1
                self.routes.remove(number)
                evicted.append(number)
        return list(dict.fromkeys(evicted))
