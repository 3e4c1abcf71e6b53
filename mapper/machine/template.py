"""The template of a tile: its parts, and which of them may feed which.

A tile has one function unit with numbered operand inputs, a port for each link, and numbered banks of registers.
`ResourceGraph` stamps the template out for every tile of an array.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Self


class Part(Enum):
    """A part of a tile. Each can be the source of a move, or its sink."""

    UNIT = "the function unit"  # its result is a source, and each of its operand inputs is a sink
    LINK = "a link"  # an input port is a source, and an output port is a sink
    BANK = "a register bank"  # its read port is a source, and its write port is a sink


@dataclass(frozen=True)
class Move:
    """A connection within a tile, which a value crosses within one cycle."""

    source: Part
    sink: Part
    bank: int | None = None  # the one bank that may feed an operand by this move; None allows every bank
    operand: int | None = None  # the one operand input that this move feeds; None allows every operand


@dataclass(frozen=True)
class TileTemplate:
    """The moves that every tile of an array can make."""

    moves: tuple[Move, ...]

    def without(self, source: Part, sink: Part) -> Self:
        """Give this template less every move from `source` to `sink`."""
        return replace(self, moves=tuple(move for move in self.moves if (move.source, move.sink) != (source, sink)))


# The tile of Neura and Zeonica has a full crossbar, except that a result reaches the unit only through a register.
STOCK_TILE = TileTemplate(
    tuple(Move(source, sink) for source in Part for sink in Part if (source, sink) != (Part.UNIT, Part.UNIT))
)
