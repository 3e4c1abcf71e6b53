"""Find the loops whose iterations the source promises to be independent, and the local arrays that this leaves out.

A promise comes from a pragma of C, or from `llvm.loop.parallel_accesses`. In mapper's reading every local array has one
place for the whole run. So an array of which the source gives each iteration or thread a copy is *private*: the
iterations do meet in it. A promise is dropped wherever the private memory cannot be told from the rest.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mapper.frontend.llvm.debug import Node, tag_of
from mapper.frontend.llvm.directives import Directive, LoopPlace
from mapper.frontend.llvm.memory import is_bulk, is_comparison
from mapper.frontend.llvm.routine import Instruction, Routine
from mapper.frontend.llvm.structs import RETURNED
from mapper.ir.cfg import Promise
from mapper.ir.loops import natural_loops
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph

_PARALLEL = '!"llvm.loop.parallel_accesses"'
_AGGREGATES = re.compile(r"DW_TAG_(array|structure|class|union)_type")
_ALIASES = re.compile(r"DW_TAG_(typedef|const_type|volatile_type|restrict_type)")


class _Doubt(Exception):
    """The reason why a promise is dropped."""


@dataclass(frozen=True)
class _Loop:
    header: str
    latch: str  # the text of a branch back to the header, which has the loop's metadata
    instructions: list[Instruction]
    extent: list[Node]  # the locations at which its statement begins and ends


class _Passage(NamedTuple):
    """Lines of one function that a loop runs."""

    function: str  # its tag in the debug info
    file: str
    lines: range


class Promises:
    def __init__(self, routine: Routine, labels: Mapping[str, int], arrays: Mapping[str, str], is_whole: bool) -> None:
        """`labels` are mapper's for the blocks, and `arrays` its names for the results of `alloca`.

        `is_whole` is false if only one loop of a function is mapped, whose local arrays have then become arguments.
        """
        self.routine, self.labels, self.arrays, self.is_whole = routine, labels, arrays, is_whole
        self.debug = routine.listing.debug
        self.by_header: dict[int, Promise] = {}
        self.notes: list[str] = []

    def read(self, directives: Sequence[Directive]) -> None:
        for directive in directives:
            checkpoint()
            try:
                self._read_pragma(directive, directives)
            except _Doubt as doubt:
                of_file = "" if directive.file == self.routine.file else f" of {directive.file}"
                pragma = f"'#pragma {directive.text[:100]}' on line {directive.line}{of_file}"
                self.notes.append(f"{pragma} has no effect: {doubt}.")
        for loop in self._loops if _PARALLEL in self.routine.listing.text else ():
            try:
                self._read_metadata(loop, directives)
            except _Doubt as doubt:
                line = self.routine.blocks[loop.header][-1].line
                self.notes.append(f"The promise that the loop on line {line} is parallel has no effect: {doubt}.")

    @cached_property
    def _loops(self) -> list[_Loop]:
        """The loops in the order of their headers, which is that of the source."""
        blocks = self.routine.blocks
        found = natural_loops(self.routine.flow, next(iter(blocks)))
        loops = []
        for header in (name for name in blocks if name in found and name in self.labels):
            latches, body = found[header]
            latch = max((blocks[each][-1].text for each in latches), key=lambda text: "!llvm.loop" in text)
            instructions = [each for name in blocks if name in body for each in blocks[name]]
            loops.append(_Loop(header, latch, instructions, self.debug.extent(latch)))
        return loops

    def _read_pragma(self, directive: Directive, directives: Sequence[Directive]) -> None:
        copies = (
            [self._loops_at(place) for place in directive.loops] if directive.promises or directive.obstacle else []
        )
        for call in copies[0] if copies else ():
            if directive.obstacle:
                raise _Doubt(directive.obstacle)
            nest = [each[call] for each in copies if call in each]
            private = self._private(nest[0], directive, directives)
            vectorised = self.labels[nest[-1].header] if directive.promises == "vectors" else None
            for loop in nest:
                if vectorised is None or self.labels[loop.header] not in self.by_header:
                    self.by_header[self.labels[loop.header]] = Promise(private, vectorised)

    def _loops_at(self, place: LoopPlace) -> dict[str, _Loop]:
        """Find a loop statement's copies, by the call through which each was inlined."""
        on_line: dict[str, list[_Loop]] = defaultdict(list)
        for loop in (loop for loop in self._loops if loop.extent):
            start = loop.extent[0]
            if (self.debug.file(start), int(start["line"])) == (place.file, place.line):
                on_line[start.get("inlinedAt", "")].append(loop)
        if any(len(loops) != place.total for loops in on_line.values()):
            raise _Doubt("its loop cannot be told from the others that begin on the same line")
        return {call: loops[place.earlier] for call, loops in on_line.items()}

    def _read_metadata(self, loop: _Loop, directives: Sequence[Directive]) -> None:
        """As in LLVM, a loop is parallel if each of its accesses is in one of the groups that it lists."""
        properties = self.debug.members(tag_of(loop.latch, "llvm.loop"))
        listed = (tag for tag in properties if self.debug.texts.get(tag, "").startswith(_PARALLEL))
        groups = {group for tag in listed for group in self.debug.members(tag)}
        if not groups:
            return
        for each in loop.instructions:
            if each.opcode in ("load", "store") or is_bulk(each) or is_comparison(each):
                own = tag_of(each.text, "llvm.access.group") if "!llvm.access.group" in each.text else ""
                if groups.isdisjoint([own, *self.debug.members(own)]):
                    raise _Doubt(f"it leaves out the access on line {each.line}")
        self.by_header[self.labels[loop.header]] = Promise(self._private(loop, None, directives))

    def _private(self, loop: _Loop, own: Directive | None, directives: Sequence[Directive]) -> tuple[str, ...]:
        """Name the local arrays that a loop's promise leaves out. Raise `_Doubt` if that does not make it safe."""
        if any(re.match(r"(load|store) (atomic|volatile)", each.text) for each in loop.instructions):
            raise _Doubt("the loop has an atomic or volatile access")
        passages = self._passages(loop) if directives and loop.extent else []
        pragmas = [(each, passage) for each in directives for passage in passages if _lies_in(each, passage)]
        if ordering := next((each for each, _ in pragmas if each.synchronises), None):
            raise _Doubt(f"'#pragma {ordering.text[:100]}' may order the loop's iterations")
        if own and own.is_in_region and not self.is_whole:
            raise _Doubt("with one loop mapped alone, the arrays that each thread declares are arguments")
        if own and own.promises == "any order" and " thread_local" in self.routine.listing.text:
            raise _Doubt("each thread has its own copy of a thread-local variable")
        if own:
            pragmas.append((own, passages[0]))
        copied = [self._is_aggregate(name, passage.function) for each, passage in pragmas for name in each.private]
        # An optimiser may have copied a loop's body, so in the user's own IR an array may be used outside its scope.
        all_are_private = any(copied) or bool(own and own.is_in_region) or not self.routine.file
        private = [name for name in self.arrays if all_are_private or self._is_declared_in(name, loop)]
        if any(_gives_away(each, self._pointers[name]) for name in private for each in self.routine.instructions):
            raise _Doubt("the address of a local array is stored, or made an integer")
        return tuple(self.arrays[name] for name in private)

    def _passages(self, loop: _Loop) -> list[_Passage]:
        """Give the loop's own lines, and then those of each helper, from its beginning to the last that is run."""
        start, end = loop.extent[0], loop.extent[-1]
        last_lines: dict[str, int] = defaultdict(int)
        for instruction in loop.instructions:
            node = self.debug.attached(instruction.text)
            while node and node.get("inlinedAt") != start.get("inlinedAt"):
                function = self._function_of(node)
                last_lines[function] = max(last_lines[function], int(node.get("line", 0)))
                node = self.debug.node(node.get("inlinedAt", ""))
        passages = [_Passage(self._function_of(start), self.debug.file(start), _through(start, int(end["line"])))]
        for function, last in last_lines.items():
            node = self.debug.node(function)
            passages.append(_Passage(function, self.debug.file(node), _through(node, last)))
        return passages

    def _function_of(self, node: Node) -> str:
        tag = node.get("scope", "")
        while tag and "spFlags" not in self.debug.node(tag):
            tag = self.debug.node(tag).get("scope", "")
        return tag

    def _is_aggregate(self, name: str, function: str) -> bool:
        """Say whether a private variable is an array or a struct. Raise `_Doubt` if it may lie in any other memory."""
        doubt = _Doubt(f"'{name[:60]}' is private, but is not known to be a local variable")
        named = (self.debug.node(tag) for tag, text in self.debug.texts.items() if text.startswith(f'name: "{name}"'))
        variables = [node for node in named if self._function_of(node) == function]
        if not variables or any("isDefinition" in each for each in variables):  # only a static variable has that
            raise doubt
        is_aggregate = False
        for variable in variables:
            type = self.debug.node(variable.get("type", ""))
            while _ALIASES.fullmatch(type.get("tag", "")):
                type = self.debug.node(type.get("baseType", ""))
            if "reference" in type.get("tag", ""):
                raise doubt
            if _AGGREGATES.fullmatch(type.get("tag", "")):
                is_aggregate = True
                if "arg" in variable or not self.is_whole or RETURNED in self.routine.head:
                    raise doubt
        return is_aggregate

    def _is_declared_in(self, array: str, loop: _Loop) -> bool:
        """Say whether a local array may be declared in a loop's body: it is used only once the loop has begun."""
        blocks, entry = self.routine.blocks, next(iter(self.routine.blocks))
        before = self.routine.flow.reachable([entry], avoiding=[loop.header])
        return not any(x.text in self._pointers[array] for name in before for y in blocks[name] for x in y.operands)

    @cached_property
    def _pointers(self) -> dict[str, set[str]]:
        """By local array, the values that may point into it."""
        derived = (each for each in self.routine.instructions if each.type == "ptr" and each.opcode != "load")
        derivations = Digraph(edges=((operand.text, each.name) for each in derived for operand in each.operands))
        return {array: derivations.reachable([array]) for array in self.arrays}


def _through(first: Node, last: int) -> range:
    return range(int(first.get("line", 0)), last + 1)


def _lies_in(directive: Directive, passage: _Passage) -> bool:
    return directive.file == passage.file and directive.line in passage.lines


def _gives_away(instruction: Instruction, pointers: set[str]) -> bool:
    """Say whether an instruction puts one of the pointers where it can no longer be followed."""
    given: Iterator[str] = (operand.text for operand in instruction.operands)
    if instruction.opcode == "store":
        return next(given) in pointers
    return instruction.opcode in ("ptrtoint", "ptrtoaddr", "insertvalue") and not pointers.isdisjoint(given)
