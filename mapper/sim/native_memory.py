"""Words as the bytes that native code expects.

Nothing says where an array ends, so each kind of element gets all of the memory, laid out as a row of that kind.
Pointers into one array then meet as they should, wherever they point.
"""

import ctypes
import mmap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mapper.ir.original import Element
from mapper.sim.native import NativeImpossible

_MARGIN = 4096  # bytes around a row, for a pointer just past its end
_SPAN = 2**28  # words from the lowest address to the highest
_PLAIN = {Element(ctypes.sizeof(t)): t for t in (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64)}


@dataclass(frozen=True)
class Row:
    """The words at `places`, as a row of elements of which one begins at word `origin` and at the byte `start`."""

    element: Element
    origin: int
    start: int
    places: Collection[int]
    bytes: range
    is_writable: bool = True
    owner: object = None  # keeps the bytes alive

    def address(self, place: int) -> int:
        return self.start + _locate(self.element, place - self.origin)[0]

    def place(self, address: int) -> int:
        return self.origin + _words_before(self.element, address - self.start)

    def read(self) -> dict[int, int]:
        """But for pointers, whose bytes mean nothing as words."""
        if plain := self._plain():
            return {place: plain[place - self.origin] for place in self.places}
        found = ((place, *_locate(self.element, place - self.origin)) for place in self.places)
        return {
            place: int.from_bytes(ctypes.string_at(self.start + offset, scalar.size), "little")
            for place, offset, scalar in found
            if not scalar.is_pointer
        }

    def write(self, words: Mapping[int, int]) -> None:
        plain = self._plain()
        for place, word in words.items():
            if plain:
                plain[place - self.origin] = word
                continue
            offset, scalar = _locate(self.element, place - self.origin)
            ctypes.memmove(self.start + offset, (word % 256**scalar.size).to_bytes(scalar.size, "little"), scalar.size)

    def _plain(self) -> Any:
        """A pointer to index, which is far faster, if the elements are plain numbers."""
        return ctypes.cast(self.start, ctypes.POINTER(_PLAIN[self.element])) if self.element in _PLAIN else None


def kind_of(element: Element, pointer: int) -> tuple[Element, int]:
    """The element and the origin of the row that a pointer points into."""
    if any(scalar.is_pointer for scalar in scalars(element)):
        raise NativeImpossible("an argument points to pointers, and the words given do not say which words are those")
    sizes = {scalar.size for scalar in scalars(element)}
    if len(sizes) == 1 and element.size == element.words * min(sizes):
        return Element(min(sizes)), 0
    return element, pointer % element.words


def laid_out(element: Element, origin: int, memory: Mapping[int, int]) -> Row:
    lowest, highest = min(memory, default=0), max(memory, default=0)
    if highest - lowest > _SPAN:
        raise NativeImpossible(f"the words given lie more than {_SPAN} apart")
    first, end = (_locate(element, place - origin)[0] for place in (lowest, highest + 1))
    first -= first % _MARGIN + _MARGIN
    pages = mmap.mmap(-1, end - first + _MARGIN, flags=mmap.MAP_PRIVATE)
    base = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    row = Row(element, origin, base - first, memory.keys(), range(base, base + len(pages)), owner=pages)
    row.write(memory)
    return row


def scalars(element: Element) -> Iterator[Element]:
    yield from (
        (scalar for field in element.fields for scalar in scalars(field.element)) if element.fields else [element]
    )


def _locate(element: Element, word: int) -> tuple[int, Element]:
    """The byte offset of a word in a row of elements, and its scalar."""
    whole, word = divmod(word, element.words)
    for field in element.fields:
        if word < field.count * field.element.words:
            offset, scalar = _locate(field.element, word)
            return whole * element.size + field.offset + offset, scalar
        word -= field.count * field.element.words
    return whole * element.size, element


def _words_before(element: Element, offset: int) -> int:
    whole, offset = divmod(offset, element.size)
    reached = ((field, min(offset - field.offset, field.count * field.element.size)) for field in element.fields)
    return whole * element.words + sum(_words_before(field.element, bytes) for field, bytes in reached if bytes > 0)
