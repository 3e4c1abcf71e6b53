"""A result in a folder, which may hold other files too."""

import hashlib
import os
from collections.abc import Collection
from itertools import count, takewhile
from pathlib import Path

from mapper.result.files import DOCUMENT, FILES, LAUNCHES, OF_A_PROGRAM, PROGRAM, REPORT, files_of, in_order, names_of
from mapper.result.result import Result
from mapper.result.storage.document import from_json
from mapper.support import limits
from mapper.support.errors import InputError, reading
from mapper.support.files import read_text
from mapper.support.folders import replace_files, writing_to

_HEAD = 1 << 16  # the bytes of a report that tell whose it is


def load(path: str | os.PathLike[str]) -> Result:
    """From its folder or its `mapping.json`."""
    file = Path(path, DOCUMENT) if Path(path).is_dir() else Path(path)
    text = read_text(file, limits.RESULT_BYTES)
    with reading(str(file)):
        return from_json(text)


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """In place of an earlier result, whole or not at all."""
    folder, files = Path(path), files_of(result)
    with writing_to(folder):
        for inner in {(folder / name).parent for name in files} - {folder}:
            if (inner / DOCUMENT).exists():
                raise InputError("holds another result, and a configuration would go there", str(inner))
        ours = {*files, *_earlier_files(folder), PROGRAM, LAUNCHES}  # those two would be taken for this result's
        stale = [REPORT] * _tells_of_another(folder / REPORT, files[DOCUMENT])
        replace_files(folder, {name: files.get(name) for name in (*in_order(ours), *stale)})


def fingerprint(document: str) -> str:
    """Of a `mapping.json`. A report has it, to tell which result it shows."""
    return hashlib.sha256(document.encode()).hexdigest()


def configuration_files(folder: Path) -> list[str]:
    """The names that a plan would use in the numbered folders that are there, but for those of other results."""
    numbers = takewhile(lambda number: (folder / number).is_dir(), map(str, count()))
    return [f"{n}/{name}" for n in numbers if not (folder / n / DOCUMENT).exists() for name in OF_A_PROGRAM]


def _tells_of_another(report: Path, document: str) -> bool:
    """A page that mapper did not write is the user's."""
    if not report.is_file():
        return False
    with report.open("rb") as file:
        head = file.read(_HEAD)
    return b'<div class="mapper-view mapper-' in head and fingerprint(document).encode() not in head


def _earlier_files(folder: Path) -> Collection[str]:
    """A `memory.json` or an `arch_spec.yaml` that no result wrote is the user's."""
    if not (folder / DOCUMENT).is_file():
        return ()
    try:
        return names_of(load(folder / DOCUMENT))
    except InputError:
        return [*FILES, *(configuration_files(folder) if (folder / LAUNCHES).exists() else ())]
