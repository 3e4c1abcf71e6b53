"""The cycle that limits how often an iteration can start."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mapper.support.deadline import checkpoint


class Arc(NamedTuple):
    source: int
    target: int
    latency: int
    distance: int


def critical_cycle(arcs: Sequence[Arc]) -> list[Arc]:
    """Find a cycle that needs the largest II, or give an empty list.

    A cycle needs its latency per iteration that it spans, rounded up. The search is fastest if the arcs are in the
    order of their sources.
    """
    critical: list[Arc] = []
    ops = {arc.source for arc in arcs} | {arc.target for arc in arcs}
    while cycle := _too_long(arcs, ops, least_ii(critical) if critical else 0):
        critical = cycle
    return critical


def least_ii(cycle: Sequence[Arc]) -> int:
    """Give the minimum II that a cycle allows."""
    return -(-sum(arc.latency for arc in cycle) // sum(arc.distance for arc in cycle)) if cycle else 1


def _too_long(arcs: Sequence[Arc], ops: Iterable[int], ii: int) -> list[Arc]:
    """Find a cycle that does not fit in II, by Bellman-Ford: any cycle among the parent arcs is one."""
    length = dict.fromkeys(ops, 0)
    parent: dict[int, Arc] = {}
    while True:
        checkpoint()
        changed = False
        for arc in arcs:
            source, target, latency, distance = arc
            if (longer := length[source] + latency - distance * ii) > length[target]:
                length[target], parent[target], changed = longer, arc, True
        if not changed:
            return []
        if cycle := _cycle_among(parent):
            return cycle


def _cycle_among(parent: dict[int, Arc]) -> list[Arc]:
    """Find a cycle among the parent arcs. Give it in the order of its flow, ending with a back edge."""
    walk_of: dict[int, int] = {}  # for each op visited, the start of the walk that reached it first
    for start in parent:
        op = start
        while op in parent and op not in walk_of:
            walk_of[op], op = start, parent[op].source
        if walk_of.get(op) == start:
            cycle = [parent[op]]
            while cycle[-1].source != op:
                cycle.append(parent[cycle[-1].source])
            back = next(index for index, arc in enumerate(cycle) if arc.distance)
            return (cycle[back:] + cycle[:back])[::-1]
    return []
