"""The last steps for any graph, after which it is ready to be mapped."""

from mapper.dfg.graph.conditions import grants_on_differences
from mapper.dfg.graph.immediates import split_immediates
from mapper.dfg.graph.signed_shifts import shifts_as_divisions
from mapper.dfg.graph.tidy import tidy
from mapper.ir.graph import Graph
from mapper.legalise.calls import refuse_calls
from mapper.legalise.marks import without_marks
from mapper.legalise.units import without_missing_units
from mapper.machine.target import TargetContext as TargetContext


def expanded(graph: Graph, context: TargetContext) -> Graph:
    """Give the graph in the target's own ops, with nothing computed twice."""
    refuse_calls(op for op in graph.ops if op.opcode not in context.array.custom)
    graph = grants_on_differences(without_marks(graph), context.target)
    graph = shifts_as_divisions(graph, context.target, context.array)
    graph = without_missing_units(context.target.expand(graph), context.array)
    return tidy(graph, context.target, context.array.offers("icmp_ult"))


def legal(graph: Graph, context: TargetContext) -> Graph:
    """Give the graph after the target's last rewrites, with at most one immediate in each op."""
    return split_immediates(context.target.finish(graph), context.target)
