"""A list of plain numbers, as the scalars of an array's elements one after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from numbers import Integral, Number
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapper.ir.declared import Array, Complex, Declared, Float, Integer, Member, Struct, StructRef, size_of
from mapper.ir.types import WORD_BYTES
from mapper.sim.arguments.block import Block, Offsets, shown_as
from mapper.sim.arguments.scalars import Scalar
from mapper.sim.arguments.values import Drawn, is_array
from mapper.support import limits
from mapper.support.errors import InputError

Reader = Callable[[], Any]  # gives a value as it is now, in the form in which it was given

_BYTE = Integer(1, 8, signed=False)
_LEAST_FLOAT_PATTERN = 2**23  # every normal float has a bit pattern of at least this


@dataclass(frozen=True)
class Numbers:
    """A rectangular array of numbers: the value as it was given, its numbers in a row, and its shape."""

    given: Any
    flat: Sequence[Any] | NDArray[Any]
    shape: tuple[int, ...]
    are_complex: bool = False  # then `flat` has the two parts of each


def numbers_in(array: Any, where: str) -> Numbers | None:
    """Flatten an array. Give None if it holds anything but numbers, or if its rows differ in length."""
    if isinstance(array, bytes | bytearray):
        return Numbers(array, np.frombuffer(bytes(array), np.uint8), (len(array),))
    limits.enforce(f"the length of {where}", getattr(array, "size", None) or len(array), limits.MEMORY_WORDS)
    if isinstance(array, np.ndarray) and array.dtype.kind != "O":
        if array.dtype.kind not in "biufc":
            return None
        flat = np.ascontiguousarray(array).ravel()
        return Numbers(array, flat.view(flat.real.dtype), array.shape, array.dtype.kind == "c")
    items, shape = list(array), [len(array)]
    while items and is_array(items[0]):
        if not all(is_array(row) and len(row) == len(items[0]) for row in items):
            return None
        shape.append(len(items[0]))
        limits.enforce(f"the length of {where}", len(items) * shape[-1], limits.MEMORY_WORDS)
        limits.enforce(f"the nesting depth of {where}", len(shape), limits.NESTING)
        items = list(chain.from_iterable(items))
    classes = set(map(type, items))
    if not all(issubclass(each, Number | np.bool_) for each in classes):
        return None
    if any(issubclass(each, complex | np.complexfloating) for each in classes):
        return Numbers(array, [part for item in items for part in (item.real, item.imag)], tuple(shape), True)
    return Numbers(array, items, tuple(shape))


class FlatList:
    """Where each of a list's numbers goes. The last element may be incomplete."""

    def __init__(self, numbers: Numbers, element: Declared, structs: tuple[Struct, ...], where: str) -> None:
        self.numbers, self.where = numbers, where
        self._refuse_other_shape(element, structs)
        while isinstance(element, Array):
            element = element.element
        count, size = len(numbers.flat), size_of(element, structs)
        first = _first_scalars(element, structs, count)
        if count and not first:
            raise InputError(f"{where} points to a type that holds no data")
        types = list(dict.fromkeys(type for type, _ in first))
        # For each number: the element that it belongs to, and which of that element's scalars it is.
        elements, within = np.divmod(np.arange(count), max(len(first), 1))
        self.offsets: Offsets = elements * size + np.array([offset for _, offset in first], np.int64)[within]
        kinds = np.array([types.index(type) for type, _ in first], np.int64)[within]
        # By type, the positions in the list of the numbers that have it.
        self.columns = {type: np.flatnonzero(kinds == number) for number, type in enumerate(types)}
        self.end = int(self.offsets[-1]) + first[within[-1]][0].size if count else 0
        self.size = max(self.end, (int(elements[-1]) + 1) * size) if count else 0  # of whole elements
        self.has_patterns = self._has_patterns()

    def write(self, block: Block, start: int, signed_widths: set[int]) -> Reader:
        """Write the numbers. `signed_widths` is shared by all arguments, and is complete only when they are read."""
        shown: list[tuple[Scalar, NDArray[Any]]] = []
        for declared, positions in self.columns.items():
            type, given = declared, self._at(positions)
            if self.has_patterns and isinstance(declared, Float):
                type = Integer(declared.size, 8 * declared.size, signed=True)
            block.put_all(start + self.offsets[positions], type, given, self.where)
            shown.append((shown_as(type, given), positions))
            if isinstance(type, Integer) and type.signed is None and np.min(given) < 0:
                signed_widths.add(type.bits)

        def with_sign(type: Scalar) -> Scalar:
            if isinstance(type, Integer) and type.signed is None:
                return replace(type, signed=type.bits in signed_widths)
            return type

        def read() -> Any:
            columns = [(block.get_all(start + self.offsets[at], with_sign(type)), at) for type, at in shown]
            if len(columns) == 1:
                return _shaped(columns[0][0], self.numbers)
            flat = np.empty(len(self.offsets), object)
            for column, positions in columns:
                flat[positions] = column
            return _shaped(flat, self.numbers)

        return read

    def _at(self, positions: NDArray[Any]) -> Sequence[Any] | NDArray[Any]:
        flat = self.numbers.flat
        if len(positions) == len(flat):
            return flat
        return flat[positions] if isinstance(flat, np.ndarray) else [flat[position] for position in positions.tolist()]

    def _has_tuples(self) -> bool:
        """Tell whether the innermost rows are tuples, each of which is the fields of one struct."""
        row = self.numbers.given
        for _ in self.numbers.shape[1:]:
            row = row[0]
        return len(self.numbers.shape) > 1 and isinstance(row, tuple)

    def _refuse_other_shape(self, element: Declared, structs: tuple[Struct, ...]) -> None:
        """Refuse rows that do not end where the declared rows or structs do."""
        if len(self.numbers.shape) < 2 or len(self.numbers.flat) == 0:
            return
        given = list(accumulate(reversed(self.numbers.shape[1:]), mul))
        if self.numbers.are_complex:
            given = [2 * length for length in given]
        declared = _row_lengths(element, structs, 0)
        if not declared:
            return
        may_hold_several = declared[-1] in given or not (isinstance(element, Array) or self._has_tuples())
        for length in given:
            if length not in declared and not (may_hold_several and length % declared[-1] == 0):
                nearest = next((each for each in declared if each > length), declared[-1])
                cause = f"the rows of {self.where} have {length} numbers, but its type has {nearest} in each"
                raise InputError(f"{cause}; give whole rows, structs in braces, or one flat list")

    def _has_patterns(self) -> bool:
        """Tell whether structs of floats and other scalars are given as their words, each float as its bit pattern.

        A list that could as well mean the floats' values is refused.
        """
        floats = [positions for type, positions in self.columns.items() if isinstance(type, Float)]
        if not floats or len(self.columns) == 1 or self._has_tuples():
            return False
        if not all(issubclass(each, Integral) for each in set(map(type, self.numbers.flat))):
            return False
        entries = [number for positions in floats for number in self._at(positions) if number]
        large = [number for number in entries if abs(int(number)) >= _LEAST_FLOAT_PATTERN]
        if not large:
            return False
        are_words = isinstance(large[0], Drawn | np.int32 | np.uint32)
        if not are_words and (len(large) < len(entries) or len(self.numbers.shape) > 1):
            cause = f"in {self.where}, {large[0]} could be a float's value or its bit pattern"
            raise InputError(f"{cause}; write {large[0]}.0 for the value, or give all words in one flat list")
        return True


def like(numbers: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Convert numbers to the type of a user's array, unless that is a type of integers which cannot hold them."""
    if numbers.dtype.kind == "O":
        numbers = np.array(numbers.tolist(), dtype=None if str not in map(type, numbers.flat) else object)
    if dtype.kind in "fcO" and numbers.dtype.kind != "O":
        with np.errstate(all="ignore"):
            return numbers.astype(dtype)
    if numbers.dtype.kind == "f":
        return numbers.astype(float)
    if numbers.dtype.kind == "O" or numbers.size == 0:
        return numbers.astype(object if numbers.size else dtype)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return numbers.astype(dtype) if least <= int(numbers.min()) and int(numbers.max()) <= most else numbers


def _shaped(flat: NDArray[Any], numbers: Numbers) -> Any:
    """Give numbers the shape and the container in which the user gave them."""
    if numbers.are_complex:
        flat = flat.astype(np.float64).view(np.complex128)
    if isinstance(numbers.given, np.ndarray):
        return like(flat, numbers.given.dtype).reshape(numbers.shape)
    if isinstance(numbers.given, bytes | bytearray) and flat.dtype.itemsize == 1:
        return type(numbers.given)(flat.tobytes())
    return flat.reshape(numbers.shape).tolist()


def _row_lengths(type: Declared, structs: tuple[Struct, ...], depth: int) -> list[int]:
    """Give the number of scalars in a type's innermost struct and in each array around that, from the inside."""
    limits.enforce("the nesting depth of types", depth, limits.NESTING)
    if isinstance(type, Array):
        inner = _row_lengths(type.element, structs, depth + 1)
        return [*inner, type.count * max(inner, default=1)] if type.count else inner
    if isinstance(type, StructRef) and len(structs[type.index].members) == 1:
        return _row_lengths(structs[type.index].members[0].type, structs, depth + 1)
    if isinstance(type, StructRef | Complex):
        count = len(_first_scalars(type, structs, limits.MEMORY_WORDS))
        return [count] if count else []
    return []


def _first_scalars(element: Declared, structs: tuple[Struct, ...], count: int) -> list[tuple[Scalar, int]]:
    """Give the scalars of one element with their offsets, but at most `count`."""
    return [each for _, each in zip(range(count), _scalars(element, structs, 0, 0), strict=False)]


def _scalars(type: Declared, structs: tuple[Struct, ...], offset: int, depth: int) -> Iterator[tuple[Scalar, int]]:
    """Yield a type's scalars with their offsets. A flexible array never ends; a struct without members is bytes."""
    limits.enforce("the nesting depth of types", depth, limits.NESTING)
    match type:
        case Complex(part):
            yield from ((part, offset), (part, offset + part.size))
        case Array(element, count):
            size = size_of(element, structs)
            for index in range((count or limits.MEMORY_WORDS) if size else 0):
                yield from _scalars(element, structs, offset + index * size, depth + 1)
        case StructRef(index):
            struct = structs[index]
            members = _union_members(struct, structs) if struct.is_union else _storage(struct, structs)
            if not members and not depth:
                yield from ((_BYTE, offset + byte) for byte in range(struct.size))
            for member in members:
                yield from _scalars(member.type, structs, offset + member.offset, depth + 1)
        case _:
            yield type, offset


def _storage(struct: Struct, structs: tuple[Struct, ...]) -> list[Member]:
    """Give the members by offset. Bit fields that follow each other share an integer, of a word where that will do."""
    members: list[Member] = []
    run_end = -1  # the bit behind the last bit field
    for member in sorted(struct.members, key=lambda each: (each.offset, each.first_bit or 0)):
        if member.first_bit is None or not isinstance(member.type, Integer):
            members.append(member)
            run_end = -1
            continue
        first_bit = 8 * member.offset + member.first_bit
        start, end = member.offset, -(-(first_bit + member.type.bits) // 8)
        shares_a_byte = 8 * member.offset < run_end
        follows_bit_field = run_end >= 0 and first_bit - run_end < 8
        if shares_a_byte or (follows_bit_field and end - members[-1].offset <= WORD_BYTES):
            start = members.pop().offset
        members.append(Member("", Integer(end - start, 8 * (end - start), signed=False), start))
        run_end = first_bit + member.type.bits
    return members


def _union_members(union: Struct, structs: tuple[Struct, ...]) -> list[Member]:
    """Give the members that stand for a union: its most aligned one, and then bytes for the rest.

    No variant of a Rust enum includes the tag, so such an enum is its words, or its bytes if it is not whole words.
    """
    if union.is_enum:
        unit = _BYTE if union.size % WORD_BYTES else Integer(WORD_BYTES, 32, signed=True)
        return [Member("", Array(unit, union.size // unit.size), 0)] if union.size else []
    whole = [member for member in union.members if member.first_bit is None and member.offset == 0]
    if not whole:
        return [Member("", Array(_BYTE, union.size), 0)] if union.size else []
    widest = max(whole, key=lambda each: (alignment(each.type, structs), size_of(each.type, structs)))
    size = size_of(widest.type, structs)
    return [widest, Member("", Array(_BYTE, union.size - size), size)] if size < union.size else [widest]


def alignment(type: Declared, structs: tuple[Struct, ...], depth: int = 0) -> int:
    """Give the size of a type's widest scalar."""
    limits.enforce("the nesting depth of types", depth, limits.NESTING)
    match type:
        case Complex(part):
            return part.size
        case Array(element, _):
            return alignment(element, structs, depth + 1)
        case StructRef(index):
            types = {member.type for member in structs[index].members}
            return max((alignment(each, structs, depth + 1) for each in types), default=1)
        case _:
            return type.size
