"""Writing a user's value into blocks by its declared type.

Every method that writes returns a reader, which later gives the value in the form in which it came.
"""

from bisect import bisect_right
from dataclasses import dataclass
from numbers import Complex as ComplexNumber
from typing import Any

import numpy as np

from mapper.ir.declared import Array, Complex, Declared, Integer, Member, Pointer, Struct, StructRef, size_of
from mapper.ir.types import WORD_BYTES
from mapper.sim.arguments.block import Block
from mapper.sim.arguments.flat import FlatList, Reader, numbers_in
from mapper.sim.arguments.members import by_name, given_members
from mapper.sim.arguments.records import write_records
from mapper.sim.arguments.scalars import Scalar, number_from
from mapper.sim.arguments.undeclared import WIDE_WORD, element_for_bytes, element_for_words
from mapper.sim.arguments.values import Address, argument_called, as_address, described, is_array, is_struct
from mapper.sim.arguments.variants import is_variant_name, tag_of, variant_given, variant_held
from mapper.support import limits
from mapper.support.errors import InputError

_MOST_BYTES = 64 * limits.MEMORY_WORDS  # of all arguments together


@dataclass(frozen=True)
class Destination:
    """Where a value is written, and what it is called."""

    block: Block
    offset: int
    path: str  # such as `layer.weight[3]`
    depth: int = 0

    @property
    def where(self) -> str:
        return argument_called(self.path)

    def inner(self, offset: int, step: str) -> "Destination":
        limits.enforce(f"the nesting depth of {self.where[:60]}", self.depth + 1, 2 * limits.NESTING)
        return Destination(self.block, self.offset + offset, self.path + step, self.depth + 1)


@dataclass
class PendingPointer:
    """A pointer in memory. It is written once every block has its place."""

    spot: Destination
    type: Pointer
    target: Block | Address
    address: int = 0


class Writer:
    """Collects the blocks of all arguments, and the pointers between them."""

    def __init__(self, structs: tuple[Struct, ...]) -> None:
        self.structs = structs
        self.blocks: list[Block] = []
        self.links: list[PendingPointer] = []
        self.notes: list[str] = []
        self.signed_widths: set[int] = set()  # of the integers without a declared sign that were given as negative
        self.without_vtable: str | None = None  # the first object that is given with a null pointer to its vtable
        self._bytes = 0

    def pointee(
        self, value: Any, type: Pointer | None, path: str, accessed: Scalar | None = None, depth: int = 0
    ) -> tuple[Block, Reader]:
        """Make the block that a pointer to bytes leads to. `type` is None if the pointer itself is not declared."""
        element = type.target if type else None
        while isinstance(element, Array) and not size_of(element, self.structs):
            element = element.element
        if element is None:
            structs = list(self.structs)
            element = element_for_bytes(value, accessed, type is not None, structs, argument_called(path))
            self.structs = tuple(structs)
        return self._fill(value, Block(path, element, size_of(element, self.structs)), depth)

    def words(self, value: Any, path: str, accessed: Scalar | None) -> tuple[Block, Reader]:
        """Make the block of a pointer that counts words."""
        structs = list(self.structs)
        element = element_for_words(value, accessed, structs, argument_called(path))
        self.structs = tuple(structs)
        size = size_of(element, self.structs)
        word_bytes = WIDE_WORD if isinstance(element, StructRef) else size
        return self._fill(value, Block(path, element, size, word_bytes, counts_words=True), 0)

    def by_value(self, value: Any, type: Declared, path: str) -> tuple[Block, Reader]:
        """Make the bytes of a value that is passed in pieces. They get no place in memory."""
        block = Block(path, type, size_of(type, self.structs))
        spot = Destination(block, 0, path)
        self._grow(spot, block.element_size)
        return block, self._value(value, type, spot)

    def shown(self, type: Declared, spot: Destination, first_bit: int | None = None) -> Any:
        """Read a value that was not given in any form."""
        match type:
            case Complex(part):
                return [spot.block.get(spot.offset + offset, part) for offset in (0, part.size)]
            case Array(element, count):
                size = size_of(element, self.structs)
                return [self.shown(element, spot.inner(index * size, "")) for index in range(count or 0)]
            case StructRef(index) if self.structs[index].is_enum:
                enum = self.structs[index]
                held = variant_held(enum, self.structs, spot.block, spot.offset) or tag_of(enum)
                return {held.name: self._shown_member(held, spot)} if held else {}
            case StructRef(index):
                members = by_name(self.structs[index], self.structs)
                return {name: self._shown_member(member, spot) for name, member in members.items()}
            case Pointer(_, size):
                return self._shown_pointer(spot.block.pattern(spot.offset, size), type)
            case _:
                return spot.block.get(spot.offset, type, first_bit)

    def _fill(self, value: Any, block: Block, depth: int) -> tuple[Block, Reader]:
        self.blocks.append(block)
        spot = Destination(block, 0, block.path, depth)
        if is_array(value):
            reader = self._elements(value, _element_listed(value, block.element, spot.where), None, spot)
            if isinstance(block.element, Array) and block.element_size:  # the last row is filled up with zeros
                self._grow(spot, len(block.data) + -len(block.data) % block.element_size)
            return block, reader
        self._grow(spot, block.element_size)
        if isinstance(value, dict) and not value and isinstance(block.element, Array | Complex):
            return block, lambda: self.shown(block.element, spot)
        return block, self._value(value, block.element, spot)

    def is_pointee(self, value: Any, type: Pointer | None) -> bool:
        """Say whether a value for a pointer is the data that it points to, and not an address."""
        target = type.target if type else None
        if isinstance(target, Complex) and isinstance(value, complex | np.complexfloating):
            return True
        return is_array(value) or is_struct(value) or is_variant_name(value, target, self.structs)

    def _grow(self, spot: Destination, size: int) -> None:
        before = len(spot.block.data)
        spot.block.grow(spot.offset + size, spot.where)
        self._bytes += len(spot.block.data) - before
        limits.enforce("the size of all arguments, in bytes,", self._bytes, _MOST_BYTES)

    def _elements(self, array: Any, element: Declared, count: int | None, spot: Destination) -> Reader:
        """Write an array of at most `count` elements. If that is None, the block grows to hold them all."""
        innermost = element
        while isinstance(innermost, Array):
            innermost = innermost.element
        size = size_of(element, self.structs)

        def make_room(needed: int) -> None:
            if count is not None and needed > count * size:
                raise InputError(f"{spot.where} has room for {count} elements, and more were given")
            self._grow(spot, needed)

        if isinstance(array, np.ndarray) and array.dtype.names:
            step = size_of(innermost, self.structs)
            make_room(array.size * step)
            offsets = spot.offset + step * np.arange(array.size).reshape(array.shape)
            return write_records(array, innermost, offsets, spot.block, self.structs, spot.where)
        numbers = numbers_in(array, spot.where)
        if numbers and not (len(numbers.shape) > 1 and isinstance(innermost, Pointer)):
            flat = FlatList(numbers, element, self.structs, spot.where)
            make_room(flat.size)
            if flat.has_patterns:
                self.notes.append(f"the floats of {spot.where} are read as bit patterns; write 2.0 to give a value")
            return flat.write(spot.block, spot.offset, self.signed_widths)
        if not isinstance(element, StructRef | Pointer | Array | Complex) and any(map(is_array, array)):
            raise InputError(f"the rows of {spot.where} differ in length")
        make_room(len(array) * size)
        readers = [self._value(item, element, spot.inner(n * size, f"[{n}]")) for n, item in enumerate(array)]
        if len(readers) > 1 and count is None and len(spot.block.data) > spot.offset + len(array) * size:
            raise InputError(f"{spot.where} ends in a flexible array, so give only one such struct")
        return lambda: [reader() for reader in readers]

    def _value(self, value: Any, type: Declared, spot: Destination, first_bit: int | None = None) -> Reader:
        if is_variant_name(value, type, self.structs):
            value = {value: {}}
        match type:
            case StructRef(index) if self.structs[index].is_enum and (is_struct(value) or is_array(value)):
                return self._enum(value, type, spot)
            case StructRef(index) if is_struct(value) or is_array(value):
                return self._struct(value, self.structs[index], spot)
            case Array(element, count) if is_array(value):
                return self._array(value, element, count, spot)
            case Complex() if isinstance(value, ComplexNumber) or is_array(value):
                return self._complex(value, type, spot)
            case Pointer():
                return self._pointer(value, type, spot)
            case StructRef() | Array() | Complex():
                expected = {"struct": "a struct", "array": "an array", "complex": "a complex number"}[type.kind]
                raise InputError(f"{spot.where} is {expected}, and cannot be {described(value)}")
            case _:
                spot.block.put(spot.offset, type, value, spot.where, first_bit)
                return lambda: spot.block.get(spot.offset, type, first_bit)

    def _array(self, value: Any, element: Declared, count: int | None, spot: Destination) -> Reader:
        """Write an array of a declared length. One that was given only in part is read back whole."""
        reader = self._elements(value, element, count, spot)
        if count is None or len(value) >= count:
            return reader
        is_flat = numbers_in(value, spot.where) is not None

        def read() -> Any:
            whole = self.shown(Array(element, count), spot)
            return whole if is_flat else [*reader(), *whole[len(value) :]]

        return read

    def _complex(self, value: Any, type: Complex, spot: Destination) -> Reader:
        parts = list(value) if is_array(value) else [value.real, value.imag]
        if len(parts) != 2:
            raise InputError(f"{spot.where} is a complex number, and has two parts")
        for offset, part in zip((0, type.part.size), parts, strict=True):
            spot.block.put(spot.offset + offset, type.part, part, spot.where)
        if isinstance(value, complex | np.complexfloating):
            return lambda: complex(*self.shown(type, spot))
        return lambda: self.shown(type, spot)

    def _struct(self, value: Any, struct: Struct, spot: Destination) -> Reader:
        """Write a struct, with zeros for the fields left out. Of a union, only the members given are read back."""
        readers: dict[str, Reader] = {}
        anonymous: list[Reader] = []
        if self.without_vtable is None and any(member.is_hidden for member in struct.members):
            self.without_vtable = spot.where
        for member, item in given_members(value, struct, self.structs, spot.where):
            inner = spot.inner(member.offset, f".{member.name}" if member.name else "")
            reader = self._value(item, member.type, inner, member.first_bit)
            if member.name:
                readers[member.name] = reader
            else:
                anonymous.append(reader)

        def read() -> dict[str, Any]:
            given = {name: reader() for name, reader in readers.items()}
            for reader in anonymous:
                given |= reader()
            if struct.is_union and given:
                return given
            members = by_name(struct, self.structs)
            return {name: given[name] if name in given else self._shown_member(members[name], spot) for name in members}

        return read

    def _enum(self, value: Any, type: StructRef, spot: Destination) -> Reader:
        """Write a variant of a Rust enum with its tag. The variant that it holds later is read back."""
        enum, first_link = self.structs[type.index], len(self.links)
        pairs, tag = given_members(value, enum, self.structs, spot.where), tag_of(enum)
        variant = variant_given(pairs, enum, spot.where)
        if variant and variant.discriminant is not None and tag and isinstance(tag.type, Integer):
            spot.block.put_pattern(spot.offset + tag.offset, tag.type, variant.discriminant % 256**tag.type.size)
        readers = {
            member: self._value(item, member.type, spot.inner(member.offset, f".{member.name}"))
            for member, item in pairs
        }

        def held() -> Member | None:
            return variant_held(enum, self.structs, spot.block, spot.offset)

        # A pointer is written later. One that serves as the tag is then not null, and so names its own variant.
        pending = {link.spot.offset - spot.offset for link in self.links[first_link:] if link.spot.block is spot.block}
        if variant and tag and tag.offset not in pending and held() != variant:
            raise InputError(f"{spot.where} is given as {variant.name}, but its tag or its data mean another variant")

        def read() -> Any:
            if variant and held() == variant:
                return {variant.name: readers[variant]()}
            return self.shown(type, spot)

        return read

    def _pointer(self, value: Any, type: Pointer, spot: Destination) -> Reader:
        """Write a pointer and what it points to.

        If the kernel changes it, both the new value and that data are shown.
        """
        address = as_address(value)
        if address is None and not self.is_pointee(value, type):
            spot.block.put(spot.offset, type, 0 if value is None else value, spot.where)
            return lambda: self.shown(type, spot)
        if address is not None:
            self.links.append(PendingPointer(spot, type, address))
            return lambda: self.shown(type, spot)
        block, reader = self.pointee(value, type, spot.path, depth=spot.depth + 1)
        link = PendingPointer(spot, type, block)
        self.links.append(link)

        def read() -> Any:
            if spot.block.pattern(spot.offset, type.size) == link.address:
                return reader()
            return {"now": self.shown(type, spot), "given": reader()}

        return read

    def _shown_member(self, member: Member, spot: Destination) -> Any:
        return self.shown(member.type, spot.inner(member.offset, ""), member.first_bit)

    def _shown_pointer(self, address: int, type: Pointer) -> Any:
        """Show a pointer. One into an array, or just behind one, is written as an address such as `&a[2]`."""
        block = self.block_at(address)
        if block is None:
            return number_from(address, type)
        index, rest = divmod(address - block.start * WORD_BYTES, max(block.element_size, 1))
        return f"&{block.path}[{index}]+{rest}B" if rest else f"&{block.path}[{index}]"

    def block_at(self, address: int) -> Block | None:
        """Find the block that a byte address lies in or just behind. The blocks are in the order of their addresses."""
        position = bisect_right(self.blocks, address, key=_first_byte)
        block = self.blocks[position - 1] if position else None
        return block if block and address <= _first_byte(block) + len(block.data) else None


def _element_listed(array: Any, element: Declared, where: str) -> Declared:
    """Give the type of a list's items. For a pointer to an array, such as `S (&)[2]`, the list may be that array."""
    if not isinstance(element, Array) or isinstance(array, np.ndarray) or numbers_in(array, where):
        return element
    types: list[Declared] = [element]
    while isinstance(types[-1], Array):
        types.append(types[-1].element)
    depth, item = 0, array[0]
    while is_array(item) and len(item) and depth < len(types) - 1:
        depth, item = depth + 1, item[0]
    if is_array(item):
        return element
    return types[-1 - depth]


def _first_byte(block: Block) -> int:
    return block.start * WORD_BYTES
