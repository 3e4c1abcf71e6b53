"""Rewrite a kernel that takes or returns structs by value, so that an argument points to each."""

import re

from mapper.frontend.llvm.debug_types import DebugTypes
from mapper.frontend.llvm.listing import LOCAL, Definition, Listing, result_of
from mapper.frontend.llvm.types import DataLayout, is_aggregate
from mapper.ir.declared import size_of

GIVEN, RETURNED = '"mapper.given"', '"mapper.returned"'  # mark such parameters, with the bytes accessed


def by_pointer(listing: Listing, function: Definition) -> tuple[str, list[str]]:
    """Give the module with such a kernel rewritten, and a note on each struct."""
    head, body = function.head, function.text.removeprefix(function.head)
    prologue, notes, layout = "", [], DataLayout(listing.text)
    result = re.search(r"(<?\{.*\}>?|\[.*\]|%\S+) (?=@)", head.partition(f"{function.symbol}(")[0])
    if result:  # a struct that is returned in registers is stored through a new first parameter
        head = f"{head[: result.start()]}void {head[result.end() :]}"
        separator = ", " if function.parameters else ""
        in_registers = layout.shape(result[1]).size
        size = min(_declared_result_size(listing, function) or in_registers, in_registers)
        pointer = f'ptr {RETURNED}="{size}" %mapper.result'
        head = head.replace(f"@{function.symbol}(", f"@{function.symbol}({pointer}{separator}", 1)
        head = head.replace(" noundef void ", " void ", 1)
        store = r"  store \1, ptr %mapper.result, align 1\n"
        if size < in_registers:  # the rest of the last register must not be stored
            prologue += f"  %mapper.registers = alloca {result[1]}\n"
            store = r"  store \1, ptr %mapper.registers, align 1\n" + _copy("%mapper.result", "%mapper.registers", size)
        body = re.sub(r"(?m)^  ret (.*?)(, !.*)?$", store + r"  ret void\2", body)
        notes.append("Argument 0 points to the struct that is returned.")
    for position, parameter in enumerate(function.parameters, 1 if result else 0):
        in_memory = re.search(r"\b(byval|sret)\((.*?)\) ", parameter)
        if not in_memory and not is_aggregate(parameter):
            continue
        name, copy = LOCAL.findall(parameter)[-1], f"%mapper.copy.{position}"
        is_given = not in_memory or in_memory[1] == "byval"
        size = layout.shape(in_memory[2] if in_memory else parameter).size
        head = head.replace(parameter, f'ptr {GIVEN if is_given else RETURNED}="{size}" {name}', 1)
        role = "passed by value" if is_given else "returned"
        notes.append(f"Argument {position} points to the struct that is {role}.")
        if not in_memory:  # the body expects it in registers
            type = re.sub(r"( [a-z]\w*(\([^()]*\))?)*$", "", parameter.removesuffix(name).strip())
            prologue += f"  {copy} = load {type}, ptr {name}, align 1\n"
            body = _renamed(body, name, copy)
        elif is_given and _may_change(function, name):  # the caller's own struct must stay as it is
            prologue += f"  {copy} = alloca {in_memory[2]}\n"
            prologue += _copy(copy, name, size)
            body = _renamed(body, name, copy)
    body = re.sub(r"(?m)^(?=  )", lambda _: prologue, body, count=1)
    return listing.text.replace(function.text, head + body), notes


def _declared_result_size(listing: Listing, function: Definition) -> int | None:
    types, tags = DebugTypes(listing.debug), listing.debug.signature(function.head)
    declared = types.read(tags[0]) if tags else None
    return size_of(declared, types.structs()) if declared else None


def _copy(target: str, source: str, size: int) -> str:
    return f"  call void @llvm.memcpy.p0.p0.i32(ptr {target}, ptr {source}, i32 {size}, i1 false)\n"


def _may_change(function: Definition, pointer: str) -> bool:
    """Say whether the function does more with the pointer than to load through it."""
    derived = {pointer}
    for each in function.instructions:
        if derived.intersection(LOCAL.findall(each)):
            if each.startswith(f"{result_of(each)} = getelementptr"):
                derived.add(result_of(each))
            elif not each.startswith(f"{result_of(each)} = load"):
                return True
    return False


def _renamed(body: str, old: str, new: str) -> str:
    return LOCAL.sub(lambda found: new if found[0] == old else found[0], body)
