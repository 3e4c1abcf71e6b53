"""Finding the kernels among files and folders."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from mapper.batch.names import distinct_names
from mapper.batch.sources import absolute
from mapper.batch.store import RECORD
from mapper.frontend.read import SUFFIXES, holds_other_data
from mapper.support.errors import InputError

_KINDS = ", ".join(SUFFIXES)


def find_kernels(
    paths: Sequence[Path], out: Path, tell: Callable[[str], None], link: Sequence[Path] = ()
) -> dict[str, Path]:
    """Give the kernels at these paths, by name. A file that is reached twice counts once, and one to `link` is none."""
    found: dict[Path, tuple[Path, int]] = {}  # by absolute path: the file, and how deep it lies in the path given
    for path in paths:
        files = [file for file in _kernels_at(path, out) if absolute(file) not in map(absolute, link)]
        if not files:
            tell(f"note: no kernel ({_KINDS}) in {path}")
        for file in files:
            found.setdefault(absolute(file), (file, len(file.relative_to(path).parts) or 1))
    if not found:
        has_yaml = any(path.suffix.lower() in (".yaml", ".yml") for path in paths)
        hint = "; give a suite file with --suite" if has_yaml else ""
        raise InputError(f"there is no kernel to map: none of the files ends in {_KINDS}{hint}")
    names = distinct_names({key: depth for key, (_, depth) in found.items()})
    return {names[key]: file for key, (file, _) in found.items()}


def _kernels_at(path: Path, out: Path) -> list[Path]:
    try:
        path.stat()
    except OSError as error:
        _refuse(error)
    if path.is_dir():
        return sorted(file for file in _walk(path, out) if not holds_other_data(file))
    return [path] if path.suffix.lower() in SUFFIXES else []


def _walk(top: Path, out: Path) -> Iterator[Path]:
    """Yield the sources under a folder. Skip hidden files, the output folder, and the MLIR of earlier results."""
    seen = {os.path.realpath(out)}
    for folder, folders, files in os.walk(top, onerror=_refuse, followlinks=True):
        seen.add(os.path.realpath(folder))
        folders[:] = sorted(n for n in folders if n[0] != "." and os.path.realpath(Path(folder, n)) not in seen)
        is_result = RECORD in files or "mapping.json" in files
        is_configuration = Path(folder).name.isdigit() and Path(folder, "..", "launches.json").exists()
        is_result |= is_configuration
        for name in files:
            if name[0] != "." and Path(name).suffix.lower() in SUFFIXES and not (is_result and name == "mapped.mlir"):
                yield Path(folder, name)


def _refuse(error: OSError) -> NoReturn:
    raise InputError(f"cannot be read: {error.strerror}", str(error.filename)) from None
