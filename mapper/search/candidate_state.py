"""What is known about one candidate graph: its bound, and every answer that an engine has given about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from mapper.ir.answer import Answer, Mapped, Refuted, Unknown
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.ir.mapping import Mapping
from mapper.ir.opcodes import RETURNS
from mapper.machine import cost
from mapper.machine.array import Array
from mapper.machine.bank_model import Banks, slow_banks
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.machine.timing import least_lags, longest_paths
from mapper.search.bounds import Bound, lower_bound
from mapper.search.obstacles import obstacles
from mapper.search.rehearsal import Rehearsal, rehearse
from mapper.support.tuning import TUNING


@dataclass(frozen=True)
class CandidateState:
    candidate: Candidate
    problem: Problem
    allowed: range  # the IIs that the array and the user allow
    obstacles: tuple[Refuted, ...]  # each rules out every II
    bound: Bound | None  # None if there are obstacles
    least_length: int  # of a pass, up to its return
    banks: Banks | None = None
    answers: tuple[tuple[int, Answer], ...] = ()  # with their IIs
    rehearsal: Rehearsal | None = None  # of its mapping, on memory that can keep a tile waiting

    @classmethod
    def of(cls, candidate: Candidate, array: Array, resources: ResourceGraph, constraints: Constraints) -> Self:
        """`resources` are those of the array without the tiles that are to be kept free."""
        problem = Problem(candidate.graph, resources, constraints.pins, constraints.times)
        allowed = range(constraints.ii or 1, (constraints.ii or array.max_ii) + 1)
        if found := tuple(obstacles(problem, array, constraints)):
            return cls(candidate, problem, allowed, found, None, 0)
        bound = lower_bound(problem)
        times = longest_paths(problem, least_lags(problem, bound.ii), dict.fromkeys(problem.ops, 0))
        ends = [op for op in problem.ops if candidate.graph.ops[op].opcode in RETURNS] or problem.ops
        return cls(candidate, problem, allowed, (), bound, max(times[op] for op in ends) + 1, slow_banks(array))

    def told(self, ii: int, answer: Answer) -> Self:
        told = replace(self, answers=(*self.answers, (ii, answer)))
        if isinstance(answer, Mapped):
            return replace(told, rehearsal=self._rehearsed(answer.mapping))
        return told

    @cached_property
    def refuted(self) -> dict[int, Refuted]:
        """By the engines, from the bound up."""
        return {ii: answer for ii, answer in self.answers if isinstance(answer, Refuted)}

    @cached_property
    def failures(self) -> list[int]:
        """The II of each attempt that gave nothing."""
        return [ii for ii, answer in self.answers if isinstance(answer, Unknown)]

    @cached_property
    def mapped(self) -> Mapped | None:
        """Each mapping is better than the one before."""
        return next((answer for _, answer in reversed(self.answers) if isinstance(answer, Mapped)), None)

    @cached_property
    def minimum_ii(self) -> int:
        """Every II below it is proved impossible."""
        ii = self.bound.ii if self.bound else 1
        while ii in self.refuted:
            ii += 1
        return ii

    @cached_property
    def open_iis(self) -> list[int]:
        """Those that are allowed and not refuted."""
        if self.bound is None or self.lacks_tiles:
            return []
        return [ii for ii in self.allowed if ii >= self.minimum_ii and ii not in self.refuted]

    @property
    def lacks_tiles(self) -> bool:
        """In spatial-only mode, no II makes up for that."""
        bound = self.bound
        return bound is not None and self.problem.resources.is_spatial and bound.scarcity.ii > 1

    def cycles(self, ii: int) -> float:
        """As expected of a mapping at this II."""
        return self._loading(ii) + cost.paced(
            self.candidate.iterations, ii, self.pace(ii), cost.pass_length(self.least_length, ii)
        )

    def _rehearsed(self, mapping: Mapping) -> Rehearsal | None:
        """Accesses that seldom run are only estimated."""
        candidate, problem = self.candidate, self.problem
        if not (self.banks and candidate.traffic):
            return None
        holds = {each.op: problem.hold[op] for op, each in problem.reservations.items() if op not in problem.accesses}
        pace, length = rehearse(mapping, candidate.steady, holds, self.banks.memory, candidate.iterations)
        seldom = candidate.traffic.accesses - sum(use.rate for use in candidate.steady)
        return Rehearsal(pace + self.banks.delay(seldom), length)

    @property
    def achieved(self) -> float:
        """The cycles that are expected of the mapping that it has."""
        assert self.mapped is not None
        ii = self.mapped.mapping.ii
        return (
            cost.cycles(self.candidate.iterations, *self.rehearsal) + self._loading(ii)
            if self.rehearsal
            else self.cycles(ii)
        )

    def _loading(self, ii: int) -> float:
        return cost.loading(len(self.problem.ops), ii, len(self.problem.tiles)) if self.candidate.is_loaded else 0

    def rank(self, ii: int | None = None) -> float:
        """By which the search chooses; without an II, that of its mapping."""
        candidate, cycles = self.candidate, self.cycles(ii) if ii else self.achieved
        stalls = candidate.traffic is not None and (
            candidate.graph.scheduled_latency is not None or not candidate.traffic.reserved
        )
        return cycles * (TUNING.last_resort if candidate.is_last_resort else TUNING.stalling if stalls else 1)

    def pace(self, ii: int) -> float:
        """The cycles from pass to pass, with the stalls that memory is expected to cause."""
        banks, traffic = self.banks, self.candidate.traffic
        return (
            banks.pace(ii, traffic, self.candidate.graph.scheduled_latency or banks.memory.latency)
            if banks and traffic
            else ii
        )
