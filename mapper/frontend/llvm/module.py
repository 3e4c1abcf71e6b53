"""Reducing the kernel to plain instructions, with its helpers inlined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import networkx as nx

from mapper.frontend.llvm.binding import inline_and_promote, parsed
from mapper.frontend.llvm.debug import Debug
from mapper.frontend.llvm.listing import RESULT, Definition, Listing
from mapper.frontend.llvm.outline.function import NUMBERED
from mapper.frontend.llvm.selection import Selection
from mapper.ir.quotes import Spot
from mapper.support import limits
from mapper.support.deadline import checkpoint

_GLOBALS = ("function", "global_variable", "global_alias")


@dataclass(frozen=True)
class Value:
    """An operand: `%name` for an argument, an instruction or a block, and else a constant with its type."""

    text: str
    type: str


@dataclass(frozen=True)
class Instruction:
    name: str
    opcode: str
    type: str
    operands: tuple[Value, ...]
    incoming: tuple[str, ...]  # the blocks of a phi
    text: str  # from the opcode on
    line: int
    also: tuple[Spot, ...] = ()  # if it was inlined: its line in a header, and the calls

    @property
    def callee(self) -> str:
        return self.operands[-1].text.removeprefix("ptr @").strip('"') if self.opcode == "call" else ""


@dataclass(frozen=True)
class Routine:
    name: str
    parameters: tuple[Value, ...]
    result: str
    head: str  # the `define` line
    line: int
    blocks: dict[str, list[Instruction]]
    module_text: str
    file: str  # the C file that lines refer to; empty if they refer to the IR

    @property
    def from_c(self) -> bool:
        """Whether mapper compiled it, and so without optimisation."""
        return bool(self.file)

    @cached_property
    def flow(self) -> "nx.DiGraph[str]":
        blocks = self.blocks
        flow: nx.DiGraph[str] = nx.DiGraph()
        flow.add_nodes_from(blocks)
        flow.add_edges_from((name, x.text) for name in blocks for x in blocks[name][-1].operands if x.text in blocks)
        return flow

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks.values() for instruction in block)


def read_routine(selection: Selection, ir: str) -> Routine:
    """Lines are those of the C source if there is one, and else those of `ir`."""
    with parsed(_with_lasting_loops(selection.text)) as module:
        if selection.text.count("\ndefine ") > 1 or " = alloca " in selection.text:
            inline_and_promote(module)
        return _routine(module, selection, ir)


def _with_lasting_loops(text: str) -> str:
    """LLVM drops a loop's metadata if it tells only where the loop stands."""
    tags = set(re.findall(r"!llvm\.loop (!\d+)", text))
    return re.sub(r"(?m)^(!\d+) = distinct .*(?=}$)", lambda x: x[0] + ', !{!"mapper.loop"}' * (x[1] in tags), text)


def _routine(module: Any, selection: Selection, ir: str) -> Routine:
    """llvmlite shows operands and types, but each question is slow. The rest is read from the text."""
    function, listing = module.get_function(selection.name), Listing(str(module))
    printed = next(each for each in listing.functions.values() if each.name == selection.name)
    _refuse_too_large(printed)
    texts, lines = printed.instructions, _Lines(listing.debug, selection, ir)
    blocks = {block: list(block.instructions) for block in function.blocks}
    values: dict[Any, Value] = {}
    for local in (*function.arguments, *blocks, *(each for block in blocks.values() for each in block)):
        checkpoint()
        values[local] = Value(f"%{len(values)}", str(local.type))

    def operand(value: Any) -> Value:
        if (known := values.get(value)) is None:
            is_global = value.value_kind.name in _GLOBALS
            known = values[value] = Value(f"ptr @{_symbol(value.name)}" if is_global else str(value), str(value.type))
        return known

    def instruction(each: Any, text: str) -> Instruction:
        checkpoint()
        own, rest = values[each], text[found.end() :] if (found := RESULT.match(text)) else text
        opcode = re.sub(r"^(must|no)?tail ", "", rest).partition(" ")[0].rstrip(",")
        incoming = tuple(values[block].text for block in each.incoming_blocks) if opcode == "phi" else ()
        operands = tuple(map(operand, each.operands))
        return Instruction(own.text, opcode, own.type, operands, incoming, rest, lines.of(text), lines.also(text))

    first_line = lines.of(printed.head)
    bodies = {
        values[block].text: _without_invoke([instruction(each, next(texts)) for each in body])
        for block, body in blocks.items()
    }
    return Routine(
        selection.name,
        tuple(map(operand, function.arguments)),
        str(function.global_value_type.get_function_return()),
        printed.head,
        first_line,
        bodies,
        listing.text,
        selection.file,
    )


def _symbol(name: str) -> str:
    """Spell a global's name as LLVM prints it."""
    if re.fullmatch(r"[-\w.$]+", name, re.ASCII):
        return name
    return '"' + re.sub(r'["\\]', lambda found: f"\\{ord(found[0]):02X}", name) + '"'


def _without_invoke(block: list[Instruction]) -> list[Instruction]:
    """An invoke is a call and a jump. Nothing that maps can throw, so its other way out is never taken."""
    *body, last = block
    if last.opcode != "invoke":
        return block
    *arguments, following, _, callee = last.operands
    call = replace(last, opcode="call", operands=(*arguments, callee))
    return [*body, call, replace(last, opcode="br", type="void", operands=(following,))]


def _refuse_too_large(function: Definition) -> None:
    """What is sure to pass a limit later is refused before the slow part."""
    limits.enforce("the number of blocks", len(function.blocks), limits.BLOCKS)
    accesses = len(re.findall(r"(?m)^  (?:store|\S+ = load) ", function.text))
    limits.enforce("the number of ops that load or store", accesses, limits.OPS)


class _Lines:
    def __init__(self, debug: Debug, selection: Selection, ir: str) -> None:
        self.debug, self.file = debug, selection.file
        self.by_text: dict[str, int] = {}
        self.inlined: tuple[Spot, ...] = ()
        start = None if self.file else re.search(rf'(?m)^define .*@"?{re.escape(selection.symbol)}"?\(', ir)
        self.last = first = ir.count("\n", 0, start.start()) + 1 if start else 0
        for number, line in enumerate(ir[start.start() :].split("\n") if start else (), first):
            self.by_text.setdefault(self._key(line), number)

    def of(self, text: str) -> int:
        """An instruction that has no line of its own takes that of the one before."""
        if not self.file:
            self.last = self.by_text.get(self._key(text.replace(NUMBERED, "%"))) or self.last
        elif place := self.debug.place(self.debug.attached(text), self.file):
            self.last = place.line
        return self.last

    def also(self, text: str) -> tuple[Spot, ...]:
        if self.file and (spots := tuple(self.debug.spots(self.debug.attached(text), self.file))):
            self.inlined = spots if spots[1:] else ()
        return self.inlined

    @staticmethod
    def _key(text: str) -> str:
        return " ".join(re.findall(r"[%@][\w.]+", text))
