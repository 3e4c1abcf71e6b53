"""The values that a user can give, beside numbers, lists, dicts and NumPy's arrays."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mapper.ir.declared import Float, Integer
from mapper.support.errors import InputError

NAME = r"[A-Za-z_][\w$]*"
ADDRESS = re.compile(rf"&({NAME})((?:\[-?[0-9]{{1,12}}\]|\.{NAME})*)(?:([-+][0-9]{{1,12}})B)?")

# The kinds of numbers that a spelling such as `u8[4]` or `[1,2]:u8` can name.
KINDS: dict[str, Integer | Float] = {
    "int": Integer(4, 32),
    "word": Integer(4, 32),
    "float": Float(4),
    "double": Float(8),
    **{f"{letter}{8 * size}": Integer(size, 8 * size, letter == "i") for size in (1, 2, 4, 8) for letter in "ui"},
    "f32": Float(4),
    "f64": Float(8),
}
PLAIN_KINDS = ("int", "word", "float", "double")  # these say what to draw, and yield to the type that a kernel uses


class Spelt(list[Any]):
    """A list that was written with the kind of its numbers, or with the kinds of a struct's fields."""

    def __init__(self, items: Iterable[Any], kinds: tuple[str, ...], is_stated: bool = False) -> None:
        super().__init__(items)
        self.kinds = kinds
        self.is_stated = is_stated  # the kind follows the list, as in `[1,2]:u8`, and so serves only to give its type


class Drawn(int):
    """A random number for which no bounds were given. It is cut to the type that it lands in."""

    __slots__ = ()


@dataclass(frozen=True)
class Fields:
    """A struct as it is written in braces: values in the order of its fields, and values by name."""

    ordered: tuple[Any, ...]
    named: Mapping[str, Any]


@dataclass(frozen=True)
class Address:
    """A pointer into another argument or into the memory given, such as `&a[2]`, `&s.rows[1]` or `&memory+5B`."""

    text: str
    root: str
    steps: tuple[int | str, ...]  # indices, and names of fields
    bytes: int


def read_address(text: str) -> Address:
    found = ADDRESS.fullmatch(text)
    if found is None:
        raise InputError(f"'{text[:60]}' is not an address such as &a[1], &a+2B or &memory+5B", "arguments")
    steps = tuple(name or int(index) for index, name in re.findall(r"\[(.*?)\]|\.([\w$]+)", found[2]))
    return Address(text, found[1], steps, int(found[3] or 0))


def as_address(value: Any) -> Address | None:
    """Give the address that a value stands for, or None. In Python and in JSON, an address is written as text."""
    if isinstance(value, str) and value.startswith("&"):
        return read_address(value)
    return value if isinstance(value, Address) else None


def is_array(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, list | tuple | range | bytes | bytearray)


def is_struct(value: Any) -> bool:
    if isinstance(value, np.void | np.ndarray):
        return value.ndim == 0 and value.dtype.names is not None
    return isinstance(value, Fields | Mapping)


def described(value: Any) -> str:
    """Name a value in a message."""
    if is_struct(value):
        return "a struct"
    if is_array(value):
        return "an array"
    if isinstance(value, int) and value.bit_length() > 256:
        return f"a number of {value.bit_length()} bits"
    return value.text if isinstance(value, Address) else f"{value!r:.40}"


def argument_called(path: str) -> str:
    """Name an argument, or a part of one, in a message. One without a name of its own is known by its position."""
    return "argument " + re.sub(r"^arg(?=[0-9]+\b)", "", path)
