"""What the source says of its loops: where each begins, and how pragmas want it unrolled."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from mapper.frontend.llvm.routine import Routine
from mapper.ir.cfg import Function
from mapper.ir.loops import natural_loops
from mapper.support import limits


class SourceLoops:
    def __init__(self, routine: Routine) -> None:
        debug = routine.listing.debug
        self.lines: dict[str, int] = {}  # by header
        self._asked: dict[int, set[int | None]] = defaultdict(set)  # by line, the factor of each loop there
        found = natural_loops(routine.flow, next(iter(routine.blocks)))
        closed = {latch: header for header, (latches, _) in found.items() for latch in latches}  # the innermost
        for latch, header in closed.items():
            branch = routine.blocks[latch][-1].text
            place = next((debug.place(node, routine.file) for node in debug.extent(branch) if routine.file), None)
            line = self.lines.setdefault(header, place.line if place else routine.blocks[header][-1].line)
            if "!llvm.loop" in branch:
                self._asked[line].add(_factor(debug.hints(branch), from_c=bool(routine.file)))

    @property
    def factors(self) -> dict[int, int]:
        given = {line: [each for each in asked if each is not None] for line, asked in self._asked.items()}
        return {line: min(*asked, limits.UNROLL) for line, asked in given.items() if asked}

    def notes(self) -> Iterator[str]:
        for line, factor in self.factors.items():
            if len(self._asked[line]) > 1:
                yield f"Several loops begin on line {line}, and one unroll pragma holds for them all."
            elif factor not in self._asked[line]:
                yield f"The loop on line {line} is unrolled by the limit of {factor}, not as its pragma asks."

    def marked(self, function: Function, labels: dict[str, int]) -> Function:
        """Put each loop's line on the terminator of its header."""
        lines = {labels[header]: line for header, line in self.lines.items() if header in labels}
        blocks = (
            replace(b, ops=(*b.ops[:-1], replace(b.terminator, line=lines[b.label]))) if b.label in lines else b
            for b in function.blocks
        )
        return replace(function, blocks=tuple(blocks))


def _factor(hints: dict[str, int], from_c: bool) -> int | None:
    """Give the unroll factor that hints ask for. In a user's IR, `disable` mostly comes from a flag, and is ignored."""
    for kind in ("unroll", "unroll_and_jam"):
        if hints.keys() & {f"{kind}.count", f"{kind}.full", f"{kind}.enable"}:
            return hints.get(f"{kind}.count", 0)
    return 1 if from_c and hints.keys() & {"unroll.disable", "unroll_and_jam.disable"} else None
