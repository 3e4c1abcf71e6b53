"""Compiling an original to a WebAssembly module, with the compiler and the linker of the ziglang wheel."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import wasmtime

from mapper.frontend.child import run_tool
from mapper.ir.original import Original
from mapper.sim.native_errors import NativeImpossible
from mapper.sim.native_text import ENTRY, INITIALISE, SLOTS, bitcode_of
from mapper.support import limits
from mapper.support.errors import InputError

STACK_BYTES = 2**24  # four times the largest local arrays that can be mapped

# How far a moved module's data and stack lie from their usual place, and the number of its first function. With these,
# each byte of an address differs from the usual one.
_MOVED_BYTES, _MOVED_FUNCTIONS = 0x01010110, 0x0102

# The linker generates the code, since it keeps a module's data layout, which clang would replace with WebAssembly's.
# It expands divisions and conversions of 128 bits itself, and turns the remaining unknown functions into imports.
_LINKER_FLAGS = (
    *("--no-entry", "--allow-undefined", "--no-stack-first", "--strip-all", "--threads=1", "--lto-O0", "--lto-CGO0"),
    *("-mllvm=-fast-isel=false", "-mllvm=-expand-div-rem-bits=64", "-mllvm=-expand-fp-convert-bits=64"),
    *(f"--export={name}" for name in (ENTRY, INITIALISE, SLOTS)),
    *("-z", f"stack-size={STACK_BYTES}"),
)
_RUNTIME_FLAGS = ("-c", "-O1", "-ffreestanding", "-nostdinc", "-ffp-contract=off", "-fno-crash-diagnostics")


@dataclass(frozen=True)
class Compiled:
    module: wasmtime.Module
    never_return: frozenset[str]  # of the functions that it imports


@cache
def engine() -> wasmtime.Engine:
    """Give the engine. It counts instructions and tests addresses in code, so it needs no signal handler or thread."""
    config = wasmtime.Config()
    config.consume_fuel = True
    config.wasm_memory64 = True
    config.parallel_compilation = False
    config.signals_based_traps = False
    config.memory_init_cow = False
    config.memory_reservation = config.memory_reservation_for_growth = 0
    config.memory_guard_size = 2**16  # without a guard, the memory would be filled at once, and not page by page
    config.cranelift_opt_level = "none"
    return wasmtime.Engine(config)


@lru_cache(maxsize=16)
def compiled(original: Original, kernel: str, arguments: int, base: int, is_filled: bool, is_moved: bool) -> Compiled:
    """Compile and link an original. Its data begin at the byte `base`, or above if `is_moved`; its stack follows."""
    places = [f"--global-base={base}"]
    if is_moved:
        places = [f"--global-base={base + _MOVED_BYTES}", f"--table-base={_MOVED_FUNCTIONS}"]
    try:
        bitcode = bitcode_of(original, kernel, arguments, is_filled)
        inputs = {"kernel.bc": bitcode.data, "runtime.o": _runtime(bitcode.pointer_bits)}
        linked = _output_of(["wasm-ld", f"-mwasm{bitcode.pointer_bits}", *_LINKER_FLAGS, *places, *inputs], inputs)
        return Compiled(wasmtime.Module(engine(), linked), bitcode.never_return)
    except (InputError, wasmtime.WasmtimeError, OSError, UnicodeError) as error:
        cause = error.cause if isinstance(error, InputError) else str(error)
        raise NativeImpossible(f"it cannot be compiled for the sandbox: {' '.join(cause.split()):.300}") from None


@cache
def _runtime(pointer_bits: int) -> bytes:
    source = Path(__file__).with_name("native_runtime.c").read_bytes()
    return _output_of(["clang", "-target", f"wasm{pointer_bits}", *_RUNTIME_FLAGS, "runtime.c"], {"runtime.c": source})


def _output_of(command: Sequence[str], inputs: dict[str, bytes]) -> bytes:
    """Run one of the wheel's tools in a folder that holds only its inputs."""
    spec = importlib.util.find_spec("ziglang")
    assert spec is not None and spec.origin is not None
    with TemporaryDirectory(prefix="mapper-") as name:
        folder = Path(name)
        for file, data in inputs.items():
            (folder / file).write_bytes(data)
        zig = str(Path(spec.origin).with_name("zig"))
        code, _, messages = run_tool("the compiler", [zig, *command, "-o", "output"], b"", folder)
        if code or "signature mismatch" in messages:
            raise InputError(messages.strip().partition("\n")[0] or f"the compiler ended with the code {code}")
        limits.enforce("the size of its code", (folder / "output").stat().st_size, limits.COMPILED_BYTES)
        return (folder / "output").read_bytes()
