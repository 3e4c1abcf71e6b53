"""The names and types that a source declares. They say how a user spells an argument, and never what an op does.

Sizes count bytes. A struct may point to itself, so types name a struct by its place in `Interface.structs`.
`Pointer(scalar("f32"))` is a `float *`, and `Pointer(None)` a pointer to something that is not declared.
"""

from dataclasses import dataclass
from typing import Literal

from mapper.ir.types import WORD_BYTES, Type, bits, is_float, is_pointer


@dataclass(frozen=True)
class Integer:
    """An integer, an enum, or with one unsigned bit a bool."""

    size: int
    bits: int  # how many of the lowest bits hold the value
    signed: bool | None = None  # None if the source does not say; then both signed and unsigned numbers fit
    enumerators: tuple[tuple[str, int], ...] = ()
    kind: Literal["integer"] = "integer"


@dataclass(frozen=True)
class Float:
    size: Literal[2, 4, 8]
    kind: Literal["float"] = "float"


@dataclass(frozen=True)
class Complex:
    part: Float
    kind: Literal["complex"] = "complex"


@dataclass(frozen=True)
class Pointer:
    """A pointer or a reference."""

    target: "Declared | None"
    size: int = WORD_BYTES
    kind: Literal["pointer"] = "pointer"
    is_restrict: bool = False


@dataclass(frozen=True)
class Array:
    element: "Declared"
    count: int | None  # None for a flexible array, and for one whose length is a variable
    kind: Literal["array"] = "array"


@dataclass(frozen=True)
class StructRef:
    index: int  # into `Interface.structs`
    kind: Literal["struct"] = "struct"


Declared = Integer | Float | Complex | Pointer | Array | StructRef


@dataclass(frozen=True)
class Member:
    name: str  # empty for an anonymous struct or union
    type: Declared
    offset: int
    first_bit: int | None = None  # of a bit field, within the byte at `offset`; its type says how many bits it has
    is_hidden: bool = False  # the compiler made it, as it makes a pointer to a vtable
    discriminant: int | None = None  # the tag of a Rust enum's variant; None for the variant that has all other tags


@dataclass(frozen=True)
class Struct:
    """A struct, a class with the members of its bases, or a union."""

    name: str
    size: int
    members: tuple[Member, ...]
    is_union: bool = False
    is_enum: bool = False  # a Rust enum with data, which is a union of the member `tag` and the variants


@dataclass(frozen=True)
class Pieces:
    """A struct or a wide number that is passed by value, and that the compiler has turned into arguments of its own."""

    name: str
    type: Declared
    first: int  # the position of the first of those arguments
    offsets: tuple[int, ...]  # the byte at which each of them begins; an empty struct has none
    is_reordered: bool = False  # they are its fields in another order than the source declares


@dataclass(frozen=True)
class Indirect:
    """An argument that points to a struct which the source passes or returns by value."""

    position: int
    size: int  # the bytes that the kernel may access; whole registers can be more than the struct has


@dataclass(frozen=True)
class Interface:
    names: tuple[str, ...] = ()  # one for each argument; empty where it has none
    parameters: tuple[Declared | None, ...] = ()  # one for each argument; None where nothing is declared
    result: Declared | None = None
    structs: tuple[Struct, ...] = ()
    pieces: tuple[Pieces, ...] = ()
    returned: int | None = None  # the position of the argument that points to the struct which is returned
    indirect: tuple[Indirect, ...] = ()


def scalar(type: Type, signed: bool | None = None) -> Integer | Float | Pointer:
    """Declare a type of the IR. An integer takes a power of two of bytes, and one of a single bit is a bool."""
    if is_pointer(type):
        return Pointer(None)
    if is_float(type):
        return Float(4 if bits(type) == 32 else 8)
    size = 1 << max((bits(type) - 1).bit_length() - 3, 0)
    return Integer(size, bits(type), False if bits(type) == 1 else signed)


def size_of(type: Declared, structs: tuple[Struct, ...]) -> int:
    """Give a type's size in bytes. An array of unknown length takes no room."""
    match type:
        case Complex(part):
            return 2 * part.size
        case Array(element, count):
            return size_of(element, structs) * (count or 0)
        case StructRef(index):
            return structs[index].size
        case _:
            return type.size
