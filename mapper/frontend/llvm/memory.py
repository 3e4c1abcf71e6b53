"""Loads, stores, fills and copies, as accesses to single words."""

import math
from collections.abc import Callable, Iterable

from mapper.frontend.llvm.pointers import Offset
from mapper.frontend.llvm.shapes import Scalar, Shapes, Struct, View, innermost, scalar_sizes
from mapper.ir.cfg_builder import CfgBuilder
from mapper.ir.ops import Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, Type, bits, is_integer, is_pointer
from mapper.support.errors import InputError

_IN_LINE = 8  # the most words that a fill or a copy handles without a loop


def converted(emit: Builder, value: Operand, type: Type) -> Operand:
    """The same bits as another type, cut short or extended with zeros."""
    if value.type == type:
        return value
    if bits(value.type) == bits(type):
        return emit("cast_bitcast", value, type=type)
    value = converted(emit, value, f"i{bits(value.type)}")
    resized = emit("zext" if bits(type) > bits(value.type) else "cast_trunc", value, type=f"i{bits(type)}")
    return converted(emit, resized, type)


class Memory:
    def __init__(self, emit: CfgBuilder, shapes: Shapes) -> None:
        self.emit, self.shapes = emit, shapes
        self._pieces: dict[Operand, dict[tuple[int, int], Operand]] = {}  # of loads that span several words

    def address(self, base: Operand, offset: Offset) -> Operand:
        for index, times, per in offset.terms:
            base = self.emit("gep", base, self._scaled(index, times, per), type=POINTER)
        return self._after(base, offset.words)

    def factor(self, value: Operand, depth: int = 6) -> int:
        """A number that the value is known to be a multiple of."""
        if isinstance(value, Const):
            return abs(value.signed)
        made = self.emit.source(value, "mul", "shl", "add", "sub", "sel", "sext", "zext") if depth else None
        if made is None:
            return 1
        factors = [self.factor(operand, depth - 1) for operand in made.operands[made.opcode == "sel" :]]
        if made.opcode == "shl":
            return factors[0] << (min(factors[1], 64) if isinstance(made.operands[1], Const) else 0)
        return math.prod(factors) if made.opcode == "mul" else math.gcd(*factors)

    def load(self, pointer: Operand, view: View, type: Type) -> Operand:
        scalars = self._spanned(view, type)
        if len(scalars) == 1 and scalars[0][1].size * 8 >= bits(type):
            return self.emit("load", pointer, type=type)
        pieces = {
            (offset, scalar.size): self.emit("load", self._after(pointer, word), type=f"i{8 * scalar.size}")
            for word, (offset, scalar) in enumerate(scalars)
        }
        whole: Operand = const(0, f"i{bits(type)}")
        for (offset, _), piece in pieces.items():
            whole = self.emit("or", whole, self.emit("shl", converted(self.emit, piece, whole.type), 8 * offset))
        whole = converted(self.emit, whole, type)
        self._pieces[whole] = pieces
        return whole

    def store(self, value: Operand, pointer: Operand, view: View) -> None:
        type = value.type
        scalars = self._spanned(view, type)
        if len(scalars) == 1 and scalars[0][1].size * 8 >= bits(type):
            self.emit("store", value, pointer)
            return
        for word, (offset, scalar) in enumerate(scalars):
            piece = self._pieces.get(value, {}).get((offset, scalar.size))
            if piece is None:
                shifted = self.emit("lshr", converted(self.emit, value, f"i{bits(type)}"), 8 * offset)
                piece = converted(self.emit, shifted, f"i{8 * scalar.size}")
            self.emit("store", piece, self._after(pointer, word))

    def fill(self, pointer: Operand, view: View, byte: Operand, length: Operand) -> None:
        def write(start: Operand, scalars: Iterable[Scalar]) -> None:
            for word, scalar in enumerate(scalars):
                wide = converted(self.emit, byte, f"i{8 * scalar.size}")
                pattern = self.emit("mul", wide, int("01" * scalar.size, 16)) if scalar.size > 1 else wide
                self.emit("store", pattern, self._after(start, word))

        count, scalars = self._split(view, length, is_plain=byte == Const(0, byte.type))
        self._repeat(count, lambda index: write(self._element(pointer, index, len(scalars)), scalars))

    def copy(self, target: Operand, source: Operand, views: tuple[View, View], length: Operand, overlaps: bool) -> None:
        view = max(views, key=lambda each: isinstance(innermost(each.shape), Struct))
        if len({each.first.size for each in views if each.first}) > 1 and not isinstance(innermost(view.shape), Struct):
            raise InputError("a copy between arrays whose elements differ in size cannot be mapped")
        span = length.value if isinstance(length, Const) else innermost(view.shape).size
        if (
            all(isinstance(innermost(each.shape), Struct) for each in views)
            and len({v.words_to(span) for v in views}) > 1
        ):
            raise InputError("a copy between structs whose fields differ cannot be mapped")
        count, scalars = self._split(view, length, is_plain=True)

        def move(index: Operand) -> None:
            if overlaps and count != Const(1, count.type):
                from_the_end = self.emit("sub", self.emit("sub", count, 1), index)
                index = self.emit("sel", self.emit("icmp_ugt", target, source), from_the_end, index)
            here, there = (self._element(each, index, len(scalars)) for each in (source, target))
            words = [self.emit("load", self._after(here, n), type=scalar.type) for n, scalar in enumerate(scalars)]
            for n, word in enumerate(words):
                self.emit("store", word, self._after(there, n))

        self._repeat(count, move)

    def _spanned(self, view: View, type: Type) -> list[tuple[int, Scalar]]:
        return list(view.scalars(self.shapes.scalar(type).size if is_pointer(type) else -(-bits(type) // 8)))

    def _split(self, view: View, length: Operand, is_plain: bool) -> tuple[Operand, list[Scalar]]:
        """`length` bytes as so many times these scalars. Plain data is treated alike whatever its size."""
        if isinstance(length, Const) and (view.words_to(length.value) <= _IN_LINE):
            return Const(1, I32), [scalar for _, scalar in view.scalars(length.value)]
        element = innermost(view.shape)
        sizes = scalar_sizes(element)
        word = self.shapes.scalar(f"i{8 * max(sizes, default=1)}")
        if isinstance(length, Const):
            sizes = {scalar.size for _, scalar in view.scalars(min(length.value, element.size))}
            if len(sizes) == 1 or is_plain:
                return const(view.words_to(length.value), I32), [self.shapes.scalar(f"i{8 * max(sizes)}")]
        elif len(sizes) == 1:
            return self._count(length, word.size), [element if isinstance(element, Scalar) else word]
        elif view.phase and view.first:  # an array inside a struct
            return self._count(length, view.first.size), [view.first]
        return self._count(length, element.size), [scalar for _, scalar in view.scalars(element.size)]

    def _count(self, length: Operand, size: int) -> Operand:
        return converted(self.emit, self._scaled(length, 1, size), I32)

    def _repeat(self, count: Operand, body: Callable[[Operand], None]) -> None:
        emit = self.emit
        if count == Const(1, count.type):
            body(const(0, count.type))
            return
        (loop, (index,)), (after, _) = emit.block([count.type]), emit.block([])
        emit.branch(emit("icmp_ne", count, 0), (loop, [const(0, count.type)]), (after, []))
        emit.enter(loop)
        body(index)
        following = emit("add", index, 1)
        emit.branch(emit("icmp_ne", following, count), (loop, [following]), (after, []))
        emit.enter(after)

    def _element(self, pointer: Operand, index: Operand, words: int) -> Operand:
        if isinstance(index, Const):
            return self._after(pointer, index.value * words)
        return self.emit("gep", pointer, self._scaled(index, words, 1), type=POINTER)

    def _after(self, pointer: Operand, words: int) -> Operand:
        return self.emit("gep", pointer, const(words, I32), type=POINTER) if words else pointer

    def _scaled(self, value: Operand, times: int, per: int) -> Operand:
        """value * times / per, where that goes evenly. A factor that made the value a byte count is taken out."""
        made = self.emit.source(value, "shl", "mul") if times % per else None
        if made and isinstance(factor := made.operands[1], Const):
            product = times * (factor.signed if made.opcode == "mul" else 1 << min(factor.value, 64))
            if product % per == 0:
                value, times = made.operands[0], product
        if times % per == 0:
            return value if times == per else self.emit("mul", value, times // per)
        if bits(value.type) > 32 and is_integer(value.type):
            value = self.emit("cast_trunc", value, type=I32)
        common = math.gcd(times, per)
        return self._scaled(self.emit("div", value, per // common), times // common, 1)
