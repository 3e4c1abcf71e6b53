"""The source as the report shows it: each line with the ops that come from it."""

from collections import defaultdict
from dataclasses import dataclass

from mapper.ir.ops import Op
from mapper.ir.quotes import Spot
from mapper.result.phrases import place
from mapper.result.result import Result


@dataclass(frozen=True)
class SourceLine:
    key: str  # by which the page knows it
    number: int
    text: str
    place: str  # in words
    ops: list[Op]
    is_blocked: bool


@dataclass(frozen=True)
class SourceFile:
    name: str
    lines: list[SourceLine]


def source_of(result: Result) -> list[SourceFile]:
    """The files that any op comes from. A result that was stored without its source has none."""
    ops, blocked = defaultdict(list), set(result.explanation.blocked)
    for op in result.graph.ops:
        for spot in op.spots:
            ops[spot].append(op)

    def line(index: int, spot: Spot, text: str) -> SourceLine:
        is_blocked = any(op.id in blocked for op in ops[spot])
        return SourceLine(f"{index}-{spot.line}", spot.line, text, place(result, spot), ops[spot], is_blocked)

    files = (
        SourceFile(quote.file, [line(n, Spot(quote.file * (n > 0), at), text) for at, text in quote.lines.items()])
        for n, quote in enumerate(result.quotes)
    )
    return [file for file in files if any(each.ops for each in file.lines)]
