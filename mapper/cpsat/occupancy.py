"""Routes, and the links, ports, registers and units that they take up modulo II."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from mapper.machine.problem import Edge, Kind, Problem
from mapper.machine.resources import Resource
from mapper.machine.solution import STAY, Path

# What a slot is used for: a net, and the times that tell its passes and its registers apart. The routes of one
# net share a slot when they use it for the same thing.
Use = tuple[int, int, int]


def net_of(edge: Edge) -> int:
    """An op's value and its token are separate nets. A token's is negative."""
    return ~edge.source if edge.kind is Kind.TOKEN else edge.source


class Occupancy:
    """The paths of the edges that have one. Each slot of each resource has a number."""

    def __init__(self, problem: Problem, ii: int, paths: dict[int, Path]) -> None:
        resources = problem.resources
        self.problem, self.ii, self.period = problem, ii, resources.period(ii)
        self.capacity = [count for count in resources.all_capacities() for _ in range(self.period)]
        # A bank takes one value per cycle, for at most II cycles, so its ports mostly run out first.
        self.counts_registers = [
            any(len(bank) < ii for bank in banks) and not resources.is_spatial for banks in resources.banks
        ]
        self.uses: dict[int, Counter[Use]] = defaultdict(Counter)
        for number, path in paths.items():
            for slot, use in self._needs(problem.edges[number], path):
                self.uses[slot][use] += 1

    def slot(self, kind: Resource, number: int, time: int) -> int:
        return (self.problem.resources.first(kind) + number) * self.period + time % self.period

    def room(self, slot: int) -> int:
        """Tokens share a link with each other and with the value that carries them."""
        uses = self.uses.get(slot, ())
        return self.capacity[slot] - max(sum(use[0] >= 0 for use in uses), bool(uses))

    def is_free_for(self, slot: int, net: int, time: int) -> bool:
        """Whether a net's use of a slot costs nothing more. A value carries the tokens that start no earlier."""
        uses = self.uses.get(slot, ())
        if net >= 0:
            return (net, time, 0) in uses
        values = [sent for value, sent, _ in uses if value >= 0]
        if values:
            return values[0] <= time and (time - values[0]) % self.ii == 0
        return any((time - sent) % self.ii == 0 for _, sent, _ in uses)

    def _needs(self, edge: Edge, path: Path) -> Iterator[tuple[int, Use]]:
        net = net_of(edge)
        for index, (tile, link, start, end) in enumerate(path):
            if link != STAY:
                yield self.slot(Resource.LINK, link, start), (net, start, 0)
                continue
            yield self.slot(Resource.WRITE, tile, start), (net, start, 0)
            yield self.slot(Resource.READ, tile, end), (net, start, end)
            if index and path[index - 1].link == STAY:
                yield self.slot(Resource.UNIT, tile, start), (net, start, 0)
            is_own = edge.kind is Kind.LANDED and index == len(path) - 1
            for time in range(start, start + self.ii if is_own else end) if self.counts_registers[tile] else ():
                yield self.slot(Resource.REGISTER, tile, time), (net, start, time)
