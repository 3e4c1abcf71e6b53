"""The kernel's instructions as plain values, once its helpers are inlined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from mapper.frontend.llvm.binding import inline_and_promote
from mapper.frontend.llvm.debug import Debug
from mapper.frontend.llvm.listing import NUMBERED, Definition, Listing, result_of
from mapper.ir.quotes import Spot
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph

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
    """The function that is mapped, with nothing left to inline."""

    name: str
    parameters: tuple[Value, ...]
    result: str
    head: str  # the `define` line
    line: int
    blocks: dict[str, list[Instruction]]
    listing: Listing  # of its module
    file: str  # the C file that lines refer to; empty if they refer to the IR

    @cached_property
    def flow(self) -> Digraph[str]:
        targets = {
            name: [x.text for x in block[-1].operands if x.text in self.blocks] for name, block in self.blocks.items()
        }
        return Digraph.of(targets)

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks.values() for instruction in block)


def read_routine(module: Any, listing: Listing, name: str, lines: "Lines") -> Routine:
    """Inline a function's helpers, and read it. `listing` is the module as it stands.

    llvmlite shows operands and types, but no flags, alignments or metadata. Those are read from the printed text.
    """
    if len(listing.functions) > 1 or " = alloca " in listing.text:
        inline_and_promote(module)
        listing = Listing(str(module))
    function = module.get_function(name)
    printed = next(each for each in listing.functions.values() if each.name == name)
    _refuse_too_large(printed)
    blocks = {block: list(block.instructions) for block in function.blocks}
    values: dict[Any, Value] = {}
    for local in (*function.arguments, *blocks, *(each for block in blocks.values() for each in block)):
        checkpoint()
        values[local] = Value(f"%{len(values)}", str(local.type))

    def operand(value: Any) -> Value:
        if value not in values:
            text = f'ptr @"{_escaped(value.name)}"' if value.value_kind.name in _GLOBALS else str(value)
            values[value] = Value(text, str(value.type))
        return values[value]

    def instruction(each: Any, text: str) -> Instruction:
        checkpoint()
        own, opcode, operands = values[each], each.opcode, tuple(map(operand, each.operands))
        incoming = tuple(values[block].text for block in each.incoming_blocks) if opcode == "phi" else ()
        rest = text.removeprefix(f"{result_of(text)} = ")
        return Instruction(own.text, opcode, own.type, operands, incoming, rest, *lines.of(text, listing.debug))

    first_line, _ = lines.of(printed.head, listing.debug)
    texts = printed.instructions
    bodies = {
        values[block].text: _without_invoke([instruction(each, next(texts)) for each in body])
        for block, body in blocks.items()
    }
    parameters, result = tuple(map(operand, function.arguments)), str(function.global_value_type.get_function_return())
    return Routine(name, parameters, result, printed.head, first_line, bodies, listing, lines.file)


def _escaped(name: str) -> str:
    return re.sub(r'["\\]', lambda found: f"\\{ord(found[0]):02X}", name)


def _without_invoke(block: list[Instruction]) -> list[Instruction]:
    """Make an invoke a call and a jump. Nothing that can be mapped throws, so its other way out is never taken."""
    *body, last = block
    if last.opcode != "invoke":
        return block
    *arguments, following, _, callee = last.operands
    call = replace(last, opcode="call", operands=(*arguments, callee))
    return [*body, call, replace(last, opcode="br", type="void", operands=(following,))]


def _refuse_too_large(function: Definition) -> None:
    """Refuse what is sure to exceed a limit later, before the slow reading of its operands."""
    limits.enforce("the number of blocks", len(function.blocks), limits.BLOCKS)
    accesses = len(re.findall(r"(?m)^  (?:store|\S+ = load) ", function.text))
    limits.enforce("the number of ops that load or store", accesses, limits.OPS)


class Lines:
    """Gives the instructions their lines, in order. One that has no line of its own takes that of the one before."""

    def __init__(self, file: str, ir: str, symbol: str) -> None:
        """Take lines from the debug info for a C `file`. Without one, take them from the function `symbol` in `ir`."""
        self.file, self._last = file, 0
        self._inlined: tuple[Spot, ...] = ()
        self._by_names: dict[str, int] = {}
        if not file and (start := re.search(rf'(?m)^define .*@"?{re.escape(symbol)}"?\(', ir)):
            self._last = ir.count("\n", 0, start.start()) + 1
            for number, line in enumerate(ir[start.start() :].split("\n"), self._last):
                self._by_names.setdefault(_names_in(line), number)

    def of(self, text: str, debug: Debug) -> tuple[int, tuple[Spot, ...]]:
        """Give an instruction's line and, if it was inlined, all the places that it came through."""
        if not self.file:
            self._last = self._by_names.get(_names_in(text.replace(NUMBERED, "%")), self._last)
        elif spots := tuple(debug.spots(debug.attached(text), self.file)):
            self._inlined = spots if len(spots) > 1 else ()
            if place := debug.place(debug.attached(text), self.file):
                self._last = place.line
        return self._last, self._inlined


def _names_in(text: str) -> str:
    """Give the names that a line mentions. They are the same in the user's text and as LLVM prints it."""
    return " ".join(re.findall(r"[%@][\w.]+", text))
