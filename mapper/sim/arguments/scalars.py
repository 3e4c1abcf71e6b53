"""Numbers as the bit patterns of their types, and back. Many numbers of one type are converted at once."""

import math
import struct
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mapper.ir.declared import Float, Integer, Pointer
from mapper.ir.types import ADDRESSABLE_WORDS, WORD_BYTES
from mapper.sim.arguments.values import Drawn, described
from mapper.support.errors import InputError, suggestion

Scalar = Integer | Float | Pointer
Bytes = NDArray[np.uint8]  # a row for each scalar

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_NUMPY_SIZES = (1, 2, 4, 8)


def _type_name(type: Scalar) -> str:
    if isinstance(type, Pointer):
        return "pointer"
    if isinstance(type, Float):
        return f"f{8 * type.size}"
    return f"{'u' if type.signed is False else 'i'}{type.bits}"


def pattern_of(value: Any, type: Scalar, where: str, cuts: bool = False) -> int:
    """Give a value's bit pattern in this type, or raise an InputError if it does not fit.

    An integer may be written as signed or as unsigned, so -1 and 255 are the same byte. With `cuts`, an integer need
    only fit a word. A number for a pointer is the address of a word.
    """
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(type, Integer) and type.enumerators and isinstance(value, str):
        value = _enumerator(value, type, where)
    if isinstance(value, str) and not value.startswith("&"):
        raise InputError(f"{where}: '{value[:60]}' is neither a number nor an array")
    is_whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if not (is_whole or (isinstance(type, Float) and isinstance(value, Real))):
        raise InputError(f"{where} has the type {_type_name(type)}, and cannot be {described(value)}")
    if isinstance(type, Float):
        return _float_pattern(value, type, where)
    whole = int(cast(float, value))
    if isinstance(type, Pointer):
        if not 0 <= whole < ADDRESSABLE_WORDS:
            raise InputError(f"{where} is {described(whole)}, but addresses go from 0 to {ADDRESSABLE_WORDS - 1}")
        return whole * WORD_BYTES
    if not isinstance(value, Drawn) and whole not in _fitting(type, cuts):
        raise InputError(f"{where}: {described(whole)} does not fit in {_type_name(type)}")
    return whole & ((1 << type.bits) - 1)


def number_from(pattern: int, type: Scalar) -> Any:
    """Give the value of a bit pattern. A pointer is the address of its word, or text such as `&memory+5B`."""
    if isinstance(type, Float):
        data = (pattern % (1 << 8 * type.size)).to_bytes(type.size, "little")
        return struct.unpack(_FLOAT_FORMATS[type.size], data)[0]
    if isinstance(type, Pointer):
        return f"&memory+{pattern}B" if pattern % WORD_BYTES else pattern // WORD_BYTES
    whole = pattern & ((1 << type.bits) - 1)
    return whole if type.signed is False else whole - (whole >> (type.bits - 1) << type.bits)


def bytes_of(numbers: Sequence[Any] | NDArray[Any], type: Scalar, where: str, cuts: bool = False) -> Bytes:
    """Convert many numbers to a row of bytes each."""
    packed = _all_at_once(numbers, type, cuts)
    if packed is not None:
        return packed.view(np.uint8).reshape(-1, type.size)
    data = b"".join(pattern_of(number, type, where, cuts).to_bytes(type.size, "little") for number in numbers)
    return np.frombuffer(data, np.uint8).reshape(-1, type.size)


def numbers_from(rows: Bytes, type: Scalar) -> NDArray[Any]:
    """Convert rows of bytes to numbers. The result holds Python's objects if NumPy has no such type."""
    if isinstance(type, Float):
        return np.ascontiguousarray(rows).view(f"<f{type.size}").ravel()
    if isinstance(type, Integer) and type.size in _NUMPY_SIZES:
        spare = 8 * type.size - type.bits
        whole = np.ascontiguousarray(rows).view(f"<{'u' if type.signed is False else 'i'}{type.size}").ravel()
        numbers: NDArray[Any] = whole << spare >> spare
        return numbers
    return np.array([number_from(int.from_bytes(row.tobytes(), "little"), type) for row in rows], dtype=object)


def _fitting(type: Integer, cuts: bool) -> range:
    width = max(type.bits, 32) if cuts else type.bits
    return range(-(1 << (width - 1)), 1 << width)


def _enumerator(name: str, type: Integer, where: str) -> int:
    values = dict(type.enumerators)
    if name not in values:
        raise InputError(f"{where} is an enum that has no '{name[:60]}'{suggestion(name, values)}")
    return values[name]


def _float_pattern(value: Any, type: Float, where: str) -> int:
    """Give the bit pattern of the nearest float, which may be an infinity."""
    try:
        number = float(value)
    except OverflowError:
        raise InputError(f"{where}: {described(value)} does not fit in {_type_name(type)}") from None
    try:
        data = struct.pack(_FLOAT_FORMATS[type.size], number)
    except OverflowError:
        data = struct.pack(_FLOAT_FORMATS[type.size], math.copysign(math.inf, number))
    return int.from_bytes(data, "little")


def _all_at_once(numbers: Sequence[Any] | NDArray[Any], declared: Scalar, cuts: bool) -> NDArray[Any] | None:
    """Convert numbers with NumPy. Give None unless they are plain numbers that all fit."""
    if isinstance(declared, Pointer) or declared.size not in _NUMPY_SIZES or len(numbers) == 0:
        return None
    are_drawn = False
    if not isinstance(numbers, np.ndarray):
        classes = set(map(type, numbers))
        if not classes <= {int, Drawn, bool} and not (classes <= {int, Drawn, float} and isinstance(declared, Float)):
            return None
        try:
            numbers, are_drawn = np.array(numbers, np.float64 if float in classes else np.int64), classes == {Drawn}
        except OverflowError:
            return None
    if isinstance(declared, Float):
        with np.errstate(all="ignore"):
            return numbers.astype(f"<f{declared.size}") if numbers.dtype.kind in "fiub" else None
    if numbers.dtype.kind not in "iub":
        return None
    fitting = _fitting(declared, cuts)
    if not are_drawn and not (int(numbers.min()) in fitting and int(numbers.max()) in fitting):
        return None
    return (numbers.astype(np.uint64) & np.uint64((1 << declared.bits) - 1)).astype(f"<u{declared.size}")
