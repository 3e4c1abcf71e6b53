"""The bytes of one array that a pointer leads to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapper.ir.declared import Declared, Float, Integer
from mapper.ir.meaning import Memory
from mapper.ir.types import WORD_BYTES, Type
from mapper.sim.arguments.scalars import Scalar, bytes_of, number_from, numbers_from, pattern_of
from mapper.support import limits

Offsets = NDArray[np.int64]

_MOST_BYTES = 8 * limits.MEMORY_WORDS  # a million doubles


@dataclass(eq=False)
class Block:
    """The bytes of one array. Scalars are put at byte offsets; then the block gets its place and is cut into words.

    Behind a pointer that counts words, each scalar has a word of its own. Such a block is cut into words of as many
    bytes as its scalars have.
    """

    path: str  # how an address names it, such as `a` or `layer.weight`
    element: Declared
    element_size: int
    word_bytes: int = WORD_BYTES
    counts_words: bool = False
    start: int = 0  # its first word
    data: bytearray = field(default_factory=bytearray)
    _floats: list[tuple[Offsets, Float]] = field(default_factory=list)

    @property
    def places(self) -> range:
        return range(self.start, self.start + -(-len(self.data) // self.word_bytes))

    @property
    def length(self) -> int:
        """The number of its elements."""
        return len(self.data) // max(self.element_size, 1)

    def grow(self, size: int, where: str) -> None:
        if not self.counts_words:
            limits.enforce(f"the size of {where}, in bytes,", size, _MOST_BYTES)
        self.data += bytes(max(size - len(self.data), 0))

    def put(self, offset: int, type: Scalar, value: Any, where: str, first_bit: int | None = None) -> None:
        self.put_pattern(offset, type, pattern_of(value, type, where, self.counts_words), first_bit)
        if isinstance(type, Float):
            self._floats.append((np.array([offset]), type))

    def put_pattern(self, offset: int, type: Scalar, pattern: int, first_bit: int | None = None) -> None:
        width, shift = _width(type, first_bit), first_bit or 0
        size = -(-(shift + width) // 8)
        kept = self.pattern(offset, size) & ~(((1 << width) - 1) << shift)
        self.data[offset : offset + size] = (kept | pattern << shift).to_bytes(size, "little")

    def pattern(self, offset: int, size: int) -> int:
        return int.from_bytes(self.data[offset : offset + size], "little")

    def get(self, offset: int, type: Scalar, first_bit: int | None = None) -> Any:
        shift = first_bit or 0
        return number_from(self.pattern(offset, -(-(shift + _width(type, first_bit)) // 8)) >> shift, type)

    def put_all(self, offsets: Offsets, type: Scalar, numbers: Sequence[Any] | NDArray[Any], where: str) -> None:
        rows = bytes_of(numbers, type, where, self.counts_words)
        np.frombuffer(self.data, np.uint8)[offsets[:, None] + np.arange(type.size)] = rows
        if isinstance(type, Float):
            self._floats.append((offsets, type))

    def get_all(self, offsets: Offsets, type: Scalar) -> NDArray[Any]:
        return numbers_from(np.frombuffer(self.data, np.uint8)[offsets[:, None] + np.arange(type.size)], type)

    def floats(self) -> dict[int, Type]:
        """Give the first word of each float and double that was put at the start of a word."""
        found: dict[int, Type] = {}
        for offsets, type in self._floats:
            if type.size >= WORD_BYTES:
                places = self.start + offsets[offsets % self.word_bytes == 0] // self.word_bytes
                found |= dict.fromkeys(places.tolist(), f"f{8 * type.size}")
        return found

    def store(self, memory: Memory) -> None:
        """Write the block into the memory. The bytes that are left of its last word are zeros."""
        data, size = self.data + bytes(-len(self.data) % self.word_bytes), self.word_bytes
        if size <= 8:
            words = np.frombuffer(data, f"<u{size}").tolist()
        else:
            words = [int.from_bytes(data[start : start + size], "little") for start in range(0, len(data), size)]
        memory.update(zip(self.places, words, strict=True))

    def load(self, memory: Memory) -> None:
        """Read the block back from the memory."""
        size = self.word_bytes
        mask = (1 << 8 * size) - 1
        words = [memory[place] & mask for place in self.places]
        if size <= 8:
            data = np.array(words, f"<u{size}").tobytes()
        else:
            data = b"".join(word.to_bytes(size, "little") for word in words)
        self.data[:] = data[: len(self.data)]


def shown_as(type: Scalar, given: Sequence[Any] | NDArray[Any]) -> Scalar:
    """Choose the sign with which to show integers whose source declares none.

    NumPy's type decides if there is one. Otherwise the numbers given decide, and where they fit either sign, integers
    of 8 and 16 bits are left without one, and others are signed.
    """
    if not isinstance(type, Integer) or type.signed is not None:
        return type
    if isinstance(given, np.ndarray) and given.dtype.kind in "ub":
        return replace(type, signed=False)
    if isinstance(given, np.ndarray) and given.dtype.itemsize * 8 <= type.bits:
        return replace(type, signed=True)
    if type.bits >= 32 or min(given, default=0) < 0:
        return replace(type, signed=True)
    if max(given, default=0) >= 1 << (type.bits - 1):
        return replace(type, signed=False)
    return type if type.bits in (8, 16) else replace(type, signed=True)


def _width(type: Scalar, first_bit: int | None) -> int:
    return type.bits if isinstance(type, Integer) and first_bit is not None else 8 * type.size
