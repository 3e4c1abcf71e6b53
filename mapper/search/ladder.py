"""One graph's ladder of IIs, and what is known about each rung."""

import math
from collections import Counter
from itertools import takewhile

from mapper.cpsat.bounds import Bound, lower_bound, refute
from mapper.cpsat.obstacles import conflicts, obstacles
from mapper.cpsat.problem import Problem
from mapper.cpsat.timing import nominal_times
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.machine.array import Array
from mapper.support.sat import Clock

_LARGE = 250  # ops, from which a first mapping is sought with plenty of room


class Ladder:
    def __init__(self, candidate: Candidate, array: Array, constraints: Constraints) -> None:
        self.candidate, self.constraints = candidate, constraints
        usable = array.within(array.tiles.keys() - constraints.free) if constraints.free else array
        self.problem = Problem(candidate.graph, usable, constraints.pins)
        self.obstacles = list(conflicts(candidate.graph, array, constraints)) or list(obstacles(self.problem))
        self.bound: Bound | None = None if self.obstacles else lower_bound(self.problem)
        self.floor = self.bound.ii if self.bound else 1  # every II below it is proved impossible
        self.ceiling = constraints.ii or array.max_ii
        self.refuted: dict[int, list[int]] = {}  # the ops that cannot be placed together at each II
        self.failures: Counter[int] = Counter()
        self._examined: set[int] = set()
        times = nominal_times(self.problem, self.floor) if self.bound else [0]
        self._depth = max(times) - min(times) + 1

    @property
    def is_open(self) -> bool:
        """Whether some II is still possible."""
        if self.bound is None or (self.problem.array.spatial and self.bound.scarcity.ii > 1):
            return False
        return self.floor <= self.ceiling

    @property
    def lowest(self) -> int:
        return self.constraints.ii or self.floor

    def cycles(self, ii: int) -> float:
        return max(self.candidate.passes - 1, 0.5) * ii + 1.3 * self._depth

    def ease(self, ii: int) -> float:
        """How far a schedule may stretch: as far as this II is above the bound, within reason."""
        assert self.bound is not None
        return min(ii / self.bound.ii, 1.5 if len(self.problem.tiles) > 16 else 5)

    def first_guess(self) -> int:
        """An II at which a quick attempt is likely to succeed."""
        assert self.bound is not None
        fill = 0.55 if len(self.problem.ops) > _LARGE else 0.93 if len(self.problem.tiles) > 1 else 1
        need = self.bound.scarcity
        return min(max(self.lowest, math.ceil(need.slots / (need.tiles * fill))), self.ceiling)

    def roomy_guess(self) -> int:
        return min(2 * self.first_guess(), self.ceiling)

    def next_below(self, cycles: float) -> int | None:
        """An II that takes fewer cycles: halfway down to the last failure, or else the highest."""
        better = [ii for ii in range(self.ceiling, self.lowest - 1, -1) if self.is_open and self.cycles(ii) < cycles]
        untried = list(takewhile(lambda ii: not self.failures[ii], better))
        return untried[(len(untried) - 1) // 2] if untried else next(iter(better), None)

    def raise_floor(self, clock: Clock) -> None:
        """Try to prove that the lowest open II is impossible, and the next, for as long as that works."""
        while self.bound and self.is_open and self.lowest not in self._examined:
            ii = self.lowest
            self._examined.add(ii)
            if ops := refute(self.problem, self.bound, ii, clock, 0.15):
                self.refuted[ii] = ops
                # Only this II is refuted, so a wish for it is all that can be answered.
                self.floor, self.ceiling = (ii + 1, self.ceiling) if ii == self.floor else (self.floor, 0)
