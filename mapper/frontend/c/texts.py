"""Collect the files that a kernel's lines refer to: its own, and the headers from which code was inlined."""

import os
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from mapper.frontend.kernel import Source
from mapper.ir.cfg import Function
from mapper.ir.ops import Op
from mapper.ir.quotes import Quote, Spot
from mapper.support.errors import InputError
from mapper.support.files import read_text

_DIRECTIVE = re.compile(r'\s*#\s*(?:line\s+)?(\d{1,9})(?:\s+"(.*)"[ \d]*)?\s*$')


def with_texts(code: Function, source: Source, text: str, home: str) -> tuple[Function, tuple[Quote, ...]]:
    """Give the code with short, portable names for headers, and each file's text. `home` defines the kernel."""
    compiled, own = _by_file(text, source.name), os.path.normpath(source.name)
    headers = sorted({spot.file for op in code.ops for spot in op.also} - {""})
    names = _short_names([home, *headers])

    def lines_of(file: str) -> dict[int, str]:
        if file not in compiled and source.folder is not None and (source.folder / file).is_file():
            with suppress(InputError):
                return dict(enumerate(read_text(source.folder / file, is_c=True).rstrip().split("\n"), 1))
        return compiled.get(file, {})

    def renamed(op: Op, _: object) -> Op:
        return replace(op, also=tuple(Spot(names.get(spot.file, ""), spot.line) for spot in op.also))

    first = Quote("" if home == own else names[home], lines_of(home))
    quotes = first, *(Quote(names[header], lines_of(header)) for header in headers)
    return code.rewritten(renamed) if headers else code, quotes


def _by_file(text: str, file: str) -> dict[str, dict[int, str]]:
    """Sort the lines of the compiled text under the file names and the numbers that line directives give them."""
    files: dict[str, dict[int, str]] = defaultdict(dict)
    file, number = os.path.normpath(file), 1
    for line in text.rstrip().split("\n"):
        if found := _DIRECTIVE.match(line):
            file, number = os.path.normpath(found[2] or file), int(found[1])
        else:
            files[file][number], number = line, number + 1
    return files


def _short_names(files: list[str]) -> dict[str, str]:
    """Give each file its own name, after as many folders as tell it from the others."""
    names: dict[str, str] = {}
    for depth in range(max(len(PurePath(file).parts) for file in files), 0, -1):
        tails = {file: "/".join(PurePath(file).parts[-depth:]) for file in files}
        uses = Counter(tails.values())
        names |= {file: tail for file, tail in tails.items() if uses[tail] == 1}
    return {file: names.get(file, file) for file in files}
