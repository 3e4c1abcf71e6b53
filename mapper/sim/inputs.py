"""Arguments for a kernel: as words, and as people write them on a command line or in an `// args:` comment."""

import json
import random
import re
from numbers import Integral, Real
from typing import Any, cast

from mapper.ir.types import F32, Type, bits, from_float, is_float, wrap
from mapper.support import limits
from mapper.support.errors import InputError

_RANGES = {"int": (-100, 100), "word": (-(2**31), 2**31 - 1), "i32": (-1000, 1000), "float": (-8, 8)}
_RANGES |= {"u8": (0, 255), "i8": (-128, 127), "u16": (0, 65535), "i16": (-32768, 32767)}
_RANDOM = re.compile(r"([\w,]+)\[([0-9]{1,9})\](?::(-?[0-9]{1,12})\.\.(-?[0-9]{1,12}))?")


def scalar_word(value: Any, type: Type, index: int) -> int:
    """A number as a word of this type. A float becomes its bit pattern."""
    if isinstance(value, int) and value.bit_length() > 1000:
        raise InputError(f"argument {index} does not fit in {type}")
    if is_float(type) and isinstance(value, Real):
        return from_float(float(value), type)
    if isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer()):
        whole, width = int(cast(float, value)), max(bits(type), 32)
        if not -(2 ** (width - 1)) <= whole < 2**width:
            raise InputError(f"argument {index}: {value} does not fit in {type}")
        return wrap(whole, type)
    raise InputError(f"argument {index} has the type {type}, and cannot be {value!r:.40}")


def parse_value(text: str, generator: random.Random) -> int | float | list[int | float]:
    """A number; a list such as `[1,2]`; random numbers such as `int[64]` or `u8,i16[9]:0..5`; or lists with `+`."""
    if "[" not in text:
        try:
            return (
                int(text, 0 if "x" in text else 10) if re.fullmatch(r"[-+]?(0x[0-9a-fA-F]+|\d+)", text) else float(text)
            )
        except ValueError:
            raise InputError(
                f"'{text}' is neither a number nor an array such as [1,2,3] or int[64]", "arguments"
            ) from None
    return [number for part in re.split(r"(?<=[\]\d])\+(?=[\[a-z])", text) for number in _array(part, generator)]


def parse_values(line: str, seed: int = 0) -> list[int | float | list[int | float]]:
    """Values with spaces between them."""
    generator = random.Random(seed)
    return [parse_value(word, generator) for word in re.findall(r"(?:\[[^\]]*\]|\S)+", line)]


def example_arguments(source: str) -> list[str]:
    """The argument lists that a kernel suggests in its `// args:` comments."""
    return re.findall(r"(?m)^// args:[ \t]*(.*?)\s*$", source)


def _array(text: str, generator: random.Random) -> list[int | float]:
    if (found := _RANDOM.fullmatch(text)) and all(kind in _RANGES for kind in found[1].split(",")):
        kinds = found[1].split(",")
        limits.enforce("an array's length", int(found[2]) * len(kinds), limits.MEMORY_WORDS)
        chosen = sorted((int(found[3]), int(found[4]))) if found[3] else None
        return [
            _draw(kind, chosen or list(_RANGES[kind]), len(kinds) > 1, generator)
            for _ in range(int(found[2]))
            for kind in kinds
        ]
    try:
        numbers = json.loads(text)
    except (ValueError, RecursionError):
        numbers = None
    if not isinstance(numbers, list) or not all(isinstance(number, int | float) for number in numbers):
        raise InputError(
            f"'{text[:60]}' is not an array such as [1,2,3], or random numbers of {', '.join(_RANGES)}", "arguments"
        )
    return numbers


def _draw(kind: str, span: list[int], as_word: bool, generator: random.Random) -> int | float:
    """The fields of a struct are given as the words that hold them."""
    if kind == "float":
        number = round(generator.uniform(*span), 3)
        return from_float(number, F32) if as_word else number
    whole = generator.randint(*span)
    return wrap(whole, f"i{kind[1:]}") if as_word and kind[1:] in ("8", "16") else whole
