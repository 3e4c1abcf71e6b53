"""Profiling: a run of the source on a user's arguments, from which the optimiser learns how long its loops are."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.types import is_integer, signed
from mapper.legalise.unsupported import refuse_unsupported
from mapper.result.options import GivenArguments
from mapper.result.result import Result
from mapper.run.arguments import position_called, typed_layout
from mapper.sim.inputs import parse_arguments
from mapper.sim.interpret import count_loops
from mapper.sim.loops.cache import LOOPS
from mapper.support.deadline import OutOfTime, checkpoint, until
from mapper.support.errors import InputError, SimulationError

_MOST_BLOCKS = 100_000_000
_SHARE_OF_TIME, _LEAST_SECONDS = 0.25, 5  # the run may take this share of the time limit, or else these seconds


def profiled(unmapped: Result, arguments: GivenArguments) -> Result:
    """Give the result with the counts of the run on its source's loops, and with the integer arguments as typical.

    The arguments themselves are not kept. A dataflow graph has no loops, and stays as it is.
    """
    if not isinstance(unmapped.source, Function):
        return unmapped
    LOOPS.load()
    seconds = max(_SHARE_OF_TIME * unmapped.options.time_limit, _LEAST_SECONDS)
    try:
        with until(time.monotonic() + seconds):
            return _measured(unmapped, unmapped.source, arguments)
    except OutOfTime:
        cause = f"the source has not returned after {seconds:g} s; give smaller arguments, or raise the time limit"
    except SimulationError as error:
        cause = f"on these arguments the source itself fails: {error}"
    except InputError as error:
        cause = f"line {error.line}: {error.cause}" if error.line else error.cause
    raise InputError(f"profile: {cause}", "options")


def with_bound_values(result: Result, args: list[Any], named: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Give a run's arguments, in which each one that was bound when mapping has its bound value."""
    bound = result.options.args
    by_name = {name: bound.get(position_called(name, result), value) for name, value in named.items()}
    if len(args) != len(result.source.signature.parameters):  # with some left out, an index need not be a position
        return args, by_name
    return [bound.get(position, value) for position, value in enumerate(args)], by_name


def _measured(unmapped: Result, source: Function, arguments: GivenArguments) -> Result:
    refuse_unsupported(source.ops)
    if isinstance(arguments, str):
        args, named = with_bound_values(unmapped, *parse_arguments(arguments))
    elif isinstance(arguments, dict):
        args, named = with_bound_values(unmapped, [], arguments)
    else:
        args, named = with_bound_values(unmapped, arguments, {})
    # The layout looks for the kernel's own words in the graph, and there is none yet.
    inputs = typed_layout(replace(unmapped, graph=Graph(source.signature, ())), args, None, named)
    counts = count_loops(source, inputs.words, inputs.memory, _MOST_BLOCKS, lambda _: checkpoint())
    blocks = tuple(replace(block, counts=counts.get(block.label)) for block in source.blocks)
    options, typical = unmapped.options, {}
    for position, (type, word) in enumerate(zip(source.signature.parameters, inputs.words, strict=True)):
        if is_integer(type) and position not in options.args:
            typical[position] = signed(word, type)
    options = options.model_copy(update={"typical": typical | options.typical})
    return replace(unmapped, source=replace(source, blocks=blocks), options=options)
