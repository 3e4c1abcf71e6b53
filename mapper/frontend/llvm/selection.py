"""Cut a whole module down to the kernel: a function, or one loop of a function.

The module is parsed once. llvmlite cannot add or change instructions, so outlining a loop and passing a struct by
pointer work on the text, which is then parsed anew.
"""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import networkx as nx

from mapper.frontend.llvm import binding, choice
from mapper.frontend.llvm.listing import GLOBAL, NAME, Definition, Listing
from mapper.frontend.llvm.outline.finding import SourceLoop, loop_at
from mapper.frontend.llvm.outline.function import outlined
from mapper.frontend.llvm.routine import Lines, Routine, read_routine
from mapper.frontend.llvm.structs import by_pointer
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError


@dataclass(frozen=True)
class Request:
    """What the user asks to have mapped."""

    function: str | None = None
    loop: int | None = None
    file: str = ""  # the C file that was compiled; empty if the IR is the user's own
    marked: Sequence[int] = ()  # the lines of the loops that a pragma chooses


@dataclass(frozen=True)
class Selection:
    routine: Routine
    text: str  # the module of the kernel and what it needs, before anything is inlined
    notes: tuple[str, ...]
    loop: int | None  # the line of the loop, if only that is mapped
    used: list[range]  # the lines of the compiled file that are mapped
    unused: list[range]  # the lines of its other functions


def select(text: str, request: Request) -> Selection:
    """Choose the kernel in a module's text, refuse what cannot be inlined, and read its instructions."""
    ir = None if request.file else text  # the user's own IR, to which lines then refer
    if ir is not None:
        binding.measure(ir)
    with ExitStack() as modules:
        module = modules.enter_context(binding.parsed(_with_lasting_loops(text)))
        whole = Listing(text if request.file else str(module))  # clang's own text is as LLVM prints it
        function, loop, notes = _chosen(whole, request, ir)
        symbol, file = function.symbol, request.file and whole.file(function)
        binding.keep_only(module, function.name)
        own = Listing(str(module))
        if loop:
            types = binding.value_types(module, function.name)
            rewritten, note = outlined(own, replace(loop, function=own.functions[symbol]), types, bool(request.file))
            module = modules.enter_context(binding.parsed(rewritten))
            binding.keep_only(module, function.name)
            own, notes = Listing(str(module)), [*notes, note]
        _check_calls(own, symbol, file, ir)
        _refuse_constructed(whole, own, file)
        used, unused = _extents(whole, own, loop, request.file)
        rewritten, struct_notes = by_pointer(own, own.functions[symbol])
        if struct_notes:
            module = modules.enter_context(binding.parsed(rewritten))
        name = choice.plain_name(function)
        if not name.isascii() or name in own.reached([symbol]):
            name = function.name
        if struct_notes or name != function.name:
            module.get_function(function.name).name = name
            own = Listing(str(module))
        routine = read_routine(module, own, name, Lines(file, text, symbol))
    return Selection(routine, own.text, (*notes, *struct_notes), loop.lines[0] if loop else None, used, unused)


def _with_lasting_loops(text: str) -> str:
    """Add a property to each loop's metadata, since LLVM drops metadata that tells only where a loop stands."""
    tags = set(re.findall(r"!llvm\.loop (!\d+)", text))
    node = r"(?m)^(!\d+) = distinct !\{![^;\n]*(?=\}\s*$)"
    return re.sub(node, lambda found: found[0] + ', !{!"mapper.loop"}' if found[1] in tags else found[0], text)


def _extents(whole: Listing, own: Listing, loop: SourceLoop | None, file: str) -> tuple[list[range], list[range]]:
    """Give the lines of the compiled file that are mapped, and those of the functions that are not."""
    used = [range(loop.lines[0], loop.extent[1].line + 1)] if loop and loop.extent else []
    unused = []
    for symbol, function in whole.functions.items():
        if file and whole.file(function) == file:
            if symbol in own.functions and not (loop and function == loop.function):
                used.append(own.lines(own.functions[symbol]))
            else:
                unused.append(whole.lines(function))
    return used, unused


def _chosen(listing: Listing, request: Request, ir: str | None) -> tuple[Definition, SourceLoop | None, list[str]]:
    """Give the function to map, the loop of it if one is asked for, and notes on the choice."""
    if request.function is None:
        own = choice.own_functions(listing, request.file)
        among = [each for each in own if not request.file or listing.file(each) == request.file]
    else:
        among = choice.named(listing, request.file, request.function)
    marked = [line for line in request.marked if any(line in listing.lines(each) for each in among)]
    if request.loop is None and len(marked) > 1:
        cause = f"pragmas choose several loops (lines {', '.join(map(str, marked))}); choose one with --loop LINE"
        raise InputError(cause, line=marked[1])
    if line := request.loop or next(iter(marked), None):
        loop = loop_at(listing, among, line, ir)
        return loop.function, loop, []
    if request.function is not None:
        return choice.the_one(listing, among), None, []
    function, notes = choice.the_kernel(listing, request.file)
    return function, None, notes


def _check_calls(listing: Listing, kernel: str, file: str, ir: str | None) -> None:
    """Refuse recursion, and helpers that would give too many instructions when they are inlined."""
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
    """Refuse a global that C++ initialises by code before `main`. The module itself only gives it zeros."""
    for symbol in whole.reached(["llvm.global_ctors"]):
        if re.search(r"^(?!.*\bexternal\b).*\bglobal ", own.variables.get(symbol, "")):
            user = next((each for each in own.functions.values() if symbol in GLOBAL.findall(each.text)), None)
            declared = own.debug.node(own.debug.attached(own.variables[symbol]).get("var", "")).get("name", symbol)
            cause = f"the global '{declared}' is set by code that runs before main; make it constexpr, or pass it"
            raise InputError(cause, line=_line(own, user, symbol, file, None) if user else 0)


def _line(listing: Listing, function: Definition, symbol: str, file: str, ir: str | None) -> int:
    """Find the line on which a function first names a symbol."""
    if ir is not None:
        found = re.search(rf"define .*@{re.escape(function.symbol)}\((?s:.*?)@{re.escape(symbol)}\(", ir)
        return ir.count("\n", 0, found.end()) + 1 if found else 0
    uses = (each for each in function.instructions if symbol in GLOBAL.findall(each))
    return next((x.line for each in uses if (x := listing.debug.place(listing.debug.attached(each), file))), 0)
