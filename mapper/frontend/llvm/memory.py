"""Addresses, loads and stores, as accesses to single words."""

import math

from mapper.frontend.llvm.offsets import Offset
from mapper.frontend.llvm.shapes import Shapes, unit
from mapper.frontend.llvm.views import View
from mapper.ir.cfg_builder import CfgBuilder
from mapper.ir.ops import Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, Type, bits, is_pointer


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
        self.unwrapped: set[Operand] = set()  # products that the source promises not to overflow
        self._pieces: dict[Operand, dict[tuple[int, int], Operand]] = {}  # of loads that span several words

    def address(self, base: Operand, offset: Offset) -> Operand:
        for index, times, per in offset.terms:
            base = self.emit("gep", base, self.scaled(index, times, per), type=POINTER)
        return self.after(base, offset.words)

    def byte_address(self, pointer: Operand, row: View, type: Type) -> Operand:
        """Right for what C can do with it, which is to subtract two addresses in one array."""
        emit, element = self.emit, row.shape
        words = converted(emit, pointer, I32)
        if size := unit(element):
            bytes = emit("mul", words, size)
        else:
            whole = emit("udiv", emit("sub", words, View(element).words_to(row.phase)), max(element.words, 1))
            bytes = emit("add", emit("mul", whole, element.size), row.phase)
        return emit("sext", bytes, type=type) if bits(type) > 32 else converted(emit, bytes, type)

    def load(self, pointer: Operand, view: View, type: Type) -> Operand:
        size = self._size(type)
        if view.first and view.first.size == size:
            return self.emit("load", pointer, type=type)
        pieces = {
            (offset, scalar.size): self.emit("load", self.after(pointer, word), type=f"i{8 * scalar.size}")
            for word, (offset, scalar) in enumerate(view.scalars(size))
        }
        whole: Operand = const(0, f"i{bits(type)}")
        for (offset, _), piece in pieces.items():
            whole = self.emit("or", whole, self.emit("shl", converted(self.emit, piece, whole.type), 8 * offset))
        whole = converted(self.emit, whole, type)
        self._pieces[whole] = pieces
        return whole

    def store(self, value: Operand, pointer: Operand, view: View) -> None:
        size = self._size(value.type)
        if view.first and view.first.size == size:
            self.emit("store", value, pointer)
            return
        for word, (offset, scalar) in enumerate(view.scalars(size)):
            piece = self._pieces.get(value, {}).get((offset, scalar.size))
            if piece is None:
                shifted = self.emit("lshr", converted(self.emit, value, f"i{bits(value.type)}"), 8 * offset)
                piece = converted(self.emit, shifted, f"i{8 * scalar.size}")
            self.store_low(piece, self.after(pointer, word), min(scalar.size, size - offset))

    def store_low(self, value: Operand, pointer: Operand, bytes: Operand | int) -> None:
        """Store the value's lowest bytes, and keep the others of the word."""
        emit, type = self.emit, f"i{bits(value.type)}"
        if not isinstance(bytes, int) or 8 * bytes < bits(type):
            count = const(bytes, type) if isinstance(bytes, int) else converted(emit, bytes, type)
            high = emit("shl", -1, emit("shl", count, 3))
            low = emit("and", converted(emit, value, type), emit("xor", high, -1))
            kept = emit("and", converted(emit, emit("load", pointer, type=value.type), type), high)
            value = converted(emit, emit("or", kept, low), value.type)
        emit("store", value, pointer)

    def after(self, pointer: Operand, words: Operand | int) -> Operand:
        index = const(words, I32) if isinstance(words, int) else words
        return pointer if index == Const(0, I32) else self.emit("gep", pointer, index, type=POINTER)

    def scaled(self, value: Operand, times: int, per: int) -> Operand:
        """value * times / per, where that goes evenly. A factor that made the value a byte count is taken out."""
        made = self.emit.source(value, "shl", "mul") if times % per else None
        is_exact = value in self.unwrapped or bits(value.type) > 32  # what wraps there is above any word address
        if made and is_exact and isinstance(factor := made.operands[1], Const):
            product = times * (factor.signed if made.opcode == "mul" else 1 << min(factor.value, 64))
            if product % per == 0:
                value, times = made.operands[0], product
        if times % per == 0:
            return value if times == per else self.emit("mul", value, times // per)
        if bits(value.type) > 32:
            value = self.emit("cast_trunc", value, type=I32)
        common = math.gcd(times, per)
        times, per = times // common, per // common
        whole = self.emit("ashr", value, per.bit_length() - 1) if per.bit_count() == 1 else self.emit("div", value, per)
        return self.scaled(whole, times, 1)

    def _size(self, type: Type) -> int:
        return self.shapes.scalar(type).size if is_pointer(type) else -(-bits(type) // 8)
