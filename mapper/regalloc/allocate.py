"""Register allocation by CP-SAT, one tile at a time. Registers do not rotate, so lifetimes are arcs on a circle."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from mapper.ir.graph import Graph
from mapper.ir.mapping import Lifetime, Mapping, Stay, Tile
from mapper.machine.resources import ResourceGraph
from mapper.support.clock import Clock
from mapper.support.sat import Model
from mapper.support.tuning import TUNING


def allocate(graph: Graph, resources: ResourceGraph, mapping: Mapping, clock: Clock) -> Mapping | list[int]:
    """The mapping with its lifetimes, or the numbers of the tiles on which they do not fit."""
    pristine = _read_before_written(graph, mapping)
    period = resources.period(mapping.ii)
    allocated: list[Lifetime] = []
    crowded = []
    for tile, lifetimes in _lifetimes(mapping).items():
        alone = [(each.value, tile, each.written) in pristine for each in lifetimes]
        number = resources.tiles.index(tile)
        found = _TileModel(lifetimes, alone, resources.banks[number], period).solve(clock)
        allocated += found
        crowded += [] if found else [number]
    return crowded or replace(mapping, lifetimes=tuple(allocated))


def _lifetimes(mapping: Mapping) -> dict[Tile, list[Lifetime]]:
    reads: dict[tuple[Tile, int, int], set[int]] = defaultdict(set)
    for route in mapping.routes:
        for step in route.steps:
            if isinstance(step, Stay):
                reads[step.tile, step.time, route.source].add(step.until)
    by_tile: dict[Tile, list[Lifetime]] = defaultdict(list)
    for (tile, written, value), times in sorted(reads.items()):
        by_tile[tile].append(Lifetime(value, tile, written, tuple(sorted(times)), -1))
    return by_tile


def _read_before_written(graph: Graph, mapping: Mapping) -> set[tuple[int, Tile, int]]:
    """The lifetimes that an op reads in its first pass, when their register must still be false."""
    found = set()
    for route in mapping.routes:
        reader = graph.by_id[route.target]
        if route.operand is not None and graph.reads_unsent(reader, route.operand):
            last = route.steps[-1]
            assert isinstance(last, Stay)
            found.add((route.source, last.tile, last.time))
    return found


class _TileModel:
    def __init__(self, lifetimes: list[Lifetime], alone: list[bool], banks: list[range], period: int) -> None:
        self.lifetimes, self.alone, self.period = lifetimes, alone, period
        self.model = Model()
        count = len(lifetimes)  # no more banks, and no more registers of a bank, can be of use
        self.banks = [bank[:count] for bank in banks[:count]]
        self.registers = [register for bank in self.banks for register in bank]
        self.takes = [{register: self.model.literal() for register in self.registers} for _ in lifetimes]

    def solve(self, clock: Clock) -> list[Lifetime]:
        self.one_register_each()
        self.no_overlap()
        self.one_access_per_port([[lifetime.written] for lifetime in self.lifetimes])
        self.one_access_per_port([lifetime.reads for lifetime in self.lifetimes])
        if not (answer := self.model.solve(clock, TUNING.allocation_work)):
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
        for rivals in self._by_slot(arcs):
            for register in self.registers:
                self.model.at_most(1, [takes[register] for takes in rivals])

    def one_access_per_port(self, times: Iterable[Iterable[int]]) -> None:
        """In each slot, one register of a bank is written; likewise, one is read."""
        for rivals in self._by_slot(times):
            for bank in self.banks:
                self.model.at_most(1, [takes[r] for takes in rivals for r in bank])

    def _by_slot(self, times: Iterable[Iterable[int]]) -> list[list[dict[int, int]]]:
        """The sets of lifetimes that meet in some slot."""
        meeting: dict[int, list[int]] = defaultdict(list)
        for number, own in enumerate(times):
            for slot in {time % self.period for time in own}:
                meeting[slot].append(number)
        return [[self.takes[n] for n in group] for group in sorted({tuple(g) for g in meeting.values() if g[1:]})]
