"""Short, distinct names for files, which serve as labels and as folders."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

TABLE, PAGE, CHART, REPORT = "results.csv", "summary.html", "chart.svg", "report.html"

_RESERVED = {TABLE, PAGE, CHART, "", ".", ".."}


def distinct_names(depths: Mapping[Path, int]) -> dict[Path, str]:
    """Each absolute path's last `depth` parts, less the suffix. Names that clash gain the suffix, then folders."""
    choices = {path: _choices(path, depth, number) for number, (path, depth) in enumerate(depths.items(), 1)}
    names = {path: next(each) for path, each in choices.items()}
    while clashing := _clashing(names):
        names |= {path: next(choices[path]) for path in clashing}
    return names


def printable(text: str) -> str:
    """Without control characters, or the undecodable bytes that a file's name may hold."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text.expandtabs(1))


def _choices(path: Path, depth: int, number: int) -> Iterator[str]:
    *folders, stem, name = (
        printable(part).replace("\n", "?") for part in (*path.parent.parts[1:], path.stem, path.name)
    )
    for start in range(max(len(folders) - depth + 1, 0), -1, -1):
        for last in (stem, name):
            if {last, [*folders, last][start]}.isdisjoint(_RESERVED):
                yield "/".join([*folders[start:], last])
    yield from (f"{name}-{each}" for each in count(number))


def _clashing(names: Mapping[Path, str]) -> list[Path]:
    """Some file systems ignore case."""
    uses = Counter(name.casefold() for name in names.values())
    return [path for path, name in names.items() if uses[name.casefold()] > 1]
