"""A memory as the compiled loops hold it: the words in a row, and the spans of addresses that exist."""

from collections.abc import Iterator, MutableMapping
from typing import Any

import numpy as np

from mapper.ir.meaning import Memory
from mapper.ir.types import Type
from mapper.sim.loops.records import SPAN, WORD
from mapper.support.errors import SimulationError

_HALF = 2**64


def halves(word: int) -> tuple[int, int]:
    """Split a word of up to 128 bits into its low and its high half, each as a signed 64-bit number."""
    high, low = divmod(word, _HALF)
    if high >= _HALF:
        raise SimulationError("an integer has more than 128 bits, which is the simulator's limit")
    signed_low = low - (low >> 63) * _HALF
    signed_high = high - (high >> 63) * _HALF if high > 0 else 0
    return signed_low, signed_high


def whole(row: Any) -> int:
    """Join the two halves of a cell or of a word of memory."""
    return int(row["word"]) % _HALF + int(row["high"]) % _HALF * _HALF


class FlatMemory(MutableMapping[int, int]):
    """A copy of a memory in flat tables, which Python can still read and write by address."""

    def __init__(self, memory: Memory) -> None:
        self._origin, places = memory, sorted(memory)
        self.places, self.words = np.array(places, np.int64), np.zeros(len(places), WORD)
        try:
            self.words["word"] = np.array([memory[place] for place in places], np.uint64).view(np.int64)
        except OverflowError:  # some word does not fit in 64 unsigned bits
            self.update(memory)
        self._before = self.words.copy()
        # A span begins at each address that does not directly follow the one before it.
        firsts = np.flatnonzero(np.diff(self.places, prepend=self.places[:1]) != 1)
        self.spans = np.zeros(len(firsts), SPAN)
        self.spans["first"], self.spans["start"] = firsts, self.places[firsts]
        self.spans["end"] = self.places[firsts] + np.diff(firsts, append=len(places))

    def write_back(self) -> int:
        """Copy the words that have changed since the last call into the original memory, and give their number."""
        now, before = self.words, self._before
        changed = (now["word"] != before["word"]) | (now["high"] != before["high"])
        columns = (self.places[changed], now["word"][changed].view(np.uint64), now["high"][changed].view(np.uint64))
        for place, low, high in zip(*(column.tolist() for column in columns), strict=True):
            self._origin[place] = low + high * _HALF
        self._before = now.copy()
        return int(changed.sum())

    def floats(self) -> dict[int, Type]:
        """Give the type of each float or double that was stored and not overwritten, by its first word."""
        widths = self.words["float_bits"]
        found = zip(self.places[widths > 0].tolist(), widths[widths > 0].tolist(), strict=True)
        return {place: f"f{width}" for place, width in found}

    def _row(self, place: int) -> int:
        if place not in self._origin:
            raise KeyError(place)
        return int(self.places.searchsorted(place))

    def __getitem__(self, place: int) -> int:
        return whole(self.words[self._row(place)])

    def __setitem__(self, place: int, word: int) -> None:
        self.words[self._row(place)] = (*halves(word), 0)

    def __delitem__(self, place: int) -> None:
        raise TypeError("a word of memory cannot be removed")

    def __iter__(self) -> Iterator[int]:
        return iter(self._origin)

    def __len__(self) -> int:
        return len(self._origin)
