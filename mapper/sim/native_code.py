"""Compiling an original for this machine, with none of mapper's reading of it and none of LLVM's optimiser."""

import ctypes
import json
import re
from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm

from mapper.ir.original import Original
from mapper.sim.native import NativeImpossible

_SLOT = 16  # bytes for each argument, and then for the result
_ENTRY = "mapper.entry"


class Compiled:
    """The IR of a 32-bit machine keeps its integers, its sizes and its structs' offsets. Only pointers grow."""

    def __init__(self, original: Original, name: str) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=0, jit=True)
        text = re.sub(r' "(target-cpu|target-features|tune-cpu)"="[^"]*"', " nounwind", original.text)
        if re.search(r"(?m)^target datalayout = .*-f64:32", text):
            text = _packed_as_on_i686(text)
        entry, self.result = _entry(llvm.parse_assembly(text).get_function(name))
        self._module = module = llvm.parse_assembly(f"{text}\n{entry}")
        _keep_only(module, {_ENTRY, *(each.name for each in original.globals)}, machine)
        printed = re.sub(r'"[^"]*"', "", str(module))
        _refuse_what_differs(printed, module.data_layout)
        self.tests_for_null = bool(re.search(r"icmp .*\bnull\b", printed))
        module.triple = llvm.get_process_triple()
        module.data_layout = str(machine.target_data)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()

    def __call__(self, arguments: Sequence[int]) -> int:
        slots = b"".join(word.to_bytes(_SLOT, "little") for word in (*arguments, 0))
        buffer = ctypes.create_string_buffer(slots, len(slots))
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self._engine.get_function_address(_ENTRY))(buffer)
        return int.from_bytes(buffer.raw[-_SLOT:], "little")

    def variable(self, name: str) -> tuple[int, bool]:
        """A global's address, and whether it can be written."""
        definition = re.sub(r'"[^"]*"', "", str(self._module.get_global_variable(name)))
        return self._engine.get_global_value_address(name), " constant " not in definition


def _entry(function: Any) -> tuple[str, str]:
    """A function that calls the kernel on a row of slots; and the type that the kernel returns."""
    head = next(line for line in str(function).split("\n") if line.startswith("define")).partition("@")[0]
    convention = "".join(re.findall(r" (?:fastcc|coldcc)", head))
    types, result = (
        [str(each.type) for each in function.arguments],
        str(function.global_value_type.get_function_return()),
    )
    lines = [f"%slot{n} = getelementptr i8, ptr %slots, i32 {n * _SLOT}" for n in range(len(types) + 1)]
    lines += [f"%a{n} = load {type}, ptr %slot{n}, align 1" for n, type in enumerate(types)]
    passed = ", ".join(f"{type} %a{n}" for n, type in enumerate(types))
    call = f"call{convention} {result} @{json.dumps(function.name, ensure_ascii=False)}({passed})"
    if result == "void":
        lines.append(call)
    elif result[1:].isdigit() and int(result[1:]) < 32:
        lines += [f"%narrow = {call}", f"%value = {'sext' if 'signext' in head else 'zext'} {result} %narrow to i32"]
        lines.append(f"store i32 %value, ptr %slot{len(types)}, align 1")
    else:
        lines += [f"%value = {call}", f"store {result} %value, ptr %slot{len(types)}, align 1"]
    return "\n".join([f"define void @{_ENTRY}(ptr %slots) {{", *lines, "ret void", "}"]), result


def _keep_only(module: Any, names: set[str], machine: Any) -> None:
    """The rest, such as a `main`, may call what does not exist here."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and not value.name.startswith("llvm."):
            value.linkage = "external" if value.name in names else "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=0)))


def _refuse_what_differs(printed: str, layout: str) -> None:
    holds_pointers = r"x ptr\]|\{[^\n!]*\bptr\b.*\}|getelementptr( \w+)* \(?ptr,"
    if re.search(r"\bp:32", layout) and re.search(holds_pointers, printed):
        raise NativeImpossible("it has arrays or structs that hold pointers, which are wider on this machine")
    if layout.startswith("E"):
        raise NativeImpossible("it was compiled for a big-endian machine")
    if "thread_local" in printed:
        raise NativeImpossible("it has thread-local variables")


def _packed_as_on_i686(text: str) -> str:
    """There a 64-bit field is aligned to 4 bytes. So in types and initial values it is wrapped in a struct that is."""

    def wrapped(found: re.Match[str]) -> str:
        type, value = found[1], found[2]
        if not type:
            return found[0]
        wrapper = f"{{ [0 x i32], <{{ {type} }}> }}"
        return wrapper + (f" {{ [0 x i32] zeroinitializer, <{{ {type} }}> <{{ {type}{value} }}> }}" if value else "")

    field = re.compile(r'"[^"]*"|\(.*?\)|[%@][\w.$-]+|\b(i64|double)\b( [-+]?[0-9][-+\w.]*)?')
    return re.sub(r"(?m)^[%@]\S+ = .*", lambda line: field.sub(wrapped, line[0]), text)
