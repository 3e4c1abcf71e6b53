"""One instance of a compiled original. It can reach its own memory and the functions of <math.h>, and nothing else."""

import ctypes
import ctypes.util
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import numpy as np
import wasmtime

from mapper.ir.types import ADDRESSABLE_WORDS, WORD_BYTES
from mapper.sim.native_code import STACK_BYTES, Compiled, engine
from mapper.sim.native_errors import NativeFailure, NativeImpossible
from mapper.sim.native_text import ENTRY, INITIALISE, SLOT_BYTES, SLOTS

_INSTRUCTIONS_PER_SECOND = 4 * 10**9  # most of them only name a value, and take no time
_MOST_LIBRARY_CALLS = 2_000_000  # each leaves the sandbox, and takes as long as 50,000 instructions
_MOST_BYTES = ADDRESSABLE_WORDS * WORD_BYTES + 8 * STACK_BYTES
_MOST_FUNCTIONS = 2**16

# The functions on doubles that this machine's library computes, by their arguments: `x` is a float and `n` an int.
# Those on floats end in `f`. None takes a pointer.
_LIBRARY = {
    "x": "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 log log10 log1p log2 logb sin "
    "sinh tan tanh tgamma llrint llround",
    "xx": "atan2 fdim fmod hypot nextafter pow remainder",
    "xxx": "fma",
    "xn": "ldexp scalbn",
}
_C_TYPES: dict[str, Any] = {"i32": ctypes.c_int32, "i64": ctypes.c_int64, "f32": ctypes.c_float, "f64": ctypes.c_double}


class Sandbox:
    def __init__(self, code: Compiled, seconds: float) -> None:
        self._code, self._fuel, self._library_calls = code, int(seconds * _INSTRUCTIONS_PER_SECOND), 0
        self._store = store = wasmtime.Store(engine())
        store.set_limits(memory_size=_MOST_BYTES, table_elements=_MOST_FUNCTIONS, memories=1)
        store.set_fuel(self._fuel)
        with self._explained():
            imports = [self._imported(each) for each in code.module.imports]
            self._exports: Any = wasmtime.Instance(store, code.module, imports).exports(store)
        memory: Any = self._exports["memory"]
        store.set_limits(memory_size=memory.data_len(store))  # it cannot grow, so it stays where these views are
        self._bytes = np.ctypeslib.as_array(memory.data_ptr(store), (memory.data_len(store),))
        self.words = self._bytes.view("<u4")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        del self.words, self._bytes
        self._store.close()

    def initialise_globals(self) -> None:
        with self._explained():
            self._exports[INITIALISE](self._store)

    def call_kernel(self, arguments: Sequence[int]) -> int:
        """Call the kernel on the bits of its arguments, and return the bits of its value."""
        start = self._exports[SLOTS].value(self._store)
        slots = b"".join((word % 256**SLOT_BYTES).to_bytes(SLOT_BYTES, "little") for word in arguments)
        end = start + len(slots)
        self._bytes[start:end] = np.frombuffer(slots, np.uint8)
        with self._explained():
            self._exports[ENTRY](self._store)
        return int.from_bytes(self._bytes[end : end + SLOT_BYTES].tobytes(), "little")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn a trap or an error of the sandbox into one of mapper's errors."""
        try:
            yield
        except wasmtime.Trap as trap:
            if not self._store.get_fuel():
                cause = f"has not returned after {self._fuel:,} instructions"
            else:
                cause = f"crashes: {trap.message.rpartition('wasm trap: ')[2].strip():.200}"
            raise NativeFailure(f"run natively, the kernel {cause}") from None
        except wasmtime.WasmtimeError as error:
            raise NativeImpossible(f"the sandbox could not run it: {' '.join(str(error).split()):.300}") from None

    def _imported(self, wanted: wasmtime.ImportType) -> wasmtime.Func:
        name, type = wanted.name or "", wanted.type
        if not isinstance(type, wasmtime.FuncType):
            raise NativeImpossible(f"it needs '{name:.80}', which the sandbox does not have")
        function = _library_function(name, tuple(map(str, type.params)), tuple(map(str, type.results)))

        def call(*arguments: float) -> float:
            if name in self._code.never_return:
                raise NativeFailure(f"run natively, the kernel calls '{name:.80}', which never returns")
            if function is None:
                raise NativeImpossible(f"it calls '{name:.80}', which the sandbox does not have")
            self._library_calls += 1
            if self._library_calls > _MOST_LIBRARY_CALLS:
                raise NativeImpossible(f"it calls the maths library more than {_MOST_LIBRARY_CALLS:,} times")
            return function(*arguments)

        return wasmtime.Func(self._store, type, call)


@cache
def _library_function(name: str, parameters: tuple[str, ...], results: tuple[str, ...]) -> Callable[..., float] | None:
    """Give the function of this machine's library, if it is one of those listed and is imported with its own type."""
    if name.startswith(("lrint", "lround")):  # the source's `long` may be narrower than this machine's
        name = f"l{name}"
    for suffix, real in (("", "f64"), ("f", "f32")):
        for letters, names in _LIBRARY.items():
            if name not in (each + suffix for each in names.split()) or not hasattr(_libm(), name):
                continue
            allowed = (("i32",), ("i64",)) if name.startswith("ll") else ((real,),)
            if results in allowed and parameters == tuple(real if letter == "x" else "i32" for letter in letters):
                return ctypes.CFUNCTYPE(*(_C_TYPES[type] for type in (*results, *parameters)))((name, _libm()))
    return None


@cache
def _libm() -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library("m"))
