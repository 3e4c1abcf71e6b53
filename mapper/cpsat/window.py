"""The part of a large array that a graph needs. Searching only there keeps time in step with the graph."""

from collections.abc import Iterator

from mapper.cpsat.bounds import scarcest
from mapper.cpsat.obstacles import obstacles
from mapper.cpsat.problem import Problem
from mapper.ir.mapping import Tile

_SMALLEST_SIDE = 4
_SMALL = 200  # ops; a larger graph needs more room
_ROOM = (0.7, 0.45, 0.3)  # the share of a window's slots that the graph may fill, by turns


def window(problem: Problem, ii: int, turn: int) -> Problem:
    """The problem on the smallest square, in a corner or in the middle, that has room at this II."""
    array = problem.array
    slots = problem.period(ii)
    room = _ROOM[turn % len(_ROOM)] * (1 if len(problem.ops) <= _SMALL and not array.spatial else 0.6)
    longest = max(array.columns, array.rows) if len(array.tiles) > _SMALLEST_SIDE**2 else 0
    for side in range(_SMALLEST_SIDE, longest):
        if sum(problem.busy) > room * slots * side**2:
            continue
        for tiles in _squares(problem, side):
            part = Problem(problem.graph, array.within(tiles), problem.pins)
            if all(part.hosts) and not any(obstacles(part)):
                need = scarcest(part)
                if need.slots <= (room + 0.1) * slots * need.tiles:
                    return part
    return problem


def _squares(problem: Problem, side: int) -> Iterator[set[Tile]]:
    right, top = max(problem.array.columns - side, 0), max(problem.array.rows - side, 0)
    for left, bottom in dict.fromkeys([(0, 0), (right, 0), (0, top), (right, top), (right // 2, top // 2)]):
        yield {Tile(left + x, bottom + y) for x in range(side) for y in range(side)}
