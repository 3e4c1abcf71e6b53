"""An engine's tiles, times and routes, in the problem's own numbers. A partial solution lacks some routes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mapper.ir.mapping import Hop, Mapping, Place, Route, Stay, Step
from mapper.machine.problem import Problem

STAY = -1  # This stands for the link of a leg that stays in a register.


class Leg(NamedTuple):
    """From `start` to `end`, a value crosses `link` out of `tile`, or stays in one of that tile's registers.

    A stay that follows a stay is a move from register to register.
    """

    tile: int
    link: int
    start: int
    end: int
    group: int = -1  # A stay is in a register of this bank group.


Path = tuple[Leg, ...]


class Placement(NamedTuple):
    """The tile and the time of each op."""

    tile: list[int]
    time: list[int]


@dataclass(frozen=True)
class Solution:
    problem: Problem
    ii: int
    placement: Placement
    paths: dict[int, Path]  # The routes, by the numbers of their edges.

    @property
    def unrouted(self) -> list[int]:
        return [number for number in range(len(self.problem.edges)) if number not in self.paths]

    @cached_property
    def shift(self) -> int:
        """The cycles added to every time, so that the first op runs in cycle 0.

        It runs later if an access would otherwise wrap and stall its tile. Times that the user has fixed do not shift.
        """
        problem, ii, first = self.problem, self.ii, min(self.placement.time)
        if problem.times:
            return 0
        if not problem.accesses:
            return -first
        tiles, times = self.placement
        taken = {(tile, time % ii) for tile, time in zip(tiles, times, strict=True)}
        for tile, link, start, end, _ in (leg for path in self.paths.values() for leg in path):
            there = tile if link == STAY else problem.resources.wires[link].target
            taken |= {(tile, start % ii), (there, end % ii)}
        # An access that is followed at once by something else on its tile has no cycle to spare for wrapping.
        followed = [times[op] for op in problem.accesses if (tiles[op], (times[op] + problem.hold[op]) % ii) in taken]
        shifts = range(-first, -first + ii)
        wraps = problem.resources.wraps
        return next(shift for shift in shifts if shift % ii == 0 or not any(wraps(t + shift, ii) for t in followed))

    def step(self, leg: Leg) -> Step:
        """Give a leg as a mapping has it."""
        resources, start, end = self.problem.resources, leg.start + self.shift, leg.end + self.shift
        if leg.link == STAY:
            return Stay(resources.tiles[leg.tile], start, end)
        return Hop(resources.tiles[leg.tile], resources.tiles[resources.wires[leg.link].target], start, end)

    def mapping(self) -> Mapping:
        """Give the mapping, as yet without lifetimes. Register allocation adds those."""
        problem, shift = self.problem, self.shift
        tiles, ops = problem.resources.tiles, problem.graph.ops
        places = {op.id: Place(tiles[tile], time + shift) for op, tile, time in zip(ops, *self.placement, strict=True)}
        routes = (
            Route(ops[edge.source].id, ops[edge.target].id, edge.operand, tuple(map(self.step, self.paths[number])))
            for number, edge in enumerate(problem.edges)
        )
        return Mapping(self.ii, places, tuple(routes), ())
