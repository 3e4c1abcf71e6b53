"""Running a program on a user's arguments, and comparing it with the kernel that it came from."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from mapper import limits
from mapper.dfg.addresses import Addresses
from mapper.dfg.interpret import run_function, run_graph
from mapper.errors import InputError, SimulationError, reading
from mapper.files import read_text
from mapper.inputs import scalar_word
from mapper.ir.cfg import Function
from mapper.ir.meaning import Memory
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Image
from mapper.ir.program import Program
from mapper.ir.types import F32, I32, I64, POINTER, Type, bits, is_float, is_pointer, signed, to_float, wrap
from mapper.options import parse_options
from mapper.result import Result
from mapper.target import TARGETS
from mapper.target.losses import refuse_losses
from mapper.verify.reader import read_program
from mapper.verify.simulate import Outcome, simulate

MAX_CYCLES = 2_000_000

Words = Sequence[int] | Mapping[int, int]


@dataclass(frozen=True)
class Run:
    value: int | float | None  # what the kernel returned
    cycles: int
    arrays: dict[int, Any]  # each array argument as it is afterwards, by position
    memory: dict[int, int]  # every word afterwards, by address, as a signed number
    matches: bool | None = None  # whether the source kernel gives the same; None if there is none
    differences: tuple[str, ...] = ()


def run_result(
    result: Result, program: Program, args: Sequence[Any], memory: Words | None, stalls: int | None, limit: int | None
) -> Run:
    source, signature = result.source, result.source.signature
    with reading(result.name):
        if result.graph.bare:
            raise InputError("a bare graph has no constants, and cannot be run")
        refuse_losses(source.ops)
        inputs = _Inputs(_with_bound(result, args), signature.parameters, _elements(result), memory, signature.image)
    expected = dict(inputs.memory)
    try:
        if isinstance(source, Function):
            word = run_function(source, inputs.words, expected, limit or MAX_CYCLES)
        else:
            word = run_graph(source, inputs.words, expected, limit or MAX_CYCLES)
    except SimulationError as error:
        raise SimulationError(f"on these arguments the source kernel itself fails: {error}") from None
    target = TARGETS[result.options.target]
    outcome = simulate(
        program, target, inputs.words, inputs.memory, limit or MAX_CYCLES, stalls, result.fabric, result.graph
    )
    type = signature.result if is_float(signature.result) else target.word or signature.result or I32
    differences = [
        f"word {place} is {signed(wrap(inputs.memory[place], I32), I32)}, not {signed(wrap(want, I32), I32)}"
        for place, want in expected.items()
        if not _same(want, inputs.memory[place], target.word or I64, place in inputs.floats)
    ]
    if word is not None and not _same(word, outcome.word, type, is_float(type)):
        differences.insert(0, f"it returns {_number(outcome.word, type)}, not {_number(word, type)}")
    if outcome.late_stores:
        differences.append(f"{outcome.late_stores} stores land after the return")
    return inputs.report(outcome, type, not differences, tuple(differences))


def run_program(
    path: str | os.PathLike[str],
    *args: Any,
    memory: Words | None = None,
    target: str = "neura",
    stalls: int | None = None,
    max_cycles: int | None = None,
) -> Run:
    """Simulate any instruction YAML, Neura's too. It has no types, so values are 32-bit integers or floats."""
    text = read_text(Path(path), limits.RESULT_BYTES)
    with reading(os.fspath(path), text):
        program = read_program(text)
    return run_bare(program, args, memory, target, stalls, max_cycles)


def run_bare(
    program: Program, args: Sequence[Any], memory: Words | None, target: str, stalls: int | None, limit: int | None
) -> Run:
    types = [POINTER if _is_array(arg) else I32 if isinstance(arg, Integral) else F32 for arg in args]
    inputs = _Inputs(args, types, {}, memory, Image())
    machine = TARGETS[parse_options({"target": target}).target]
    return inputs.report(
        simulate(program, machine, inputs.words, inputs.memory, limit or MAX_CYCLES, stalls), I32, None, ()
    )


class _Inputs:
    def __init__(
        self,
        args: Sequence[Any],
        types: Sequence[Type],
        elements: Mapping[int, Type],
        memory: Words | None,
        image: Image,
    ) -> None:
        """Arrays are laid out one after another, behind the memory that is given and around the kernel's own."""
        given = memory if isinstance(memory, Mapping) else dict(enumerate(() if memory is None else memory))
        words = {int(place): _memory_word(word, place) for place, word in given.items()}
        self.memory: Memory = dict(enumerate(image.words, image.base)) | words
        self.words: list[int] = []
        self.arrays: dict[int, tuple[range, Type, Any]] = {}
        self.floats: set[int] = set()
        end = max(given, default=-1) + 1
        for index, (arg, type) in enumerate(zip(args, types, strict=True)):
            if not _is_array(arg) or not is_pointer(type):
                self.words.append(scalar_word(arg, type, index))
                continue
            numbers = _flat(arg, index)
            element = elements.get(index) or (I32 if all(isinstance(n, Integral) for n in numbers) else F32)
            if end < image.base + len(image.words) and end + len(numbers) > image.base and image.words:
                end = image.base + len(image.words)
            places = range(end, end + len(numbers))
            self.memory |= {
                place: scalar_word(number, element, index) for place, number in zip(places, numbers, strict=True)
            }
            self.floats |= set(places if is_float(element) else ())
            self.arrays[index] = places, element, arg
            self.words.append(end)
            end = places.stop

    def report(self, outcome: Outcome, type: Type, matches: bool | None, differences: tuple[str, ...]) -> Run:
        arrays = {index: self._array(*array) for index, array in self.arrays.items()}
        memory = {place: signed(word, I32 if word < 2**32 else I64) for place, word in sorted(self.memory.items())}
        return Run(_number(outcome.word, type), outcome.cycles, arrays, memory, matches, differences)

    def _array(self, places: range, element: Type, like: Any) -> Any:
        """In the form that it came in. Narrow integers in a list are read as signed if a negative one was given."""
        words = [wrap(self.memory[place], element) for place in places]
        is_unsigned = bits(element) < 32 and min(_flat(like, 0), default=0) >= 0
        if isinstance(like, np.ndarray):
            is_unsigned = like.dtype.kind in "ub" or (is_unsigned and like.dtype.itemsize * 8 > bits(element))
        numbers = words if is_unsigned and not is_float(element) else [_number(word, element) for word in words]
        shaped = np.array(numbers, dtype=object).reshape(np.shape(like))
        if isinstance(like, np.ndarray):
            return shaped.astype(float if is_float(element) and like.dtype.kind != "f" else like.dtype)
        return shaped.tolist()


def _with_bound(result: Result, args: Sequence[Any]) -> list[Any]:
    """Arguments that were bound when mapping may be left out."""
    bound, count = result.options.args, len(result.source.signature.parameters)
    if bound and len(args) == count - len(bound):
        rest = iter(args)
        return [bound[index] if index in bound else next(rest) for index in range(count)]
    if len(args) != count:
        kinds = ", ".join("array" if is_pointer(type) else type for type in result.source.signature.parameters)
        raise InputError(f"it takes {count} arguments ({kinds}), but {len(args)} were given")
    for index, value in bound.items():
        if _is_array(args[index]) or args[index] != value:
            raise InputError(f"argument {index} was bound to {value} when it was mapped")
    return list(args)


def _elements(result: Result) -> dict[int, Type]:
    """The type of each pointer argument's elements, where the kernel treats them all alike."""
    addresses = Addresses(result.source.by_id, may_alias=False)
    types: dict[str, set[Type]] = {}
    for op in filter(is_access, result.source.ops):
        for array in addresses.arrays(op):
            types.setdefault(array, set()).add(op.type or op.operands[0].type)
    kinds = {n: types.get(f"%arg{n}", set()) for n in range(len(result.source.signature.parameters))}
    return {
        n: min(kind)
        for n, kind in kinds.items()
        if len({bits(t) for t in kind}) == 1 and (len(kind) == 1 or F32 not in kind)
    }


def _memory_word(number: Any, place: int) -> int:
    """A word has 32 bits, unless the number needs 64."""
    if not isinstance(number, Integral) or not -(2**63) <= int(number) < 2**64:
        raise InputError(f"word {place} of the memory is {number!r:.40}, not a whole number of at most 64 bits")
    return wrap(int(number), I32 if -(2**31) <= int(number) < 2**32 else I64)


def _is_array(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _flat(array: Any, index: int) -> list[Any]:
    numbers: list[Any] = np.array(array, dtype=object).ravel().tolist()
    limits.enforce(f"the length of argument {index}", len(numbers), limits.MEMORY_WORDS)
    return numbers


def _number(word: int | None, type: Type) -> int | float | None:
    if word is None:
        return None
    return (
        to_float(wrap(word, type), type)
        if is_float(type)
        else signed(wrap(word, type), type)
        if bits(type) > 1
        else word
    )


def _same(want: int, got: int | None, type: Type, may_be_float: bool) -> bool:
    """Any two NaNs are the same: their bits differ from one processor to the next."""
    if got is None:
        return False
    both_nan = may_be_float and all(w < 2**32 and w & 0x7FFFFFFF > 0x7F800000 for w in (want, got))
    return both_nan or wrap(want, type) == wrap(got, type)
