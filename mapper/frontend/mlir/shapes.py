"""A memref is the address of its first element. Its sizes and strides are kept beside that, and follow it in jumps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute

from mapper.frontend.mlir.arithmetic import resized
from mapper.frontend.mlir.parameters import Parameters
from mapper.frontend.mlir.types import MemrefLayout, Types, array_layout, layout_of
from mapper.ir.declared import scalar
from mapper.ir.ops import Const, Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import POINTER, WORD_BYTES, Type, bits
from mapper.support.errors import InputError

Kind = Attribute | Type  # a type, as MLIR has it or as we do


@dataclass(frozen=True)
class MemrefShape:
    sizes: tuple[Operand, ...]
    strides: tuple[Operand, ...]
    is_reused: bool = False  # whether a loop allocates it, so that each iteration gets the same words
    has_gaps: bool = False  # whether it comes from a tensor that does not lie row after row, as its type would have it


def times(emit: Builder, a: Operand, b: Operand) -> Operand:
    if b == Const(1, b.type):
        return a
    return b if a == Const(1, a.type) else emit("mul", a, b)


def row_major(emit: Builder, sizes: Sequence[Operand], last: Operand) -> tuple[Operand, ...]:
    """Give the strides of an array that lies row after row, from the stride of its last dimension."""
    strides = [last]
    for size in sizes[:0:-1]:
        strides.append(times(emit, strides[-1], size))
    return tuple(strides[::-1][: len(sizes)])


def address(emit: Builder, base: Operand, indices: Sequence[Operand], strides: Sequence[Operand], size: int) -> Operand:
    """Give an element's address. Strides count elements of `size` bytes, or of one word if `size` is 0."""
    for index, stride in zip(indices, strides, strict=True):
        if Const(0, index.type) not in (index, stride):
            elements = times(emit, resized(emit, index, stride.type), stride)
            base = emit.element(base, elements, size) if size else emit("gep", base, elements, type=POINTER)
    return base


def load(emit: Builder, place: Operand, type: Type, size: int) -> Operand:
    """Load an element. It is aligned to its size, or to a word if it is larger."""
    return emit.load(place, type, size, min(size, WORD_BYTES))


def store(emit: Builder, value: Operand, place: Operand, size: int) -> None:
    emit.store(value, place, size, min(size, WORD_BYTES))


class Shapes:
    def __init__(self, types: Types, parameters: Parameters) -> None:
        self.types, self.parameters = types, parameters
        self.known: dict[Operand, MemrefShape] = {}  # by the memref's address

    def number(self, value: int) -> Const:
        if (~value if value < 0 else value) >> bits(self.types.index) - 1:
            raise InputError(f"{value} is too large for an index, which has {bits(self.types.index)} bits")
        return const(value, self.types.index)

    def of(self, emit: Builder, pointer: Operand, type: Attribute) -> MemrefShape:
        layout = array_layout(type)
        shape = self.known.get(pointer) or self._open(emit, layout, f"the memref of line {emit.line}")
        if len(shape.sizes) != len(layout.sizes):
            raise InputError(f"a memref of {len(shape.sizes)} dimensions is taken for {type}")
        return shape

    def refuse_gaps(self, pointer: Operand) -> None:
        """Refuse a tensor that has gaps, at a place where only its type would tell its strides."""
        if (shape := self.known.get(pointer)) and shape.has_gaps:
            raise InputError("a slice of a tensor needs a copy here; bufferize the module first")

    def given(self, emit: Builder, pointer: Operand, type: Attribute, name: str) -> Operand:
        """Take a value from outside. What its type leaves open comes in further arguments.

        The address of a memref is that of its first element, so a fixed offset is already part of it.
        """
        if (layout := layout_of(type)) is None:
            return pointer
        shape = self._open(emit, layout, name)
        if layout.offset is None:
            offset = self._or_further(None, f"the offset of {name}, in elements from the address that is given")
            pointer = address(emit, pointer, [offset], [self.number(1)], self.types.element_size(type))
        self.known[pointer] = shape
        return pointer

    def dense(self, emit: Builder, sizes: Sequence[Operand], is_reused: bool = False) -> MemrefShape:
        return MemrefShape(tuple(sizes), row_major(emit, sizes, self.number(1)), is_reused)

    def view(self, emit: Builder, pointer: Operand, shape: MemrefShape) -> Operand:
        """Make a view a value of its own, since other views may start at the same word."""
        pointer = emit.add(Op(emit.fresh_id(), "gep", (pointer, self.number(0)), self.types.pointer, emit.line))
        self.known[pointer] = shape
        return pointer

    def parts(self, kind: Kind) -> list[Type]:
        """Give the types in which a jump passes a value of this kind: its own, and its open sizes and strides."""
        if isinstance(kind, str):
            return [kind]
        layout = layout_of(kind)
        return [self.types.of(kind)] + [self.types.index] * (_numbers(layout).count(None) if layout else 0)

    def sent(self, emit: Builder, value: Operand, kind: Kind) -> list[Operand]:
        """Give the values in which a jump passes this one. `received` puts them together again."""
        if isinstance(kind, str) or (layout := layout_of(kind)) is None:
            return [value]
        shape, type = self.of(emit, value, kind), self.types.of(kind)
        if shape.is_reused:
            raise InputError("a memref that a loop allocates is passed on here; allocate it before the loop")
        self.refuse_gaps(value)
        pairs = zip((*shape.sizes, *shape.strides), _numbers(layout), strict=True)
        pointer = value if value.type == type else emit("gep", value, self.number(0), type=type)
        return [pointer, *(each for each, number in pairs if number is None)]

    def received(self, parts: Iterator[Operand], kind: Kind) -> Operand:
        value = next(parts)
        if not isinstance(kind, str) and (layout := layout_of(kind)):
            numbers = tuple(next(parts) if number is None else self.number(number) for number in _numbers(layout))
            self.known[value] = MemrefShape(numbers[: len(layout.sizes)], numbers[len(layout.sizes) :])
        return value

    def _open(self, emit: Builder, layout: MemrefLayout, name: str) -> MemrefShape:
        """Give the shape that a type tells. Each size or stride that it leaves open becomes an argument."""
        sizes = [self._or_further(size, f"size {n} of {name}") for n, size in enumerate(layout.sizes)]
        if layout.is_plain:
            return self.dense(emit, sizes)
        strides = (self._or_further(stride, f"stride {n} of {name}") for n, stride in enumerate(layout.strides))
        return MemrefShape(tuple(sizes), tuple(strides))

    def _or_further(self, number: int | None, meaning: str) -> Operand:
        if number is not None:
            return self.number(number)
        return self.parameters.further(self.types.index, scalar(self.types.index, signed=True), meaning)


def _numbers(layout: MemrefLayout) -> tuple[int | None, ...]:
    return layout.sizes + layout.strides
