"""Types, spelt as in MLIR. Every value is held as an unsigned integer: floats are their bit patterns."""

import math
import struct
from functools import cache

Type = str

VOID = ""
I1, I8, I32, I64 = "i1", "i8", "i32", "i64"
F32, F64 = "f32", "f64"
POINTER = "!llvm.ptr"  # an address that counts words, as the machine's do
BYTE_POINTER = "!llvm.ptr<i8>"  # an address that counts bytes, as the source's do

WORD_BYTES = 4
ADDRESSABLE_WORDS = 2**28  # a kernel that counts bytes keeps all its data below this word

_FORMATS = {32: ("<f", "<I"), 64: ("<d", "<Q")}


def is_float(type: Type) -> bool:
    return type in (F32, F64)


def is_integer(type: Type) -> bool:
    return type[:1] == "i"


def is_pointer(type: Type) -> bool:
    return type.startswith((POINTER, "memref"))


@cache
def bits(type: Type) -> int:
    """Give a type's width. A pointer has 32 bits, whatever machine the source was compiled for."""
    return int(type[1:]) if type[1:].isdigit() else 32


def wrap(value: int, type: Type) -> int:
    return value & ((1 << bits(type)) - 1)


def signed(value: int, type: Type) -> int:
    width = bits(type)
    return value - (value >> (width - 1) << width)


def to_float(pattern: int, type: Type) -> float:
    real, whole = _FORMATS[bits(type)]
    return float(struct.unpack(real, struct.pack(whole, pattern))[0])


def from_float(number: float, type: Type) -> int:
    real, whole = _FORMATS[bits(type)]
    try:
        packed = struct.pack(real, number)
    except OverflowError:
        packed = struct.pack(real, math.copysign(math.inf, number))
    return int(struct.unpack(whole, packed)[0])
