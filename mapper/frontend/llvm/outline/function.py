"""Write a region as a function. Live-ins are arguments, and live-outs are returned or stored through further ones."""

import re
from collections.abc import Iterator

from mapper.frontend.llvm.debug import tag_of
from mapper.frontend.llvm.listing import (
    GLOBAL,
    LOCAL,
    NAME,
    NUMBERED,
    Blocks,
    Listing,
    flow_of,
    printed,
    result_of,
    successors,
)
from mapper.frontend.llvm.outline.crossing import Crossings, Live
from mapper.frontend.llvm.outline.finding import SourceLoop
from mapper.frontend.llvm.outline.region import Statement, phis, region_of
from mapper.frontend.llvm.types import scalar_type
from mapper.support.errors import InputError

_ENTRY, _END, _EXIT = "%mapper.entry", "%mapper.end", "%mapper.exit"


def outlined(listing: Listing, loop: SourceLoop, types: list[str], from_c: bool) -> tuple[str, str]:
    """Give the module with the loop in the place of its function, and a note that tells how to call it.

    `types` are those of the function's arguments, and then of its instructions.
    """
    outliner = _Outliner(listing, loop, types, from_c)
    called = listing.reached({x for each in outliner.region.instructions for x in GLOBAL.findall(each)})
    if loop.function.symbol in called:
        raise InputError("recursion cannot be mapped: this loop calls its own function", line=loop.lines[0])
    return outliner.module(), outliner.note()


def _name_of(live: Live) -> str:
    """Spell the attribute by which an argument keeps the name of its variable, if it has one."""
    return f'"mapper.name"="{live.name}" ' if live.name.isidentifier() else ""


class _Outliner:
    def __init__(self, listing: Listing, loop: SourceLoop, types: list[str], from_c: bool) -> None:
        self.listing, self.loop, self.function = listing, loop, (function := loop.function)
        statement = Statement(listing.debug, listing.file(function), loop.extent if from_c else None)
        self.region = region = region_of(loop, statement)
        values = [LOCAL.findall(x)[-1] for x in function.parameters if x != "..."]
        values += map(result_of, function.instructions)
        typed = {value: type for value, type in zip(values, types, strict=True) if value}
        self.crossings = Crossings(function, region, statement, typed)
        self.entries = [x for x in flow_of(region.blocks).predecessors(region.start) if x not in region.inside]
        initial = phis(region.blocks[region.start]) if len(self.entries) > 1 else []
        self.ins = [*self.crossings.ins, *(self.crossings.live(result_of(phi)) for phi in initial)]
        self.continuations = list(dict.fromkeys(map(self._continuation, region.exits)))
        self.outs = list(self.crossings.outs)
        if len(self.continuations) > 1:
            self.outs.append(Live(_EXIT, "i32", "exit", is_variable=True))
        self.stored = self.outs if len(self.outs) > 1 else []
        self.first_tag = 1 + max(map(int, re.findall(r"(?m)^!(\d+) = ", listing.text)), default=0)
        self.nodes: list[str] = []
        if not self.continuations:
            raise InputError("this loop never ends", line=loop.lines[0])
        for each in (*self.ins, *self.outs):
            try:
                scalar_type(each.type)
            except InputError as error:
                raise InputError(f"'{each.name}': {error.cause}", line=loop.lines[0]) from None

    def module(self) -> str:
        head, blocks = self._head(), self._blocks()
        numbered = {x for x in (*self.crossings.types, *self.region.blocks) if x[1:].isdigit()}
        text = LOCAL.sub(lambda x: NUMBERED + x[0][1:] if x[0] in numbered else x[0], printed(head, blocks))
        text = self.listing.text.replace(self.function.text, re.sub(r"(?m)^(?=\d+:)", NUMBERED[1:], text))
        if subprogram := tag_of(self.function.head, "dbg"):
            types = [self._pointer(x.declared) if x.is_address else self._declared(x) for x in self.ins]
            types += [self._pointer(self._declared(x)) for x in self.stored]
            result = self._declared(self.outs[0]) if len(self.outs) == 1 else "null"
            type = self._node(f"!DISubroutineType(types: {self._node('!{' + ', '.join([result, *types]) + '}')})")
            text = re.sub(rf"(?m)^({subprogram} = .*\btype: )!\d+", rf"\g<1>{type}", text)
        return text + "".join(f"!{tag} = {node}\n" for tag, node in enumerate(self.nodes, self.first_tag))

    def note(self) -> str:
        ins = [f"{n}: {each.name}{' (its address)' if each.is_address else ''}" for n, each in enumerate(self.ins)]
        outs = [f"{n}: {each.name}" for n, each in enumerate(self.stored, len(ins))]
        note = f"Only the loop on line {self.loop.lines[0]} is mapped. "
        note += f"Its live-ins are the arguments {', '.join(ins)}. " if ins else "It has no live-in. "
        if outs:
            note += f"Each live-out is stored in the word that a further argument points to, {', '.join(outs)}."
        else:
            note += f"It returns its live-out, {self.outs[0].name}." if self.outs else "It has no live-out but memory."
        if len(self.continuations) > 1:
            ways = (f"{n} for {self._described(way)}" for n, way in enumerate(self.continuations))
            note += f" 'exit' tells where the function goes on: {', '.join(ways)}."
        return note

    def _continuation(self, exit: tuple[str, str]) -> tuple[str, str]:
        """Give where an exit leads, after empty blocks, and where it comes from if a phi there tells that apart."""
        (source, target), seen = exit, set()
        while len(block := self.region.blocks[target]) == len(successors(block)) == 1 and target not in seen:
            seen.add(target)
            source, target = target, successors(block)[0]
        return source if phis(block) else "", target

    def _described(self, way: tuple[str, str]) -> str:
        lines = [line for each in self.region.blocks[way[1]] if (line := self.listing.debug.attached(each).get("line"))]
        return f"line {lines[0]}" if lines and not way[0] else " to ".join(filter(None, way))

    def _head(self) -> str:
        parameters = [f"{each.type} {_name_of(each)}{self._argument(n, each)}" for n, each in enumerate(self.ins)]
        parameters += [f"ptr %mapper.out.{n}" for n, _ in enumerate(self.stored)]
        result = self._extended(self.outs[0]) if len(self.outs) == 1 else "void"
        tail = "".join(re.findall(r" #\d+| !dbg !\d+", self.function.head.rpartition(")")[2]))
        return f"define {result} @{self.function.symbol}({', '.join(parameters)}){tail} {{"

    def _argument(self, position: int, live: Live) -> str:
        return f"%mapper.in.{position}" if live.is_variable or position >= len(self.crossings.ins) else live.value

    def _slot(self, live: Live) -> str:
        return live.value if live.is_variable else f"%mapper.slot.{self.outs.index(live)}"

    def _blocks(self) -> Blocks:
        blocks = {_ENTRY: list(self._entry())} | {label: list(self._block(label)) for label in self.region.inside}
        for n, _ in enumerate(self.continuations):
            record = [f"store i32 {n}, ptr {_EXIT}"] if len(self.continuations) > 1 else []
            blocks[f"{_EXIT}.{n}"] = [*record, f"br label {_END}"]
        end = [f"%mapper.last.{n} = load {x.type}, ptr {self._slot(x)}" for n, x in enumerate(self.outs)]
        end += [f"store {x.type} %mapper.last.{n}, ptr %mapper.out.{n}" for n, x in enumerate(self.stored)]
        return blocks | {_END: [*end, f"ret {self.outs[0].type} %mapper.last.0" if len(self.outs) == 1 else "ret void"]}

    def _entry(self) -> Iterator[str]:
        slots = self.crossings.scalars | {self._slot(each): each.type for each in self.outs}
        yield from (self.crossings.made[each] for each in self.crossings.locals)
        yield from (f"{slot} = alloca {type}" for slot, type in slots.items())
        yield from (f"store {each.type} zeroinitializer, ptr {self._slot(each)}" for each in self.outs)
        yield from (f"store {x.type} %mapper.in.{n}, ptr {x.value}" for n, x in enumerate(self.ins) if x.is_variable)
        yield f"br label {self.region.start}"

    def _block(self, label: str) -> Iterator[str]:
        """Copy a block of the region. Each live-out is stored once it is made, and exits lead to the function's end."""
        *body, terminator = self.region.blocks[label]
        keeps = {x.value: f"store {x.type} {x.value}, ptr {self._slot(x)}" for x in self.outs if not x.is_variable}
        merges = phis(body)
        yield from (self._entered(each, label, n) for n, each in enumerate(merges))
        for n, each in enumerate(body):
            if n >= len(merges):
                yield each
            if result_of(each) in keeps:
                yield keeps[result_of(each)]
        leaving = [edge for edge in self.region.exits if edge[0] == label]
        exits = {edge[1]: f"{_EXIT}.{self.continuations.index(self._continuation(edge))}" for edge in leaving}
        yield re.sub(rf"(?<=label )%{NAME}", lambda target: exits.get(target[0], target[0]), terminator)

    def _entered(self, phi: str, label: str, position: int) -> str:
        """Give the phi one input from the entry, in the place of those from outside the region."""
        pairs = re.findall(rf"\[ ((?:(?! \], \[ ).)*?), (%{NAME}) \]", phi)
        inputs = [(value, source) for value, source in pairs if source in self.region.inside]
        if label == self.region.start:
            first = next(value for value, source in pairs if source == self.entries[0])
            argument = f"%mapper.in.{len(self.crossings.ins) + position}"
            inputs.append((argument if len(self.entries) > 1 else first, _ENTRY))
        return phi.partition("[ ")[0] + ", ".join(f"[ {value}, {source} ]" for value, source in inputs)

    def _extended(self, live: Live) -> str:
        """Spell a result's type, with `signext` if it is narrow and was declared with a sign."""
        if live.type not in ("i8", "i16"):
            return live.type
        node = self.listing.debug.node(live.declared)
        while "baseType" in node:
            node = self.listing.debug.node(node["baseType"])
        return f"signext {live.type}" if node.get("encoding", "").startswith("DW_ATE_signed") else live.type

    def _declared(self, live: Live) -> str:
        if live.declared or live.type == "ptr":
            return live.declared or self._pointer("null")
        size = {"float": "32", "double": "64"}.get(live.type, live.type[1:])
        return self._node(f"!DIBasicType(size: {size})")

    def _pointer(self, base: str) -> str:
        return self._node(f"!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {base or 'null'})")

    def _node(self, text: str) -> str:
        """Add a node to the debug info, and give its tag."""
        self.nodes.append(text)
        return f"!{self.first_tag + len(self.nodes) - 1}"
