"""From a kernel as it was read to the graphs that the search chooses among."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.dfg.graph.arguments import bind_arguments
from mapper.dfg.graph.finish import TargetContext
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.rewrite import relaxing
from mapper.ir.types import is_pointer
from mapper.machine.array import Array
from mapper.optimiser.lower import as_given, lowered
from mapper.optimiser.lowered import Lowered
from mapper.optimiser.request import Request
from mapper.optimiser.requirements import requirements_of
from mapper.result.options import Options
from mapper.sim.inputs import scalar_word
from mapper.support.clock import Clock
from mapper.support.errors import InputError
from mapper.targets import TARGETS


def lower(code: Function | Graph, array: Array, options: Options, clock: Clock, is_exhaustive: bool = False) -> Lowered:
    """The optimiser gets at most half of the time."""
    array = usable(array, options)
    context = TargetContext(TARGETS[options.target], array.within(array.tiles.keys() - options.unpinned.free))
    parameters = code.signature.parameters
    for verb, given in (("bind", options.args), ("give a typical value", options.typical)):
        for index in (each for each in given if not 0 <= each < len(parameters)):
            raise InputError(f"there is no argument {index} to {verb}: '{code.signature.name}' has {len(parameters)}")
    code = bind_arguments(code, {n: scalar_word(value, parameters[n], n) for n, value in options.args.items()})
    code = relaxing(code, *options.relax)
    has_bound_arrays = sum(is_pointer(parameters[index]) for index in options.args) > 1
    if options.may_alias or (isinstance(code, Function) and has_bound_arrays and _known_to_overlap(code, context)):
        code = relaxing(code, "apart")
    optimises = isinstance(code, Function) and options.opt_level > 0
    notes = tuple(_idle(options, isinstance(code, Function), optimises))
    if isinstance(code, Graph) and (code.bare or options.keep_graph):
        candidate, warnings = as_given(code, context)
        return Lowered(((candidate,),), (*warnings, *notes))
    request = Request(
        options.unroll,
        options.factors,
        options.typical,
        options.fast_math,
        options.split,
        options.ii,
        options.time_limit,
        is_exhaustive,
    )
    found = lowered(code, context, request if optimises else None, clock.deadline - options.time_limit / 2)
    return replace(found, notes=(*notes, *found.notes), requirements=requirements_of(code, context))


def _known_to_overlap(function: Function, context: TargetContext) -> bool:
    from mapper.optimiser.bound_pointers import known_to_overlap

    return known_to_overlap(function, context)


def _idle(options: Options, has_branches: bool, optimises: bool) -> Iterator[str]:
    if options.keep_graph and has_branches:
        yield "--keep-graph has no effect on a kernel with branches."
    asked = {"--unroll": options.unroll, "A loop's factor": options.factors, "--split": options.split}
    for name in () if optimises else (name for name, value in asked.items() if value):
        yield f"{name} has no effect with -O0, or on a dataflow graph."
    if options.fast_math and optimises:
        yield "With --fast-math, sums and products of floats may be regrouped, so results can differ slightly."


def usable(array: Array, options: Options) -> Array:
    """Without the links that the target cannot name."""
    if TARGETS[options.target].far_links or not array.far_links:
        return array
    return replace(array, links={ends: link for ends, link in array.links.items() if ends not in array.far_links})
