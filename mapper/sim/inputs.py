"""Arguments as people write them: on a command line, in a request, or in an `// args:` comment."""

import math
import random
import re
from typing import Any

from mapper.ir.declared import Float, Interface, scalar
from mapper.ir.types import I32, Type, is_pointer
from mapper.sim.arguments.scalars import pattern_of
from mapper.sim.arguments.values import ADDRESS, KINDS, NAME, Address, Drawn, Fields, Spelt, read_address
from mapper.support import limits
from mapper.support.errors import InputError, suggestion

# The bounds of random numbers. A kind that is not listed has all the values of its type.
_BOUNDS = {"int": (-100, 100), "word": (-(2**31), 2**31 - 1), "i32": (-1000, 1000)}
_FLOAT_BOUNDS = (-8, 8)
_DIMENSIONS = 8
_MOST_DRAWN = 16 * limits.MEMORY_WORDS  # numbers in one value

_BOUND = r"(-?[0-9]{1,20}(?:\.[0-9]{1,30})?(?:[eE][-+]?[0-9]{1,3})?)"
_KIND_LIST = r"([a-z]\w*(?:,[a-z]\w*)*)"
# Random numbers, such as `int[4][8]:0..9`. The groups are the kinds, the shape and the two bounds.
_RANDOM = re.compile(rf"{_KIND_LIST}((?:\[[0-9]{{1,9}}\]){{1,{_DIMENSIONS}}})(?::{_BOUND}\.\.{_BOUND})?")
# The kinds that follow a list, such as the `:u8` of `[1,2]:u8`.
_STATED = re.compile(rf":((?:{'|'.join(KINDS)})\b(?:,(?:{'|'.join(KINDS)})\b(?!\[))*)")
_LABEL = re.compile(rf"\s*({NAME}(?:\.[\w$]+)*)\s*=")
_ROW = re.compile(r"\[([-+.\w\s,]*)\]")
_ITEM = re.compile(r"[^][{},;\s]+")
_SPACE = re.compile(r"\s*")

Given = int | float | str | list[Any] | Fields | Address


def scalar_word(value: Any, type: Type, index: int) -> int:
    """Give a number as a word of this type. A float becomes its bit pattern, and an address stays as it is."""
    return pattern_of(value, scalar(I32 if is_pointer(type) else type), f"argument {index}")


def parse_value(text: str, generator: random.Random) -> Given:
    """Read a number, an array, a struct or an address."""
    parser = _Parser(text, generator)
    value = parser.value(0)
    if parser.has_more():
        raise parser.error("the end")
    return value


def parse_arguments(line: str, seed: int = 0) -> tuple[list[Given], dict[str, Given]]:
    """Read values with spaces between them. Give those without a name, and those written as `NAME=VALUE`."""
    parser = _Parser(line, random.Random(seed))
    ordered: list[Given] = []
    named: dict[str, Given] = {}
    while parser.has_more():
        parser.entry(ordered, named, 0)
        if line[parser.at : parser.at + 1].strip():
            raise parser.error("a space")
    return ordered, named


def parse_values(line: str, seed: int = 0) -> list[Given]:
    """Read values that have no names."""
    ordered, named = parse_arguments(line, seed)
    if named:
        raise InputError(f"'{next(iter(named))}=' cannot be given here; give the values in their order", "arguments")
    return ordered


def example_arguments(source: str) -> list[str]:
    """Give the argument lists that a kernel suggests in its `// args:` comments."""
    return re.findall(r"(?m)^// args:[ \t]*(.*?)\s*$", source)


def position_of(name: str, interface: Interface, count: int) -> int:
    """Find an argument by its name, or by its position written as `2` or `arg2`."""
    positions = {each: index for index, each in enumerate(interface.names)}
    positions |= {pieces.name: pieces.first for pieces in interface.pieces if pieces.offsets}
    if name and name in positions:
        return positions[name]
    if found := re.fullmatch(r"(?:arg)?([0-9]{1,9})", name):
        if int(found[1]) >= count:
            raise InputError(f"there is no argument {int(found[1])}: the kernel has {count}")
        return int(found[1])
    known = [each for each in positions if each]
    hint = f"; the names are {', '.join(known)}" if known else "; give it by its position, since none has a name"
    raise InputError(f"no argument is called '{name[:60]}'{suggestion(name, known) or hint}")


class _Parser:
    """A recursive-descent parser of values. It draws random numbers as it meets them."""

    def __init__(self, text: str, generator: random.Random) -> None:
        self.text, self.generator = text, generator
        self.at = 0
        self.drawn = 0

    def has_more(self) -> bool:
        """Skip spaces, and tell whether anything follows."""
        self._match(_SPACE)
        return self.at < len(self.text)

    def error(self, expected: str) -> InputError:
        found = f"'{self.text[self.at : self.at + 20]}'" if self.at < len(self.text) else "the end"
        before = self.text[max(self.at - 40, 0) : self.at].strip()
        place = f" after '{before}'" if before else ""
        return InputError(f"expected {expected}{place}, but found {found}", "arguments")

    def entry(self, ordered: list[Given], named: dict[str, Given], depth: int) -> None:
        """Read a value that may have a name."""
        label = self._match(_LABEL)
        if label is None:
            ordered.append(self.value(depth))
        elif label[1] in named:
            raise InputError(f"'{label[1]}' is given twice", "arguments")
        else:
            named[label[1]] = self.value(depth)

    def value(self, depth: int) -> Given:
        limits.enforce("the nesting depth of an argument", depth, limits.NESTING)
        if self._skip("{"):
            return self._struct(depth)
        if found := self._match(ADDRESS):
            return read_address(found[0])
        if self.text.startswith("[", self.at) or _RANDOM.match(self.text, self.at):
            parts = [self._array(depth)]
            while self.text.startswith("+", self.at):
                self.at += 1
                parts.append(self._array(depth))
            return _joined(parts)
        item = _ITEM.match(self.text, self.at)
        if item is None:
            raise self.error("a value")
        self.at = item.end()
        return _scalar(item[0])

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def _skip(self, mark: str) -> bool:
        found = self.has_more() and self.text.startswith(mark, self.at)
        if found:
            self.at += len(mark)
        return found

    def _struct(self, depth: int) -> Fields:
        ordered: list[Given] = []
        named: dict[str, Given] = {}
        while not self._skip("}"):
            if (ordered or named) and not self._skip(";") and not self._skip(","):
                raise self.error("';' or '}'")
            self.entry(ordered, named, depth + 1)
        return Fields(tuple(ordered), named)

    def _array(self, depth: int) -> list[Any]:
        if found := self._match(_RANDOM):
            return self._random(found)
        items = self._list(depth)
        stated = self._match(_STATED)
        return Spelt(items, tuple(stated[1].split(",")), is_stated=True) if stated else items

    def _list(self, depth: int) -> list[Any]:
        row = _ROW.match(self.text, self.at)
        if row and all(len(item.split()) == 1 for item in row[1].split(",")):  # the quick way for plain numbers
            self.at = row.end()
            return [_scalar(item.strip()) for item in row[1].split(",")]
        if not self._skip("["):
            raise self.error("an array")
        items: list[Any] = []
        while not self._skip("]"):
            if items and not self._skip(","):
                raise self.error("',' or ']'")
            items.append(self.value(depth + 1))
        return items

    def _random(self, found: re.Match[str]) -> list[Any]:
        text, kinds = found[0][:60], tuple(found[1].split(","))
        if not KINDS.keys() >= set(kinds):
            cause = f"'{text}' is not an array such as [1,2,3], or random numbers of {', '.join(KINDS)}"
            raise InputError(cause, "arguments")
        shape = [int(size) for size in re.findall("[0-9]+", found[2])]
        count = math.prod(size or 1 for size in shape) * len(kinds)
        self.drawn += count
        limits.enforce("an array's length", count, limits.MEMORY_WORDS)
        limits.enforce("the count of random numbers", self.drawn, _MOST_DRAWN)
        bounds = sorted(map(_number, (found[3], found[4]))) if found[3] else None
        if bounds and not math.isfinite(bounds[1] - bounds[0]):
            raise InputError(f"the bounds of '{text}' are too far apart for a double", "arguments")
        are_floats = all(isinstance(KINDS[kind], Float) for kind in kinds)
        if bounds and not are_floats and not all(float(bound).is_integer() for bound in bounds):
            raise InputError(f"'{text}' draws whole numbers, so its bounds must be whole", "arguments")
        return Spelt(self._rows(kinds, shape, bounds), kinds)

    def _rows(self, kinds: tuple[str, ...], shape: list[int], bounds: list[float] | None) -> list[Any]:
        if len(shape) > 1:
            return [self._rows(kinds, shape[1:], bounds) for _ in range(shape[0])]
        return [self._draw(kind, bounds) for _ in range(shape[0]) for kind in kinds]

    def _draw(self, kind: str, bounds: list[float] | None) -> int | float:
        type = KINDS[kind]
        if isinstance(type, Float):
            low, high = bounds or _FLOAT_BOUNDS
            number = self.generator.uniform(low, high)
            return round(number, 3) if type.size == 4 and high - low >= 1 else number
        if bounds:
            return self.generator.randint(int(bounds[0]), int(bounds[1]))
        least = -(1 << (type.bits - 1)) if type.signed else 0
        return Drawn(self.generator.randint(*_BOUNDS.get(kind, (least, least + (1 << type.bits) - 1))))


def _joined(parts: list[list[Any]]) -> list[Any]:
    """Concatenate arrays. The result keeps their kind, unless they have several."""
    if len(parts) == 1:
        return parts[0]
    items = [item for part in parts for item in part]
    spelt = [part for part in parts if isinstance(part, Spelt)]
    if len({part.kinds for part in spelt}) != 1:
        return items
    return Spelt(items, spelt[0].kinds, any(part.is_stated for part in spelt))


def _number(text: str) -> int | float:
    return int(text, 0 if "x" in text else 10) if re.fullmatch(r"[-+]?(0x[0-9a-fA-F]+|\d+)", text) else float(text)


def _scalar(text: str) -> int | float | str:
    """Parse a number or a boolean. A name is left as it is, since it may be an enumerator."""
    if text in ("true", "false"):
        return text == "true"
    try:
        return _number(text)
    except ValueError:
        if re.fullmatch(NAME, text):
            return text
        cause = f"'{text[:60]}' is neither a number nor an array such as [1,2,3] or int[64]"
        raise InputError(cause, "arguments") from None
