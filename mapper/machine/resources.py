"""What an array can do in a cycle. Every engine and bound takes the machine's rules from here.

A value is at a *source* for one cycle: it is an op's result, it arrives on a link, or it is read from a register.
From there it may go to any number of *sinks*: links, registers, and the operands of the tile's op.

An op that the graph *books* holds its whole tile: no group runs there until it is done. A booked access holds one of
the memory's banks as well.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapper.ir.mapping import Tile
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op
from mapper.ir.types import WORD_BYTES
from mapper.machine.array import BANK_SIZE, Array

FAR = 10_000  # the distance between tiles that no links join


class Port(Enum):
    UNIT = "the function unit: its result, or its operands"
    LINK = "a link: what arrives on it, or what is sent on it"
    REGISTER = "a bank of registers: its read port, or its write port"


# Every move within a tile, from a source to a sink, and whether it takes the function unit for that cycle.
MOVES: dict[tuple[Port, Port], bool] = {
    (Port.UNIT, Port.LINK): False,
    (Port.UNIT, Port.REGISTER): False,
    (Port.LINK, Port.UNIT): False,
    (Port.LINK, Port.LINK): False,
    (Port.LINK, Port.REGISTER): False,
    (Port.REGISTER, Port.UNIT): False,
    (Port.REGISTER, Port.LINK): False,
    (Port.REGISTER, Port.REGISTER): True,
}


class Resource(Enum):
    """What has a capacity in each slot. Links are numbered by themselves, and the others by their tile."""

    LINK = 0
    UNIT = 1
    WRITE = 2
    READ = 3
    REGISTER = 4


class Wire(NamedTuple):
    """A link between two tiles, by their numbers."""

    link: int
    source: int
    target: int
    latency: int


@dataclass(frozen=True)
class ResourceGraph:
    """Tiles and links are numbered in the array's order."""

    array: Array

    @cached_property
    def tiles(self) -> list[Tile]:
        return list(self.array.tiles)

    @cached_property
    def wires(self) -> list[Wire]:
        number = {tile: index for index, tile in enumerate(self.tiles)}
        links = enumerate(self.array.links.items())
        return [Wire(index, number[source], number[target], link.latency) for index, ((source, target), link) in links]

    @cached_property
    def exits(self) -> list[list[Wire]]:
        return self._by_tile("source")

    @cached_property
    def entrances(self) -> list[list[Wire]]:
        return self._by_tile("target")

    @cached_property
    def registers(self) -> list[int]:
        return [kind.registers for kind in self.array.tiles.values()]

    @cached_property
    def banks(self) -> list[list[range]]:
        """The registers of each bank of each tile. In a cycle, a bank is written once and read once."""
        return [[range(count)[n : n + BANK_SIZE] for n in range(0, count, BANK_SIZE)] for count in self.registers]

    @cached_property
    def distances(self) -> NDArray[np.int16]:
        """The fewest cycles from each tile to each other."""
        cycles = np.full((len(self.tiles),) * 2, FAR, dtype=np.int16)
        np.fill_diagonal(cycles, 0)
        for wire in self.wires:
            cycles[wire.source, wire.target] = wire.latency
        for via in range(len(self.tiles)):
            np.minimum(cycles, cycles[:, via, None] + cycles[via], out=cycles)
        return cycles

    @cached_property
    def distance(self) -> list[list[int]]:
        rows: list[list[int]] = self.distances.tolist()
        return rows

    @cached_property
    def diameter(self) -> int:
        return int(self.distances[self.distances < FAR].max(initial=0))

    @property
    def is_spatial(self) -> bool:
        return self.array.spatial

    def period(self, ii: int) -> int:
        """The cycles after which a resource can have another user."""
        return 1 if self.is_spatial else ii

    def longest_stay(self, ii: int) -> int:
        """Registers do not rotate, so the next pass overwrites a value after this many cycles."""
        return ii

    def latency(self, opcode: str) -> int:
        """An op's result is at its source in the last of these cycles."""
        return self.array.timing(opcode).cycles

    def busy(self, opcode: str) -> int:
        """The slots for which an op holds the function unit."""
        return 1 if self.is_spatial else self.spacing(opcode)

    def spacing(self, opcode: str) -> int:
        """The cycles from the start of an op to that of the next on its unit."""
        return self.array.timing(opcode).busy

    def hold(self, op: Op) -> int:
        """The cycles for which an op that is booked holds its whole tile. Its result goes to registers only."""
        return max(self.array.memory.latency if self.array.memory and is_access(op) else 0, self.latency(op.opcode))

    def wraps(self, time: int, ii: int) -> bool:
        """Whether an access ends its tile's groups. Going back to the first then takes a cycle more."""
        return self.array.memory is not None and time % ii + self.array.memory.latency >= ii

    def share_bank(self, words: int) -> bool:
        """Whether two accesses, so many words apart, use one bank for most places of the first."""
        memory = self.array.memory
        assert memory is not None
        place = words * WORD_BYTES % memory.span
        return 2 * min(place, memory.span - place) < memory.interleave

    def can_run(self, tile: int, opcode: str, inputs: int, landed: int) -> bool:
        """It needs the unit class, and a link or a bank for each value that the op reads: a bank, if it is landed."""
        banks, links = len(self.banks[tile]), len(self.entrances[tile])
        return self.array.runs(self.tiles[tile], opcode) and banks + links >= inputs and banks >= landed

    def can_signal(self, tile: int) -> bool:
        """Whether a tile can send a token for nothing, which it does by sending any register."""
        return bool(self.registers[tile]) and not MOVES[Port.REGISTER, Port.LINK]

    def capacities(self, kind: Resource) -> list[int]:
        """How many users each resource of this kind may have in one slot."""
        if kind is Resource.LINK:
            return [1] * len(self.wires)
        if kind is Resource.UNIT:
            return [1] * len(self.tiles)
        return self.registers if kind is Resource.REGISTER else [len(banks) for banks in self.banks]

    def first(self, kind: Resource) -> int:
        """All resources have one numbering, in which those of this kind begin here."""
        return 0 if kind is Resource.LINK else len(self.wires) + (kind.value - 1) * len(self.tiles)

    def all_capacities(self) -> Iterator[int]:
        return (count for kind in Resource for count in self.capacities(kind))

    def flight_time(self, ii: int) -> int:
        """The most cycles that all values together can spend on their ways: each takes a slot of something."""
        return ii * (sum(wire.latency for wire in self.wires) + sum(self.registers))

    def _by_tile(self, end: str) -> list[list[Wire]]:
        found: list[list[Wire]] = [[] for _ in self.tiles]
        for wire in self.wires:
            found[getattr(wire, end)].append(wire)
        return found
