"""From a kernel's source to its result: read, lower, search and explain."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mapper.frontend.read import Format
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.ops import Signature
from mapper.machine.array import Array
from mapper.machine.build import build_array, remarks
from mapper.machine.load import ArchSource, amended, load_architecture, preset_or_file, with_memory
from mapper.machine.spec import MEMORY_KEYS, Architecture
from mapper.optimiser.lowered import Lowered
from mapper.result.assembly import assembled
from mapper.result.explain import Explanation
from mapper.result.notes import notes_on
from mapper.result.options import Options, parse_options
from mapper.result.quoting import file_name, quoted
from mapper.result.result import Result
from mapper.search.search import SearchOutcome
from mapper.stages.lowering import lower, usable
from mapper.stages.reading import Compiler, open_source, read
from mapper.stages.searching import Hooks, searched
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, until
from mapper.support.errors import reading
from mapper.support.tuning import TUNING
from mapper.targets import TARGETS

_EFFECTIVE = {
    "per_cgra_defaults",
    "tile_defaults",
    "tile_overrides",
    "link_defaults",
    "link_overrides",
    "op_latency",
    "custom_ops",
}
_UNFINISHED = Explanation(
    obstacles=("the time ran out before the kernel was read and made into a graph",), remedies=("raise --time-limit",)
)


def map_source(
    source: str | os.PathLike[str],
    arch: ArchSource,
    format: Format | None,
    compiler: Compiler,
    hooks: Hooks,
    options: Mapping[str, Any],
) -> Result:
    """The arguments are those of `mapper.map_kernel`."""
    chosen = parse_options(options)
    clock = Clock(time.monotonic() + chosen.time_limit)
    name, spec = load_architecture(preset_or_file(arch) if isinstance(arch, str) and ":" not in arch else arch)
    remarked = tuple(remarks(spec))
    spec = with_memory(amended(spec, chosen.latencies, chosen.spatial_only), TARGETS[chosen.target].memory)
    given = open_source(source, format)
    stored = chosen.model_copy(update={"workers": None})
    blank = _blank(Path(given.name).stem, stored, name, _effective(spec), file_name(given))
    with suppress(OutOfTime), reading(given.name, given.text):
        with until(_end_of_reading(clock)):
            kernel = read(given, compiler, chosen, spec)
            array = build_array(name, spec)
            if own := {op: n for op, n in kernel.latencies.items() if array.timing(op).cycles != n}:
                spec = amended(spec, own | chosen.latencies, False)
        unmapped = replace(
            blank,
            architecture=_effective(spec),
            source=kernel.code,
            original=kernel.original,
            interface=kernel.interface,
            pragma_factors=kernel.factors,
            quotes=quoted(given, kernel),
        )
        result = _map_read_kernel(unmapped, chosen, hooks, clock)
        return replace(result, notes=(*kernel.notes, *result.notes, *remarked))
    return blank


def map_again(result: Result, options: Options, watch: Callable[[str], None]) -> Result:
    """Map a result's source onto the same array, with other options."""
    blank = _blank(result.name, options, result.arch_name, result.architecture, result.file)
    unmapped = replace(
        blank,
        source=result.source,
        original=result.original,
        interface=result.interface,
        pragma_factors=result.pragma_factors,
        quotes=result.quotes,
    )
    hooks = Hooks(progress=lambda news: watch(news.message))
    with suppress(OutOfTime):
        return _map_read_kernel(unmapped, options, hooks, Clock(time.monotonic() + options.time_limit))
    return blank


def _map_read_kernel(unmapped: Result, options: Options, hooks: Hooks, clock: Clock) -> Result:
    """Lower, search and explain. `unmapped` holds the kernel as it was read, and the array. Raises OutOfTime."""
    options = options.model_copy(update={"factors": unmapped.pragma_factors | options.factors})
    lowered, outcomes = _lower_and_search(unmapped.source, unmapped.array, options, hooks, clock)
    result = assembled(replace(unmapped, requirements=lowered.requirements), lowered, outcomes)
    graphs = [each.leader.candidate.graph for each in outcomes]
    notes = [note for graph in graphs for note in notes_on(graph, unmapped.array, options)]
    if result.status == "infeasible" and lowered.source and not options.split and not outcomes[0].leader.obstacles:
        notes.append("This is proved for one configuration; --split allows several.")
    if result.status == "feasible" and hooks.stop and hooks.stop():
        notes.append("The search was stopped on request, so a whole one may find a faster mapping.")
    return replace(result, notes=(*lowered.notes, *dict.fromkeys(notes)))


def _lower_and_search(
    code: Function | Graph, array: Array, options: Options, hooks: Hooks, clock: Clock
) -> tuple[Lowered, list[SearchOutcome]]:
    """If the first graphs do not fit the array, others are tried before the kernel is said not to."""
    with until(_end_of_reading(clock)):
        lowered = lower(code, array, options, clock)
    outcomes = searched(lowered, usable(array, options), options, hooks, clock)
    is_refuted = any(not each.leader.open_iis for each in outcomes)
    if is_refuted and lowered.source and lowered.is_complete and not options.split:
        lowered = lower(code, array, options, Clock(clock.deadline + options.time_limit / 2), is_exhaustive=True)
        outcomes = searched(lowered, usable(array, options), options, hooks, clock)
    if lowered.configurations[1:] and outcomes[0].leader.obstacles:  # the other configurations may have more
        uncut = options.model_copy(update={"split": False})
        whole = lower(code, array, uncut, Clock(clock.deadline + options.time_limit / 2))
        (outcome,) = searched(whole, usable(array, options), uncut, hooks, clock)
        if outcome.leader.mapped or outcome.leader.obstacles:
            return whole, [outcome]
    return lowered, outcomes


def _end_of_reading(clock: Clock) -> float:
    """However short the time limit, reading and lowering each get the time that their libraries need to start."""
    return max(clock.deadline, time.monotonic() + TUNING.start_up)


def _blank(kernel: str, options: Options, arch_name: str, architecture: dict[str, Any], file: str) -> Result:
    """The result if the time runs out before there is a graph."""
    nothing = Graph(Signature(kernel), ())
    return Result(
        "timed_out", 1, _UNFINISHED, (), "", options, arch_name, architecture, nothing, nothing, None, file=file
    )


def _effective(spec: Architecture) -> dict[str, Any]:
    stored, device = spec.model_dump(mode="json", exclude_unset=True, include=_EFFECTIVE), spec.simulator.device
    if device.is_banked:
        stored["simulator"] = {"device": device.model_dump(include=set(MEMORY_KEYS))}
    return stored
