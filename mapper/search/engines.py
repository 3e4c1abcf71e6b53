"""The engines: ways to answer whether a graph maps at an II. Each imports its solver when it is first used."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

from mapper.cpsat.size import complete_size
from mapper.cpsat.tuning import SOLVER
from mapper.ir.answer import Answer, Mapped, Unknown
from mapper.ir.mapping import Mapping
from mapper.machine.array import SMALL_SIDE
from mapper.machine.bank_model import slow_banks
from mapper.machine.solution import Solution
from mapper.search import by_cpsat
from mapper.search.question import Question
from mapper.support import limits
from mapper.support.clock import Clock
from mapper.support.tuning import TUNING

if TYPE_CHECKING:
    from mapper.cpsat.complete.variables import Additions

# The heuristic routes again until register allocation succeeds: so many times, and once more for every so many tiles.
_ALLOCATION_TRIES = 6
_TILES_PER_TRY = 12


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

        # The placer is not held to a length. It makes the iteration as short as it can, and any gain will do.
        problem = question.problem
        free = replace(question, problem=replace(problem, length=None)) if question.is_shortening else question
        narrowed, brevity = free.narrowed(), question.brevity
        is_small = len(narrowed.tiles) <= SMALL_SIDE**2
        if not is_small:
            brevity = min(brevity, TUNING.large_brevity * (2 if question.is_shortening else 1))
        attempt = Attempt(narrowed, question.ii, question.effort, question.seed, clock, brevity)
        # On a small array, single ops find short iterations better. Clusters suit some recurrences, so they get turns.
        if not attempt.place(with_floorplan=not is_small or (question.effort % 3 == 1 and not question.is_shortening)):
            return Unknown(attempt.conflicts)
        if question.is_shortening and question.known and attempt.length >= problem.length_in(question.known.mapping):
            return Unknown()
        for _ in range(_ALLOCATION_TRIES + len(attempt.problem.tiles) // _TILES_PER_TRY):
            if not attempt.route():
                if attempt.is_nearly_routed:
                    return self._repaired(attempt.solution(), question, clock)
                return Unknown(attempt.conflicts)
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
    """CP-SAT finds mappings with the decomposition or by large-neighbourhood search. The complete model decides."""

    pace = 30.0

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return Unknown()

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        pass

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        problem = question.problem
        if problem.times or len(problem.ops) <= SOLVER.whole_ops:
            return by_cpsat.placed_at_once(question, clock)
        # What a few attempts do not find, more effort seldom does.
        if question.improves and not question.is_shortening:
            if question.turn >= SOLVER.improvements:
                return Unknown()
            question = replace(question, effort=min(question.effort, SOLVER.improvements - 1))
        found = by_cpsat.placed_narrowly(question, clock) if by_cpsat.is_quick(question) else Unknown()
        if isinstance(found, Unknown):
            found = by_cpsat.placed_by_search(question, clock)
        # Tight recurrences can defeat the search, and one model of all places copes better with those.
        if isinstance(found, Unknown) and not question.is_shortening and len(problem.ops) <= SOLVER.most_whole_ops:
            found = by_cpsat.placed_at_once(question, clock)
        return found

    def decide(self, question: Question, clock: Clock) -> Answer:
        return by_cpsat.decided(question, clock, self.pace)


class Auto(Heuristic):
    """CP-SAT has the first try at a small graph, and the heuristic finds the other mappings.

    CP-SAT also repairs what the heuristic nearly finds, with its work as the hint, and decides the rest.
    """

    def try_quickly(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return by_cpsat.placed_narrowly(question, clock) if by_cpsat.is_quick(question) else Unknown()

    def prepare(self, question: Question, announce: Callable[[str], None]) -> None:
        if _needs_heuristic(question):
            super().prepare(question, announce)

    def find(self, question: Question, clock: Clock) -> Mapped | Unknown:
        return super().find(question, clock) if _needs_heuristic(question) else Unknown()

    def decide(self, question: Question, clock: Clock) -> Answer:
        return by_cpsat.decided(question, clock, self.pace)

    def _repaired(self, solution: Solution, question: Question, clock: Clock) -> Mapped | Unknown:
        if not question.effort:  # Another attempt is then cheaper than a repair.
            return Unknown()
        from mapper.cpsat.decomposition import Decomposition

        steps = Decomposition(solution.problem, question.ii, 0, question.seed, clock)
        steps.limit = 2 * clock.work  # A repair takes no more work than the attempt has.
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
        if question.is_shortening or (len(problem.ops) <= SOLVER.few_ops and not question.turn):
            return Unknown()
        return CustomisedDecomposition(problem, ii, question.effort, question.seed, clock, self.additions).find()

    def decide(self, question: Question, clock: Clock) -> Answer:
        from mapper.cpsat.complete.solving import decide, refute_placing

        problem, ii, size = question.problem, question.ii, complete_size(question.problem, question.ii)
        work = SOLVER.least_proof_work * 2**question.effort
        if len(problem.ops) <= SOLVER.few_ops:
            work += SOLVER.customised_work
        if size > limits.MODEL_SIZE:
            return Unknown()
        if refuted := refute_placing(problem, ii, clock, work, self.additions):
            return refuted
        is_small = size <= SOLVER.model_size * work
        return decide(problem, ii, clock, work, question.seed, self.additions) if is_small else Unknown()


ENGINES: dict[str, Engine] = {"auto": Auto(), "cpsat": CpSat(), "heuristic": Heuristic()}


def _needs_heuristic(question: Question) -> bool:
    """Say whether `auto` asks the heuristic, once CP-SAT's quick try has failed.

    It does not where CP-SAT's own mapping is to be shortened, or where an exact model is soon done.
    """
    problem = question.problem
    if question.is_shortening:
        return question.known is None or question.known.engine != "cpsat" or bool(slow_banks(problem.resources.array))
    return question.turn > 0 or not by_cpsat.is_soon_decided(question)


def _allocated(solution: Solution, clock: Clock) -> Mapping | list[int]:
    """Give the mapping with its registers, or else the bank groups that they do not fit."""
    from mapper.regalloc.allocate import allocate

    return allocate(solution, clock)
