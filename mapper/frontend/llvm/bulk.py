"""Expand fills, copies and comparisons of memory. The first two go by words, and then take the last few bytes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from mapper.ir.cfg_builder import CfgBuilder
from mapper.ir.ops import Const, Operand
from mapper.ir.ranges import low_zeros
from mapper.ir.types import I32, WORD_BYTES, Type

_IN_LINE = 32  # the most bytes that are filled or copied without a loop


class AlignedPointer(NamedTuple):
    pointer: Operand
    align: int


class _Chunk(NamedTuple):
    """Bytes that one access handles."""

    offset: Operand
    size: int
    is_wanted: Operand | None = None  # a condition, if the length is not known

    @property
    def type(self) -> Type:
        return f"i{8 * self.size}"


class Bulk:
    def __init__(self, emit: CfgBuilder) -> None:
        self.emit = emit

    def fill(self, target: AlignedPointer, byte: Operand, length: Operand) -> None:
        pattern = self.emit("mul", self.emit.convert(self.emit.convert(byte, "i8"), I32), 0x01010101)
        words, chunks = self._split(length)
        self.repeat(pattern, target, words, WORD_BYTES)
        for chunk in chunks:
            self._if_wanted(chunk, partial(self._store, self.emit.convert(pattern, chunk.type), target, chunk))

    def copy(self, target: AlignedPointer, source: AlignedPointer, length: Operand, may_overlap: bool) -> None:
        """Copy bytes. The last chunks are read before the loop, which might overwrite them, and written after it."""
        emit, source_align, target_align = self.emit, min(source.align, WORD_BYTES), min(target.align, WORD_BYTES)
        words, chunks = self._split(length)
        values = [self._if_wanted(chunk, partial(self._load, source, chunk), chunk.type) for chunk in chunks]

        def move(index: Operand) -> None:
            if may_overlap:
                from_the_end = emit("sub", emit("sub", words, 1), index)
                index = emit("sel", emit("icmp_ugt", target.pointer, source.pointer), from_the_end, index)
            word = emit.load(emit.element(source.pointer, index, WORD_BYTES), I32, WORD_BYTES, source_align)
            emit.store(word, emit.element(target.pointer, index, WORD_BYTES), WORD_BYTES, target_align)

        self._loop(words, move)
        for chunk, value in zip(chunks, values, strict=True):
            assert value is not None
            self._if_wanted(chunk, partial(self._store, value, target, chunk))

    def compare(self, first: Operand, second: Operand, length: Operand) -> Operand:
        """Give the difference of the first two bytes that differ, or 0."""
        emit, zero, length = self.emit, Const(0, I32), self.emit.convert(length, I32)
        (loop, (index,)), (after, (result,)) = emit.block([I32]), emit.block([I32])
        emit.branch(emit("icmp_ne", length, 0), (loop, [zero]), (after, [zero]))
        emit.enter(loop)
        a, b = (emit.convert(emit.load(emit.element(each, index), "i8", 1, 1), I32) for each in (first, second))
        difference, following = emit("sub", a, b), emit("add", index, 1)
        goes_on = emit("and", emit("icmp_eq", a, b), emit("icmp_ne", following, length))
        emit.branch(goes_on, (loop, [following]), (after, [difference]))
        emit.enter(after)
        return result

    def repeat(self, value: Operand, target: AlignedPointer, count: Operand, size: int) -> None:
        """Store a value of `size` bytes so many times in a row."""
        emit, align = self.emit, min(target.align, size & -size)
        count = emit.convert(count, I32)
        self._loop(count, lambda index: emit.store(value, emit.element(target.pointer, index, size), size, align))

    def _split(self, length: Operand) -> tuple[Operand, list[_Chunk]]:
        """Give the words that a loop handles, and the chunks that follow them."""
        emit = self.emit
        if isinstance(length, Const):
            words = length.value // WORD_BYTES if length.value > _IN_LINE else 0
            return Const(words % 2**32, I32), list(_chunks(words * WORD_BYTES, length.value))
        known_zeros, length = low_zeros(emit, length), emit.convert(length, I32)
        chunks = [
            _Chunk(emit("and", length, -2 * size), size, emit("icmp_ne", emit("and", length, size), 0))
            for size in (2, 1)
            if size >= 2**known_zeros  # else the length is a multiple of twice this size
        ]
        return emit("lshr", length, 2), chunks

    def _load(self, source: AlignedPointer, chunk: _Chunk) -> Operand:
        address = self.emit.element(source.pointer, chunk.offset)
        return self.emit.load(address, chunk.type, chunk.size, min(source.align, chunk.size))

    def _store(self, value: Operand, target: AlignedPointer, chunk: _Chunk) -> None:
        address = self.emit.element(target.pointer, chunk.offset)
        self.emit.store(value, address, chunk.size, min(target.align, chunk.size))

    def _loop(self, count: Operand, body: Callable[[Operand], None]) -> None:
        emit, zero = self.emit, Const(0, I32)
        if count == zero:
            return
        (loop, (index,)), (after, _) = emit.block([I32]), emit.block([])
        emit.branch(emit("icmp_ne", count, 0), (loop, [zero]), (after, []))
        emit.enter(loop)
        body(index)
        following = emit("add", index, 1)
        emit.branch(emit("icmp_ne", following, count), (loop, [following]), (after, []))
        emit.enter(after)

    def _if_wanted(self, chunk: _Chunk, access: Callable[[], Operand | None], type: Type = "") -> Operand | None:
        """Make an access, under a branch if its bytes may lie past the length and so not exist."""
        emit = self.emit
        if chunk.is_wanted is None:
            return access()
        (wanted, _), (after, merged) = emit.block([]), emit.block([type] if type else [])
        emit.branch(chunk.is_wanted, (wanted, []), (after, [Const(0, type)] if type else []))
        emit.enter(wanted)
        value = access()
        emit.jump(after, [value] if value else [])
        emit.enter(after)
        return merged[0] if merged else None


def _chunks(start: int, end: int) -> Iterator[_Chunk]:
    while start < end:
        size = next(each for each in (WORD_BYTES, 2, 1) if start + each <= end)
        yield _Chunk(Const(start % 2**32, I32), size)
        start += size
