"""Find the loop that begins on a line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mapper.frontend.llvm.choice import the_one
from mapper.frontend.llvm.debug import Position
from mapper.frontend.llvm.listing import Definition, Listing
from mapper.support.errors import InputError

Extent = tuple[Position, Position]


@dataclass(frozen=True)
class SourceLoop:
    function: Definition
    header: str
    lines: range  # any of which names it
    extent: Extent | None = None  # of its statement, in C


def loop_at(listing: Listing, functions: Sequence[Definition], line: int, ir: str | None) -> SourceLoop:
    """Find the loop by a line of `ir`, if the user gave that, and otherwise by a line of the debug info."""
    declared = [loop for each in functions for loop in _in_c(listing, each)]
    loops = declared if ir is None else [loop for each in functions for loop in _in_ir(each, ir)]
    found = [loop for loop in loops if line in loop.lines] or [loop for loop in declared if line in loop.lines]
    if not found:
        nearest = sorted({loop.lines[0] for loop in loops if loop.lines}, key=lambda each: abs(each - line))[:12]
        others = f"loops begin on line {', '.join(map(str, sorted(nearest)))}" if nearest else "there is none"
        where = f" of '{functions[0].name}'" if len(functions) == 1 and not functions[0].name.startswith("_Z") else ""
        raise InputError(f"no loop{where} begins on this line; {others}", line=line)
    the_one(listing, list(dict.fromkeys(loop.function for loop in found)))  # refuses a line of several functions
    return min(found, key=lambda loop: loop.extent[0].column if loop.extent else 0)


def _in_c(listing: Listing, function: Definition) -> Iterator[SourceLoop]:
    debug, file = listing.debug, listing.file(function)
    for header, (latches, _) in function.loops.items():
        ends = [place for latch in latches for node in debug.extent(latch) if (place := debug.place(node, file))]
        if len(ends) > 1:
            yield SourceLoop(function, header, range(min(ends).line, min(ends).line + 1), (min(ends), max(ends)))
        elif places := [x for each in function.blocks[header] if (x := debug.place(debug.attached(each), file))]:
            yield SourceLoop(function, header, range(places[0].line, places[0].line + 1))  # made by `goto`


def _in_ir(function: Definition, ir: str) -> Iterator[SourceLoop]:
    """List the loops as they stand in the user's IR, where any line of a loop's header names it."""
    if opening := re.search(rf"(?m)^\s*define .*@{re.escape(function.symbol)}\(", ir):
        for header in function.loops:
            pattern = re.compile(rf"(?m)^[ \t]*{re.escape(header[1:])}:(?s:.*?)\b(br|switch) ")
            if block := pattern.search(ir, opening.end()):
                first = ir.count("\n", 0, block.start()) + 1
                yield SourceLoop(function, header, range(first, first + block[0].count("\n") + 1))
