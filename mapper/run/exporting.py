"""A folder that runs on Zeonica as it is: bound programs, memory, expected results, and a Go main that reads them."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any

from mapper.codegen.text import instructions_yaml
from mapper.ir.meaning import Memory
from mapper.ir.ops import Arg
from mapper.ir.program import Group, Program
from mapper.ir.symbols import returned_word
from mapper.ir.types import BYTE_POINTER, F32, I32, is_float, wrap
from mapper.result.checking import faults_of
from mapper.result.files import DOCUMENT, PROGRAM, program_names
from mapper.result.result import Result
from mapper.run.comparing import STANDARDS, TOLERANCES, result_type
from mapper.run.running import Run, Trial, prepare, run_trial
from mapper.run.timing import TimingChoice
from mapper.sim.device import Device
from mapper.sim.interpret import Watch
from mapper.sim.layout import Words
from mapper.sim.simulate import Launches, load_cycles, programs_of
from mapper.support.errors import CheckError, InputError
from mapper.support.folders import replace_files, writing_to
from mapper.targets.zeonica.describing import LATENCIES, SPEC, latencies_yaml, spec_yaml
from mapper.verify.reader import immediate_of

MAIN, RUN, IMAGE, EXPECTED = "main.go", "run.json", "image.json", "expected.json"

_WORDS = 2**30  # of Zeonica's shared memory
_PATIENCE = 100  # the Go main gives up after so many times the predicted cycles, since a user may slow the memory


def export(
    result: Result,
    program: Program | Launches,
    folder: Path,
    args: Sequence[Any],
    memory: Words | None,
    timing: TimingChoice,
    limit: int | None = None,
    no_native: str = "",
    watch: Watch = lambda _: None,
    named: Mapping[str, Any] | None = None,
) -> Run:
    """Write the version whose requirements the arguments meet. Gives mapper's own run of it, under both timings."""
    if result.options.target != "zeonica":
        raise InputError(f"it was mapped for {result.options.target}; map it with --target zeonica", result.name)
    trial = prepare(result, program, args, memory, limit, no_native, watch, named)
    device = timing.device_for(trial.result)
    _check(trial)
    image = _spans(trial.inputs.memory)
    run = run_trial(trial, None, timing.named("both"), watch)
    programs = (instructions_yaml(_bound(each, trial.symbols)) for each in programs_of(trial.program))
    texts = {
        RUN: _json(_description(trial, device, run), indent=2),
        SPEC: spec_yaml(result.array, device),
        IMAGE: _json(image),
        EXPECTED: _json(_expected(trial)),
        **dict(zip(program_names(trial.result), programs, strict=True)),
        **({LATENCIES: latencies_yaml(device.latencies)} if device.latencies else {}),
        MAIN: files("mapper.targets.zeonica").joinpath(MAIN).read_text(encoding="utf-8"),
    }
    _write(folder, texts)
    return run


def _check(trial: Trial) -> None:
    """The programs come from files, which may have been edited."""
    result = trial.result
    for name, part, program in zip(
        program_names(result), result.configurations, programs_of(trial.program), strict=True
    ):
        if faults := faults_of(part, program):
            raise CheckError(f"{name} fails its check, and is not exported:\n  " + "\n  ".join(faults[:10]))
    if (last := max(trial.inputs.memory, default=0)) >= _WORDS:
        raise InputError(f"the memory has a word at {last}, but Zeonica's ends at {_WORDS - 1}", result.name)


def _bound(program: Program, arguments: Sequence[int]) -> Program:
    """Put each symbol's value in its place. Nothing is then left to require of arguments."""

    def operand(text: str) -> str:
        found = immediate_of(text, I32, floats_as_bits=True)
        return f"#{wrap(arguments[found.index], I32)}" if isinstance(found, Arg) else text

    def group(old: Group) -> Group:
        instructions = (replace(each, sources=tuple(map(operand, each.sources))) for each in old.instructions)
        return Group(old.slot, tuple(instructions))

    tiles = {tile: tuple(map(group, groups)) for tile, groups in program.tiles.items()}
    return Program(program.columns, program.rows, program.ii, tiles)


def _description(trial: Trial, device: Device, run: Run) -> dict[str, Any]:
    program, programs = trial.program, zip(program_names(trial.result), programs_of(trial.program), strict=True)
    symbols = max(len(part.graph.signature.parameters) for part in trial.result.configurations)
    return {
        "format_version": 1,
        "kernel": trial.result.name,
        "arguments": [wrap(word, I32) for word in trial.symbols[:symbols]],
        "failed_requirements": run.failed_requirements,
        "programs": [{"file": name, "load_cycles": load_cycles(each)} for name, each in programs],
        "is_plan": isinstance(program, Launches),
        "result_word": program.result_word if isinstance(program, Launches) else None,
        "op_latency": LATENCIES if device.latencies else None,
        "max_cycles": _PATIENCE * (run.zeonica_cycles or run.cycles),
        "predicted_cycles": run.zeonica_cycles,
        "lockstep_cycles": run.cycles,
    }


def _expected(trial: Trial) -> dict[str, Any]:
    """Zeonica computes no doubles, so one in memory is compared as two words, bit for bit."""
    expected, result = trial.expected, trial.result
    ending = expected.native or expected.reference
    value = ending.word
    if value is not None and result.source.signature.result == BYTE_POINTER:
        value = returned_word(value)
    floats = (place for place, type in expected.floats.items() if type == F32)
    relative, overall = TOLERANCES[F32] if result.options.fast_math else (0, 0)
    return {
        "origin": STANDARDS["native" if expected.native else "reference"],
        "value": None if value is None else wrap(value, I32),
        "value_is_float": is_float(result_type(result)),
        "tolerance": {"relative": relative, "absolute": overall * expected.largest_float()},
        "floats": [[span.start, span.stop] for span in _ranges(floats)],
        "memory": _spans(ending.memory),
    }


def _ranges(places: Iterable[int]) -> Iterator[range]:
    for _, pairs in groupby(enumerate(sorted(places)), lambda pair: pair[1] - pair[0]):
        together = [place for _, place in pairs]
        yield range(together[0], together[-1] + 1)


def _spans(memory: Memory) -> list[dict[str, Any]]:
    return [{"base": span.start, "words": [wrap(memory[place], I32) for place in span]} for span in _ranges(memory)]


def _json(content: Any, indent: int | None = None) -> str:
    return json.dumps(content, indent=indent) + "\n"


def _write(folder: Path, texts: dict[str, str]) -> None:
    """In place of an earlier export, but of nothing else."""
    with writing_to(folder):
        if (folder / DOCUMENT).exists():
            raise InputError("holds a result, whose programs would be lost; export to another folder", str(folder))
        earlier = _earlier_export(folder)
        for name in texts:
            if name not in earlier and os.path.lexists(folder / name):
                raise InputError("is no part of an export, and would be lost", str(folder / name))
        replace_files(folder, {**texts, **{name: None for name in earlier if name not in texts}})


def _earlier_export(folder: Path) -> list[str]:
    """The files that it wrote, if there was one. Any other is the user's, whatever its name."""
    try:
        run = json.loads((folder / RUN).read_bytes())
        is_plan, count, has_latencies = run["is_plan"], len(run["programs"]), bool(run["op_latency"])
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return []
    programs = [f"{number}/{PROGRAM}" for number in range(count)] if is_plan else [PROGRAM]
    return [RUN, SPEC, IMAGE, EXPECTED, MAIN, *programs, *[LATENCIES] * has_latencies]
