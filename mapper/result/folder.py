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
from mapper.support.stage import Stage, enter

_HEAD = 1 << 16  # the bytes of a report that tell whose it is


def load(path: str | os.PathLike[str]) -> Result:
    """Read a result from its folder or its `mapping.json`."""
    enter(Stage.LOADING)
    return _read(Path(path, DOCUMENT) if Path(path).is_dir() else Path(path))


def _read(file: Path) -> Result:
    text = read_text(file, limits.RESULT_BYTES)
    with reading(str(file)):
        return from_json(text)


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a result in place of an earlier one, whole or not at all."""
    enter(Stage.WRITING)
    folder, files = Path(path), files_of(result)
    with writing_to(folder):
        for inner in {(folder / name).parent for name in files} - {folder}:
            if (inner / DOCUMENT).exists():
                raise InputError("holds another result, and a configuration would go there", str(inner))
        # A stray PROGRAM or LAUNCHES goes too, since it would be taken for this result's.
        replaced = in_order({*files, *_earlier_files(folder), PROGRAM, LAUNCHES})
        if _tells_of_another(folder / REPORT, files[DOCUMENT]):
            replaced.append(REPORT)
        replace_files(folder, {name: files.get(name) for name in replaced})  # None removes a file


def fingerprint(document: str) -> str:
    """Give the digest of a `mapping.json`. A report holds it, to tell which result it shows."""
    return hashlib.sha256(document.encode()).hexdigest()


def configuration_files(folder: Path) -> list[str]:
    """Name the files that a plan would have in the numbered folders here, except in those of other results."""
    numbers = takewhile(lambda number: (folder / number).is_dir(), map(str, count()))
    return [f"{n}/{name}" for n in numbers if not (folder / n / DOCUMENT).exists() for name in OF_A_PROGRAM]


def _tells_of_another(report: Path, document: str) -> bool:
    """Say whether this is mapper's report on another result. A page that mapper did not write is the user's."""
    if not report.is_file():
        return False
    with report.open("rb") as file:
        head = file.read(_HEAD)
    return b'<div class="mapper-view mapper-' in head and fingerprint(document).encode() not in head


def _earlier_files(folder: Path) -> Collection[str]:
    """Name the files of the result that lies in the folder, or all that it could have if it cannot be read.

    A file that no result wrote is the user's, even if it has a name such as `memory.json`.
    """
    if not (folder / DOCUMENT).is_file():
        return ()
    try:
        return names_of(_read(folder / DOCUMENT))
    except InputError:
        is_plan = (folder / LAUNCHES).exists()
        return [*FILES, *configuration_files(folder)] if is_plan else FILES
