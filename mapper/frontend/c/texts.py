"""Collect the files that a kernel's lines refer to: its own, and the others from which code was inlined."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from mapper.frontend.c.unit import Unit
from mapper.ir.cfg import Function
from mapper.ir.ops import Op
from mapper.ir.quotes import Quote, Spot


def with_texts(code: Function, units: Sequence[Unit], home: str) -> tuple[Function, tuple[Quote, ...]]:
    """Give the code with short, portable names for other files, and each file's text. `home` defines the kernel."""
    others = sorted({spot.file for op in code.ops for spot in op.also} - {""})
    names = _short_names([home, *others])

    def lines_of(file: str) -> dict[int, str]:
        return next((lines for unit in units if (lines := unit.text_of(file))), {})

    def renamed(op: Op, _: object) -> Op:
        return replace(op, also=tuple(Spot(names.get(spot.file, ""), spot.line) for spot in op.also))

    first = Quote("" if any(unit.file == home for unit in units) else names[home], lines_of(home))
    quotes = first, *(Quote(names[file], lines_of(file)) for file in others)
    return code.rewritten(renamed) if others else code, quotes


def _short_names(files: list[str]) -> dict[str, str]:
    """Give each file its own name, after as many folders as tell it from the others."""
    names: dict[str, str] = {}
    for depth in range(max(len(PurePath(file).parts) for file in files), 0, -1):
        tails = {file: "/".join(PurePath(file).parts[-depth:]) for file in files}
        uses = Counter(tails.values())
        names |= {file: tail for file, tail in tails.items() if uses[tail] == 1}
    return {file: names.get(file, file) for file in files}
