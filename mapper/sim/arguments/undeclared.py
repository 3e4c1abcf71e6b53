"""The type of an array's elements where the source declares none."""

from numbers import Integral
from typing import Any

import numpy as np

from mapper.ir.declared import Declared, Float, Integer, Member, Struct, StructRef
from mapper.sim.arguments.flat import numbers_in
from mapper.sim.arguments.records import declared_by
from mapper.sim.arguments.scalars import Scalar
from mapper.sim.arguments.values import KINDS, PLAIN_KINDS, Spelt, is_struct
from mapper.support.errors import InputError

WIDE_WORD = 8  # the bytes of a word that holds a scalar of any common type
_PLAIN_DTYPES = (np.dtype(np.int64), np.dtype(np.float64))  # what NumPy makes of Python's numbers


def element_for_bytes(
    value: Any, accessed: Scalar | None, is_void: bool, structs: list[Struct], where: str
) -> Declared:
    """Choose the element type behind a pointer that counts bytes.

    `accessed` is the one type with which the kernel reaches the array, if there is one. For a `void *`, the user's kind
    (such as `u8`) or NumPy's type is preferred to it. Where only the debug info is missing, `accessed` is preferred,
    unless the user's type can mean nothing but a layout.
    """
    if isinstance(value, bytes | bytearray):
        return KINDS["u8"]
    if isinstance(value, np.ndarray | np.void) and value.dtype.kind != "O":
        is_layout = value.dtype.kind in "Vc" or (is_void and value.dtype not in _PLAIN_DTYPES)
        if is_layout or not (accessed or value.dtype == np.int64):
            return declared_by(value.dtype, structs, where)
    if isinstance(value, Spelt):
        if len(value.kinds) > 1:
            return _struct_of([KINDS[kind] for kind in value.kinds], structs, 0)
        if value.is_stated or not accessed or (is_void and value.kinds[0] not in PLAIN_KINDS):
            return KINDS[value.kinds[0]]
    return _accessed_or_likely(value, accessed, where)


def element_for_words(value: Any, accessed: Scalar | None, structs: list[Struct], where: str) -> Declared:
    """Choose the element type behind a pointer that counts words, where each scalar is padded to a word."""
    if isinstance(value, Spelt) and len(value.kinds) > 1:
        return _struct_of([KINDS[kind] for kind in value.kinds], structs, WIDE_WORD)
    if isinstance(value, Spelt) and value.is_stated:
        return KINDS[value.kinds[0]]
    return _accessed_or_likely(value, accessed, where)


def _accessed_or_likely(value: Any, accessed: Scalar | None, where: str) -> Scalar:
    if is_struct(value) or (isinstance(value, np.ndarray) and value.dtype.names):
        raise InputError(f"no struct is declared for {where}, so give its scalars as a list")
    if accessed:
        return accessed
    numbers = numbers_in(value, where)
    flat = list(numbers.flat) if numbers else []
    if not all(issubclass(each, Integral | np.bool_) for each in set(map(type, flat))):
        return Float(4)
    fits_words = int(min(flat, default=0)) >= -(2**31) and int(max(flat, default=0)) < 2**32
    return Integer(4, 32) if fits_words else Integer(8, 64)


def _struct_of(types: list[Integer | Float], structs: list[Struct], slot: int) -> StructRef:
    """Add a struct with these fields to `structs`. Each lies at a multiple of `slot`, or else of its size, as in C."""
    members, size = [], 0
    for number, type in enumerate(types):
        size += -size % (slot or type.size)
        members.append(Member(f"f{number}", type, size))
        size += type.size
    size += -size % (slot or max(type.size for type in types))
    structs.append(Struct("", size, tuple(members)))
    return StructRef(len(structs) - 1)
