"""What a mapping takes of the array, slot by slot. Every view reads it from here."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mapper.ir.mapping import Hop, Lifetime, Route, Stay, Step, Tile
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op
from mapper.machine.array import Array
from mapper.result.checking import checked_program
from mapper.result.result import Result
from mapper.support.errors import InputError

Ends = tuple[Tile, Tile]


@dataclass(frozen=True)
class Work:
    """An op's use of a function unit in one slot."""

    op: Op
    time: int
    starts: bool  # false in the later cycles of an op that is not pipelined


@dataclass(frozen=True)
class Transfer:
    """A hop, and the ops at either end of the routes that share it."""

    hop: Hop
    value: Op
    token: bool
    ops: frozenset[int]


@dataclass(frozen=True)
class Share:
    """How many slots of a kind of resource are used, and how many the array has."""

    used: int
    available: int

    @property
    def fraction(self) -> float:
        return self.used / self.available if self.available else 0.0


def has_memory(array: Array, tile: Tile) -> bool:
    return array.runs(tile, "load") or array.runs(tile, "load_indexed")


def origin(step: Step) -> Tile:
    """Give the tile at which a step of a route begins."""
    return step.source if isinstance(step, Hop) else step.tile


class Usage:
    """The modulo reservation tables of one configuration: its function units, links and registers."""

    def __init__(self, result: Result) -> None:
        if result.mapping is None:
            raise InputError(f"there is no mapping to show, since the status is {result.status}", result.name)
        self.program = checked_program(result)  # so that nothing below meets two users of one resource
        self.graph, self.array, self.mapping = result.graph, result.array, result.mapping
        self.ii, self.cycles, self.explanation = result.mapping.ii, result.cycles, result.explanation

    @cached_property
    def units(self) -> dict[tuple[Tile, int], Work]:
        """The work of each busy function unit, by tile and slot."""
        units = {}
        for op in self.graph.ops:
            place = self.mapping.places[op.id]
            for cycle in range(self.array.timing(op.opcode).busy):
                units[place.tile, (place.time + cycle) % self.ii] = Work(op, place.time, cycle == 0)
        return units

    @cached_property
    def links(self) -> dict[tuple[Ends, int], Transfer]:
        """The transfer on each busy link, by link and the slot of the send.

        Where a value and ordering tokens share a hop, the value is sorted last and so is the one that is kept.
        """
        return {
            ((step.source, step.target), step.time % self.ii): Transfer(
                step, self.graph.by_id[routes[0].source], routes[0].operand is None, _ends(routes)
            )
            for step, routes in sorted(self._sharing.items(), key=lambda each: each[1][0].operand is not None)
            if isinstance(step, Hop)
        }

    @cached_property
    def registers(self) -> dict[tuple[Tile, int], list[Lifetime]]:
        """The lifetimes that hold a register at the end of a slot, by tile and slot."""
        held = defaultdict(list)
        for each in sorted(self.mapping.lifetimes, key=lambda each: each.register):
            for time in range(each.written, each.reads[-1]):
                held[each.tile, time % self.ii].append(each)
        return dict(held)

    def register(self, route: Route, stay: Stay) -> int:
        return self.mapping.register(route.source, stay)

    def served(self, lifetime: Lifetime) -> frozenset[int]:
        """Give the op that makes the value, and those that get it through this register."""
        stays = (Stay(lifetime.tile, lifetime.written, read) for read in lifetime.reads)
        return _ends([route for stay in stays for route in self._sharing[stay] if route.source == lifetime.value])

    def shares(self) -> dict[str, Share]:
        """Give the share that is used of each kind of resource."""
        tiles = self.array.tiles
        accesses = sum(is_access(work.op) for work in self.units.values())
        return {
            "units": Share(len(self.units), len(tiles) * self.ii),
            "memory": Share(accesses, sum(has_memory(self.array, tile) for tile in tiles) * self.ii),
            "links": Share(len(self.links), len(self.array.links) * self.ii),
            "registers": Share(
                sum(map(len, self.registers.values())), sum(kind.registers for kind in tiles.values()) * self.ii
            ),
        }

    @cached_property
    def unit_load(self) -> Counter[Tile]:
        return Counter(tile for tile, _ in self.units)

    @cached_property
    def link_load(self) -> Counter[Ends]:
        return Counter(ends for ends, _ in self.links)

    def steps(self) -> Iterator[tuple[Route, Step]]:
        return ((route, step) for route in self.mapping.routes for step in route.steps)

    @cached_property
    def _sharing(self) -> dict[Step, list[Route]]:
        """The routes that take each step."""
        sharing = defaultdict(list)
        for route, step in self.steps():
            sharing[step].append(route)
        return sharing


def _ends(routes: list[Route]) -> frozenset[int]:
    return frozenset(id for route in routes for id in (route.source, route.target))


def usages(result: Result) -> list[Usage]:
    """Check a result, and give the usage of each configuration. A result without a mapping has none."""
    if result.mapping is None:
        return []
    checked_program(result)
    return list(map(Usage, result.configurations))
