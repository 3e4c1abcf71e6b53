"""The compiler's flags in a batch. A worker compiles copies, so the batch must know of every file that is read."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from mapper.frontend.c.flags import FILES, FOLDERS, parse_flags
from mapper.support.errors import InputError


def split_includes(cflags: str, include: Sequence[Path]) -> tuple[str, list[Path]]:
    """Split the -I flags off. Give the other flags, and all the folders to search for headers."""
    flags, ignored = parse_flags(cflags)
    folders = [*include, *(Path(value) for name, value in flags if name == "-I")]
    rest = [flag for flag in flags if flag.name != "-I"]
    for name, value in rest:
        if name in FOLDERS:
            raise InputError(f"a batch cannot follow '{name}'; give folders of headers with -I", "cflags")
        if name in FILES and any((folder / value).is_file() for folder in (Path(), *folders)):
            raise InputError(f"a batch would not see a change in '{value}'; #include it in the kernel", "cflags")
    return shlex.join([*map("".join, rest), *ignored]), folders
