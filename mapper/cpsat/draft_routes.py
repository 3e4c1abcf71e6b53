"""A draft of the routes, by negotiation. CP-SAT repairs what it leaves.

Each edge takes its cheapest path through tiles and time, even over a resource that is full. Such resources
cost more in each round, until the edges that have a choice go elsewhere.
"""

import heapq
import random
from collections import defaultdict
from collections.abc import Iterable

from mapper.cpsat.problem import Edge, Kind, Placement
from mapper.cpsat.routes import STAY, Leg, Path, Routes, Use, departure, net_of
from mapper.support.sat import Clock

_PORT_COST = 0.3  # a link costs 1
_REGISTER_COST = 0.02
_DETOUR = 6  # cycles of travel beyond the direct way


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
        search = _Search(self, edge, placement)
        path = search.run()
        self.clock.spend(3e-5 + 1e-5 * len(search.visited))
        return path

    def price(self, resource: int, use: Use, base: float, again: int = 0) -> float:
        """What it costs to use a resource. The same path has used it `again` times already, in other rounds."""
        uses = self.routes.uses.get(resource, ())
        is_shared = use in uses
        excess = len(uses) + again + (not is_shared) - self.routes.capacity[resource]
        if excess <= 0:
            return 0.0 if is_shared else base + self.history.get(resource, 0.0)
        price = base + self.history.get(resource, 0.0)
        return price + self.pressure * excess * (1 + price)


class _Search:
    """A* over tiles and times. In each state the value is fresh (just made, or just off a link) or in a register."""

    def __init__(self, draft: RouteDraft, edge: Edge, placement: Placement) -> None:
        self.draft, self.routes, self.problem, self.edge = draft, draft.routes, draft.problem, edge
        self.net, self.is_token, self.ii = net_of(edge), edge.kind is Kind.TOKEN, draft.routes.ii
        self.source, self.goal = placement.tile[edge.source], placement.tile[edge.target]
        self.start = departure(self.problem, edge, placement.time[edge.source])
        self.due = placement.time[edge.target] + edge.distance * self.ii
        self.longest = self.problem.distance[self.source][self.goal] + _DETOUR + (self.due - self.start) // self.ii
        self.visited: set[tuple[int, int, bool, bool]] = set()
        # The estimate, minus the time, the cost, the tile, when the register was written, and the legs so far.
        self.frontier: list[tuple[float, int, float, int, int, Path]] = []

    def run(self) -> Path | None:
        self._push(0.0, self.source, self.start, self.start, ())
        while self.frontier:
            _, back, cost, tile, since, path = heapq.heappop(self.frontier)
            time = -back
            if tile == self.goal and self._delivers(path, time, since):
                return path
            state = tile, time, since < time, since + self.ii >= self.due
            if state not in self.visited:
                self.visited.add(state)
                self._leave(cost, tile, time, since, path)
                self._wait(cost, tile, time, since, path)
        return None

    def _delivers(self, path: Path, time: int, since: int) -> bool:
        if self.is_token:
            return time <= self.due
        return time == since == self.due and bool(path) and (self.edge.kind is Kind.VALUE or path[-1].link == STAY)

    def _leave(self, cost: float, tile: int, time: int, since: int, path: Path) -> None:
        """Out of the register, if it is in one, and then to the reader or over a link."""
        routes, distance = self.routes, self.problem.distance
        if self.is_token and not self.problem.banks[tile]:
            return  # a token is sent from a register
        if since < time and not self.is_token:
            again = self._repeats(time, (leg.end for leg in path if leg[:2] == (tile, STAY)))
            cost += self.draft.price(routes.read_port(tile, time), (self.net, since, time), _PORT_COST, again)
            path = (*path, Leg(tile, STAY, since, time))
            if (tile, time) == (self.goal, self.due):
                self._push(cost, tile, time, time, path)
        use = routes.use(self.net, time)
        for link, there, latency in self.problem.exits[tile]:
            ahead, arrival = distance[there][self.goal], time + latency
            if arrival + ahead <= self.due and distance[self.source][there] + ahead <= self.longest:
                again = self._repeats(time, (leg.start for leg in path if leg.link == link))
                price = self.draft.price(routes.link(link, time), use, 1.0, again)
                self._push(cost + price, there, arrival, arrival, (*path, Leg(tile, link, time, arrival)))

    def _wait(self, cost: float, tile: int, time: int, since: int, path: Path) -> None:
        routes, price = self.routes, self.draft.price
        if time + 1 + self.problem.distance[tile][self.goal] > self.due or not self.problem.banks[tile]:
            return
        if self.is_token:
            self._push(cost, tile, time + 1, time + 1, path)
        elif time - since < self.ii:
            if since == time:
                again = self._repeats(time, (leg.start for leg in path if leg[:2] == (tile, STAY)))
                cost += price(routes.write_port(tile, time), (self.net, time, 0), _PORT_COST, again)
            if routes.counts_registers[tile]:
                cost += price(routes.register(tile, time), (self.net, since, time), _REGISTER_COST)
            self._push(cost, tile, time + 1, since, path)

    def _repeats(self, time: int, earlier: Iterable[int]) -> int:
        """How many of these times fall in the same slot."""
        period = self.routes.period
        return sum((time - each) % period == 0 for each in earlier) if time - self.start >= period else 0

    def _push(self, cost: float, tile: int, time: int, since: int, path: Path) -> None:
        hops = self.problem.distance[tile][self.goal]
        if not self.is_token:
            hops = max(hops, (self.due - since) // (self.ii + 1))
        heapq.heappush(self.frontier, (cost + hops + _PORT_COST * (since < time), -time, cost, tile, since, path))
