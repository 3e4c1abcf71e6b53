"""Names that tell arrays apart. An array given as text or a dict is named by its size, so names often clash."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mapper.machine.spec import Architecture

_MOST_KEYS = 3

Keys = dict[tuple[str, ...], Any]


def told_apart(arrays: Sequence[tuple[str, Architecture]]) -> list[str]:
    """Name each array. Different arrays of one name gain the keys in which they differ or, failing that, a number."""
    described = [(name, dict(_keys(spec.model_dump(mode="json")))) for name, spec in arrays]
    namesakes: dict[str, list[Keys]] = {}
    for name, keys in described:
        if keys not in namesakes.setdefault(name, []):
            namesakes[name].append(keys)
    suffixes = {name: _suffixes(group) for name, group in namesakes.items()}
    return [name + suffixes[name][namesakes[name].index(keys)] for name, keys in described]


def _suffixes(group: Sequence[Keys]) -> list[str]:
    """Give the text to append to the name of each of these arrays, which share a name."""
    if len(group) == 1:
        return [""]
    paths = dict.fromkeys(path for keys in group for path in keys)
    differing = [path for path in paths if any(keys.get(path) != group[0].get(path) for keys in group)]
    not_lists = [path for path in differing if not any(isinstance(keys.get(path), list) for keys in group)]
    words = [", ".join(f"{_word(path)}={keys[path]}" for path in not_lists if path in keys) for keys in group]
    if len(set(words)) < len(words) or len(not_lists) > _MOST_KEYS:
        return [f" #{number}" for number in range(1, len(group) + 1)]
    return [f" ({each})" if each else "" for each in words]


def _keys(section: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path and the value of every key that is set, at any depth."""
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _keys(value, (*above, key))
        elif value is not None:
            yield (*above, key), value


def _word(path: tuple[str, ...]) -> str:
    """Name a key briefly. A key of one word, such as `latency`, says too little, so it keeps its section."""
    return path[-1] if "_" in path[-1] else ".".join(path[-2:])
