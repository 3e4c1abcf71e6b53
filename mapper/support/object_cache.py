"""A cache of functions that take only numbers and addresses. They are kept as one object file, and called by ctypes.

numba is then needed only to compile them, which saves each command the half second that it takes to start.
"""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from mapper.support.code_cache import CodeCache

_OBJECT_FILE = "code.o"


class Addressed(Protocol):
    @property
    def address(self) -> int: ...


Argument = int | float | Addressed


@dataclass
class ObjectCache(CodeCache):
    # It gives each function that Python calls, with arguments of the types for which it is to be compiled.
    examples: Callable[[], Mapping[Any, Sequence[Argument]]]
    _linker: Any = field(default=None, init=False)  # It owns the loaded code.
    _functions: dict[str, Any] = field(default_factory=dict, init=False)

    def call(self, name: str, *arguments: Argument) -> int:
        """Call a function, without the GIL, and give the whole number that it returns."""
        self.load()
        values = [_as_c(each) for each in arguments]
        if name not in self._functions:
            # numba's functions return a status. They put their result, or an exception, at their first two arguments.
            signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, *map(type, values))
            self._functions[name] = signature(self._linker.get_function_address(name))
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        if self._functions[name](ctypes.byref(result), ctypes.byref(exception), *values) > 0:
            # These functions raise nothing of their own, so this comes from NUMBA_BOUNDSCHECK=1.
            raise IndexError(f"an index is out of range in {name}, or in what it calls")
        return result.value

    def _load_or_compile(self, folder: Path | None) -> None:
        if folder and (folder / _OBJECT_FILE).exists():
            code = (folder / _OBJECT_FILE).read_bytes()
        else:
            from mapper.support.jit import object_code

            code = object_code(self.examples(), _host())
            if folder:
                (folder / _OBJECT_FILE).write_bytes(code)
        self._linker = _linked(code)


def _as_c(argument: Argument) -> ctypes.c_int64 | ctypes.c_double | ctypes.c_void_p:
    if isinstance(argument, int):
        return ctypes.c_int64(argument)
    return ctypes.c_double(argument) if isinstance(argument, float) else ctypes.c_void_p(argument.address)


def _host() -> Any:
    """Give LLVM's description of this machine."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    features = llvm.get_host_cpu_features().flatten()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, codemodel="jitdefault", jit=True)


def _linked(code: bytes) -> Any:
    import llvmlite.binding as llvm

    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _host())
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    return linker
