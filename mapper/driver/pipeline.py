"""From a kernel's source to its result: read, lower, search and explain."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mapper.driver.assembly import assembled
from mapper.driver.explain import Explanation
from mapper.driver.lowering import lower, usable
from mapper.driver.notes import notes_on
from mapper.driver.options import parse_options
from mapper.driver.quoting import file_name, quoted
from mapper.driver.reading import Compiler, open_source, read
from mapper.driver.result import Result
from mapper.driver.searching import Hooks, searched
from mapper.frontend.read import Format
from mapper.ir.graph import Graph
from mapper.ir.ops import Signature
from mapper.machine.build import build_array, remarks
from mapper.machine.load import ArchSource, amended, load_architecture, preset_or_file, with_memory
from mapper.machine.spec import MEMORY_KEYS, Architecture
from mapper.machine.targets import TARGETS
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, until
from mapper.support.errors import reading
from mapper.support.tuning import TUNING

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
    nothing = Graph(Signature(Path(given.name).stem), ())
    stored = chosen.model_copy(update={"workers": None})
    result = Result("timed_out", 1, _UNFINISHED, (), "", stored, name, _effective(spec), nothing, nothing, None)
    result = replace(result, file=file_name(given))
    with suppress(OutOfTime):
        with reading(given.name, given.text), until(max(clock.deadline, time.monotonic() + TUNING.start_up)):
            kernel = read(given, compiler, chosen, spec)
            array = build_array(name, spec)
            if own := {op: n for op, n in kernel.latencies.items() if array.timing(op).cycles != n}:
                spec = amended(spec, own | chosen.latencies, False)
                array = build_array(name, spec)
            chosen = chosen.model_copy(update={"factors": kernel.factors | chosen.factors})
            lowered = lower(kernel.code, array, chosen, clock)
        outcomes = searched(lowered, usable(array, chosen), chosen, hooks, clock)
        if (
            lowered.source
            and lowered.is_complete
            and not chosen.split
            and any(not each.leader.open_iis for each in outcomes)
        ):
            lowered = lower(
                kernel.code, array, chosen, Clock(clock.deadline + chosen.time_limit / 2), is_exhaustive=True
            )
            outcomes = searched(lowered, usable(array, chosen), chosen, hooks, clock)
        if lowered.configurations[1:] and outcomes[0].leader.obstacles:  # the other configurations may have more
            uncut = chosen.model_copy(update={"split": False})
            whole = lower(kernel.code, array, uncut, Clock(clock.deadline + chosen.time_limit / 2))
            (outcome,) = searched(whole, usable(array, chosen), uncut, hooks, clock)
            if outcome.leader.mapped or outcome.leader.obstacles:
                lowered, outcomes = whole, [outcome]
        given_all = replace(result, architecture=_effective(spec), source=kernel.code, original=kernel.original)
        given_all = replace(given_all, interface=kernel.interface, requirements=lowered.requirements)
        result = assembled(replace(given_all, quotes=quoted(given, kernel)), lowered, outcomes)
        graphs = [each.leader.candidate.graph for each in outcomes]
        notes = dict.fromkeys(note for graph in graphs for note in notes_on(graph, array, chosen))
        if result.status == "infeasible" and lowered.source and not chosen.split and not outcomes[0].leader.obstacles:
            notes["This is proved for one configuration; --split allows several."] = None
        if result.status == "feasible" and hooks.stop and hooks.stop():
            notes["The search was stopped on request, so a whole one may find a faster mapping."] = None
        result = replace(result, notes=(*lowered.notes, *kernel.notes, *notes, *remarked))
    return result


def _effective(spec: Architecture) -> dict[str, Any]:
    stored, device = spec.model_dump(mode="json", exclude_unset=True, include=_EFFECTIVE), spec.simulator.device
    if device.is_banked:
        stored["simulator"] = {"device": device.model_dump(include=set(MEMORY_KEYS))}
    return stored
