"""Laying out a kernel's own tables and local arrays, one word per scalar."""

from collections.abc import Sequence

from mapper.ir.ops import Const, Image
from mapper.ir.types import POINTER
from mapper.support import limits


class ImageBuilder:
    def __init__(self, base: int) -> None:
        self.base = base
        self.words: list[int] = []
        self.addresses: dict[str, Const] = {}

    def add(self, symbol: str, size: int, first_words: Sequence[int] = ()) -> Const:
        limits.enforce("the kernel's own data, in words,", len(self.words) + size, limits.MEMORY_WORDS)
        self.addresses[symbol] = Const(self.base + len(self.words), POINTER, symbol)
        self.words += [0] * size
        self.fill(symbol, first_words[:size])
        return self.addresses[symbol]

    def fill(self, symbol: str, words: Sequence[int]) -> None:
        start = self.addresses[symbol].value - self.base
        self.words[start : start + len(words)] = words

    def finish(self) -> Image:
        return Image(self.base, tuple(self.words))
