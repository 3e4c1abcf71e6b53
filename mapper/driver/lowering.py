"""From a kernel as it was read to the graphs that the search chooses among."""

from dataclasses import replace
from typing import NamedTuple

from mapper.dfg.graph.arguments import bind_arguments
from mapper.dfg.graph.finish import Setting
from mapper.dfg.lower import as_given, candidates
from mapper.driver.options import Options
from mapper.ir.cfg import Function
from mapper.ir.graph import Candidate, Graph
from mapper.machine.array import Array
from mapper.machine.targets import TARGETS
from mapper.sim.inputs import scalar_word
from mapper.support.clock import Clock
from mapper.support.errors import InputError


class Lowered(NamedTuple):
    graphs: list[Candidate]
    warnings: list[str]
    is_complete: bool = True  # whether these are all the graphs that the options give


def lower(code: Function | Graph, array: Array, options: Options, clock: Clock) -> Lowered:
    """The optimiser gets at most half of the time."""
    setting = Setting(TARGETS[options.target], usable(array, options), options.may_alias)
    parameters = code.signature.parameters
    for index in options.args:
        if not 0 <= index < len(parameters):
            raise InputError(f"there is no argument {index} to bind: '{code.signature.name}' has {len(parameters)}")
    code = bind_arguments(code, {n: scalar_word(value, parameters[n], n) for n, value in options.args.items()})
    if isinstance(code, Graph) and (code.bare or options.keep_graph):
        candidate, warnings = as_given(code, setting)
        return Lowered([candidate], warnings)
    optimises = isinstance(code, Function) and options.opt_level > 0
    graphs, is_complete = candidates(code, setting, optimises, options.unroll, clock.deadline - options.time_limit / 2)
    warnings = ["--keep-graph has no effect on a kernel with branches."] if options.keep_graph else []
    if options.unroll and not optimises:
        warnings.append("--unroll has no effect with -O0, or on a dataflow graph.")
    elif optimises and (graphs[-1].recipe == "plain" or not is_complete):
        warnings.append("The optimiser did not finish in half of the time limit, or the kernel is too large for it.")
    return Lowered(graphs, warnings, is_complete)


def usable(array: Array, options: Options) -> Array:
    """Without the links that the target cannot name."""
    if TARGETS[options.target].far_links or not array.far_links:
        return array
    return replace(array, links={ends: link for ends, link in array.links.items() if ends not in array.far_links})
