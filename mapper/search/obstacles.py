"""Reasons why no II can work, which are plain without a search."""

from collections import Counter
from collections.abc import Iterator

from mapper.ir.constraints import Constraints
from mapper.ir.graph import Graph
from mapper.machine.array import Array
from mapper.machine.problem import Kind, Problem
from mapper.machine.resources import FAR


def obstacles(problem: Problem, array: Array, constraints: Constraints) -> list[str]:
    """`array` still has the tiles that are to be kept free."""
    return list(_conflicts(problem.graph, array, constraints)) or list(lacks(problem))


def _conflicts(graph: Graph, array: Array, constraints: Constraints) -> Iterator[str]:
    """Constraints that contradict each other or the array."""
    for id, tile in constraints.pins.items():
        op = graph.by_id[id]
        if tile not in array.tiles:
            yield f"{op} is pinned to tile {tile}, which the array lacks"
        elif tile in constraints.free:
            yield f"{op} is pinned to tile {tile}, which is to be kept free"
        elif not array.runs(tile, op.opcode):
            yield f"{op} is pinned to tile {tile}, which lacks the unit class '{array.unit(op.opcode)}'"
    most = 1 if array.spatial else constraints.ii or array.max_ii
    for tile, count in Counter(constraints.pins.values()).items():
        if count > most:
            why = "in spatial-only mode" if array.spatial else f"at II {most}"
            yield f"{count} ops are pinned to tile {tile}, which runs at most {most} {why}"
    for first in (op for op in graph.ops if op.id in constraints.times):
        for ref in (ref for ref in first.refs if ref.id in constraints.times and not ref.distance):
            if (
                constraints.times[first.id]
                < constraints.times[ref.id] + array.timing(graph.by_id[ref.id].opcode).cycles
            ):
                yield f"{first} is pinned to cycle {constraints.times[first.id]}, before {graph.by_id[ref.id]} is done"
    if constraints.ii and constraints.ii > array.max_ii:
        yield f"II {constraints.ii} was asked for, but ctrl_mem_items is {array.max_ii}"
    for op in graph.ops:
        able = [tile for tile in array.tiles if array.runs(tile, op.opcode)]
        if able and constraints.free.issuperset(able):
            yield f"every tile that can run {op} is to be kept free: {', '.join(map(str, able))}"
            return


def lacks(problem: Problem) -> Iterator[str]:
    """What the array lacks for this graph."""
    ops, pins, resources, array = problem.graph.ops, problem.pins, problem.resources, problem.resources.array
    for op in problem.ops:
        if not array.offers(ops[op].opcode):
            yield f"no tile can run {ops[op]}: none has the unit class '{array.unit(ops[op].opcode)}'"
            return
        able = (tile for tile in problem.tiles if resources.can_run(tile, ops[op].opcode, problem.inputs(op), 0))
        if not problem.hosts[op] and any(pins.get(ops[op].id) in (None, resources.tiles[tile]) for tile in able):
            yield (
                f"{ops[op]} reads a back edge in its first pass too, so each of those needs a bank of registers, "
                f"and no tile that may run it has {problem.landed_inputs(op)}"
            )
            return
        if not problem.hosts[op]:
            yield (
                f"{ops[op]} reads {problem.inputs(op)} values at once, and no tile that may run it has that many "
                "register banks and incoming links together"
            )
            return
    yield from _cut_off(problem)


def _cut_off(problem: Problem) -> Iterator[str]:
    """Strike from each op the tiles that its neighbours cannot reach, until none is left or nothing changes."""
    resources = problem.resources
    if resources.distances.max() < FAR and all(resources.banks):
        return
    reached = [frozenset(b for b, cycles in enumerate(row) if cycles < FAR) for row in resources.distance]
    hosts = [set(tiles) for tiles in problem.hosts]
    changed = True
    while changed:
        changed = False
        for edge in problem.edges:
            sources, targets = hosts[edge.source], hosts[edge.target]
            if edge.kind is not Kind.TOKEN:  # a value needs a register or a link to go to
                sources = {a for a in sources if resources.banks[a] or resources.exits[a]}
            targets = targets & frozenset[int]().union(*{reached[a] for a in sources})
            sources = {a for a in sources if not reached[a].isdisjoint(targets)}
            if not targets:
                source, target = (
                    f"{problem.graph.ops[op]} on {_listed(problem, hosts[op])}" for op in (edge.source, edge.target)
                )
                yield f"the tiles cannot reach each other: no links lead from {source} to {target}"
                return
            changed |= (len(sources), len(targets)) != (len(hosts[edge.source]), len(hosts[edge.target]))
            hosts[edge.source] &= sources
            hosts[edge.target] &= targets


def _listed(problem: Problem, tiles: set[int]) -> str:
    names = [str(problem.resources.tiles[tile]) for tile in sorted(tiles)]
    return " or ".join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])
