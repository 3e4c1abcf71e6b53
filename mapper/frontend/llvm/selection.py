"""Cut a whole module down to the kernel: a function, or one loop of a function.

The module is parsed once. llvmlite cannot add or change instructions, so outlining a loop and passing a struct by
pointer work on the text, which is then parsed anew.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from mapper.frontend.llvm import binding, choice
from mapper.frontend.llvm.arrays.blocks import with_accesses_tagged
from mapper.frontend.llvm.arrays.restrict import with_assignments_shown
from mapper.frontend.llvm.listing import GLOBAL, NAME, Definition, Listing
from mapper.frontend.llvm.outline.finding import SourceLoop, loop_at
from mapper.frontend.llvm.routine import Lines, Routine, read_routine
from mapper.frontend.llvm.structs import by_pointer
from mapper.ir.quotes import Spot
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph
from mapper.support.errors import InputError, reading

Passage = tuple[str, range]  # a file, and lines of it


@dataclass(frozen=True)
class Request:
    """What the user asks to have mapped."""

    function: str | None = None
    loop: int | None = None
    files: Sequence[str] = ()  # the C files that were compiled
    marked: Sequence[Spot] = ()  # the loops of those that a pragma chooses
    ir: str | None = None  # without C files: the user's own IR that defines the kernel, to which lines then refer


@dataclass(frozen=True)
class Selection:
    routine: Routine
    text: str  # the module of the kernel and what it needs, before anything is inlined
    notes: tuple[str, ...]
    loop: int | None  # the line of the loop, if only that is mapped
    files: Sequence[str]  # the C files that were compiled
    used: list[Passage]  # the parts of those that are mapped
    unused: list[Passage]  # their other functions

    def uses(self, spot: Spot) -> bool:
        return any(spot.file == file and spot.line in lines for file, lines in self.used)

    def leaves_out(self, spot: Spot) -> bool:
        return any(spot.file == file and spot.line in lines for file, lines in self.unused)


def select(text: str, request: Request) -> Selection:
    """Choose the kernel in a module's text, refuse what cannot be inlined, and read its instructions."""
    ir, files = request.ir, request.files
    if ir is not None:
        binding.measure(text)
    with ExitStack() as modules:
        module = modules.enter_context(binding.parsed(_with_lasting_loops(text)))
        whole = Listing(text if files else str(module))  # clang's own text is as LLVM prints it
        function, loop, notes = _chosen(whole, request)
        symbol, file = function.symbol, whole.file(function) if files else ""
        modules.enter_context(reading(file))
        binding.keep_only(module, function.name)
        own = Listing(str(module))
        if loop:
            from mapper.frontend.llvm.outline.function import outlined  # few kernels are one loop of a function

            types = binding.value_types(module, function.name)
            rewritten, note = outlined(own, replace(loop, function=own.functions[symbol]), types, bool(files))
            module = modules.enter_context(binding.parsed(rewritten))
            binding.keep_only(module, function.name)
            own, notes = Listing(str(module)), [*notes, note]
        _check_calls(own, symbol, file, request)
        _refuse_constructed(whole, own, file, replace(request, ir=None))
        used, unused = _extents(whole, own, loop, files)
        rewritten, struct_notes = by_pointer(own, own.functions[symbol])
        if struct_notes:
            module = modules.enter_context(binding.parsed(rewritten))
        name = choice.plain_name(function)
        if not name.isascii() or name in own.reached([symbol]):
            name = function.name
        if struct_notes or name != function.name:
            module.get_function(function.name).name = name
            own = Listing(str(module))
        read = own
        for showing_restrict in () if loop else (with_accesses_tagged, with_assignments_shown):
            if shown := showing_restrict(read, name):
                module = modules.enter_context(binding.parsed(shown))
                read = Listing(str(module))
        routine = read_routine(module, read, name, Lines(file, ir or text, symbol))
    return Selection(routine, own.text, (*notes, *struct_notes), loop.lines[0] if loop else None, files, used, unused)


def _with_lasting_loops(text: str) -> str:
    """Add a property to each loop's metadata, since LLVM drops metadata that tells only where a loop stands."""
    tags = set(re.findall(r"!llvm\.loop (!\d+)", text))
    node = r"(?m)^(!\d+) = distinct !\{![^;\n]*(?=\}\s*$)"
    return re.sub(node, lambda found: found[0] + ', !{!"mapper.loop"}' if found[1] in tags else found[0], text)


def _extents(
    whole: Listing, own: Listing, loop: SourceLoop | None, files: Sequence[str]
) -> tuple[list[Passage], list[Passage]]:
    """Give the lines of the compiled files that are mapped, and those of the functions that are not."""
    used, unused = [], []
    if loop and loop.extent:
        used.append((whole.file(loop.function), range(loop.lines[0], loop.extent[1].line + 1)))
    for symbol, function in whole.functions.items():
        if (file := whole.file(function)) in files:
            if symbol in own.functions and not (loop and function == loop.function):
                used.append((file, own.lines(own.functions[symbol])))
            else:
                unused.append((file, whole.lines(function)))
    return used, unused


def _chosen(listing: Listing, request: Request) -> tuple[Definition, SourceLoop | None, list[str]]:
    """Give the function to map, the loop of it if one is asked for, and notes on the choice."""
    if request.function is None:
        own = choice.own_functions(listing, request.files)
        among = [each for each in own if not request.files or listing.file(each) in request.files]
    else:
        among = choice.named(listing, request.files, request.function)
    if spot := _chosen_loop(listing, among, request):
        with reading(spot.file):
            candidates = [each for each in among if not request.files or listing.file(each) == spot.file]
            loop = loop_at(listing, candidates, spot.line, request.ir)
        return loop.function, loop, []
    if request.function is not None:
        return choice.the_one(listing, among), None, []
    function, notes = choice.the_kernel(listing, request.files)
    return function, None, notes


def _chosen_loop(listing: Listing, among: Sequence[Definition], request: Request) -> Spot | None:
    """Find the loop that is to be mapped alone. A line is one of the first file, or of the named function's."""
    if request.loop is not None and request.files:
        return Spot(request.files[0] if request.function is None else listing.file(among[0]), request.loop)
    if request.loop is not None:
        return Spot("", request.loop)
    marked = [x for x in request.marked if any(listing.file(f) == x.file and x.line in listing.lines(f) for f in among)]
    if len(marked) > 1:
        lines = ", ".join(f"{x.line} of {x.file}" if len(request.files) > 1 else str(x.line) for x in marked)
        raise InputError(f"pragmas choose several loops (lines {lines}); choose one with --loop LINE", *marked[1])
    return marked[0] if marked else None


def _check_calls(listing: Listing, kernel: str, file: str, request: Request) -> None:
    """Refuse recursion, and helpers that would give too many instructions when they are inlined."""
    calls = Digraph([kernel])
    callees: dict[str, list[str]] = defaultdict(list)  # each is listed once for every call
    waiting = [kernel]
    for caller in waiting:
        for call in listing.functions[caller].instructions:
            found = re.search(rf"\b(?:call|invoke) [^@]*@({NAME})\(", call)
            if not found or (callee := found[1]) not in listing.functions:
                continue
            checkpoint()
            if callee not in calls:
                waiting.append(callee)
            elif not calls.has_edge(caller, callee) and caller in calls.reachable([callee]):
                a, b = (choice.qualified_name(listing.functions[each]) for each in (caller, callee))
                spot = _first_use(listing, listing.functions[caller], callee, file, request)
                raise InputError(f"recursion cannot be mapped: '{a}' calls '{b}'", *spot)
            calls.add_edge(caller, callee)
            callees[caller].append(callee)
    sizes: dict[str, int] = {}
    for symbol in reversed(calls.topological_order()):
        function = listing.functions[symbol]
        sizes[symbol] = sum(map(len, function.blocks.values())) + sum(sizes[x] for x in callees[symbol])
        what = f"the number of instructions in '{choice.qualified_name(function)}' with its helpers"
        limits.enforce(what, sizes[symbol], limits.INSTRUCTIONS)


def _refuse_constructed(whole: Listing, own: Listing, file: str, request: Request) -> None:
    """Refuse a global that C++ initialises by code before `main`. The module itself only gives it zeros."""
    for symbol in whole.reached(["llvm.global_ctors"]):
        if re.search(r"^(?!.*\bexternal\b).*\bglobal ", own.variables.get(symbol, "")):
            user = next((each for each in own.functions.values() if symbol in GLOBAL.findall(each.text)), None)
            declared = own.debug.node(own.debug.attached(own.variables[symbol]).get("var", "")).get("name", symbol)
            cause = f"the global '{declared}' is set by code that runs before main; make it constexpr, or pass it"
            raise InputError(cause, *(_first_use(own, user, symbol, file, request) if user else Spot(file, 0)))


def _first_use(listing: Listing, function: Definition, symbol: str, file: str, request: Request) -> Spot:
    """Find the line on which a function first names a symbol. `file` defines the kernel."""
    if (ir := request.ir) is not None:
        found = re.search(rf"define .*@{re.escape(function.symbol)}\((?s:.*?)@{re.escape(symbol)}\(", ir)
        return Spot("", ir.count("\n", 0, found.end()) + 1 if found else 0)
    if listing.file(function) in request.files:
        file = listing.file(function)
    uses = (each for each in function.instructions if symbol in GLOBAL.findall(each))
    places = (listing.debug.place(listing.debug.attached(each), file) for each in uses)
    return Spot(file, next((place.line for place in places if place), 0))
