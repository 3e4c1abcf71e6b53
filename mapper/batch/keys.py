"""What the name in `--sweep NAME=...` stands for. Keys are read off the models, so a new one can be swept at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from mapper.batch.shapes import FORMS
from mapper.machine.spec import Architecture
from mapper.result.options import Options
from mapper.support.errors import InputError, suggestion

Steps = tuple[str, ...]

_SHAPES = {
    ("per_cgra_defaults", "rows"): "rows",
    ("per_cgra_defaults", "columns"): "columns",
    ("per_cgra_defaults", "base_topology"): "topology",
    ("tile_defaults", "num_registers"): "registers",
}
_WITHOUT_EFFECT = ("architecture", "multi_cgra_defaults")


@dataclass(frozen=True)
class Key:
    """Something that can be swept: an aspect of the array's shape, a key of its file, or a mapping option."""

    kind: Literal["shape", "array", "option"]
    steps: Steps  # the path of keys that leads to it
    name: str = field(compare=False)  # as the user wrote it


def find_key(name: str) -> Key:
    first, *rest = name.split(".")
    first = first.lower().replace("-", "_")
    if first in FORMS and not rest:
        return Key("shape", (first,), first)
    if first == "workers":
        raise InputError("workers cannot be swept, since the batch shares out the cores")
    if first in Options.model_fields:
        return Key("option", (first, *rest), name)
    steps = _array_steps((first, *rest))
    return Key("shape", (_SHAPES[steps],), _SHAPES[steps]) if steps in _SHAPES else Key("array", steps, name)


def _array_steps(given: Steps) -> Steps:
    """Find the key of the architecture file that the user means.

    The user may give its whole path, a path into a map or a list, or any words that only its path has.
    """
    name, known = ".".join(given), dict(_leaves(Architecture))
    leads_into_collection = known.get(given[:1], False)
    if given in known or leads_into_collection:
        return given
    matches = [steps for steps in known if _words(given) in _words(steps)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"'{name}' may be {' or '.join(map('.'.join, matches))}; say which")
    names = [*FORMS, *Options.model_fields, *(steps[-1] for steps in known), *map(".".join, known)]
    hint = suggestion(name, names) or f"; use {', '.join(FORMS)}, a key of the array that has an effect, or an option"
    raise InputError(f"unknown parameter '{name}'{hint}")


def _leaves(model: type[BaseModel], above: Steps = ()) -> Iterator[tuple[Steps, bool]]:
    """Yield the path of each key that has an effect, and whether its value is a map or a list."""
    for name, info in model.model_fields.items():
        if name in _WITHOUT_EFFECT or (info.description or "").startswith("No effect"):
            continue
        is_collection = get_origin(info.annotation) in (dict, list)
        types = () if is_collection else (info.annotation, *get_args(info.annotation))
        section = next((each for each in types if isinstance(each, type) and issubclass(each, BaseModel)), None)
        if section:
            yield from _leaves(section, (*above, name))
        else:
            yield (*above, name), is_collection


def _words(steps: Steps) -> str:
    """Join a path so that a test for a substring matches only whole words."""
    return f"_{'_'.join(steps).lower()}_"
