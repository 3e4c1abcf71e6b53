"""The words of memory that a user gives, beside the kernel's own."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from mapper.ir.meaning import Memory
from mapper.ir.ops import Image
from mapper.ir.types import ADDRESSABLE_WORDS, I32, I64, wrap
from mapper.support.errors import InputError

Words = Sequence[int] | Mapping[int, int]


def as_mapping(memory: Words | None) -> Mapping[int, int]:
    return memory if isinstance(memory, Mapping) else dict(enumerate(() if memory is None else memory))


def places_of(image: Image) -> range:
    return range(image.base, image.base + len(image.words))


def checked_words(memory: Words | None, counts_bytes: bool) -> Memory:
    """Check the words that a user gives. Each has 32 bits, or up to 64 if the kernel's pointers count words."""
    end, width = (ADDRESSABLE_WORDS, 32) if counts_bytes else (2**32, 64)
    return {_address(place, end): _word(number, place, width) for place, number in as_mapping(memory).items()}


def holds_image(given: Memory, tables: Memory, own: range) -> bool:
    """Tell whether the words given hold the kernel's own on purpose. Zeros among other words may be there by chance."""
    stands_apart = own.start - 1 not in given and own.stop not in given
    return tables.items() <= given.items() and (stands_apart or any(tables.values()))


def overlap(what: str, own: range) -> InputError:
    """Make the error for something that overlaps the kernel's own words."""
    return InputError(
        f"{what} the kernel's own words, {own.start} to {own.stop - 1}; give the arrays as lists, "
        f"put them from word {own.stop}, or map with another --memory-base"
    )


def _address(place: Any, end: int) -> int:
    if not isinstance(place, int | Integral) or not 0 <= int(place) < end:
        raise InputError(f"the memory has a word at {place!r:.40}, but addresses go from 0 to {end - 1}")
    return int(place)


def _word(number: Any, place: int, width: int) -> int:
    if not isinstance(number, int | Integral) or not -(2 ** (width - 1)) <= int(number) < 2**width:
        raise InputError(f"word {place} of the memory is {number!r:.40}, not a whole number of at most {width} bits")
    return wrap(int(number), I32 if -(2**31) <= int(number) < 2**32 else I64)
