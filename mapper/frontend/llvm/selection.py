"""From a whole module to one that holds the kernel alone: a function, or a loop of one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import networkx as nx

from mapper.frontend.llvm import binding, choice
from mapper.frontend.llvm.listing import GLOBAL, NAME, Definition, Listing
from mapper.frontend.llvm.outline.finding import SourceLoop, loop_at
from mapper.frontend.llvm.outline.function import outlined
from mapper.frontend.llvm.structs import by_pointer
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError


@dataclass(frozen=True)
class Wish:
    function: str | None = None
    loop: int | None = None
    file: str = ""  # the C file that was compiled; empty if the IR is the user's own
    marked: Sequence[int] = ()  # the lines of the loops that a pragma chooses


@dataclass(frozen=True)
class Selection:
    text: str
    name: str
    symbol: str  # what the name was in the whole module
    file: str  # the C file that defines it; empty if the IR is the user's own
    notes: tuple[str, ...] = ()
    loop: int | None = None
    used: tuple[range, ...] = ()  # the lines of the compiled file that are mapped
    unused: tuple[range, ...] = ()  # and those of its other functions


def select(text: str, wish: Wish) -> Selection:
    if not wish.file:
        binding.measure(text)
    listing, ir = Listing(text if wish.file else binding.normalised(text)), None if wish.file else text
    function, loop, notes = _chosen(listing, wish, ir)
    own = Listing(binding.only(listing.text, function.name))
    if loop:
        loop = replace(loop, function=own.functions[function.symbol])
        module, note = outlined(own, loop, bool(wish.file))
        own, notes = Listing(binding.only(module, function.name)), [*notes, note]
    file = wish.file and listing.file(function)
    _check_calls(own, function.symbol, file, ir)
    _refuse_constructed(listing, own, file)
    module, passed = by_pointer(own, own.functions[function.symbol])
    name = choice.plain_name(function)
    if name == function.name or not name.isascii() or name in own.reached([function.symbol]):
        name = function.name
    else:
        module = re.sub(rf"(?<=[@$]){re.escape(function.symbol)}(?![-\w.$])", name, module)
    written = [each for each in listing.functions.values() if wish.file and listing.file(each) == wish.file]
    used = [
        own.lines(own.functions[each.symbol])
        for each in written
        if each.symbol in own.functions and not (loop and each == function)
    ]
    used += [range(loop.lines[0], loop.extent[1].line + 1)] if loop and loop.extent else []
    unused = [
        listing.lines(each) for each in written if each.symbol not in own.functions or (loop and each == function)
    ]
    line = loop.lines[0] if loop else None
    return Selection(module, name, function.symbol, file, (*notes, *passed), line, tuple(used), tuple(unused))


def _chosen(listing: Listing, wish: Wish, ir: str | None) -> tuple[Definition, SourceLoop | None, list[str]]:
    if wish.function is None:
        among = [
            each
            for each in choice.own_functions(listing, wish.file)
            if not wish.file or listing.file(each) == wish.file
        ]
    else:
        among = choice.named(listing, wish.file, wish.function)
    marked = [line for line in wish.marked if any(line in listing.lines(each) for each in among)]
    if wish.loop is None and len(marked) > 1:
        cause = f"pragmas choose several loops (lines {', '.join(map(str, marked))}); choose one with --loop LINE"
        raise InputError(cause, line=marked[1])
    if line := wish.loop or next(iter(marked), None):
        loop = loop_at(listing, among, line, ir)
        return loop.function, loop, []
    if wish.function is not None:
        return choice.the_one(listing, among), None, []
    function, notes = choice.the_kernel(listing, wish.file)
    return function, None, notes


def _check_calls(listing: Listing, kernel: str, file: str, ir: str | None) -> None:
    """Refuse recursion, and helpers that would inline to too much."""
    calls: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    calls.add_node(kernel)
    waiting = [kernel]
    for caller in waiting:
        for call in listing.functions[caller].instructions:
            found = re.search(rf"\b(?:call|invoke) [^@]*@({NAME})\(", call)
            if not found or (callee := found[1]) not in listing.functions:
                continue
            checkpoint()
            if callee not in calls:
                waiting.append(callee)
            elif not calls.has_edge(caller, callee) and nx.has_path(calls, callee, caller):
                a, b = (choice.qualified_name(listing.functions[each]) for each in (caller, callee))
                line = _line(listing, listing.functions[caller], callee, file, ir)
                raise InputError(f"recursion cannot be mapped: '{a}' calls '{b}'", line=line)
            calls.add_edge(caller, callee)
    sizes: dict[str, int] = {}
    for symbol in reversed(list(nx.topological_sort(calls))):
        function = listing.functions[symbol]
        sizes[symbol] = sum(map(len, function.blocks.values())) + sum(sizes[x] for _, x in calls.out_edges(symbol))
        what = f"the number of instructions in '{choice.qualified_name(function)}' with its helpers"
        limits.enforce(what, sizes[symbol], limits.INSTRUCTIONS)


def _refuse_constructed(whole: Listing, own: Listing, file: str) -> None:
    """C++ may compute a global's first value before `main`. The module then gives it zeros."""
    for symbol in whole.reached(["llvm.global_ctors"]):
        if re.search(r"^(?!.*\bexternal\b).*\bglobal ", own.variables.get(symbol, "")):
            user = next((each for each in own.functions.values() if symbol in GLOBAL.findall(each.text)), None)
            declared = own.debug.node(own.debug.attached(own.variables[symbol]).get("var", "")).get("name", symbol)
            cause = f"the global '{declared}' is set by code that runs before main; make it constexpr, or pass it"
            raise InputError(cause, line=_line(own, user, symbol, file, None) if user else 0)


def _line(listing: Listing, function: Definition, symbol: str, file: str, ir: str | None) -> int:
    """Where a function first names a symbol."""
    if ir is not None:
        found = re.search(rf"define .*@{re.escape(function.symbol)}\((?s:.*?)@{re.escape(symbol)}\(", ir)
        return ir.count("\n", 0, found.end()) + 1 if found else 0
    uses = (each for each in function.instructions if symbol in GLOBAL.findall(each))
    return next((x.line for each in uses if (x := listing.debug.place(listing.debug.attached(each), file))), 0)
