"""Arguments for a kernel: as words, and as people write them on a command line or in an `// args:` comment."""

import json
import math
import random
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, cast

from mapper.ir.types import F32, F64, Type, bits, from_float, is_float, wrap
from mapper.support import limits
from mapper.support.errors import InputError

_RANGES = {"int": (-100, 100), "word": (-(2**31), 2**31 - 1), "i32": (-1000, 1000), "float": (-8, 8)}
_RANGES |= {"u8": (0, 255), "i8": (-128, 127), "u16": (0, 65535), "i16": (-32768, 32767)}
_RANGES |= {"double": (-8, 8), "i64": (-(2**63), 2**63 - 1)}
_FLOATS = {"float": F32, "double": F64}
_DIMENSIONS = 8
_BOUND = r"(-?[0-9]{1,12}(?:\.[0-9]{1,30})?(?:[eE][-+]?[0-9]{1,3})?)"
_RANDOM = re.compile(rf"([\w,]+)((?:\[[0-9]{{1,9}}\]){{1,{_DIMENSIONS}}})(?::{_BOUND}\.\.{_BOUND})?")
_ITEM = re.compile(r"[^][,\s]+")

Given = int | float | list[Any]


def scalar_word(value: Any, type: Type, index: int) -> int:
    """A number as a word of this type. A float becomes its bit pattern."""
    if isinstance(value, int) and value.bit_length() > 1000:
        raise InputError(f"argument {index} does not fit in {type}")
    if is_float(type) and isinstance(value, int | float | Real):
        return from_float(float(value), type)
    if isinstance(value, int | Integral) or (isinstance(value, Real) and float(value).is_integer()):
        whole, width = int(cast(float, value)), max(bits(type), 32)
        if not -(2 ** (width - 1)) <= whole < 2**width:
            raise InputError(f"argument {index}: {value} does not fit in {type}")
        return wrap(whole, type)
    raise InputError(f"argument {index} has the type {type}, and cannot be {value!r:.40}")


def parse_value(text: str, generator: random.Random) -> Given:
    """A number; a list such as `[[1],[2]]`; random numbers such as `int[8][8]` or `u8,i16[9]:0..5`; or lists joined."""
    if "[" not in text:
        try:
            return _number(text)
        except ValueError:
            raise InputError(
                f"'{text[:60]}' is neither a number nor an array such as [1,2,3] or int[64]", "arguments"
            ) from None
    return [number for part in re.split(r"(?<=[\]\d])\+(?=[\[a-z])", text) for number in _array(part, generator)]


def parse_values(line: str, seed: int = 0) -> list[Given]:
    """Values with spaces between them."""
    words: list[list[str]] = []
    depth = 0
    for piece in line.split():
        words += [] if depth > 0 else [[]]
        words[-1].append(piece)
        depth += piece.count("[") - piece.count("]")
    generator = random.Random(seed)
    return [parse_value(" ".join(pieces), generator) for pieces in words]


def example_arguments(source: str) -> list[str]:
    """The argument lists that a kernel suggests in its `// args:` comments."""
    return re.findall(r"(?m)^// args:[ \t]*(.*?)\s*$", source)


def _number(text: str) -> int | float:
    return int(text, 0 if "x" in text else 10) if re.fullmatch(r"[-+]?(0x[0-9a-fA-F]+|\d+)", text) else float(text)


def _as_json(item: re.Match[str]) -> str:
    """A list takes every spelling that a number alone may have, such as `.5`, `inf` and `0x10`."""
    return item[0] if item[0] in ("true", "false") else json.dumps(_number(item[0]))


def _array(text: str, generator: random.Random) -> list[Any]:
    if (found := _RANDOM.fullmatch(text)) and all(kind in _RANGES for kind in found[1].split(",")):
        kinds, shape = found[1].split(","), [int(size) for size in re.findall("[0-9]+", found[2])]
        limits.enforce("an array's length", math.prod(size or 1 for size in shape) * len(kinds), limits.MEMORY_WORDS)
        span = sorted(map(float, (found[3], found[4]))) if found[3] else None
        if span and not math.isfinite(span[1] - span[0]):
            raise InputError(f"the bounds of '{text[:60]}' are too far apart for a double", "arguments")
        if span and not _FLOATS.keys() >= {*kinds} and not all(bound.is_integer() for bound in span):
            raise InputError(f"'{text[:60]}' draws whole numbers, so its bounds must be whole", "arguments")
        return _drawn(kinds, shape, span, generator)
    try:
        numbers = json.loads(_ITEM.sub(_as_json, text))
    except (ValueError, RecursionError):
        numbers = None
    if not isinstance(numbers, list) or not _holds_numbers(numbers, _DIMENSIONS):
        raise InputError(
            f"'{text[:60]}' is not an array such as [1,2,3], or random numbers of {', '.join(_RANGES)}", "arguments"
        )
    return numbers


def _holds_numbers(items: list[Any], dimensions: int) -> bool:
    return dimensions > 0 and all(
        _holds_numbers(item, dimensions - 1) if isinstance(item, list) else isinstance(item, int | float)
        for item in items
    )


def _drawn(kinds: list[str], shape: list[int], span: list[float] | None, generator: random.Random) -> list[Any]:
    if shape[1:]:
        return [_drawn(kinds, shape[1:], span, generator) for _ in range(shape[0])]
    return [_draw(kind, span or _RANGES[kind], len(kinds) > 1, generator) for _ in range(shape[0]) for kind in kinds]


def _draw(kind: str, span: Sequence[float], as_word: bool, generator: random.Random) -> int | float:
    """The fields of a struct are given as the words that hold them."""
    if kind in _FLOATS:
        number = generator.uniform(*span)
        number = round(number, 3) if kind == "float" and span[1] - span[0] >= 1 else number
        return from_float(number, _FLOATS[kind]) if as_word else number
    whole = generator.randint(int(span[0]), int(span[1]))
    return wrap(whole, f"i{kind[1:]}") if as_word and kind[1:] in ("8", "16") else whole
