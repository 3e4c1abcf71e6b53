"""The CP-SAT model in which each of some ops takes one of a few places, at the least cost in all.

It is nearly an assignment problem, whose linear relaxation is exact. So the solver finds the best exchange among a
hundred ops in milliseconds, even if every slot of the array is taken.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

from mapper.machine.problem import Problem
from mapper.support.clock import Clock
from mapper.support.sat import TRUE, Model

_WORK = 1.0  # This is the limit for one model. Those of a hundred ops take a hundredth of it.


class Option(NamedTuple):
    """A place that an op may take, and its cost."""

    tile: int
    time: int
    cost: int


class AssignmentModel:
    """It is made once for a problem and an II, and then solves many steps."""

    def __init__(self, problem: Problem, ii: int, clock: Clock) -> None:
        self.problem, self.ii, self.clock = problem, ii, clock
        self.collide: Callable[[int, int, int, int], bool] = cache(problem.collide)

    def solve(self, options: dict[int, list[Option]], time: dict[int, int]) -> dict[int, Option] | None:
        """Give each op one of its options, which must lie in slots that no other op has.

        `time` has the times of the other ops, as far as they have any.
        """
        model = Model()
        takes = {op: {model.literal(): option for option in own} for op, own in options.items()}
        for own in takes.values():
            model.exactly_one(own)
        self._one_op_per_slot(model, takes)
        at = {op: {time[op]: [TRUE]} for op in self.problem.accesses if op in time and op not in takes}
        for op in takes.keys() & self.problem.accesses.keys():
            at[op] = {}
            for literal, option in takes[op].items():
                at[op].setdefault(option.time, []).append(literal)
        self._banks_suffice(model, at)
        self._conflicting_pairs_keep_apart(model, at)
        model.minimise({literal: option.cost for own in takes.values() for literal, option in own.items()})
        found = model.solve(self.clock, _WORK, uses_lp=True)
        if not found:
            return None
        return {op: next(option for literal, option in own.items() if found[literal]) for op, own in takes.items()}

    def _one_op_per_slot(self, model: Model, takes: dict[int, dict[int, Option]]) -> None:
        """A tile's function unit serves one op in each slot."""
        period, users = self.problem.resources.period(self.ii), defaultdict(list)
        for op, own in takes.items():
            for cycle in range(self.problem.busy[op]):
                for literal, option in own.items():
                    users[option.tile, (option.time + cycle) % period].append(literal)
        for literals in users.values():
            model.at_most(1, literals)

    def _banks_suffice(self, model: Model, at: dict[int, dict[int, list[int]]]) -> None:
        """No more accesses are under way in a slot than the memory has banks."""
        memory = self.problem.resources.array.memory
        if not memory or len(at) <= memory.banks:
            return
        users: list[list[int]] = [[] for _ in range(self.ii)]
        for own in at.values():
            for (time, literals), cycle in product(own.items(), range(memory.latency)):
                users[(time + cycle) % self.ii] += literals
        for literals in users:
            model.at_most(memory.banks - literals.count(TRUE), [each for each in literals if each != TRUE])

    def _conflicting_pairs_keep_apart(self, model: Model, at: dict[int, dict[int, list[int]]]) -> None:
        """Accesses that are known to need one bank are not under way together."""
        for first, second in self.problem.conflicting_pairs:
            if first in at and second in at:
                for (time, own), (other, others) in product(at[first].items(), at[second].items()):
                    if self.collide(first, second, time - other, self.ii):
                        model.at_most(1, own + others)
