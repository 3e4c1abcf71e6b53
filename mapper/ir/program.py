"""A program: what each tile does in each slot. Operands are spelt as in the instruction YAML."""

from collections.abc import Iterator
from dataclasses import dataclass

from mapper.ir.mapping import Tile
from mapper.ir.requirements import Requirement
from mapper.ir.symbols import FurtherSymbol

MOVES = frozenset({"MOV", "DATA_MOV", "CTRL_MOV"})


@dataclass(frozen=True, slots=True)
class Instruction:
    opcode: str
    id: int
    time: int
    skip: int  # invalid_iterations: the firings of its group that it sits out
    sources: tuple[str, ...]
    targets: tuple[str, ...]


@dataclass(frozen=True)
class Group:
    slot: int
    instructions: tuple[Instruction, ...]


@dataclass(frozen=True)
class Program:
    columns: int
    rows: int
    ii: int
    tiles: dict[Tile, tuple[Group, ...]]
    requirements: tuple[Requirement, ...] = ()  # what its arguments must meet
    further_symbols: tuple[FurtherSymbol, ...] = ()

    def instructions(self) -> Iterator[tuple[Tile, Instruction]]:
        for tile, groups in self.tiles.items():
            for group in groups:
                yield from ((tile, instruction) for instruction in group.instructions)
