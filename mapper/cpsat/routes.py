"""Routes, and the links, ports and registers that they take up modulo II."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mapper.cpsat.problem import Edge, Kind, Placement, Problem

STAY = -1


class Leg(NamedTuple):
    """From `start` to `end`, a value crosses `link` out of `tile`, or stays in one of that tile's registers."""

    tile: int
    link: int
    start: int
    end: int


Path = tuple[Leg, ...]

# What a resource is used for: a net, and the times that tell its passes and its registers apart. The routes
# of one net share a resource when they use it for the same thing.
Use = tuple[int, int, int]


def net_of(edge: Edge) -> int:
    """An op's value and its token are separate nets. A token's is negative."""
    return ~edge.source if edge.kind is Kind.TOKEN else edge.source


def departure(problem: Problem, edge: Edge, issue: int) -> int:
    """When the edge can first take a link. A value is written in its op's last cycle; a token leaves after."""
    return issue + problem.latency[edge.source] - (edge.kind is not Kind.TOKEN)


class Routes:
    """The paths of the edges that have one. Resources are numbered, with one number for each slot."""

    def __init__(self, problem: Problem, ii: int) -> None:
        self.problem, self.ii, self.period = problem, ii, problem.period(ii)
        self.paths: dict[int, Path] = {}
        self.uses: dict[int, Counter[Use]] = defaultdict(Counter)
        registers = [kind.registers for kind in problem.array.tiles.values()]
        self._writes = len(problem.array.links)
        self._reads = self._writes + len(registers)
        self._holds = self._reads + len(registers)
        kinds = [1] * self._writes + problem.banks + problem.banks + registers
        self.capacity = [count for count in kinds for _ in range(self.period)]
        # A bank takes one value per cycle, for at most II cycles, so its ports mostly run out first.
        self.counts_registers = [count <= ii and not problem.array.spatial for count in registers]

    def link(self, link: int, time: int) -> int:
        return link * self.period + time % self.period

    def write_port(self, tile: int, time: int) -> int:
        return (self._writes + tile) * self.period + time % self.period

    def read_port(self, tile: int, time: int) -> int:
        return (self._reads + tile) * self.period + time % self.period

    def register(self, tile: int, time: int) -> int:
        return (self._holds + tile) * self.period + time % self.period

    def use(self, net: int, time: int) -> Use:
        """A token carries nothing, so one that is sent in a slot serves every ordering that goes that way."""
        return (net, time, 0) if net >= 0 else (-1, time % self.ii, 0)

    def needs(self, net: int, leg: Leg) -> Iterator[tuple[int, Use]]:
        if leg.link != STAY:
            yield self.link(leg.link, leg.start), self.use(net, leg.start)
            return
        yield self.write_port(leg.tile, leg.start), (net, leg.start, 0)
        yield self.read_port(leg.tile, leg.end), (net, leg.start, leg.end)
        if self.counts_registers[leg.tile]:
            for time in range(leg.start, leg.end):
                yield self.register(leg.tile, time), (net, leg.start, time)

    def add(self, edge: int, path: Path) -> None:
        self.paths[edge] = path
        for resource, use in self._needs_of(edge):
            self.uses[resource][use] += 1

    def remove(self, edge: int) -> None:
        for resource, use in self._needs_of(edge):
            uses = self.uses[resource]
            uses[use] -= 1
            if not uses[use]:
                del uses[use]
        self.paths.pop(edge, None)

    def forget_moved(self, before: Placement, after: Placement) -> None:
        for op in self.problem.ops:
            if (before.tile[op], before.time[op]) != (after.tile[op], after.time[op]):
                for edge in self.problem.edges_at[op]:
                    self.remove(edge)

    def overused(self) -> set[int]:
        return {resource for resource, uses in self.uses.items() if len(uses) > self.capacity[resource]}

    def troubled(self) -> list[int]:
        """The edges that have no path, or one that takes more than there is."""
        overused = self.overused()
        nets = {use[0] for resource in overused for use in self.uses[resource]}
        return [
            number
            for number, edge in enumerate(self.problem.edges)
            if number not in self.paths
            or (max(net_of(edge), -1) in nets and any(resource in overused for resource, _ in self._needs_of(number)))
        ]

    def _needs_of(self, edge: int) -> Iterator[tuple[int, Use]]:
        net = net_of(self.problem.edges[edge])
        return (need for leg in self.paths.get(edge, ()) for need in self.needs(net, leg))
