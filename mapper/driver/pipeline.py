"""From a kernel's source to its result: read, lower, search and explain."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from mapper.dfg.graph.arguments import bind_arguments
from mapper.dfg.graph.finish import Setting
from mapper.dfg.lower import as_given, candidates
from mapper.driver.explain import explain, status_of
from mapper.driver.options import Options, parse_options
from mapper.driver.result import Result
from mapper.frontend.read import Format, Source, format_of, read_kernel
from mapper.ir.cfg import Function
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate, Graph
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.types import is_pointer
from mapper.machine.array import Array
from mapper.machine.build import build_array, remarks
from mapper.machine.load import ArchSource, amended, load_architecture, preset_or_file
from mapper.machine.targets import TARGETS
from mapper.regalloc.allocate import allocate
from mapper.search.search import Progress, Search, Settings
from mapper.sim.inputs import scalar_word
from mapper.support.errors import InputError, reading
from mapper.support.files import clean_text, read_text
from mapper.support.sat import Clock

_EFFECTIVE = {"per_cgra_defaults", "tile_defaults", "tile_overrides", "link_defaults", "link_overrides", "op_latency"}
_FINISHING = 0.004  # seconds per op, kept back from the search for emitting and checking


def map_source(
    source: str | os.PathLike[str],
    arch: ArchSource,
    format: Format | None,
    include: Sequence[str | os.PathLike[str]],
    define: Sequence[str],
    progress: Callable[[Progress], None] | None,
    options: Mapping[str, Any],
) -> Result:
    """The arguments are those of `mapper.map_kernel`."""
    started = time.monotonic()
    chosen = parse_options(options)
    name, spec = load_architecture(preset_or_file(arch) if isinstance(arch, str) and ":" not in arch else arch)
    spec = amended(spec, chosen.latencies, chosen.spatial_only)
    given = open_source(source, format)
    clock = Clock(started + chosen.time_limit)
    with reading(given.name, given.text):
        kernel = read_kernel(given, chosen.function, chosen.memory_base, tuple(map(Path, include)), tuple(define))
        spec = amended(spec, kernel.latencies | chosen.latencies if kernel.latencies else {}, False)
        array = build_array(name, spec)
        graphs, warnings = lower(kernel.code, array, chosen, clock)
    largest = max(len(each.graph.ops) for each in graphs)
    clock.deadline -= min(1 + _FINISHING * largest, chosen.time_limit / 5)
    search = _search(graphs, _usable(array, chosen), chosen, clock, progress or (lambda _: None))
    candidate = search.ladder.candidate
    return Result(
        status=status_of(search),
        lower_bound=search.ladder.floor,
        explanation=explain(search),
        notes=(*warnings, *kernel.notes, *_notes(candidate.graph, array, chosen), *remarks(spec)),
        recipe=candidate.recipe,
        options=chosen.model_copy(update={"workers": None}),
        arch_name=name,
        architecture=spec.model_dump(mode="json", exclude_unset=True, include=_EFFECTIVE),
        source=kernel.code,
        graph=candidate.graph,
        mapping=search.mapping,
    )


def open_source(source: str | os.PathLike[str], format: Format | None) -> Source:
    if format is not None and format not in get_args(Format):
        raise InputError(f"unknown format '{format}'; use {', '.join(get_args(Format))}", "format")
    if isinstance(source, str) and format is not None:
        with reading("source"):
            return Source(clean_text(source), format, "source")
    if isinstance(source, str) and "\n" in source:
        raise InputError("this looks like a kernel's text and not a path; give its format too", "source")
    path = Path(source)
    text = read_text(path)
    return Source(text, format or format_of(path), str(path), path.parent)


def lower(code: Function | Graph, array: Array, options: Options, clock: Clock) -> tuple[list[Candidate], list[str]]:
    """The graphs to choose among, and warnings. The optimiser gets at most half of the time."""
    setting = Setting(TARGETS[options.target], _usable(array, options), options.may_alias)
    parameters = code.signature.parameters
    for index in options.args:
        if not 0 <= index < len(parameters):
            raise InputError(f"there is no argument {index} to bind: '{code.signature.name}' has {len(parameters)}")
    code = bind_arguments(code, {n: scalar_word(value, parameters[n], n) for n, value in options.args.items()})
    if isinstance(code, Graph) and (code.bare or options.keep_graph):
        candidate, warnings = as_given(code, setting)
        return [candidate], warnings
    optimises = isinstance(code, Function) and options.opt_level > 0
    graphs = list(candidates(code, setting, optimises, options.unroll, clock.deadline - options.time_limit / 2))
    warnings = ["--keep-graph has no effect on a kernel with branches."] if options.keep_graph else []
    if options.unroll and not optimises:
        warnings.append("--unroll has no effect with -O0, or on a dataflow graph.")
    elif optimises and graphs[-1].recipe == "plain":
        warnings.append("The optimiser did not finish in half of the time limit, or the kernel is too large for it.")
    return graphs, warnings


def _usable(array: Array, options: Options) -> Array:
    """Without the links that the target cannot name."""
    if TARGETS[options.target].far_links or not array.far_links:
        return array
    return replace(array, links={ends: link for ends, link in array.links.items() if ends not in array.far_links})


def _search(
    graphs: list[Candidate], array: Array, options: Options, clock: Clock, report: Callable[[Progress], None]
) -> Search:
    settings = Settings(options.seed, options.workers or min(os.cpu_count() or 1, 4), options.time_limit / 60)

    def run(graphs: list[Candidate], constraints: Constraints) -> Search:
        search = Search(graphs, array, constraints, settings, clock, allocate, report)
        search.run()
        return search

    constraints = options.constraints
    if constraints.pins and len(graphs) > 1:  # ids are those of the graph that is chosen when nothing is pinned
        graphs = [run(graphs, replace(constraints, pins={})).ladder.candidate]
    for id in constraints.pins.keys() - graphs[0].graph.by_id.keys():
        raise InputError(f"pins: there is no op {id}; map once without pins, and take the ids from dfg.yaml", "options")
    return run(graphs, constraints)


def _notes(graph: Graph, array: Array, options: Options) -> Iterator[str]:
    target = TARGETS[options.target]
    pointers = sum(map(is_pointer, graph.signature.parameters))
    if pointers > 1 and not options.may_alias and any(is_access(op) and not op.type for op in graph.ops):
        yield "Distinct pointer arguments are taken not to overlap; --may-alias drops that assumption."
    if foreign := sorted({op.opcode for op in graph.ops if not OPCODES[op.opcode].in_neura}):
        yield f"Neura's own tools do not read these ops: {', '.join(foreign)}."
    if array.far_links:
        outcome = "their ports are written TILE_x_y" if target.far_links else "they are left unused"
        yield (
            "Neura's and Zeonica's YAML cannot spell links between tiles that are not neighbours, "
            f"such as those that close a torus or a ring, so {outcome}."
        )
    if target.word and any(array.timing(op.opcode).cycles > 1 for op in graph.ops):
        yield (
            f"Warning: this program relies on op latencies, which {target.name}'s YAML cannot spell. "
            f"`mapper run` obeys them, but stock {target.name} finishes every op in one cycle."
        )
