"""Register allocation by CP-SAT, for one bank group of the MRRG at a time.

The router has chosen a group for each stay. All the banks of a group have the same arcs, so any of them will do.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mapper.ir.mapping import Lifetime, Mapping, Stay
from mapper.machine.problem import EdgeKind
from mapper.machine.resources import Node, Resource
from mapper.machine.solution import STAY, Leg, Solution
from mapper.support.clock import Clock
from mapper.support.sat import Model

_WORK = 0.2  # This is the limit for one group. An allocation that exists is found at once.


def allocate(solution: Solution, clock: Clock) -> Mapping | list[int]:
    """Give the solution's mapping with its lifetimes, or else the numbers of the bank groups that they do not fit."""
    resources = solution.problem.resources
    groups = _groups_of_stays(solution)
    exclusive = _read_before_written(solution, groups)
    allocated: list[Lifetime] = []
    crowded = []
    for group, lifetimes in _lifetimes(groups).items():
        alone = [(group, each.value, each.written) in exclusive for each in lifetimes]
        found = _GroupModel(lifetimes, alone, resources.groups[group].banks, resources.period(solution.ii)).solve(clock)
        allocated += found
        if not found:
            crowded.append(group)
    return crowded or replace(solution.mapping(), lifetimes=tuple(allocated))


def _stay(solution: Solution, source: int, leg: Leg) -> tuple[int, Stay]:
    """Give the id of a leg's value and its stay, by which a mapping looks up the register."""
    step = solution.step(leg)
    assert isinstance(step, Stay)
    return solution.problem.graph.ops[source].id, step


def _groups_of_stays(solution: Solution) -> dict[tuple[int, Stay], int]:
    """Give the bank group of each stay.

    Where two routes have the same stay in different groups, one register serves both. It is that of the route which
    ends there, since a bank may feed only some operands.
    """
    problem = solution.problem
    passing: dict[tuple[int, Stay], int] = {}
    ending: dict[tuple[int, Stay], int] = {}
    for number, path in solution.paths.items():
        edge = problem.edges[number]
        for leg in path:
            if leg.link == STAY:
                passing[_stay(solution, edge.source, leg)] = leg.group
        if path and path[-1].link == STAY:
            operand = Node(Resource.OPERAND, path[-1].tile, edge.operand or 0)
            group = ending.setdefault(_stay(solution, edge.source, path[-1]), path[-1].group)
            read_port = Node(Resource.READ, group)
            assert problem.resources.feeds(read_port, operand), "a route takes an arc that the MRRG lacks"
    return passing | ending


def _lifetimes(groups: dict[tuple[int, Stay], int]) -> dict[int, list[Lifetime]]:
    """Join the stays that share a write into lifetimes, and give those of each group. They have no registers yet."""
    reads = defaultdict(set)
    for (value, stay), group in groups.items():
        reads[stay.tile, group, stay.time, value].add(stay.until)
    by_group = defaultdict(list)
    for (tile, group, written, value), times in sorted(reads.items()):
        by_group[group].append(Lifetime(value, tile, written, tuple(sorted(times)), -1))
    return by_group


def _read_before_written(solution: Solution, groups: dict[tuple[int, Stay], int]) -> set[tuple[int, int, int]]:
    """Give the group, the value and the write of each lifetime that an op reads before its first write.

    That happens in the first iteration. The register must still be false then, so no other lifetime may have it.
    """
    found = set()
    for number, edge in enumerate(solution.problem.edges):
        if edge.kind is EdgeKind.REGISTERED:
            value, stay = _stay(solution, edge.source, solution.paths[number][-1])
            found.add((groups[value, stay], value, stay.time))
    return found


class _GroupModel:
    """The model for one bank group. A lifetime that is `alone` has its register in every slot."""

    def __init__(self, lifetimes: list[Lifetime], alone: list[bool], banks: tuple[range, ...], period: int) -> None:
        self.lifetimes, self.alone, self.period = lifetimes, alone, period
        self.model = Model()
        count = len(lifetimes)  # No more banks than this, and no more registers of a bank, can be of use.
        self.banks = [bank[:count] for bank in banks[:count]]
        self.registers = [register for bank in self.banks for register in bank]
        self.takes = [{register: self.model.literal() for register in self.registers} for _ in lifetimes]

    def solve(self, clock: Clock) -> list[Lifetime]:
        """Give the lifetimes with their registers, or none at all if they do not fit."""
        self.one_register_each()
        self.no_overlap()
        self.one_access_per_port([[lifetime.written] for lifetime in self.lifetimes])
        self.one_access_per_port([lifetime.reads for lifetime in self.lifetimes])
        answer = self.model.solve(clock, _WORK)
        if not answer:
            return []
        return [
            replace(lifetime, register=next(register for register, literal in takes.items() if answer[literal]))
            for lifetime, takes in zip(self.lifetimes, self.takes, strict=True)
        ]

    def one_register_each(self) -> None:
        """A value keeps one register from its write to its last read."""
        for takes in self.takes:
            self.model.exactly_one(takes.values())

    def no_overlap(self) -> None:
        """A register holds one value in each slot. Reads come before writes, so a last read frees it at once."""
        arcs = [
            range(self.period) if alone else range(lifetime.written, lifetime.reads[-1])
            for lifetime, alone in zip(self.lifetimes, self.alone, strict=True)
        ]
        for together in self._by_slot(arcs):
            for register in self.registers:
                self.model.at_most(1, [takes[register] for takes in together])

    def one_access_per_port(self, times: Iterable[Iterable[int]]) -> None:
        """In each slot, one register of a bank is written; likewise, one is read."""
        for together in self._by_slot(times):
            for bank in self.banks:
                self.model.at_most(1, [takes[register] for takes in together for register in bank])

    def _by_slot(self, times: Iterable[Iterable[int]]) -> list[list[dict[int, int]]]:
        """Given some times for each lifetime, give the literals of each set of lifetimes that meet in a slot."""
        meeting: dict[int, list[int]] = defaultdict(list)
        for number, own in enumerate(times):
            for slot in {time % self.period for time in own}:
                meeting[slot].append(number)
        sets = {tuple(numbers) for numbers in meeting.values() if len(numbers) > 1}
        return [[self.takes[number] for number in numbers] for numbers in sorted(sets)]
