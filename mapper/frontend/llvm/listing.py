"""A module as LLVM prints it, taken apart into functions and blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mapper.frontend.brackets import depth_after
from mapper.frontend.llvm.debug import Debug, unescaped
from mapper.ir.loops import natural_loops
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph

NAME = r'(?:"[^"\n]*"|[-\w.$]+)'
LOCAL, GLOBAL = re.compile(rf"%{NAME}"), re.compile(rf"@({NAME})")
RESULT = re.compile(rf"(%{NAME}) = ")

NUMBERED = "%mapper.number."  # LLVM wants numbered values in order, so those of an outlined loop get names

Blocks = dict[str, list[str]]  # by `%label`, a line for each instruction


@dataclass(frozen=True)
class Definition:
    """The text of a function."""

    symbol: str  # as it is printed, in quotes if it needs them
    text: str

    @property
    def name(self) -> str:
        return unescaped(self.symbol.strip('"'))

    @cached_property
    def head(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def is_public(self) -> bool:
        return not re.match(r"define (internal|private|linkonce|weak|available_externally)", self.head)

    @cached_property
    def parameters(self) -> list[str]:
        """The text of each parameter: its type, its attributes, and last its name."""
        return arguments_in(self.head.partition(f"@{self.symbol}(")[2])

    @cached_property
    def blocks(self) -> Blocks:
        one_line_each = re.sub(r"\n(    |  (?=\]))(?!#dbg| *#dbg)", " ", self.text)  # a switch has a line per case
        unnamed = sum(bool(re.search(r"%\d+$", each)) for each in self.parameters)
        blocks: Blocks = {}
        label = f"%{unnamed}"
        for new, instruction in re.findall(rf"(?m)^(?:({NAME}):|  (\S.*))", one_line_each):
            if new:
                label = f"%{new}"
            else:
                blocks.setdefault(label, []).append(instruction)
        return blocks

    @property
    def instructions(self) -> Iterator[str]:
        return (each for block in self.blocks.values() for each in block)

    @cached_property
    def loops(self) -> dict[str, tuple[list[str], set[str]]]:
        """The natural loops by their headers, outer ones first: the branches back to each, and its blocks."""
        checkpoint()
        found = natural_loops(flow_of(self.blocks), next(iter(self.blocks)))
        return {header: ([self.blocks[x][-1] for x in latches], body) for header, (latches, body) in found.items()}


class Listing:
    """A printed module, with its functions and its global variables by their symbols."""

    def __init__(self, text: str) -> None:
        self.text, self.debug = text, Debug(text)
        found = re.finditer(rf"(?m)^define [^@\n]*@({NAME})\(.*\n(?:(?!}}).*\n)*}}", text)
        self.functions = {each[1]: Definition(each[1], each[0]) for each in found}
        self.variables: dict[str, str] = dict(re.findall(rf"(?m)^@({NAME}) = (.*)", text))

    def reached(self, roots: Iterable[str]) -> list[str]:
        """List these symbols, and all that they name, directly or not."""
        reached = list(roots)
        seen = set(reached)
        for symbol in reached:
            checkpoint()
            text = self.functions[symbol].text if symbol in self.functions else self.variables.get(symbol, "")
            new = [each for each in dict.fromkeys(GLOBAL.findall(text)) if each not in seen]
            reached += new
            seen.update(new)
        return reached

    def file(self, function: Definition) -> str:
        return self.debug.file(self.debug.attached(function.head))

    def lines(self, function: Definition) -> range:
        """Give the lines of the source that a function spans."""
        file, tags = self.file(function), set(re.findall(r"!dbg (!\d+)", function.text))
        lines = [place.line for tag in tags if (place := self.debug.place(self.debug.node(tag), file))]
        return range(min(lines), max(lines) + 1) if lines else range(0)


def arguments_in(text: str) -> list[str]:
    """Split the list of a call or a `define` line at its own commas. The text begins after the opening bracket."""
    arguments, start, depth = [], 0, 1
    for found in re.finditer(r'"[^"]*"|[,(\[{<>}\])]', text):
        depth = depth_after(found[0], depth)
        if depth == 0 or (depth == 1 and found[0] == ","):
            arguments.append(text[start : found.start()].strip())
            start = found.end()
        if depth == 0:
            break
    return [each for each in arguments if each]


def result_of(instruction: str) -> str:
    found = RESULT.match(instruction)
    return found[1] if found else ""


def successors(block: list[str]) -> list[str]:
    return re.findall(rf"label (%{NAME})", block[-1])


def flow_of(blocks: Blocks) -> Digraph[str]:
    return Digraph.of({label: successors(block) for label, block in blocks.items()})


def printed(head: str, blocks: Blocks) -> str:
    lines = (f"{label[1:]}:\n" + "".join(f"  {each}\n" for each in block) for label, block in blocks.items())
    return f"{head}\n{''.join(lines)}}}"
