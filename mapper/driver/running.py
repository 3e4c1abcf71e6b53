"""Running a program on a user's arguments, and comparing it with the kernel that it came from."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mapper.driver.checking import checked_programs
from mapper.driver.comparing import (
    Ending,
    Expectation,
    Standard,
    compare,
    result_type,
    with_native_run,
    without_native_run,
)
from mapper.driver.files import DOCUMENT, LAUNCHES
from mapper.driver.options import parse_options
from mapper.driver.result import Result
from mapper.driver.run_arguments import bare_layout, typed_layout
from mapper.driver.run_files import find_program
from mapper.ir.ops import Image
from mapper.ir.program import Program
from mapper.ir.types import I32, Type
from mapper.machine.targets import TARGETS
from mapper.machine.targets.losses import refuse_losses
from mapper.sim.interpret import Watch, run_reference
from mapper.sim.layout import Layout, Words, number_of, places_of
from mapper.sim.simulate import Launches, Outcome, simulate
from mapper.support.errors import InputError, SimulationError, reading

MAX_CYCLES = 200_000_000
_BLOCKS_PER_CYCLE = 64  # an unrolled program does the work of several of the source's blocks in a cycle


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
    launches: int = 1
    fired: dict[str, int] = field(default_factory=dict)  # the ops that fired with a true predicate, by opcode
    stalls: dict[str, int] = field(default_factory=dict)  # the cycles that the tiles lost in all, by cause


def run_result(
    result: Result,
    program: Program | Launches,
    args: Sequence[Any],
    memory: Words | None,
    stalls: int | None,
    limit: int | None,
    no_native: str = "",
    watch: Watch = lambda _: None,
) -> Run:
    """The result's original is run as machine code, unless `no_native` gives a reason against that.

    One program cannot stand for a plan, so the plan's own programs run unless `Launches` are given.
    """
    with reading(result.name):
        if result.graph.bare:
            raise InputError("a bare graph has no constants, and cannot be run")
        refuse_losses(result.source.ops)
        program, inputs = _whole(result, program), typed_layout(result, args, memory)
    limit, target = limit or MAX_CYCLES, TARGETS[result.options.target]
    blocks = max(limit, min(limit * _BLOCKS_PER_CYCLE, MAX_CYCLES))
    expected = _expectation(result, inputs, blocks, no_native, watch)
    graphs = [part.graph for part in result.configurations]
    outcome = simulate(program, target, inputs.words, inputs.memory, limit, stalls, result.array, graphs, watch)
    comparison = compare(result, expected, Ending(outcome.word, inputs.memory))
    late = [f"{outcome.late_stores} stores land after the return"] if outcome.late_stores else []
    differences = (*comparison.differences, *late)
    run = replace(_run_of(outcome, inputs, result_type(result)), matches=not differences, differences=differences)
    return replace(run, compared_with=comparison.standard, notes=comparison.notes)


def run_program(
    path: str | os.PathLike[str],
    *args: Any,
    memory: Words | None = None,
    target: str = "neura",
    stalls: int | None = None,
    max_cycles: int | None = None,
) -> Run:
    """Simulate any instruction YAML, Neura's too, or a `launches.json`. Values are 32-bit integers or floats."""
    found = find_program(Path(path))
    return run_bare(found.program, args, memory, target, stalls, max_cycles, found.image())


def run_bare(
    program: Program | Launches,
    args: Sequence[Any],
    memory: Words | None,
    target: str,
    stalls: int | None,
    limit: int | None,
    image: Image | None = None,
    watch: Watch = lambda _: None,
) -> Run:
    inputs, machine = bare_layout(args, memory, image or Image()), TARGETS[parse_options({"target": target}).target]
    outcome = simulate(program, machine, inputs.words, inputs.memory, limit or MAX_CYCLES, stalls, watch=watch)
    return _run_of(outcome, inputs, I32)


def _whole(result: Result, program: Program | Launches) -> Program | Launches:
    if not isinstance(program, Launches):
        return Launches(checked_programs(result), result.plan.result_word) if result.plan else program
    if len(program.programs) != len(result.configurations):
        raise InputError(
            f"it lists {len(program.programs)} programs, but {DOCUMENT} has {len(result.configurations)}", LAUNCHES
        )
    return program


def _expectation(result: Result, inputs: Layout, limit: int, no_native: str, watch: Watch) -> Expectation:
    """The reference run comes first, since it sees an access outside the arrays, which native code does not."""
    memory, started = dict(inputs.memory), time.monotonic()
    for place in places_of(result.graph.signature.image)[len(result.source.signature.image.words) :]:
        del memory[place]  # it passes a value between launches
    try:
        reference = run_reference(result.source, inputs.words, memory, limit, watch=watch)
    except SimulationError as error:
        raise SimulationError(f"on these arguments the source kernel itself fails: {error}") from None
    expected = Expectation(Ending(reference.word, memory), inputs.floats | reference.floats)
    if no_native:
        return without_native_run(expected, no_native)
    return with_native_run(expected, result, inputs, time.monotonic() - started)


def _run_of(outcome: Outcome, inputs: Layout, type: Type) -> Run:
    run = Run(number_of(outcome.word, type), outcome.cycles, inputs.arrays_now(), inputs.memory_now())
    return replace(run, launches=outcome.launches, fired=outcome.fired, stalls=outcome.stalls)
