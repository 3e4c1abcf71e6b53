"""Accesses whose addresses differ by constants form a *stream*. Each has a position in it, counted in bytes.

A stream is *placed* if it is known where words begin in it. A *byte index* is the place of a byte in its word.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from mapper.analysis.polynomial import Polynomial
from mapper.ir.nest import Guard
from mapper.ir.ops import Op, Operand
from mapper.ir.types import WORD_BYTES


@dataclass(frozen=True, eq=False)
class Access:
    op: Op
    guard: Guard
    stream: Hashable
    start: int  # the position of its first byte in the stream
    is_placed: bool  # whether positions 0, 4, 8, ... of the stream are known to begin words
    word: Operand  # the word pointer of its `byte_address`
    word_start: int  # the constant bytes that this pointer has in it; the rest of `start` is in the offset
    moving: Polynomial  # the part of its offset that is not constant

    @property
    def end(self) -> int:
        return self.start + self.op.size

    def overlaps(self, other: "Access") -> bool:
        return self.start < other.end and other.start < self.end

    def touches_word_at(self, start: int) -> bool:
        return self.start < start + WORD_BYTES and start < self.end

    def byte_indices_of(self, position: int) -> range:
        """Give the byte indices that a position of the stream can have, for all that this access's alignment says."""
        align = gcd(self.op.align, WORD_BYTES)
        return range((position - self.start) % align, WORD_BYTES, align)


class Place(NamedTuple):
    """Where a byte of a stream lies at run time."""

    word: Operand  # the address of the word that holds it
    byte_index: Operand
