"""The compiler's flags in a batch. A worker compiles copies, so the batch must know of every file that is read."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from mapper.support.errors import InputError

_SEARCHES = ("-isystem", "-iquote", "-idirafter", "--include-directory", "--sysroot", "-isysroot")
_READS = ("-include", "-imacros", "--include", "--imacros")


def apart(cflags: str, include: Sequence[Path]) -> tuple[str, list[Path]]:
    """The flags without their -I, and all the folders to search."""
    try:
        words = iter(shlex.split(cflags))
    except ValueError as error:
        raise InputError(f"cannot be split into words: {str(error).lower()}", "--cflags") from None
    rest, folders, forced = [], list(include), []
    for word in words:
        if word.startswith(("@", *_SEARCHES)):
            raise InputError(f"a batch cannot follow '{word}'; give folders of headers with -I", "--cflags")
        if word.startswith("-I"):
            folders.append(Path(word[2:] or next(words, "")))
        elif flag := next((flag for flag in _READS if word.startswith(flag)), None):
            forced.append(word.removeprefix(flag).removeprefix("=") or next(words, ""))
            rest += [flag, forced[-1]]
        else:
            rest.append(word)
    for name in forced:
        if any((folder / name).is_file() for folder in (Path(), *folders)):
            raise InputError(f"a batch would not see a change in '{name}'; #include it in the kernel", "--cflags")
    return shlex.join(rest), folders
