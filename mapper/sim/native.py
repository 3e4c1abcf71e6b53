"""Running a kernel's original in a WebAssembly sandbox, on the very bytes that its program gets.

This checks mapper's own reading of the source too. The sandbox's memory begins with the simulator's words, at their own
addresses. The module's stack, and any data that mapper has not placed, lie above them.
"""

import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mapper.ir.ops import Signature
from mapper.ir.original import Original
from mapper.ir.types import ADDRESSABLE_WORDS, BYTE_POINTER, VOID, WORD_BYTES, Type, is_pointer, wrap
from mapper.sim.native_errors import NativeImpossible

if TYPE_CHECKING:
    from mapper.sim.native_sandbox import Sandbox

SECONDS = 5.0

_WORD = 0xFFFFFFFF
_REGION_BYTES = 2**24  # the module's own data begin at a multiple of this, so that most runs share one compiled module


@dataclass(frozen=True)
class NativeRun:
    word: int | None  # what it returned; a pointer is in the unit that the signature's result counts
    memory: dict[int, int]  # the words afterwards, but for local arrays, whose lives have ended


@dataclass(frozen=True)
class Undefined:
    """Masks of the bits that the source does not define, in the returned value and in the words that have any."""

    word: int
    memory: dict[int, int]


def run_native(
    original: Original,
    signature: Signature,
    arguments: Sequence[int],
    memory: Mapping[int, int],
    seconds: float = SECONDS,
) -> NativeRun:
    """Run the original on the arguments and the words that the reference run takes, and change none of them.

    The kernel's own words are among `memory`. The run may execute as many instructions as take about `seconds`.
    """
    return _run(original, signature, arguments, memory, seconds)


def undefined_bits(
    original: Original,
    signature: Signature,
    arguments: Sequence[int],
    memory: Mapping[int, int],
    seconds: float = SECONDS,
) -> Undefined:
    """Find the bits that depend on what the language leaves open, by running the original with other choices.

    One run has ones in place of zeros in all that is not initialised, such as the padding of a local struct. Another
    has its local variables and functions elsewhere. That changes every byte of their addresses, but not every bit.
    """
    call = original, signature, arguments, memory, seconds
    usual, filled, moved = _run(*call), _run(*call, is_filled=True), _run(*call, is_moved=True)

    def mask(usual: int, filled: int, moved: int) -> int:
        return (usual ^ filled) | _whole_bytes(usual ^ moved)

    masks = {place: mask(word, filled.memory[place], moved.memory[place]) for place, word in usual.memory.items()}
    in_value = mask(usual.word or 0, filled.word or 0, moved.word or 0)
    return Undefined(in_value, {place: bits for place, bits in masks.items() if bits})


def _run(
    original: Original,
    signature: Signature,
    arguments: Sequence[int],
    memory: Mapping[int, int],
    seconds: float,
    is_filled: bool = False,
    is_moved: bool = False,
) -> NativeRun:
    _check_possible(original, memory)
    from mapper.sim.native_code import compiled
    from mapper.sim.native_sandbox import Sandbox

    ends = [(max(memory, default=0) + 1) * WORD_BYTES, *(each.address + each.size for each in original.globals)]
    base = (max(ends) // _REGION_BYTES + 1) * _REGION_BYTES
    code = compiled(original, signature.name, len(signature.parameters), base, is_filled, is_moved)
    with Sandbox(code, seconds) as sandbox:
        places = np.fromiter(memory, np.int64, len(memory))
        before = np.fromiter((word & _WORD for word in memory.values()), np.uint32, len(memory))
        _load(sandbox, places, before, signature, memory)
        passed = [argument * _unit(type) for type, argument in zip(signature.parameters, arguments, strict=True)]
        value = sandbox.call_kernel(passed)
        after = sandbox.words[places]
    changed = np.flatnonzero(after != before)
    words = dict(memory) | dict(zip(places[changed].tolist(), after[changed].tolist(), strict=True))
    for place in _local_words(original, signature):
        words.pop(place, None)
    if signature.result == VOID:
        return NativeRun(None, words)
    return NativeRun(wrap(value // _unit(signature.result), signature.result), words)


def _check_possible(original: Original, memory: Mapping[int, int]) -> None:
    if original.is_padded:
        raise NativeImpossible(
            "this result is of an older format, in which every scalar takes a word, so its source cannot run on the "
            "same bytes; map the kernel again"
        )
    if not all(importlib.util.find_spec(package) for package in ("wasmtime", "ziglang")):
        raise NativeImpossible("it needs the extra 'c': run pip install wasmtime \"ziglang~=0.17.0\"")
    if max(memory, default=0) >= ADDRESSABLE_WORDS:
        raise NativeImpossible(f"the memory has a word at {max(memory)}, but the sandbox ends at {ADDRESSABLE_WORDS}")
    for variable in original.globals:
        if not 0 <= variable.address <= variable.address + variable.size <= ADDRESSABLE_WORDS * WORD_BYTES:
            raise NativeImpossible(f"the global '{variable.name:.80}' lies outside the sandbox")


def _load(
    sandbox: "Sandbox", places: NDArray[Any], words: NDArray[Any], signature: Signature, memory: Mapping[int, int]
) -> None:
    """Fill the memory. Globals get the values that the compiler gave them, except in words that the caller replaced."""
    sandbox.words[places] = words
    sandbox.initialise_globals()
    for place, own in enumerate(signature.image.words, signature.image.base):
        if memory.get(place, own) != own:
            sandbox.words[place] = memory[place] & _WORD


def _local_words(original: Original, signature: Signature) -> set[int]:
    """Give the kernel's own words that belong to no global."""
    image = signature.image
    words = set(range(image.base, image.base + len(image.words)))
    for variable in original.globals:
        first, end = variable.address // WORD_BYTES, -(-(variable.address + variable.size) // WORD_BYTES)
        words.difference_update(range(max(first, image.base), min(end, image.base + len(image.words))))
    return words


def _unit(type: Type) -> int:
    """Give the factor between a value of this type and the source's value. It is 4 for a pointer that counts words."""
    return WORD_BYTES if is_pointer(type) and type != BYTE_POINTER else 1


def _whole_bytes(mask: int) -> int:
    """Widen a mask to every byte in which it has a bit."""
    return sum(0xFF << shift for shift in range(0, mask.bit_length(), 8) if mask >> shift & 0xFF)
