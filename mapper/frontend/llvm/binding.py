"""What LLVM itself does for the front end: it parses, links, drops what is unused, and inlines."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import llvmlite.binding as llvm

from mapper.frontend.brackets import depth_after
from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError, reading

_LLVM = threading.RLock()


def measure(text: str) -> None:
    """Refuse a text that is too long or too deeply nested for LLVM's parser, which has no limits of its own."""
    limits.enforce("the number of instructions", len(re.findall(r"(?m)^[ \t]+[^\s#]", text)), limits.INSTRUCTIONS)
    depth = 0
    for found in re.finditer(r'"[^"]*"|;.*|[(\[{<>}\])]', text):
        depth = depth_after(found[0], depth)
        if depth > limits.NESTING:
            limits.enforce("the nesting depth", depth, limits.NESTING, text.count("\n", 0, found.start()) + 1)


@contextmanager
def parsed(text: str) -> Iterator[Any]:
    """Parse and verify a module. It is freed before its context, since the other order would crash."""
    checkpoint()
    with _LLVM, ExitStack() as owned:
        yield _module(text, owned.enter_context(llvm.create_context()), owned)


def linked(texts: Mapping[str, str]) -> str:
    """Link modules that are given by the names of their files. Raise a RuntimeError if they conflict."""
    with _LLVM, ExitStack() as owned:
        context, modules = owned.enter_context(llvm.create_context()), []
        for name, text in texts.items():
            with reading(name, text):
                modules.append(_module(text, context, owned))
        for module in modules[1:]:
            modules[0].link_in(module, preserve=True)  # the linker frees what it is given, even if it fails
        return str(modules[0])


def _module(text: str, context: Any, owned: ExitStack) -> Any:
    try:
        module = owned.enter_context(llvm.parse_assembly(_without_hindrances(text), context))
        module.verify()
    except (RuntimeError, UnicodeError) as error:
        if found := re.search(r"<string>:(\d+):(\d+): error: (.*)", str(error)):
            raise InputError(found[3], line=int(found[1]), column=int(found[2])) from None
        raise InputError(f"not valid LLVM IR: {' '.join(str(error).split())[:300]}") from None
    checkpoint()
    return module


def keep_only(module: Any, name: str) -> None:
    """Drop all from the module but this function and what it needs."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration:
            value.linkage = "external" if value.name == name else "internal"
            if value.name.startswith("llvm."):  # a list such as llvm.global_ctors, which would keep its members alive
                value.name = "mapper.unused"
    _run(module, "global_dead_code_eliminate")


def inline_and_promote(module: Any) -> None:
    """Inline every call, and promote local variables from memory to SSA values."""
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    # The second inliner is for helpers that were passed by pointer.
    _run(module, "always_inliner", "sroa", "sccp", "always_inliner", "simplify_cfg", "sroa", "dead_code_elimination")


def value_types(module: Any, name: str) -> list[str]:
    """List the types of a function's arguments, and then those of its instructions."""
    function = module.get_function(name)
    values = [*function.arguments, *(each for block in function.blocks for each in block.instructions)]
    return [str(value.type) for value in values]


def _run(module: Any, *names: str) -> None:
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes = llvm.create_new_module_pass_manager()
    for name in names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1)))
    checkpoint()


def _without_hindrances(text: str) -> str:
    """Replace the attributes that forbid inlining, or that name a processor which this LLVM may not have."""
    hindrance = r' (noinline|optnone)\b| "(target-cpu|target-features|tune-cpu)"="[^"]*"'
    return re.sub(r"(?m)^(attributes|define) .*", lambda line: re.sub(hindrance, " nounwind", line[0]), text)
