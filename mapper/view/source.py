"""The source as the report shows it: each line with the ops that come from it."""

from collections import defaultdict
from dataclasses import dataclass

from mapper.ir.ops import Op
from mapper.ir.quotes import Spot
from mapper.result.phrases import place
from mapper.result.result import Result


@dataclass(frozen=True)
class SourceLine:
    key: str  # identifies the line within the page
    number: int
    text: str
    place: str  # where the line is, in words
    ops: list[Op]
    is_blocked: bool


@dataclass(frozen=True)
class SourceFile:
    name: str
    lines: list[SourceLine]


def source_of(result: Result) -> list[SourceFile]:
    """Give the files that any op comes from. A result that was stored without its source has none."""
    ops, blocked = defaultdict(list), set(result.explanation.blocked)
    for op in result.graph.ops:
        for spot in op.spots:
            ops[spot].append(op)

    def line(index: int, spot: Spot, text: str) -> SourceLine:
        is_blocked = any(op.id in blocked for op in ops[spot])
        return SourceLine(f"{index}-{spot.line}", spot.line, text, place(result, spot), ops[spot], is_blocked)

    files = []
    for index, quote in enumerate(result.quotes):
        name = quote.file if index > 0 else ""  # a spot in the kernel's own file, which is the first, has no name
        lines = [line(index, Spot(name, number), text) for number, text in quote.lines.items()]
        files.append(SourceFile(quote.file, lines))
    return [file for file in files if any(each.ops for each in file.lines)]
