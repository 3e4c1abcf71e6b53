"""The last steps for any graph, after which it is ready to be mapped."""

from dataclasses import dataclass, replace

from mapper.dfg.analysis.distances import Distances
from mapper.dfg.graph.immediates import split_immediates
from mapper.dfg.graph.ordering import missing_orders
from mapper.dfg.graph.tidy import tidy
from mapper.ir.graph import Graph
from mapper.machine.array import Array
from mapper.machine.targets.calls import refuse_calls
from mapper.machine.targets.model import Target
from mapper.machine.targets.units import without_missing_units


@dataclass(frozen=True)
class Setting:
    """What a graph is being made for."""

    target: Target
    array: Array
    may_alias: bool = False


def expanded(graph: Graph, setting: Setting) -> Graph:
    """In the target's own ops, with nothing computed twice."""
    refuse_calls(op for op in graph.ops if op.opcode not in setting.array.custom)
    graph = without_missing_units(setting.target.expand(graph), setting.array)
    return tidy(graph, setting.target, setting.array.offers("icmp_ult"))


def legal(graph: Graph, setting: Setting) -> Graph:
    return split_immediates(setting.target.finish(graph), setting.target)


def ordered(graph: Graph, setting: Setting, distances: Distances | None = None) -> Graph:
    return replace(graph, orders=missing_orders(graph, setting.may_alias, distances)).renumbered()
