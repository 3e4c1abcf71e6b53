"""The part of a large array that a graph needs. Searching only there keeps time in step with the graph."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.mapping import Tile
from mapper.machine.array import SMALL_SIDE, Array
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.search.bounds import scarcest
from mapper.search.obstacles import lacks
from mapper.support.deadline import checkpoint
from mapper.support.tuning import TUNING


def window(problem: Problem, ii: int, turn: int) -> Problem:
    """Give the problem on the smallest square of tiles, in a corner or in the middle, that is large enough."""
    array = problem.resources.array
    if len(array.tiles) <= SMALL_SIDE**2:
        return problem
    slots_per_tile = TUNING.window_fills[turn % len(TUNING.window_fills)] * problem.resources.period(ii)
    for side in range(SMALL_SIDE, max(array.columns, array.rows)):
        if sum(problem.busy) > slots_per_tile * side**2:
            continue
        for tiles in _squares(array, side):
            checkpoint()
            if not tiles.issuperset(problem.pins.values()):
                continue
            part = replace(problem, resources=ResourceGraph(array.within(tiles)))
            if not all(part.hosts):
                continue
            need = scarcest(part)
            if need.slots <= slots_per_tile * need.tiles and not any(lacks(part)):
                return part
    return problem


def _squares(array: Array, side: int) -> Iterator[set[Tile]]:
    right, top = max(array.columns - side, 0), max(array.rows - side, 0)
    for left, bottom in dict.fromkeys([(0, 0), (right, 0), (0, top), (right, top), (right // 2, top // 2)]):
        yield {Tile(left + x, bottom + y) for x in range(side) for y in range(side)}
