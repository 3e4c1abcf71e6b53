"""The points of a sweep, from flags such as `--sweep size=2x2,4x4`, and the array and the options at each."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from mapper.batch.keys import Key, Steps, find_key
from mapper.batch.shapes import FORMS, reshaped
from mapper.machine.load import load_architecture, unknown_keys
from mapper.machine.spec import Architecture
from mapper.result.options import Options, parse_options
from mapper.support import limits
from mapper.support.errors import InputError, reading
from mapper.support.files import parse_yaml

_POINTS = 10_000


@dataclass(frozen=True)
class SweptValue:
    """One value of one swept key. A point of the sweep has one for each key."""

    key: Key
    value: Any

    @property
    def spelt(self) -> str:
        return spelt(self.value)


Point = tuple[SweptValue, ...]


def spelt(value: Any) -> str:
    """Write a value as `--sweep` takes it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spelt, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key}: {spelt(each)}' for key, each in value.items())}}}"
    if value is None:
        return "auto"
    return json.dumps(value) if isinstance(value, bool) else str(value)


def sweep_points(texts: Sequence[str]) -> list[Point]:
    """Give every combination of the values. With no sweep that is one point, which changes nothing."""
    axes: dict[Key, dict[str, SweptValue]] = {}
    with reading("--sweep"):
        for key, values in map(_axis, texts):
            # A key that is given twice keeps its first spelling.
            key = next((earlier for earlier in axes if earlier == key), key)
            axes.setdefault(key, {}).update({spelt(value): SweptValue(key, value) for value in values})
    limits.enforce("the number of points in the sweep", prod(map(len, axes.values())), _POINTS)
    # The aspects of the shape come first, in the order of FORMS. The other keys stay in the order given.
    keys = sorted(axes, key=lambda key: list(FORMS).index(key.name) if key.kind == "shape" else len(FORMS))
    return list(product(*(axes[key].values() for key in keys)))


def variant(base: Architecture, point: Point) -> Architecture:
    """Give the array at this point of the sweep."""
    shape = {each.key.name: each.value for each in point if each.key.kind == "shape"}
    data = reshaped(base, shape) if shape else base.model_dump(mode="json", exclude_unset=True)
    settings = [each for each in point if each.key.kind == "array"]
    for each in settings:
        data = _with(data, each.key.steps, each.value)
    spec = load_architecture(data)[1] if shape or settings else base
    unknown_before = dict(unknown_keys(base))
    unknown = [key for key, _ in unknown_keys(spec) if key not in unknown_before]
    if unknown:
        raise InputError(f"an array has no key '{unknown[0][-1]}' there")
    return spec


def options_at(point: Point) -> dict[str, Any]:
    """Give the mapping options that this point sets, and refuse any that are invalid."""
    options: dict[str, Any] = {}
    for each in point:
        if each.key.kind == "option":
            options = _with(options, each.key.steps, each.value)
    parse_options(options)
    return options


def overlaid(options: Options, more: Mapping[str, Any]) -> Options:
    """Give the options with `more` laid over them. An option that is a map keeps the entries of both."""
    values, over = options.model_dump(), parse_options(more).model_dump(exclude_unset=True)
    merged = {key: values[key] | each for key, each in over.items() if isinstance(each, dict) and key != "profile"}
    return parse_options(values | over | merged)


def unless_auto(option: str, value: Any) -> Any:
    """Turn `auto` into None for an option that may be left unset."""
    return None if value == "auto" and Options.model_fields[option].default is None else value


def _axis(text: str) -> tuple[Key, list[Any]]:
    """Parse one `--sweep` flag into its key and its values."""
    name, equals, listed = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"'{text}' is not of the form NAME=VALUE,VALUE, such as size=2x2,4x4")
    key = find_key(name)
    return key, list(_shapes(key.name, listed) if key.kind == "shape" else _values(key, listed))


def _shapes(name: str, listed: str) -> Iterator[str]:
    pattern, wanted = FORMS[name]
    for value in map(str.strip, listed.lower().split(",")):
        if not re.fullmatch(pattern, value):
            raise InputError(f"{name} cannot be '{value}'; give {wanted}")
        yield f"{value}x{value}" if name == "size" and "x" not in value else value


def _values(key: Key, listed: str) -> list[Any]:
    """Parse a key's values. They are YAML, so one may be a list or a map, and `auto` leaves the choice to mapper."""
    try:
        values = parse_yaml(f"[{listed}]")
    except InputError as error:
        raise InputError(f"{key.name} cannot be '{listed}': {error.cause}") from None
    if not isinstance(values, list) or not values:
        raise InputError(f"{key.name} has no values; list them with commas between")
    return [unless_auto(key.steps[0], value) for value in values] if key.kind == "option" else values


def _with(data: Any, steps: Steps, value: Any) -> Any:
    """Give a copy of the data with the value put at the end of this path."""
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if isinstance(data, list):
        if step not in map(str, range(len(data))):
            raise InputError(f"a list of {len(data)} has no item '{step}'; they are numbered from 0")
        return [_with(each, rest, value) if str(number) == step else each for number, each in enumerate(data)]
    data = data if isinstance(data, dict) else {}
    return data | {step: _with(data.get(step), rest, value)}
