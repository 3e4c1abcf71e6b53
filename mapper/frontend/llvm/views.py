"""Where in its shape a pointer points, and so how bytes from there on correspond to words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

from mapper.frontend.llvm.shapes import Array, Scalar, Shape, Struct, element_of, innermost, unit
from mapper.support.errors import InputError

_COMPARED = 16_384  # the most bytes over which two different shapes are compared scalar by scalar


@dataclass(frozen=True)
class View:
    """What a pointer points into: an endless row of `shape`, `phase` bytes into one of them."""

    shape: Shape
    phase: int = 0
    in_field: bool = False  # the pointer was made from an array that is a field, and so stays within it

    def moved(self, bytes: int) -> "View":
        return replace(self, phase=(self.phase + bytes) % max(self.shape.size, 1))

    @property
    def first(self) -> Scalar | None:
        """None in padding."""
        return self._start(0)[1]

    def words_to(self, bytes: int) -> int:
        return self._start(bytes)[0] - self._start(0)[0]

    def split(self, bytes: int) -> tuple[int, int]:
        """The whole words in the next `bytes`, and the bytes that reach into one more."""
        words, _, rest = _locate(self.shape, self.phase + bytes)
        return words - self._start(0)[0], rest

    def scalars(self, bytes: int) -> Iterator[tuple[int, Scalar]]:
        """The scalars that begin in the next `bytes`, each with its byte offset."""
        offset = 0
        while offset < bytes:
            if scalar := self._start(offset)[1]:
                yield offset, scalar
            offset += scalar.size if scalar else 1

    @property
    def rows(self) -> list["View"]:
        """The view of each array around this place, from the endless row inwards."""
        return [row for row, _ in self._rows()]

    def within(self, bytes: int) -> "View":
        """The simplest view that holds for the next `bytes`."""
        return [row for row, room in self._rows() if room >= bytes][-1]

    def is_like(self, other: "View", bytes: int | None = None) -> bool:
        """Whether the same scalars lie at the same offsets: for the next `bytes`, or else everywhere."""
        a, b = (view.rows[0] if bytes is None else view.within(bytes) for view in (self, other))
        if unit(a.shape) and unit(b.shape):
            return unit(a.shape) == unit(b.shape)
        if (element_of(a.shape), a.phase) == (element_of(b.shape), b.phase):
            return True
        period = math.lcm(a.shape.size, b.shape.size)
        span = period if bytes is None else min(bytes, period)
        listed = (((at, scalar.size) for at, scalar in view.scalars(span)) for view in (a, b))
        return span <= _COMPARED and all(x == y for x, y in zip_longest(*listed))

    def _rows(self) -> Iterator[tuple["View", float]]:
        """Each with the bytes that are left of its array."""
        shape, offset, room = self.shape, self.phase, math.inf
        while True:
            shape = innermost(shape)
            offset %= max(shape.size, 1)
            if room:
                yield View(shape, offset), room
            fields = shape.fields if isinstance(shape, Struct) else ()
            around = [(offset - at, field) for at, field in fields if at <= offset < at + field.size]
            if not around:
                return
            offset, shape = around[0]
            room = shape.size - offset if isinstance(shape, Array) else 0

    def _start(self, bytes: int) -> tuple[int, Scalar | None]:
        words, scalar, rest = _locate(self.shape, self.phase + bytes)
        if scalar and rest:
            raise InputError(f"a pointer into the middle of a {scalar.size}-byte scalar has no word address")
        return words, scalar


def _locate(shape: Shape, offset: int) -> tuple[int, Scalar | None, int]:
    """The whole words before a byte offset; the scalar there, unless it is padding; and the offset within it."""
    if isinstance(shape, Array):
        return _locate(shape.element, offset)
    whole, rest = divmod(offset, max(shape.size, 1))
    words = whole * shape.words
    if isinstance(shape, Scalar):
        return words, shape, rest
    for start, field in shape.fields:
        if start <= rest < start + field.size:
            inner, scalar, rest = _locate(field, rest - start)
            return words + inner, scalar, rest
        words += field.words if start < rest else 0
    return words, None, 0
