"""The part of a large array that a graph needs. Searching only there keeps time in step with the graph."""

from collections.abc import Iterator
from dataclasses import replace

from mapper.ir.mapping import Tile
from mapper.machine.array import Array
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.search.bounds import scarcest
from mapper.search.obstacles import lacks
from mapper.support.tuning import TUNING


def window(problem: Problem, ii: int, turn: int) -> Problem:
    """The problem on the smallest square, in a corner or in the middle, that has room at this II."""
    array = problem.resources.array
    room = TUNING.rooms[turn % len(TUNING.rooms)] * problem.resources.period(ii)  # for ops on a tile
    longest = max(array.columns, array.rows) if len(array.tiles) > TUNING.least_side**2 else 0
    for side in range(TUNING.least_side, longest):
        for tiles in _squares(array, side) if sum(problem.busy) <= room * side**2 else ():
            part = replace(problem, resources=ResourceGraph(array.within(tiles)))
            if all(part.hosts) and (need := scarcest(part)).slots <= room * need.tiles and not any(lacks(part)):
                return part
    return problem


def _squares(array: Array, side: int) -> Iterator[set[Tile]]:
    right, top = max(array.columns - side, 0), max(array.rows - side, 0)
    for left, bottom in dict.fromkeys([(0, 0), (right, 0), (0, top), (right, top), (right // 2, top // 2)]):
        yield {Tile(left + x, bottom + y) for x in range(side) for y in range(side)}
