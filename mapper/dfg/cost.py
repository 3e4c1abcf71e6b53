"""The cost model: the cycles that a graph takes, by which the optimiser and the search both choose."""

import math

from mapper.ir.cycles import Arc, critical_cycle, least_ii
from mapper.ir.graph import Graph
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op
from mapper.machine.array import Array
from mapper.machine.targets.model import Target
from mapper.support.tuning import TUNING


def cycles(passes: float, ii: int, length: float) -> float:
    """Each pass starts II cycles after the one before, and the last runs for `length` cycles, up to its return."""
    return max(passes - 1, 0) * ii + length


def latency(op: Op, array: Array, target: Target) -> int:
    return 0 if op.opcode in target.free else array.timing(op.opcode).cycles


def arcs_of(graph: Graph, array: Array, target: Target) -> list[Arc]:
    values = [(ref.id, op.id, ref.distance) for op in graph.ops for ref in op.refs]
    orders = [(order.before, order.after, order.distance) for order in graph.orders]
    return [Arc(a, b, latency(graph.by_id[a], array, target), distance) for a, b, distance in values + orders]


def resource_ii(graph: Graph, array: Array, target: Target) -> int:
    """The II at which the ops are expected to fit, before any engine has tried."""
    memory_tiles = sum(array.runs(tile, "load") for tile in array.tiles)
    ops = [op for op in graph.ops if op.opcode not in target.free]
    by_tiles = len(ops) / max(len(array.tiles) * TUNING.fill, 1)
    return math.ceil(max(by_tiles, sum(map(is_access, ops)) / max(memory_tiles, 1)))


def likely_ii(graph: Graph, array: Array, target: Target) -> int:
    return max(least_ii(critical_cycle(arcs_of(graph, array, target))), resource_ii(graph, array, target))
