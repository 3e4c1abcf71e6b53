"""Parsing a module, and reducing the chosen function to plain instructions with its helpers inlined."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import llvmlite.binding as llvm
import networkx as nx

from mapper.frontend.kernel import choose_function
from mapper.support import limits
from mapper.support.errors import InputError

_LLVM = threading.Lock()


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

    @property
    def callee(self) -> str:
        return self.operands[-1].text.removeprefix("ptr @") if self.opcode == "call" else ""


@dataclass(frozen=True)
class Routine:
    name: str
    parameters: tuple[Value, ...]
    result: str
    head: str  # the `define` line
    line: int
    blocks: dict[str, list[Instruction]]
    module_text: str
    data_layout: str
    from_c: bool  # compiled by mapper, without optimisation

    @property
    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks.values() for instruction in block)


def read_routine(text: str, wanted: str | None, from_c: bool) -> Routine:
    """Lines are those of the C source if there is one, and else those of `text`."""
    _measure(text)
    with _LLVM, _parsed(_without_hindrances(text)) as module:
        defined = {function.name: function for function in module.functions if not function.is_declaration}
        public = [n for n, f in defined.items() if f.linkage.name == "external" or n in (wanted, "kernel")]
        name = choose_function(public if set(public) - {"main"} else defined, wanted)
        routine = _routine(module, name, text, from_c)
        has_helpers = _check_calls(routine, lambda callee: _routine(module, callee, text, from_c), set(defined))
        if not has_helpers and not any(each.opcode == "alloca" for each in routine.instructions):
            return routine
        _inline_and_promote(module, name)
        return _routine(module, name, text, from_c)


def _without_hindrances(text: str) -> str:
    """Without the attributes that forbid inlining, or that name a processor which this LLVM may not have."""
    hindrance = r' (noinline|optnone)\b| "(target-cpu|target-features|tune-cpu)"="[^"]*"'
    return re.sub(r"(?m)^(attributes|define) .*", lambda line: re.sub(hindrance, " nounwind", line[0]), text)


def _measure(text: str) -> None:
    limits.enforce("the number of instructions", len(re.findall(r"(?m)^\s+[^\s#]", text)), 10 * limits.OPS)
    depth = 0
    for found in re.finditer(r'"[^"]*"|;.*|[(\[{<>}\])]', text):
        depth += (found[0] in "([{<") - (found[0] in ">}])" and depth > 0)
        if depth > limits.NESTING:
            limits.enforce("the nesting depth", depth, limits.NESTING, text.count("\n", 0, found.start()) + 1)


@contextmanager
def _parsed(text: str) -> Iterator[Any]:
    """The module is freed before its context. Left to the garbage collector, the other order would crash."""
    with ExitStack() as owned:
        context = owned.enter_context(llvm.create_context())
        try:
            module = owned.enter_context(llvm.parse_assembly(text, context))
            module.verify()
        except (RuntimeError, UnicodeError) as error:
            if found := re.search(r"<string>:(\d+):(\d+): error: (.*)", str(error)):
                raise InputError(found[3], line=int(found[1]), column=int(found[2])) from None
            raise InputError(f"not valid LLVM IR: {' '.join(str(error).split())[:300]}") from None
        yield module


def _check_calls(routine: Routine, read: Callable[[str], Routine], defined: set[str]) -> bool:
    """Refuse recursion, and helpers that would inline to too much. Tells whether there are helpers."""
    calls: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    calls.add_node(routine.name)
    sizes, waiting = {}, [routine]
    while waiting:
        caller = waiting.pop()
        sizes[caller.name] = sum(1 for _ in caller.instructions)
        for call in (each for each in caller.instructions if each.callee in defined):
            if call.callee not in calls:
                waiting.append(read(call.callee))
            elif nx.has_path(calls, call.callee, caller.name):
                raise InputError(f"recursion cannot be mapped: '{caller.name}' calls '{call.callee}'", line=call.line)
            calls.add_edge(caller.name, call.callee)
    for name in reversed(list(nx.topological_sort(calls))):
        sizes[name] += sum(sizes[callee] for _, callee in calls.out_edges(name))
        limits.enforce(f"the number of instructions in '{name}' with its helpers", sizes[name], 10 * limits.OPS)
    return len(sizes) > 1


def _inline_and_promote(module: Any, name: str) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
            function.linkage = "external" if function.name == name else "internal"
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    passes.add_sccp_pass()
    passes.add_always_inliner_pass()  # for helpers that were passed by pointer
    passes.add_simplify_cfg_pass()
    passes.add_sroa_pass()
    passes.add_dead_code_elimination_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1)))


def _routine(module: Any, name: str, source: str, from_c: bool) -> Routine:
    """llvmlite shows operands and types. The rest is read from the text, which is printed once: that is slow."""
    function, module_text = module.get_function(name), str(module)
    opening = rf'(?m)^define .*@"?{re.escape(name)}"?\('
    printed = re.search(opening + r"(?s:.*?)^}", module_text)
    if printed is None:
        raise InputError(f"the name of the function '{name}' is not supported")
    one_line_each = re.sub(r"\n(    |  (?=\]))(?!#dbg)", " ", printed[0])  # a switch has a line per case
    texts = iter(re.findall(r"(?m)^  (\S.*)", one_line_each))
    lines = _Lines(module_text, source, opening, from_c)
    blocks = {block: list(block.instructions) for block in function.blocks}
    locals = [*function.arguments, *blocks, *(each for block in blocks.values() for each in block)]
    names = {value: f"%{number}" for number, value in enumerate(locals)}

    def operand(value: Any) -> Value:
        is_global = value.value_kind.name in ("function", "global_variable", "global_alias")
        return Value(names.get(value) or (f"ptr @{value.name}" if is_global else str(value)), str(value.type))

    def instruction(each: Any, text: str) -> Instruction:
        incoming = tuple(names[block] for block in each.incoming_blocks) if each.opcode == "phi" else ()
        rest = re.sub(r'^%(?:"[^"]*"|\S+) = ', "", text)
        operands = tuple(map(operand, each.operands))
        return Instruction(names[each], each.opcode, str(each.type), operands, incoming, rest, lines.of(text))

    return Routine(
        name,
        tuple(map(operand, function.arguments)),
        str(function.global_value_type.get_function_return()),
        printed[0].split("\n")[0],
        lines.of(printed[0].split("\n")[0]),
        {names[block]: [instruction(each, next(texts)) for each in body] for block, body in blocks.items()},
        module_text,
        module.data_layout,
        from_c,
    )


class _Lines:
    def __init__(self, module_text: str, source: str, opening: str, from_c: bool) -> None:
        found = re.findall(r"(?m)^(!\d+) = (?:distinct )?!DI(?:Location|Subprogram)\(.*?\bline: (\d+)", module_text)
        self.by_tag = {tag: int(line) for tag, line in found} if from_c else {}
        self.by_text: dict[str, int] = {}
        start = None if from_c else re.search(opening, source)
        self.last = first = source.count("\n", 0, start.start()) + 1 if start else 0
        for number, line in enumerate(source[start.start() :].split("\n") if start else (), first):
            self.by_text.setdefault(self._key(line), number)

    def of(self, text: str) -> int:
        """An instruction that has no line of its own takes that of the one before."""
        tag = re.search(r"!dbg (!\d+)", text)
        self.last = self.by_tag.get(tag[1] if tag else "") or self.by_text.get(self._key(text)) or self.last
        return self.last

    @staticmethod
    def _key(text: str) -> str:
        return " ".join(re.findall(r"[%@][\w.]+", text))
