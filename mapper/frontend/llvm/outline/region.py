"""The blocks of a loop's statement: the loop, what `for` does before it, and what leads to a `break` or a `return`."""

import re
from dataclasses import dataclass

from mapper.frontend.llvm.debug import Debug
from mapper.frontend.llvm.listing import LOCAL, RESULT, Blocks, flow_of, result_of, successors
from mapper.frontend.llvm.outline.finding import Extent, SourceLoop
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError

Edge = tuple[str, str]


@dataclass(frozen=True)
class Region:
    blocks: Blocks  # all that the function can reach
    start: str
    inside: list[str]
    exits: list[Edge]

    @property
    def instructions(self) -> list[str]:
        return [each for label in self.inside for each in self.blocks[label]]

    @property
    def rest(self) -> list[str]:
        inside = set(self.inside)
        return [each for label, block in self.blocks.items() if label not in inside for each in block]


class Statement:
    """The text of a loop in the source. Without an extent, nothing is known to stand within it."""

    def __init__(self, debug: Debug, file: str, extent: Extent | None) -> None:
        self.debug, self.file, self.extent = debug, file, extent

    def holds(self, instruction: str) -> bool | None:
        """Say whether an instruction stands within the statement. Give None if it has no location."""
        if self.extent is None:
            return False
        place = self.debug.place(self.debug.attached(instruction), self.file)
        return place and self.extent[0] <= place <= self.extent[1]

    def holds_all(self, block: list[str]) -> bool:
        verdicts = [self.holds(each) for each in block]
        return False not in verdicts and (True in verdicts or len(block) == 1) and not block[-1].startswith("ret ")


def region_of(loop: SourceLoop, statement: Statement) -> Region:
    """Grow the region from the statement's start, and then drop the blocks that are also entered from outside."""
    blocks, entry = loop.function.blocks, next(iter(loop.function.blocks))
    reachable = flow_of(blocks).reachable([entry])
    blocks = {label: block for label, block in blocks.items() if label in reachable}
    for label in [label for label, block in blocks.items() if block[-1].startswith("ret ")]:
        _split(blocks, label, len(blocks[label]) - 1)
    start = _start(blocks, loop.header, statement)
    body, inside = loop.function.loops[loop.header][1], {start}
    waiting = [start]
    for label in waiting:
        checkpoint()
        for target in successors(blocks[label]):
            is_above = target != loop.header and start in successors(blocks[target])
            if target not in inside and (target in body or (not is_above and statement.holds_all(blocks[target]))):
                inside.add(target)
                waiting.append(target)
    flow = flow_of(blocks)
    while shared := [x for x in inside - {start} if any(source not in inside for source in flow.predecessors(x))]:
        if body.intersection(shared):
            raise InputError("this loop is entered in its middle, and cannot be mapped alone", line=loop.lines[0])
        inside.difference_update(shared)
    ordered = [label for label in blocks if label in inside]
    exits = [(label, target) for label in ordered for target in flow.successors(label) if target not in inside]
    return Region(blocks, start, ordered, exits)


def _start(blocks: Blocks, header: str, statement: Statement) -> str:
    """Split off the statement's first instructions."""
    parents, label = flow_of(blocks).immediate_dominators(next(iter(blocks))), header
    while parents.get(label, label) != label and statement.holds(blocks[parents[label]][-1]):
        label = parents[label]
        verdicts = [statement.holds(each) for each in blocks[label]]
        before = max((n for n, verdict in enumerate(verdicts) if verdict is False), default=-1)
        first = verdicts.index(True, before + 1)
        if before >= 0 or label == next(iter(blocks)) or not statement.holds(blocks[parents[label]][-1]):
            return _split(blocks, label, max(first, len(phis(blocks[label]))))
    return label


def _split(blocks: Blocks, label: str, position: int) -> str:
    later, block = f"%mapper.block.{len(blocks)}", blocks[label]
    blocks[label], blocks[later] = [*block[:position], f"br label {later}"], block[position:]
    for target in successors(block):
        blocks[target] = [x.replace(f", {label} ]", f", {later} ]") for x in blocks[target]]
    return later


def phis(block: list[str]) -> list[str]:
    return [each for each in block if re.match(rf"{RESULT.pattern}phi ", each)]


def operands_of(instruction: str) -> list[str]:
    """List the local names that an instruction uses. Labels and the names of types are among them."""
    return LOCAL.findall(instruction.removeprefix(result_of(instruction)))
