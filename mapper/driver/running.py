"""Running a program on a user's arguments, and comparing it with the kernel that it came from."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from mapper.dfg.analysis.addresses import Addresses
from mapper.driver.comparing import (
    Ending,
    Expectation,
    Standard,
    compare,
    result_type,
    with_native_run,
    without_native_run,
)
from mapper.driver.options import parse_options
from mapper.driver.result import Result
from mapper.ir.cfg import Function
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Image
from mapper.ir.program import Program
from mapper.ir.types import F32, I32, POINTER, Type, bits, is_pointer
from mapper.machine.targets import TARGETS
from mapper.machine.targets.losses import refuse_losses
from mapper.sim.interpret import run_function, run_graph
from mapper.sim.layout import Layout, Words, is_array, number_of
from mapper.sim.simulate import simulate
from mapper.support import limits
from mapper.support.errors import InputError, SimulationError, reading
from mapper.support.files import read_text
from mapper.verify.reader import read_program

MAX_CYCLES = 2_000_000


@dataclass(frozen=True)
class Run:
    value: int | float | None  # what the kernel returned
    cycles: int
    arrays: dict[int, Any]  # each array argument as it is afterwards, by position
    memory: dict[int, int]  # every word afterwards, by address, as a signed number
    matches: bool | None = None  # whether the source kernel gives the same; None if there is none
    differences: tuple[str, ...] = ()
    compared_with: Standard | None = None  # a native run of the source, or mapper's own reading of it
    notes: tuple[str, ...] = ()  # on the comparison: why there was no native run, or which tolerance was used


def run_result(
    result: Result,
    program: Program,
    args: Sequence[Any],
    memory: Words | None,
    stalls: int | None,
    limit: int | None,
    no_native: str = "",
) -> Run:
    """The result's original is run as machine code, unless `no_native` gives a reason against that."""
    source, signature = result.source, result.source.signature
    with reading(result.name):
        if result.graph.bare:
            raise InputError("a bare graph has no constants, and cannot be run")
        refuse_losses(source.ops)
        inputs = Layout(_with_bound(result, args), signature.parameters, _elements(result), memory, signature.image)
    expected = _expectation(result, inputs, limit or MAX_CYCLES, no_native)
    target = TARGETS[result.options.target]
    outcome = simulate(
        program, target, inputs.words, inputs.memory, limit or MAX_CYCLES, stalls, result.array, result.graph
    )
    comparison = compare(result, expected, Ending(outcome.word, inputs.memory))
    late = [f"{outcome.late_stores} stores land after the return"] if outcome.late_stores else []
    differences = (*comparison.differences, *late)
    return Run(
        number_of(outcome.word, result_type(result)),
        outcome.cycles,
        inputs.arrays_now(),
        inputs.memory_now(),
        not differences,
        differences,
        comparison.standard,
        comparison.notes,
    )


def _expectation(result: Result, inputs: Layout, limit: int, no_native: str) -> Expectation:
    """The reference run comes first, since it sees an access outside the arrays, which native code does not."""
    source, memory, started = result.source, dict(inputs.memory), time.monotonic()
    try:
        if isinstance(source, Function):
            word = run_function(source, inputs.words, memory, limit)
        else:
            word = run_graph(source, inputs.words, memory, limit)
    except SimulationError as error:
        raise SimulationError(f"on these arguments the source kernel itself fails: {error}") from None
    expected = Expectation(Ending(word, memory), inputs.floats)
    if no_native:
        return without_native_run(expected, no_native)
    return with_native_run(expected, result, inputs, time.monotonic() - started)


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
    types = [POINTER if is_array(arg) else I32 if isinstance(arg, Integral) else F32 for arg in args]
    inputs = Layout(args, types, {}, memory, Image())
    machine = TARGETS[parse_options({"target": target}).target]
    outcome = simulate(program, machine, inputs.words, inputs.memory, limit or MAX_CYCLES, stalls)
    return Run(number_of(outcome.word, I32), outcome.cycles, inputs.arrays_now(), inputs.memory_now())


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
        if is_array(args[index]) or args[index] != value:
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
