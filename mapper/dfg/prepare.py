"""The steps that the plain transform and the optimiser both start with."""

from collections.abc import Iterator

from mapper.dfg.graph.carried import drop_carried_invariants
from mapper.dfg.graph.casts import drop_casts
from mapper.dfg.plain.headers import simplify_headers
from mapper.dfg.plain.phis import drop_trivial_phis
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.machine.targets.calls import refuse_unused_calls
from mapper.machine.targets.model import Target
from mapper.machine.targets.units import in_single_precision


def first_steps(function: Function, target: Target) -> Iterator[tuple[str, Function]]:
    """Each step's name and what it gives. What does nothing goes first: it would hide which values are indices."""
    refuse_unused_calls(function.by_id)
    yield "casts", (function := in_single_precision(drop_casts(function)))
    yield "headers", (function := simplify_headers(function))
    yield "phis", (function := drop_trivial_phis(function).without_dead_ops())
    yield "target", target.prepare(function).without_dead_ops()


def prepared_function(function: Function, target: Target) -> Function:
    *_, (_, function) = first_steps(function, target)
    return function


def prepared_graph(graph: Graph, target: Target) -> Graph:
    return target.prepare(drop_carried_invariants(drop_casts(graph)))
