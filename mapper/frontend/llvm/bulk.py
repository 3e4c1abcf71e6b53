"""Fills and copies. A count of bytes is so many whole words, and perhaps the low bytes of one more."""

from collections.abc import Callable
from dataclasses import dataclass

from mapper.frontend.llvm.memory import Memory, converted
from mapper.frontend.llvm.shapes import Array, Scalar, Shape, Struct, innermost, scalar_sizes, unit
from mapper.frontend.llvm.views import View
from mapper.ir.ops import Const, Operand, const
from mapper.ir.types import I32, Type, bits
from mapper.support.errors import InputError

_IN_LINE = 8  # the most words that a fill or a copy handles without a loop
_NONE = Const(0, I32)


@dataclass(frozen=True)
class Length:
    bytes: Operand
    factor: int  # a number that it is a multiple of, unless it has wrapped

    @property
    def fixed(self) -> int | None:
        return self.bytes.value if isinstance(self.bytes, Const) else None


class Bulk:
    def __init__(self, memory: Memory) -> None:
        self.memory, self.emit = memory, memory.emit

    def fill(self, pointer: Operand, view: View, byte: Operand, length: Length) -> None:
        emit, memory = self.emit, self.memory
        view = view.rows[0] if length.fixed is None else view.within(length.fixed)
        count, rest = self._split(view, length)
        if isinstance(count, Const) and count.value <= _IN_LINE and length.fixed is not None:
            for word, (offset, scalar) in enumerate(view.scalars(length.fixed)):
                pattern = self._repeated(byte, f"i{8 * scalar.size}")
                memory.store_low(pattern, memory.after(pointer, word), min(scalar.size, length.fixed - offset))
            return
        pattern = self._repeated(byte, _widest(view))

        def write(index: Operand) -> None:
            word = pattern
            if byte != Const(0, byte.type) and len(scalar_sizes(view.shape)) > 1:
                place = emit("add", index, View(view.shape).words_to(view.phase))
                word = emit("and", pattern, self._mask(Array(view.shape, 0), place, pattern.type))
            emit("store", word, memory.after(pointer, index))

        self._repeat(count, write)
        self._unless_none(rest, lambda: memory.store_low(pattern, memory.after(pointer, count), rest))

    def copy(self, target: Operand, source: Operand, views: tuple[View, View], length: Length, overlaps: bool) -> None:
        emit, memory = self.emit, self.memory
        view = _shared(views, length.fixed)
        count, rest = self._split(view, length)
        if isinstance(count, Const) and count.value <= _IN_LINE and length.fixed is not None:
            scalars = list(view.scalars(length.fixed))
            words = [emit("load", memory.after(source, n), type=scalar.type) for n, (_, scalar) in enumerate(scalars)]
            for n, (offset, scalar) in enumerate(scalars):
                memory.store_low(words[n], memory.after(target, n), min(scalar.size, length.fixed - offset))
            return
        type = view.shape.type if isinstance(view.shape, Scalar) else _widest(view)

        def read(index: Operand) -> Operand:
            return emit("load", memory.after(source, index), type=type)

        def move(index: Operand) -> None:
            if overlaps:
                from_the_end = emit("sub", emit("sub", count, 1), index)
                index = emit("sel", emit("icmp_ugt", target, source), from_the_end, index)
            emit("store", read(index), memory.after(target, index))

        last = self._unless_none(rest, lambda: read(count), type) if overlaps else None  # the loop may overwrite it
        self._repeat(count, move)
        self._unless_none(rest, lambda: memory.store_low(last or read(count), memory.after(target, count), rest))

    def _split(self, view: View, length: Length) -> tuple[Operand, Operand]:
        if length.fixed is not None:
            words, rest = view.split(length.fixed)
            return const(words, I32), const(rest, I32)
        size = unit(view.shape)
        if size and length.factor % size == 0:
            return converted(self.emit, self.memory.scaled(length.bytes, 1, size), I32), _NONE
        end = self._plus(converted(self.emit, length.bytes, I32), view.phase)
        count, left = self._locate(Array(view.shape, 0), end)
        return self._plus(count, -View(view.shape).words_to(view.phase)), left

    def _locate(self, shape: Shape, offset: Operand) -> tuple[Operand, Operand]:
        """The whole words before a byte offset that is at most the shape's size, and the bytes left over."""
        emit = self.emit
        if size := unit(shape):
            return (
                (emit("lshr", offset, size.bit_length() - 1), emit("and", offset, size - 1))
                if size > 1
                else (offset, _NONE)
            )
        if not isinstance(shape, Struct):
            element = innermost(shape)
            whole = emit("udiv", offset, element.size)
            words, rest = self._locate(element, emit("sub", offset, emit("mul", whole, element.size)))
            return emit("add", emit("mul", whole, element.words), words), rest
        words, rest, before = _NONE, _NONE, 0
        for start, field in (each for each in shape.fields if each[1].size):
            into = self._plus(offset, -start)
            inner, left = self._locate(field, emit("sel", emit("icmp_ult", into, field.size), into, field.size))
            if start:
                reached = emit("icmp_uge", offset, start)
                inner, left = emit("sel", reached, self._plus(inner, before), words), emit("sel", reached, left, rest)
            words, rest, before = inner, left, before + field.words
        return words, rest

    def _mask(self, shape: Shape, word: Operand, type: Type) -> Operand:
        """The bits of the scalar that is this word of the shape."""
        emit, element, sizes = self.emit, innermost(shape), scalar_sizes(shape)
        if isinstance(element, Scalar) or len(sizes) < 2:
            return const((1 << 8 * max(sizes, default=0)) - 1, type)
        if isinstance(shape, Array):
            return self._mask(element, emit("urem", word, element.words), type)
        mask, before = self._mask(element.fields[0][1], word, type), element.fields[0][1].words
        for _, field in element.fields[1:]:
            mask = emit("sel", emit("icmp_uge", word, before), self._mask(field, self._plus(word, -before), type), mask)
            before += field.words
        return mask

    def _repeated(self, byte: Operand, type: Type) -> Operand:
        wide = converted(self.emit, byte, type)
        return self.emit("mul", wide, int("01" * (bits(type) // 8), 16)) if bits(type) > 8 else wide

    def _plus(self, value: Operand, number: int) -> Operand:
        return self.emit("add", value, number) if number else value

    def _repeat(self, count: Operand, body: Callable[[Operand], None]) -> None:
        emit = self.emit
        (loop, (index,)), (after, _) = emit.block([I32]), emit.block([])
        emit.branch(emit("icmp_ne", count, 0), (loop, [_NONE]), (after, []))
        emit.enter(loop)
        body(index)
        following = emit("add", index, 1)
        emit.branch(emit("icmp_ne", following, count), (loop, [following]), (after, []))
        emit.enter(after)

    def _unless_none(self, rest: Operand, body: Callable[[], Operand | None], type: Type = "") -> Operand | None:
        """The word behind the whole ones may not exist, so it is touched only if bytes of it count."""
        emit = self.emit
        if isinstance(rest, Const):
            return body() if rest.value else None
        (some, _), (after, merged) = emit.block([]), emit.block([type] if type else [])
        emit.branch(emit("icmp_ne", rest, 0), (some, []), (after, [Const(0, type)] if type else []))
        emit.enter(some)
        value = body()
        emit.jump(after, [value] if value else [])
        emit.enter(after)
        return merged[0] if merged else None


def _widest(view: View) -> Type:
    return f"i{8 * max(scalar_sizes(view.shape), default=1)}"


def _shared(views: tuple[View, View], bytes: int | None) -> View:
    """A view that holds for both ends of a copy."""
    target, source = views
    if target.is_like(source, bytes):
        return source.rows[0] if bytes is None else source.within(bytes)
    target_rows, source_rows = (view.rows[: None if view.in_field or view.phase else 1] for view in views)
    for row in source_rows if bytes is None else ():
        if any(row.is_like(each) for each in target_rows):
            return row
    raise InputError(
        "a copy between arrays whose elements differ in size, or structs whose fields do, cannot be mapped"
    )
