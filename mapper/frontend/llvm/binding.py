"""What LLVM itself does for the front end: parsing, dropping what is unused, and inlining."""

import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import llvmlite.binding as llvm

from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError

_LLVM = threading.Lock()


def measure(text: str) -> None:
    limits.enforce("the number of instructions", len(re.findall(r"(?m)^[ \t]+[^\s#]", text)), limits.INSTRUCTIONS)
    depth = 0
    for found in re.finditer(r'"[^"]*"|;.*|[(\[{<>}\])]', text):
        depth += (found[0] in "([{<") - (found[0] in ">}])" and depth > 0)
        if depth > limits.NESTING:
            limits.enforce("the nesting depth", depth, limits.NESTING, text.count("\n", 0, found.start()) + 1)


@contextmanager
def parsed(text: str) -> Iterator[Any]:
    """The module is freed before its context. Left to the garbage collector, the other order would crash."""
    checkpoint()
    with _LLVM, ExitStack() as owned:
        context = owned.enter_context(llvm.create_context())
        try:
            module = owned.enter_context(llvm.parse_assembly(_without_hindrances(text), context))
            module.verify()
        except (RuntimeError, UnicodeError) as error:
            if found := re.search(r"<string>:(\d+):(\d+): error: (.*)", str(error)):
                raise InputError(found[3], line=int(found[1]), column=int(found[2])) from None
            raise InputError(f"not valid LLVM IR: {' '.join(str(error).split())[:300]}") from None
        checkpoint()
        yield module


def normalised(text: str) -> str:
    with parsed(text) as module:
        return str(module)


def only(text: str, name: str) -> str:
    """The module with this function, and what it needs."""
    with parsed(re.sub(r"(?m)^@llvm\.(global_[cd]tors|(compiler\.)?used) = .*", "", text)) as module:
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration:
                value.linkage = "external" if value.name == name else "internal"
        _run(module, "global_dead_code_eliminate")
        return str(module)


def inline_and_promote(module: Any) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    # The second inliner is for helpers that were passed by pointer.
    _run(module, "always_inliner", "sroa", "sccp", "always_inliner", "simplify_cfg", "sroa", "dead_code_elimination")


def value_types(text: str, name: str) -> list[str]:
    """Of a function's arguments, and then of its instructions."""
    with parsed(text) as module:
        function = module.get_function(name)
        values = [*function.arguments, *(each for block in function.blocks for each in block.instructions)]
        types = []
        for value in values:
            checkpoint()
            types.append(str(value.type))
        return types


def _run(module: Any, *names: str) -> None:
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    for name in names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1)))
    checkpoint()


def _without_hindrances(text: str) -> str:
    """Without the attributes that forbid inlining, or that name a processor which this LLVM may not have."""
    hindrance = r' (noinline|optnone)\b| "(target-cpu|target-features|tune-cpu)"="[^"]*"'
    return re.sub(r"(?m)^(attributes|define) .*", lambda line: re.sub(hindrance, " nounwind", line[0]), text)
