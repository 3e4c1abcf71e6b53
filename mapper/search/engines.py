"""The engines: ways to answer whether a graph maps at an II. Each imports its solver when it is first used."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from mapper.cpsat.size import complete_size
from mapper.cpsat.tuning import SOLVER
from mapper.ir.answer import Answer, Mapped, Unknown
from mapper.ir.mapping import Mapping
from mapper.machine.bank_model import slow_banks
from mapper.machine.problem import Problem
from mapper.machine.solution import Solution
from mapper.search.memory_tiles import on_memory_tiles
from mapper.search.window import window
from mapper.support import limits
from mapper.support.clock import Clock

if TYPE_CHECKING:
    from mapper.cpsat.complete.variables import Additions

# The heuristic routes up to this many times, until register allocation succeeds. That nearly always happens at once.
_ALLOCATION_TRIES = 6
_QUICK_SHORTENINGS = 2  # CP-SAT's first mapping is within a few cycles of the shortest, so few tries are of use.
_FEW_OPS = 8  # Up to so many ops, the complete model finds the best for a user's objective and proves it.


@dataclass(frozen=True)
class Question:
    """The question whether a problem can be mapped at an II."""

    problem: Problem
    ii: int
    effort: int  # Each step, from 0 up, about doubles the work.
    turn: int  # It has been asked so often before.
    seed: int
    anchor: int | None = None  # This is an op of the recurrence that sets RecMII.
    known: Mapped | None = None  # This is the graph's best mapping so far.

    def narrowed(self) -> Problem:
        """Give the problem narrowed to the tiles on which a mapping is likeliest to be found, and to run well."""
        return on_memory_tiles(window(self.problem, self.ii, self.turn), self.ii, self.turn)


class Engine(Protocol):
    @property
    def pace(self) -> float:
        """The work of its least effort, as a multiple of the heuristic's. It is unrelated to a loop's pace."""

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        """Look for a mapping by means that need no preparation and take about a tenth of a second at most."""

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        """Do whatever must be done once before `find` is called. That does not count towards the time limit."""

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        """Look for a mapping, by means that may miss one."""

    def decide(self, question: Question, clock: Clock) -> Answer:
        """Try means that can also refute the II, after `find` has failed."""


class Heuristic:
    """Simulated annealing places the ops, and PathFinder routes them. It never refutes an II."""

    pace = 1.0

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return Unknown()

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        from mapper.heuristic.cache import HEURISTIC

        HEURISTIC.load(announce)

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        from mapper.heuristic.attempt import Attempt

        problem = question.narrowed()
        attempt = Attempt(problem, question.ii, question.effort, question.seed, clock)
        if not attempt.place():
            return Unknown()
        for _ in range(_ALLOCATION_TRIES):
            if not attempt.route():
                return self._repaired(attempt.solution(), question, clock) if attempt.is_nearly_routed else Unknown()
            outcome = _allocated(attempt.solution(), clock)
            if isinstance(outcome, Mapping):
                return Mapped(outcome, "heuristic", "the heuristic placed and routed it")
            attempt.evict(outcome)
        return Unknown()

    def decide(self, question: Question, clock: Clock) -> Answer:
        return Unknown()

    def _repaired(self, solution: Solution, question: Question, clock: Clock) -> Mapped | Unknown:
        return Unknown()


class CpSat:
    """CP-SAT finds mappings with the decomposition, and decides an II with the complete model."""

    pace = 30.0

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return Unknown()

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        pass

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        from mapper.cpsat.decomposition import NARROW_SCOPES, Decomposition

        steps = Decomposition(question.narrowed(), question.ii, question.effort, question.seed, clock)
        return _found_by_cpsat(steps.solve([*NARROW_SCOPES, steps.wide_scope]), clock)

    def decide(self, question: Question, clock: Clock) -> Answer:
        return _decided(question, clock, self.pace)


class Auto(Heuristic):
    """CP-SAT has the first try at a small graph, and the heuristic finds the other mappings.

    CP-SAT also repairs what the heuristic nearly finds, with its work as the hint, and decides the rest.
    """

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        if not _is_quick_for_cpsat(question):
            return Unknown()
        from mapper.cpsat.decomposition import NARROW_SCOPES, Decomposition

        steps = Decomposition(question.narrowed(), question.ii, 0, question.seed, clock)
        steps.work, steps.limit = SOLVER.quick_step_work, clock.work + SOLVER.quick_work
        has_time_for_all = len(question.problem.ops) <= SOLVER.quick_ops // 2
        return _found_by_cpsat(steps.solve(NARROW_SCOPES if has_time_for_all else NARROW_SCOPES[:1]), clock)

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        if _needs_heuristic(question):
            super().prepare(question, announce)

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return super().find(question, clock) if _needs_heuristic(question) else Unknown()

    def decide(self, question: Question, clock: Clock) -> Answer:
        return _decided(question, clock, self.pace)

    def _repaired(self, solution: Solution, question: Question, clock: Clock) -> Mapped | Unknown:
        from mapper.cpsat.decomposition import Decomposition

        if question.effort:
            steps = Decomposition(solution.problem, question.ii, 0, question.seed, clock)
            solution = steps.repair(steps.route(solution))
        outcome = None if solution.unrouted else _allocated(solution, clock)
        if isinstance(outcome, Mapping):
            method = "the heuristic placed and routed most of it; CP-SAT repaired the rest"
            return Mapped(outcome, "heuristic+cpsat", method)
        return Unknown()


@dataclass(frozen=True)
class Customised:
    """CP-SAT under a user's own constraints. A few ops go straight to the complete model, which proves its optimum."""

    additions: "Additions"
    pace = 300.0

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return Unknown()

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        pass

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        from mapper.cpsat.customised import CustomisedDecomposition

        problem, ii = question.problem, question.ii
        if problem.length or (len(problem.ops) <= _FEW_OPS and not question.turn):
            return Unknown()
        return CustomisedDecomposition(problem, ii, question.effort, question.seed, clock, self.additions).find()

    def decide(self, question: Question, clock: Clock) -> Answer:
        from mapper.cpsat.complete.solving import decide, refute_placing

        problem, ii, size = question.problem, question.ii, complete_size(question.problem, question.ii)
        work = SOLVER.least_proof_work * 2**question.effort
        if len(problem.ops) <= _FEW_OPS:
            work += SOLVER.customised_work
        if size > limits.MODEL_SIZE:
            return Unknown()
        if refuted := refute_placing(problem, ii, clock, work, self.additions):
            return refuted
        is_small = size <= SOLVER.model_size * work
        return decide(problem, ii, clock, work, question.seed, self.additions) if is_small else Unknown()


ENGINES: dict[str, Engine] = {"auto": Auto(), "cpsat": CpSat(), "heuristic": Heuristic()}


def _is_quick_for_cpsat(question: Question) -> bool:
    """Say whether CP-SAT is expected to answer as quickly as the heuristic, and as well.

    It has one try at each II of a small graph that leaves slots free, unless the memory is slow. It also has a few at
    shortening a mapping that it has found.
    """
    problem = question.problem
    if len(problem.ops) > SOLVER.quick_ops or slow_banks(problem.resources.array):
        return False
    if problem.length:
        return question.known is not None and question.known.engine == "cpsat" and question.turn < _QUICK_SHORTENINGS
    slots = len(problem.tiles) * problem.resources.period(question.ii)
    return question.turn == 0 and (sum(problem.busy) <= SOLVER.quick_fill * slots or len(problem.ops) <= _FEW_OPS)


def _needs_heuristic(question: Question) -> bool:
    """Say whether `auto` asks the heuristic, once CP-SAT's quick try has failed.

    It does not where CP-SAT's own mapping is to be shortened, or where the complete model is soon done.
    """
    problem = question.problem
    if problem.length:
        return question.known is None or question.known.engine != "cpsat" or bool(slow_banks(problem.resources.array))
    return question.turn > 0 or complete_size(problem, question.ii) > SOLVER.model_size * SOLVER.least_proof_work


def _found_by_cpsat(solution: Solution | None, clock: Clock) -> Mapped | Unknown:
    outcome = _allocated(solution, clock) if solution else None
    if isinstance(outcome, Mapping):
        return Mapped(outcome, "cpsat", "CP-SAT placed and routed it, in steps")
    return Unknown()


def _allocated(solution: Solution, clock: Clock) -> Mapping | list[int]:
    """Give the mapping with its registers, or else the bank groups that they do not fit."""
    from mapper.regalloc.allocate import allocate

    return allocate(solution, clock)


def _decided(question: Question, clock: Clock, pace: float) -> Answer:
    """Try to refute the II by a recurrence, which is quick. Then ask the complete model, if the effort allows."""
    from mapper.cpsat.recurrences import refute_cycle

    problem, ii = question.problem, question.ii
    work = max(SOLVER.proof_work * 2**question.effort * pace**0.5, SOLVER.least_proof_work)
    if question.anchor is not None and question.turn % 4 == 0:
        refuted = refute_cycle(problem, question.anchor, ii, clock, work)
        if refuted:
            return refuted
    if complete_size(problem, ii) > min(SOLVER.model_size * work, limits.MODEL_SIZE):
        return Unknown()
    from mapper.cpsat.complete.solving import decide

    return decide(problem, ii, clock, work, question.seed)
