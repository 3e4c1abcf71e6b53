"""Find what crosses a region's border: its live-ins and its live-outs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from mapper.frontend.llvm.debug import Debug, Node, unescaped
from mapper.frontend.llvm.listing import NAME, Blocks, Definition, flow_of, result_of, successors
from mapper.frontend.llvm.outline.points_to import PointsTo
from mapper.frontend.llvm.outline.region import Region, Statement, operands_of, phis
from mapper.support.deadline import checkpoint

_SCALAR = r"i\d+|float|double|ptr"
_OPENING = rf"(?:%{NAME} = (?P<load>load)|store)(?: volatile)?"
_ACCESS = re.compile(rf"{_OPENING} (?P<type>{_SCALAR})\b(?P<value>.*), ptr (?P<address>%{NAME})(?:,|$)")


@dataclass(frozen=True)
class Live:
    """A value that a region takes from its function, or leaves for it."""

    value: str  # in the IR
    type: str
    name: str  # for the user
    declared: str = ""  # the debug info's node of the variable's type
    is_variable: bool = False  # `value` is the address of a scalar, which is passed itself
    is_address: bool = False  # `value` is the address of what was declared, and is passed


class Crossings:
    """The values that go into a region (`ins`) and come out of it (`outs`). A *slot* is a local variable's memory."""

    def __init__(self, function: Definition, region: Region, statement: Statement, types: dict[str, str]) -> None:
        self.region, self.types, self.debug = region, types, statement.debug
        inside, rest = region.instructions, region.rest
        self.made = {result_of(each): each for each in (*rest, *inside)}
        self.points_to = PointsTo([*rest, *inside], types)
        self.declarations = _declarations(function, self.debug)
        defined = {result_of(each) for each in inside}
        used_outside = {x for each in rest for x in operands_of(each)}
        read = {x for each in inside for x in operands_of(each) if x in types and x not in defined}
        own = {x for x, (_, place) in self.declarations.items() if statement.holds(f"!dbg {place}")}
        slots = {x for x in read if re.search(r"= alloca [^%]*(%\S+)?[^%]*$", self.made.get(x, ""))}
        temporaries = slots - self.declarations.keys() - used_outside
        self.locals = [x for x in types if x in slots and (x in own or x in temporaries)]  # they move into the loop
        read.difference_update(self.locals)
        self.scalars = self._scalars(read & slots, read)
        outs, needed = self._liveness()
        self.ins = [self.live(x) for x in types if x in read and (x in needed or x not in self.scalars)]
        self.outs = [self.live(x) for x in types if x in outs or (x in defined and x in used_outside)]

    def _scalars(self, slots: set[str], read: set[str]) -> dict[str, str]:
        """Find the variables that the region only loads and stores, and has no other pointer to, with their types."""
        allocas = {x: re.search(rf"= alloca ({_SCALAR})(, align|$)", self.made[x]) for x in sorted(slots)}
        found = {x: alloca[1] for x, alloca in allocas.items() if alloca}
        pointed_to = {y for x in read for y in self.points_to.holds[x] | (self.points_to.of(x) - {x})}
        taken = _address_taken(self.region.instructions, found) | pointed_to
        return {x: type for x, type in found.items() if x not in taken}

    def _liveness(self) -> tuple[set[str], set[str]]:
        """Find the scalars that the region sets for the rest of the function, and those whose value it needs."""
        region, accesses = self.region, map(_ACCESS.match, self.region.instructions)
        stored = {found["address"] for found in accesses if found and not found["load"]} & set(self.scalars)
        escaped = _address_taken(region.rest, self.scalars)
        live = _live_at_starts(region.blocks, {})
        at_exits = {target: (live[target] | escaped) & stored for _, target in region.exits}
        needed = _live_at_starts({label: region.blocks[label] for label in region.inside}, at_exits)
        return set().union(*at_exits.values()), needed[region.start]

    def live(self, value: str) -> Live:
        variable, place = self.declarations.get(value, ({}, ""))
        loaded = _ACCESS.match(self.made.get(value, ""))
        if not variable and loaded and loaded["address"] in self.declarations:  # such as the length of an array's rows
            variable = self.declarations[loaded["address"]][0]
            name = unescaped(variable.get("name", ""))
            if name != "this":
                name += f" as it was on line {self._line(value)}"
            return Live(value, self.types[value], name, variable.get("type", ""))
        name = unescaped(variable.get("name", "")) or self._nameless(value)
        if value in self.scalars:
            return Live(value, self.scalars[value], name, variable.get("type", ""), is_variable=True)
        return Live(value, self.types[value], name, variable.get("type", ""), is_address=bool(place))

    def _nameless(self, value: str) -> str:
        returned = {x for each in self.region.rest if each.startswith("ret ") for x in operands_of(each)}
        loaded_from = {x for each in returned for x in operands_of(self.made.get(each, ""))}
        if value in returned or (value in self.scalars and value in loaded_from):
            return "the function's result"
        return f"{value} of line {self._line(value)}" if self._line(value) else value

    def _line(self, value: str) -> str:
        return self.debug.attached(self.made.get(value, "")).get("line", "")


def _declarations(function: Definition, debug: Debug) -> dict[str, tuple[Node, str]]:
    """Give each value's variable, and the location of its declaration if the value is the variable's address."""
    found = re.findall(rf"#dbg_(declare|value)\(\S+ (%{NAME}), (!\d+), !DIExpression\(\), (!\d+)\)", function.text)
    return {value: (debug.node(tag), at if kind == "declare" else "") for kind, value, tag, at in reversed(found)}


def _address_taken(instructions: list[str], scalars: Mapping[str, str]) -> set[str]:
    taken: set[str] = set()
    for each in instructions:
        access = _ACCESS.match(each)
        besides_address = access["value"] if access and scalars.get(access["address"]) == access["type"] else each
        taken.update(operands_of(besides_address))
    return taken & set(scalars)


def _live_at_starts(blocks: Blocks, beyond: Mapping[str, set[str]]) -> dict[str, set[str]]:
    """Find the addresses that may be loaded before they are stored to. `beyond` has them for the blocks left out."""
    live = {**beyond, **{label: set() for label in blocks}}
    stored: dict[str, set[str]] = {label: set() for label in blocks}
    for label, block in blocks.items():
        for access in filter(None, map(_ACCESS.match, block[len(phis(block)) :])):
            if access["address"] not in stored[label]:
                (live if access["load"] else stored)[label].add(access["address"])
    flow, waiting = flow_of(blocks), list(blocks)
    while waiting:
        checkpoint()
        label = waiting.pop()
        if new := set().union(*(live[x] for x in successors(blocks[label]))) - stored[label] - live[label]:
            live[label] |= new
            waiting += flow.predecessors(label)
    return live
