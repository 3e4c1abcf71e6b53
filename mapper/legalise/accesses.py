"""Accesses of any size, in terms of whole words.

An access that is not an aligned word is *sized* until its last step: its address is a `byte_address` op, and it
says how many bytes it touches. The code here relies on the machine's rule that a shift by 32 gives 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from mapper.ir.ops import Const, Op, Operand, const
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import BYTE_POINTER, I32, POINTER, WORD_BYTES, Type, bits


class ByteAddress(NamedTuple):
    """The address `4 * word + offset`. The offset is signed."""

    word: Operand
    offset: Operand

    @classmethod
    def of(cls, emit: Builder, access: Op) -> "ByteAddress":
        address = access.operands[-1]
        if isinstance(address, Const):
            return cls(Const(address.value // WORD_BYTES, POINTER, address.symbol), const(address.value % 4, I32))
        made = emit.source(address, "byte_address")
        assert made is not None, access
        return cls(*made.operands)

    def plus(self, emit: Builder, distance: int) -> "ByteAddress":
        words, rest = divmod(distance, WORD_BYTES)
        return ByteAddress(whole_word(emit, self.word, words), emit("add", self.offset, rest) if rest else self.offset)

    def holding_word(self, emit: Builder) -> Operand:
        """Emit the address of the word in which this byte lies."""
        words = emit("ashr", self.offset, 2)
        if isinstance(words, Const):
            return whole_word(emit, self.word, words.signed)
        return emit("gep", self.word, words, type=POINTER)

    def bits_below(self, emit: Builder) -> Operand:
        """Emit the number of bits that lie below this byte in its word."""
        return emit("shl", emit("and", self.offset, WORD_BYTES - 1), 3)


def whole_word(emit: Builder, pointer: Operand, words: int) -> Operand:
    """Emit the address so many words after a word pointer."""
    return emit("gep", pointer, const(words, I32), type=POINTER) if words else pointer


def byte_mask(size: int) -> int:
    return (1 << 8 * size) - 1


@dataclass(frozen=True)
class Chunks:
    """One access as several of at most a word each. Those that are aligned words are plain loads and stores."""

    emit: Builder
    address: ByteAddress
    size: int
    align: int
    step: int  # the bytes in each but the last

    def load(self, type: Type) -> Operand:
        emit = self.emit
        if self.size <= self.step:
            return self._load(self.address, self.size, type)
        whole_type = f"i{bits(type)}"
        whole: Operand | None = None
        for start, address, size in self._each():
            chunk = emit.convert(self._load(address, size, f"i{8 * size}"), whole_type)
            whole = chunk if whole is None else emit("or", whole, emit("shl", chunk, 8 * start))
        assert whole is not None
        return emit.convert(whole, type)

    def store(self, value: Operand) -> None:
        emit = self.emit
        if self.size <= self.step:
            self._store(value, self.address, self.size)
            return
        whole = emit.convert(value, f"i{bits(value.type)}")
        for start, address, size in self._each():
            chunk = emit("lshr", whole, 8 * start) if start else whole
            self._store(emit.convert(chunk, f"i{8 * size}"), address, size)

    def _each(self) -> Iterator[tuple[int, ByteAddress, int]]:
        for start in range(0, self.size, self.step):
            yield start, self.address.plus(self.emit, start), min(self.step, self.size - start)

    def _load(self, address: ByteAddress, size: int, type: Type) -> Operand:
        if _is_word(address, size):
            return self.emit("load", address.word, type=type)
        return self.emit.load(self.emit("byte_address", *address, type=BYTE_POINTER), type, size, self.align)

    def _store(self, value: Operand, address: ByteAddress, size: int) -> None:
        if _is_word(address, size):
            self.emit("store", value, address.word)
        else:
            self.emit.store(value, self.emit("byte_address", *address, type=BYTE_POINTER), size, self.align)


def in_chunks(emit: Builder, address: ByteAddress, size: int, align: int, stays_whole: bool = False) -> Chunks:
    """Divide an access into chunks of a word. With `stays_whole` it is a single chunk, whatever its size."""
    return Chunks(emit, address, size, align, size if stays_whole else WORD_BYTES)


def _is_word(address: ByteAddress, size: int) -> bool:
    return size == WORD_BYTES and address.offset == Const(0, I32)


def without_wide_accesses(code: Code) -> Code:
    """Split the sized accesses that are wider than a word."""

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.size <= WORD_BYTES:
            return None
        chunks = in_chunks(emit, ByteAddress.of(emit, op), op.size, op.align)
        if op.opcode == "load":
            return chunks.load(op.type)
        chunks.store(op.operands[0])
        return Const(0, I32)

    return code.rewritten(rule) if any(op.size > WORD_BYTES for op in code.by_id.values()) else code


def in_whole_words(code: Code) -> Code:
    """Spell each sized access on its own. The optimiser does better, by `coalesce.py`."""

    def rule(op: Op, emit: Builder) -> Operand | None:
        if not op.size:
            return None
        address = ByteAddress.of(emit, op)
        if op.opcode == "load":
            return emit.convert(load_bytes(emit, address, op.size, op.align), op.type)
        store_bytes(emit, emit.convert(op.operands[0], I32), address, op.size, op.align)
        return Const(0, I32)

    if not any(op.size for op in code.by_id.values()):
        return code
    return without_wide_accesses(code).rewritten(rule).without_dead_ops()


def load_bytes(emit: Builder, address: ByteAddress, size: int, align: int) -> Operand:
    """Emit a word whose low bytes are those at the address. Its other bytes may hold anything."""
    first = address.holding_word(emit)
    shift = _shift(emit, address, align)
    value = _shifted(emit, "lshr", emit("load", first, type=I32), shift)
    if not _may_straddle(address, size, align):
        return value
    last = address.plus(emit, size - 1).holding_word(emit)
    return emit("or", value, emit("shl", emit("load", last, type=I32), emit("sub", 32, shift)))


def store_bytes(emit: Builder, value: Operand, address: ByteAddress, size: int, align: int) -> None:
    """Emit a store of the value's low bytes that leaves the other bytes of their words as they are.

    Where the bytes may lie in two words, both are loaded before either is stored, which keeps recurrences short. If
    they turn out to lie in one, the word of the last byte is stored unchanged, and then again as the word of the first.
    """
    shift, mask = _shift(emit, address, align), Const(byte_mask(size), I32)
    if size < WORD_BYTES:
        value = emit("and", value, mask)
    first = address.holding_word(emit)
    low = _merged(emit, first, _shifted(emit, "shl", value, shift), _shifted(emit, "shl", mask, shift))
    if _may_straddle(address, size, align):
        last, back = address.plus(emit, size - 1).holding_word(emit), emit("sub", 32, shift)
        emit("store", _merged(emit, last, emit("lshr", value, back), emit("lshr", mask, back)), last)
    emit("store", low, first)


def _merged(emit: Builder, word: Operand, value: Operand, mask: Operand) -> Operand:
    """Emit the word that is in memory, with the value in place of the bits of the mask."""
    if mask == Const(byte_mask(WORD_BYTES), I32):
        return value
    return emit("or", emit("and", emit("load", word, type=I32), emit("xor", mask, -1)), value)


def _shift(emit: Builder, address: ByteAddress, align: int) -> Operand:
    """Give the number of bits below the address in its word. An unknown offset is trusted to be as aligned as said."""
    is_on_word = align >= WORD_BYTES and not isinstance(address.offset, Const)
    return Const(0, I32) if is_on_word else address.bits_below(emit)


def _shifted(emit: Builder, opcode: str, value: Operand, amount: Operand) -> Operand:
    return value if amount == Const(0, I32) else emit(opcode, value, amount)


def _may_straddle(address: ByteAddress, size: int, align: int) -> bool:
    """Say whether the bytes may lie in two words."""
    if isinstance(address.offset, Const):
        return address.offset.value % WORD_BYTES + size > WORD_BYTES
    return size > gcd(align, WORD_BYTES)
