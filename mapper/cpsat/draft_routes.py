"""A draft of the routes, by negotiation. CP-SAT repairs what it leaves.

Each edge takes its cheapest path through tiles and time, even over a resource that is full. Such resources
cost more in each round, until the edges that have a choice go elsewhere.
"""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterator

from mapper.cpsat.problem import Edge, Kind, Placement
from mapper.cpsat.routes import STAY, Leg, Path, Routes, Use, departure, net_of
from mapper.sat import Clock

_PORT_COST = 0.3  # a link costs 1
_REGISTER_COST = 0.02


class RouteDraft:
    def __init__(self, routes: Routes, seed: int, clock: Clock) -> None:
        self.routes, self.problem, self.clock = routes, routes.problem, clock
        self.random = random.Random(seed)
        self.history: dict[int, float] = defaultdict(float)
        self.pressure = 1.0

    def negotiate(self, placement: Placement, rounds: int) -> list[int]:
        """Route the troubled edges until none is left, or `rounds` in a row bring no gain. Gives the rest."""
        self.pressure = 1.0
        fewest, patience = len(self.problem.edges) + 1, rounds
        while (troubled := self.routes.troubled()) and patience:
            fewest, patience = (len(troubled), rounds) if len(troubled) < fewest else (fewest, patience - 1)
            for resource in self.routes.overused():
                self.history[resource] += 0.4
            self.random.shuffle(troubled)
            troubled.sort(key=lambda number: self.problem.spare(self.problem.edges[number], self.routes.ii, placement))
            for number in troubled:
                self.routes.remove(number)
            for number in troubled:
                if (path := self._cheapest(self.problem.edges[number], placement)) is not None:
                    self.routes.add(number, path)
            self.pressure = min(self.pressure * 1.3, 6.0)
        return troubled

    def _cheapest(self, edge: Edge, placement: Placement) -> Path | None:
        """A* over the tiles and times at which the value is fresh: just made, or just off a link."""
        goal, due = placement.tile[edge.target], placement.time[edge.target] + edge.distance * self.routes.ii
        start = placement.tile[edge.source], departure(self.problem, edge, placement.time[edge.source])
        net, visited = net_of(edge), set()
        frontier: list[tuple[float, int, float, int, Path]] = [(0.0, -start[1], 0.0, start[0], ())]
        found = None
        while frontier:
            _, back, cost, tile, path = heapq.heappop(frontier)
            time = -back
            if tile == goal and self._delivers(edge, path, time, due):
                found = path
                break
            if (tile, time) in visited:
                continue
            visited.add((tile, time))
            wraps = due - start[1] > self.routes.period
            taken = {resource for leg in path for resource, _ in self.routes.needs(net, leg)} if wraps else set()
            for price, legs, there, then in self._onward(edge, tile, time, bool(path), goal, due, taken):
                ahead = max(
                    min(self.problem.distance[there][goal], 8), (due - then) // (self.routes.ii + 1) * (net >= 0)
                )
                heapq.heappush(frontier, (cost + price + 0.7 * ahead, -then, cost + price, there, path + legs))
        self.clock.spend(4e-5 * (1 + len(visited)) + 4e-6 * len(frontier))
        return found

    @staticmethod
    def _delivers(edge: Edge, path: Path, time: int, due: int) -> bool:
        if edge.kind is Kind.TOKEN:
            return time <= due
        return time == due and bool(path) and (edge.kind is Kind.VALUE or path[-1].link == STAY)

    def _onward(
        self, edge: Edge, tile: int, time: int, arrived: bool, goal: int, due: int, taken: set[int]
    ) -> Iterator[tuple[float, Path, int, int]]:
        """Each way to wait here and then leave or be read: its price, its legs, and where and when it ends."""
        routes, net, distance = self.routes, net_of(edge), self.problem.distance
        is_token, has_registers = edge.kind is Kind.TOKEN, self.problem.banks[tile] > 0
        longest = min(routes.ii if has_registers else 0, due - time - distance[tile][goal])
        if is_token and not (has_registers or arrived):
            return
        held = self._price(routes.write_port(tile, time), (net, time, 0), _PORT_COST, taken)
        for leave in range(time, time + longest + 1):
            waiting, stay = 0.0, ()
            if leave > time and not is_token:
                if routes.counts_registers[tile]:
                    held += self._price(routes.register(tile, leave - 1), (net, time, leave - 1), _REGISTER_COST, taken)
                waiting = held + self._price(routes.read_port(tile, leave), (net, time, leave), _PORT_COST, taken)
                stay = (Leg(tile, STAY, time, leave),)
                if tile == goal and leave == due:
                    yield waiting, stay, tile, due
            for link, there, latency in self.problem.exits[tile]:
                if leave + latency + distance[there][goal] <= due:
                    price = waiting + self._price(routes.link(link, leave), (net, leave, 0), 1.0, taken)
                    yield price, (*stay, Leg(tile, link, leave, leave + latency)), there, leave + latency

    def _price(self, resource: int, use: Use, base: float, taken: set[int]) -> float:
        """`taken` is what this path uses already, in an earlier pass's turn."""
        uses = self.routes.uses.get(resource, ())
        excess = len(uses) + (resource in taken) + (use not in uses) - self.routes.capacity[resource]
        if use in uses and excess <= 0:
            return 0.0
        price = base + self.history.get(resource, 0.0)
        return price + self.pressure * excess * (1 + price) if excess > 0 else price
