"""A user's numbers and arrays as arguments and words of memory, and back."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from mapper.ir.meaning import Memory
from mapper.ir.ops import Image
from mapper.ir.types import F32, I32, I64, Type, bits, is_float, is_pointer, signed, to_float, wrap
from mapper.sim.inputs import scalar_word
from mapper.support import limits
from mapper.support.errors import InputError

Words = Sequence[int] | Mapping[int, int]


class Layout:
    def __init__(
        self,
        args: Sequence[Any],
        types: Sequence[Type],
        elements: Mapping[int, Type],
        memory: Words | None,
        image: Image,
    ) -> None:
        """Arrays are laid out one after another, behind the memory that is given and around the kernel's own."""
        given = memory if isinstance(memory, Mapping) else dict(enumerate(() if memory is None else memory))
        words = {int(place): _memory_word(word, place) for place, word in given.items()}
        self.memory: Memory = dict(enumerate(image.words, image.base)) | words
        self.words: list[int] = []
        self.arrays: dict[int, tuple[range, Type, Any]] = {}
        self.floats: dict[int, Type] = {}
        end = max(given, default=0) + 1  # never word 0, which is the null pointer
        for index, (arg, type) in enumerate(zip(args, types, strict=True)):
            if not is_array(arg) or not is_pointer(type):
                self.words.append(scalar_word(arg, type, index))
                continue
            numbers = _flat(arg, index)
            element = elements.get(index) or (I32 if all(isinstance(n, Integral) for n in numbers) else F32)
            if end < image.base + len(image.words) and end + len(numbers) > image.base and image.words:
                end = image.base + len(image.words)
            places = range(end, end + len(numbers))
            self.memory |= {
                place: scalar_word(number, element, index) for place, number in zip(places, numbers, strict=True)
            }
            self.floats |= dict.fromkeys(places if is_float(element) else (), element)
            self.arrays[index] = places, element, arg
            self.words.append(end)
            end = places.stop

    def arrays_now(self) -> dict[int, Any]:
        return {index: self._array(*array) for index, array in self.arrays.items()}

    def memory_now(self) -> dict[int, int]:
        return {place: signed(word, I32 if word < 2**32 else I64) for place, word in sorted(self.memory.items())}

    def _array(self, places: range, element: Type, like: Any) -> Any:
        """In the form that it came in. Narrow integers in a list are read as signed if a negative one was given."""
        words = [wrap(self.memory[place], element) for place in places]
        is_unsigned = bits(element) < 32 and min(_flat(like, 0), default=0) >= 0
        if isinstance(like, np.ndarray):
            is_unsigned = like.dtype.kind in "ub" or (is_unsigned and like.dtype.itemsize * 8 > bits(element))
        numbers = words if is_unsigned and not is_float(element) else [number_of(word, element) for word in words]
        shaped = np.array(numbers, dtype=object).reshape(np.shape(like))
        if isinstance(like, np.ndarray):
            return shaped.astype(float if is_float(element) and like.dtype.kind != "f" else like.dtype)
        return shaped.tolist()


def _memory_word(number: Any, place: int) -> int:
    """A word has 32 bits, unless the number needs 64."""
    if not isinstance(number, Integral) or not -(2**63) <= int(number) < 2**64:
        raise InputError(f"word {place} of the memory is {number!r:.40}, not a whole number of at most 64 bits")
    return wrap(int(number), I32 if -(2**31) <= int(number) < 2**32 else I64)


def is_array(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _flat(array: Any, index: int) -> list[Any]:
    numbers: list[Any] = np.array(array, dtype=object).ravel().tolist()
    limits.enforce(f"the length of argument {index}", len(numbers), limits.MEMORY_WORDS)
    return numbers


def number_of(word: int | None, type: Type) -> int | float | None:
    if word is None:
        return None
    return (
        to_float(wrap(word, type), type)
        if is_float(type)
        else signed(wrap(word, type), type)
        if bits(type) > 1
        else word
    )
