"""Turning an original's LLVM IR into bitcode for WebAssembly.

The module keeps its own data layout, so LLVM computes every offset as the source's compiler meant it. No pass of the
optimiser runs. Each rewrite here works on the text as LLVM prints it, which has one instruction to a line.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import llvmlite.binding as llvm

from mapper.frontend.llvm.binding import measure, parsed
from mapper.ir.original import Global, Original
from mapper.sim.native_errors import NativeFailure, NativeImpossible

# What the module exports: a function that calls the kernel, one that initialises the globals, and a row of slots that
# holds the arguments and then the result.
ENTRY, INITIALISE, SLOTS = "mapper.entry", "mapper.initialise", "mapper.slots"
SLOT_BYTES = 16

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_UNDEFINED = r"(?<= )(?:undef|poison)(?![-\w.$])"
_SCALAR = re.compile(r"i\d+|float|double|ptr")
_COMPLEX = re.compile(r"__mul[sd]c3")
# What only another machine, its linker or an optimiser has a use for.
_FOREIGN = (
    r"^(?:target |module asm |attributes |source_filename |[!$;]| +#dbg_).*",
    r"^.*@llvm\.(?:dbg\.|experimental\.noalias\.scope\.decl).*",
    r",? ![a-zA-Z][-\w.]* !\d+",
    r" #\d+",
    rf",? comdat(?:\(\${_NAME}\)|(?![-\w.$]))",
    r',? section "[^"]*"',
    r" thread_local(?:\(\w+\))?(?= )",
    r" (?:\w+cc|cc ?\d+|musttail|tail|dllimport|dllexport)(?= )",
)


@dataclass(frozen=True)
class Bitcode:
    data: bytes
    pointer_bits: int
    never_return: frozenset[str]  # the functions after whose calls the module has `unreachable`


def bitcode_of(original: Original, kernel: str, arguments: int, is_filled: bool) -> Bitcode:
    """Rewrite an original for the sandbox. Whatever is not initialised holds ones if `is_filled`, and else zeros."""
    measure(original.text)
    with parsed(original.text) as module:
        layout = _layout(module)
        pointer = f"i{_pointer_bits(layout)}"
        placed = _placed(module, original.globals, layout)
        added = [_entry(module, kernel, arguments), _initialiser(placed), *_adapters(module)]
        text = str(module)
    for pattern in _FOREIGN:
        text = _replaced(pattern, lambda _: "", text)
    text = _at_their_addresses(text, placed, pointer)
    text = _with_filled_locals(_with_defined_values(text, is_filled), is_filled)
    text = _replaced(r"^declare .*@(?:__mul[sd]c3|llvm\.threadlocal\.address\.p0)\(.*", lambda _: "", text)
    text = _replaced(r"@llvm\.threadlocal\.address\.p0\b", lambda _: "@mapper.same", text)
    head = [f'target datalayout = "{layout}"', f'target triple = "wasm{pointer[1:]}-unknown-unknown"']
    with parsed("\n".join([*head, text, *added, _SUPPORT])) as module:
        _refuse_assembly(str(module))
        never_return = re.findall(r'@"?([^"(\s]+)"?\(.*\n +unreachable', text)
        return Bitcode(module.as_bitcode(), _pointer_bits(layout), frozenset(never_return))


_SUPPORT = """
define internal ptr @mapper.same(ptr %address) {
  ret ptr %address
}
declare void @mapper_fill(ptr, i32, i32)
declare void @mapper_copy(ptr, ptr, i32)
"""


def _replaced(pattern: str, replacement: Callable[[re.Match[str]], str], text: str) -> str:
    """Replace each match that does not begin inside a string or a quoted name."""
    return re.sub(rf'(?m){pattern}|(?P<string>"[^"]*")', lambda found: found["string"] or replacement(found), text)


def _layout(module: Any) -> str:
    """Give the module's own data layout, with the names of symbols as WebAssembly spells them."""
    parts = [part for part in module.data_layout.split("-") if part and part != "e" and not part.startswith("m:")]
    if "E" in parts:
        raise NativeImpossible("it was compiled for a big-endian machine")
    return "-".join(["e", "m:e", *parts])


def _pointer_bits(layout: str) -> int:
    found = re.search(r"-p0?:(\d+)", layout)
    bits = int(found[1]) if found else 64
    if bits not in (32, 64):
        raise NativeImpossible(f"its pointers have {bits} bits, and those of the sandbox have 32 or 64")
    return bits


def _symbol(value: Any) -> str:
    """Give the name of a function or a global as it is printed, without the `@`."""
    found = re.search(rf"(?m)^(?:(?:define|declare) [^@]*)?@({_NAME})", str(value))
    assert found
    return found[1]


def _placed(module: Any, variables: tuple[Global, ...], layout: str) -> dict[str, Global]:
    """Give the globals that mapper has placed, by their printed names, with the sizes that LLVM gives them."""
    wanted, placed = {variable.name: variable for variable in variables}, {}
    with llvm.create_target_data(layout) as sizes:
        for defined in module.global_variables:
            symbol = _symbol(defined)
            variable = wanted.get(symbol.strip('"')) or wanted.get(defined.name)
            if variable is None or defined.is_declaration:
                continue
            size = sizes.get_abi_size(defined.global_value_type)
            if size > variable.size:
                raise NativeFailure(
                    f"the global {symbol:.80} has {size} bytes, but the program gives it {variable.size}"
                )
            placed[symbol] = Global(variable.name, variable.address, size)
    return placed


def _at_their_addresses(text: str, placed: Mapping[str, Global], pointer: str) -> str:
    """Make every use of a placed global its address. Its definition stays, as the source of its first value."""

    def address(found: re.Match[str]) -> str:
        variable = placed.get(found[1])
        return f"inttoptr ({pointer} {variable.address} to ptr)" if variable else found[0]

    return _replaced(rf"(?<= )@({_NAME})", address, text)


def _with_defined_values(text: str, is_filled: bool) -> str:
    """Give `undef` and `poison` values, which the code generator would otherwise choose as it likes."""

    def with_ones(found: re.Match[str]) -> str:
        return _replaced(_UNDEFINED, lambda _: "-1", found[0])

    if is_filled:  # in integers, except those of a shuffle's mask, which ends its line
        text = _replaced(rf"^ .* = phi i\d+ .*|(?<= )i\d+ {_UNDEFINED}(?!.*>$)", with_ones, text)
    return _replaced(_UNDEFINED, lambda _: "zeroinitializer", text)


def _with_filled_locals(text: str, is_filled: bool) -> str:
    """Fill each local variable when its life begins, so that it holds nothing that an earlier call has left."""
    numbers, byte = count(), 0xFF if is_filled else 0

    def filled(found: re.Match[str]) -> str:
        end = f"%mapper.end{next(numbers)}"
        return (
            f"{found[0]}\n  {end} = getelementptr {found['type']}, ptr null, {found['count'] or 'i32 1'}\n"
            f"  {end}.size = ptrtoint ptr {end} to i32\n"
            f"  call void @mapper_fill(ptr {found['name']}, i32 {byte}, i32 {end}.size)"
        )

    allocation = rf"^  (?P<name>%{_NAME}) = alloca (?P<type>.+?)(?:, (?P<count>i\d+ (?:\d+|%{_NAME})))?, align \d+$"
    return _replaced(allocation, filled, text)


def _entry(module: Any, name: str, arguments: int) -> str:
    """Write a function that calls the kernel on the slots. A narrow result is extended as the kernel declares."""
    kernel = next((each for each in module.functions if each.name == name and not each.is_declaration), None)
    if kernel is None:
        raise NativeImpossible(f"its LLVM IR does not define '{name:.80}'")
    types, result = [str(each.type) for each in kernel.arguments], str(kernel.global_value_type.get_function_return())
    if len(types) != arguments or not all(_SCALAR.fullmatch(type) for type in (*types, result) if type != "void"):
        raise NativeImpossible(f"in its LLVM IR, '{name:.80}' does not take and return the program's scalars")

    def slot(index: int) -> str:
        return f"ptr getelementptr (i8, ptr @{SLOTS}, i32 {index * SLOT_BYTES}), align 1"

    lines = [f"%a{index} = load {type}, {slot(index)}" for index, type in enumerate(types)]
    call = f"call {result} @{_symbol(kernel)}({', '.join(f'{type} %a{index}' for index, type in enumerate(types))})"
    if result == "void":
        lines.append(call)
    elif result[1:].isdigit() and int(result[1:]) < 64:
        extension = "sext" if re.search(r"(?m)^define [^@]*\bsignext\b", str(kernel)) else "zext"
        lines += [f"%narrow = {call}", f"%value = {extension} {result} %narrow to i64"]
        lines.append(f"store i64 %value, {slot(arguments)}")
    else:
        lines += [f"%value = {call}", f"store {result} %value, {slot(arguments)}"]
    slots = f"@{SLOTS} = global [{(arguments + 1) * SLOT_BYTES} x i8] zeroinitializer"
    return "\n".join([slots, f"define void @{ENTRY}() {{", *lines, "ret void", "}"])


def _initialiser(placed: Mapping[str, Global]) -> str:
    """Write a function that copies each placed global's first value to its address."""
    copies = (
        f"call void @mapper_copy(ptr inttoptr (i32 {variable.address} to ptr), ptr @{symbol}, i32 {variable.size})"
        for symbol, variable in placed.items()
    )
    return "\n".join([f"define void @{INITIALISE}() {{", *copies, "ret void", "}"])


def _adapters(module: Any) -> list[str]:
    """Define the complex products that the module declares.

    Each machine returns the two parts in its own way: through a first argument, or as a struct, a vector or an integer.
    """
    adapters = []
    for function in module.functions:
        if not function.is_declaration or not _COMPLEX.fullmatch(function.name):
            continue
        part = "float" if function.name.endswith("sc3") else "double"
        result = str(function.global_value_type.get_function_return())
        parts = ", ".join(f"{part} %{name}" for name in "abcd")
        call = f"call void @mapper{function.name}(ptr %result, {parts})"
        adapters.append(f"declare void @mapper{function.name}(ptr, {parts})")
        if result == "void":
            adapters.append(f"define void @{function.name}(ptr %result, {parts}) {{\n{call}\nret void\n}}")
        else:
            body = f"%result = alloca [2 x double], align 16\n{call}\n%value = load {result}, ptr %result"
            adapters.append(f"define {result} @{function.name}({parts}) {{\n{body}\nret {result} %value\n}}")
    return adapters


def _refuse_assembly(text: str) -> None:
    """Refuse inline assembly, except for an empty barrier.

    The assembler would run outside the sandbox, and its directives can read files.
    """
    without_strings = re.sub(r'"[^"]*"', lambda found: '""' if found[0] == '""' else '"text"', text)
    if re.search(r'\sasm(?: \w+)* "text"', without_strings):
        raise NativeImpossible("it has assembly code")
