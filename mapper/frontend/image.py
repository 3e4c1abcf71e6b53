"""Lay out a kernel's own tables and local arrays in memory."""

from collections.abc import Sequence

from mapper.ir.ops import Const, Image
from mapper.ir.types import ADDRESSABLE_WORDS, BYTE_POINTER, POINTER, WORD_BYTES
from mapper.support import limits


class ImageBuilder:
    def __init__(self, base: int) -> None:
        self.base = base
        self.words: list[int] = []
        self.addresses: dict[str, Const] = {}

    def add(self, symbol: str, size: int, first_words: Sequence[int] = ()) -> Const:
        """Set aside `size` words, and give their word address."""
        limits.enforce("the kernel's own data, in words,", len(self.words) + size, limits.MEMORY_WORDS)
        self.addresses[symbol] = Const(self.base + len(self.words), POINTER, symbol)
        self.words += [*first_words[:size], *[0] * (size - len(first_words))]
        return self.addresses[symbol]

    def reserve(self, symbol: str, size: int, align: int = 1) -> Const:
        """Set aside `size` bytes of zeros, and give their byte address. Every object begins on a word of its own."""
        self.words += [0] * (-(self.base + len(self.words)) % max(align // WORD_BYTES, 1))
        start = self.add(symbol, -(-size // WORD_BYTES)).value
        limits.enforce("the last word of the kernel's own data", self.base + len(self.words), ADDRESSABLE_WORDS)
        return Const(start * WORD_BYTES, BYTE_POINTER, symbol)

    def write(self, symbol: str, data: bytes) -> None:
        """Give an object its first bytes."""
        first = self.addresses[symbol].value - self.base
        for index, start in enumerate(range(0, len(data), WORD_BYTES), first):
            self.words[index] = int.from_bytes(data[start : start + WORD_BYTES], "little")

    def finish(self) -> Image:
        return Image(self.base, tuple(self.words))
