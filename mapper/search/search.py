"""The search over graphs and IIs: some mapping early, then ones that take fewer cycles, then a shorter iteration.

The trials form a sequence that depends on the input and the seed alone. Workers make the next ones side by side,
and their answers are taken in order, so the result is the same for any number of them.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from mapper.ir.answer import Answer, Mapped, Unknown
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.machine import cost
from mapper.machine.array import Array
from mapper.machine.resources import ResourceGraph
from mapper.search.candidate_state import CandidateState
from mapper.search.choice import SearchTrial, best_of, expected_work, trials
from mapper.search.engines import Engine, Question
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, watching
from mapper.support.stage import Stage, enter
from mapper.support.tuning import TUNING

_SHORTENINGS = 6  # There are so many attempts at a shorter iteration. Each halves what there is to gain.
_CHEAP_PROOF = 4_000  # Up to this product of ops and tiles, a proof from a recurrence takes no longer than a trial.
_SIMULATION_WORK = 2e-4  # A stall simulation takes this much work per op.


@dataclass(frozen=True)
class Progress:
    """What the search is doing, and the best that it has."""

    message: str
    best_ii: int | None = None
    lower_bound: int | None = None
    cycles: int | None = None  # The cost model expects so many of the best mapping.
    configurations_left: int = 0  # This many configurations have yet to be searched.


@dataclass(frozen=True)
class SearchSettings:
    engine: Engine
    seed: int = 0
    workers: int = 1
    seconds: float = 60  # The work on improving a mapping is scaled by this time limit.
    is_thorough: bool = False  # The II itself is what is asked for, so small gains and proofs are worth more work.
    is_program: bool = False  # The kernel is a whole program, whose user waits longer than that of a loop.
    report: Callable[[Progress], None] = lambda _: None
    settle_by: float = math.inf  # From this time.monotonic on, a mapping is not improved, so that others get time.
    patience: float = math.inf  # The search gives up if it has no mapping after so much work.
    stop: Callable[[], bool] = lambda: False  # Once this says so, the search ends as soon as it has a mapping.


@dataclass(frozen=True)
class SearchOutcome:
    states: tuple[CandidateState, ...]
    out_of_time: bool = False

    @property
    def leader(self) -> CandidateState:
        """The graph with the best mapping. Without any, the one that comes closest speaks for them all."""
        best = best_of(self.states)
        if best is None:
            return min(self.states, key=lambda each: (not each.open_iis, not each.bound, each.minimum_ii))
        return self.states[best]


def states_of(candidates: Sequence[Candidate], array: Array, constraints: Constraints) -> list[CandidateState]:
    """Give each candidate's state before any trial. Those with one scheduled latency share an MRRG."""
    usable = array.within(array.tiles.keys() - constraints.free)
    latencies = {each.graph.scheduled_latency for each in candidates}
    resources = {latency: ResourceGraph(usable.with_scheduled_latency(latency)) for latency in latencies}
    return [CandidateState.of(each, array, resources[each.graph.scheduled_latency], constraints) for each in candidates]


def search(states: Sequence[CandidateState], settings: SearchSettings, clock: Clock) -> SearchOutcome:
    """Search until nothing more is worth trying, or the time runs out."""
    enter(Stage.SEARCHING)
    running = _Search(list(states), settings, clock)
    try:
        running.run()
    except OutOfTime:
        return SearchOutcome(tuple(running.states), out_of_time=True)
    return SearchOutcome(tuple(running.states))


def returns_after(state: CandidateState) -> int:
    """Give the cycles from the start of an iteration to its return, in the candidate's mapping."""
    assert state.mapped is not None
    return state.problem.length_in(state.mapped.mapping)


def _is_shorter(found: Mapped, state: CandidateState) -> bool:
    return state.problem.length_in(found.mapping) < returns_after(state)


def _anchor(state: CandidateState, ii: int, is_thorough: bool) -> int | None:
    """Give an op of the critical recurrence, if a proof that rests on that recurrence is worth a try.

    Only a proof at the minimum II raises the bound, and on a large array it takes longer than several trials. At the
    largest II it may be all that can be said of a graph.
    """
    if not (state.bound and state.bound.cycle):
        return None
    is_cheap = len(state.problem.ops) * len(state.problem.tiles) <= _CHEAP_PROOF
    if is_thorough or (is_cheap and ii == state.minimum_ii) or (ii == state.allowed[-1] and not state.mapped):
        return state.bound.cycle[0].source
    return None


def _brevity(state: CandidateState, trial: SearchTrial) -> float:
    """Say how much a short iteration matters to a trial, from 0 to 1. It gives way to the II with each failure."""
    if trial.length:
        return 1.0
    share = (state.least_length + trial.ii) / state.cycles(trial.ii)
    return min(share / TUNING.telling_length, 1.0) / (1 + trial.effort)


class _Search:
    def __init__(self, states: list[CandidateState], settings: SearchSettings, clock: Clock) -> None:
        self.states, self.settings, self.clock = states, settings, clock
        self.enough = clock.work + settings.seconds * TUNING.work_share
        self.too_much = clock.work + settings.patience

    def run(self) -> None:
        while self._run_until_news(trials(self.states, self.settings.engine.pace, self._least_return())):
            pass
        best = best_of(self.states)
        if best is not None and not self.states[best].problem.times:
            self.enough = self.clock.work + self.settings.seconds * TUNING.shortening_share
            self._shorten(best)

    def _least_return(self) -> float:
        """Give the share of the cycles that a unit of work must be expected to save."""
        best = best_of(self.states)
        if best is None or self.settings.is_thorough:
            least = TUNING.thorough_return
        elif self.settings.is_program:
            least = TUNING.program_return
        else:
            least = max(TUNING.least_return / expected_work(self.states[best], 0), TUNING.program_return)
        return least * 60 / self.settings.seconds

    def _shorten(self, best: int) -> None:
        """Shorten the best mapping's iteration by bisection, down to the graph's longest path at most."""
        state = self.states[best]
        assert state.mapped is not None
        ii, too_short = state.mapped.mapping.ii, state.least_length - 1
        for turn in range(_SHORTENINGS):
            length = returns_after(self.states[best])
            goal = (too_short + length) // 2 if length > too_short + 1 else length - 1
            share_of_a_cycle = state.pace(ii) / ii / state.cycles(ii)
            if goal < state.least_length or (length - goal) * share_of_a_cycle < TUNING.least_shortening:
                return
            excess = length - cost.iteration_length(state.least_length, ii)
            hope = TUNING.shortening_hope * TUNING.fading_hope**turn * excess * share_of_a_cycle
            work = expected_work(state, 1) - TUNING.overhead_work
            if not self.settings.is_thorough and hope < self._least_return() * work:
                return
            if not self._run_until_news(iter([SearchTrial(best, ii, 1, turn, goal)])):
                too_short = goal

    def _run_until_news(self, waiting: Iterator[SearchTrial]) -> bool:
        """Make the trials until one maps or refutes, or the work is spent. Say whether one did."""
        running: deque[tuple[SearchTrial, Clock, Future[Answer]]] = deque()
        with ThreadPoolExecutor(self.settings.workers) as pool:
            try:
                while self._goes_on():
                    while self._has_room([trial for trial, _, _ in running]) and (trial := next(waiting, None)):
                        clock = Clock()  # It is cancelled below when the time is up.
                        running.append((trial, clock, self._started(trial, clock, pool)))
                    if not running:
                        break
                    if not isinstance(self._await(*running[0]), Unknown):
                        return True
                    running.popleft()
            finally:
                for _, clock, _ in running:
                    clock.cancel()
        return False

    def _has_room(self, running: list[SearchTrial]) -> bool:
        """Say whether another trial should start beside these. Its answer counts only if they all fail."""
        all_fail = math.prod(1 - trial.chance for trial in running)
        return len(running) < self.settings.workers and all_fail >= TUNING.speculation

    def _goes_on(self) -> bool:
        if best_of(self.states) is None:
            return self.clock.work < self.too_much
        return self.clock.work < self.enough and time.monotonic() < self.settings.settle_by

    def _is_stopped(self) -> bool:
        return self.settings.stop() and best_of(self.states) is not None

    def _started(self, trial: SearchTrial, clock: Clock, pool: ThreadPoolExecutor) -> Future[Answer]:
        """Start a trial. The time that the engine takes to get ready for it is added to the search's clock."""
        self.clock.spend()
        question, engine = self._question(trial), self.settings.engine
        found = engine.try_quickly(question, clock)
        if isinstance(found, Mapped):
            return pool.submit(lambda: found)
        started = time.monotonic()
        engine.prepare(question, self._say)
        seconds = time.monotonic() - started
        self.clock.extend(seconds)
        self.settings = replace(self.settings, settle_by=self.settings.settle_by + seconds)
        return pool.submit(self._answer, question, clock)

    def _question(self, trial: SearchTrial) -> Question:
        state = self.states[trial.graph]
        seed = (self.settings.seed * 1_000_003 + trial.ii * 1009 + trial.turn + 101 * trial.effort) % 2**31
        problem = replace(state.problem, length=trial.length) if trial.length else state.problem
        anchor = _anchor(state, trial.ii, self.settings.is_thorough)
        brevity, improves = _brevity(state, trial), best_of(self.states) is not None
        return Question(problem, trial.ii, trial.effort, trial.turn, seed, anchor, state.mapped, brevity, improves)

    def _answer(self, question: Question, clock: Clock) -> Answer:
        engine = self.settings.engine
        with watching(lambda: clock.expired):
            clock.spend(TUNING.least_work)
            found = engine.find(question, clock)
            if isinstance(found, Mapped) or question.problem.length:
                return found
            decided = engine.decide(question, clock)
            return found if isinstance(decided, Unknown) else decided

    def _await(self, trial: SearchTrial, clock: Clock, future: Future[Answer]) -> Answer:
        """Wait for a trial's answer and record it. A mapping that stalls more than the last counts as a failure."""
        state = self.states[trial.graph]
        doing = "shortening the iteration at" if trial.length else "trying"
        self._say(f"{doing} II {trial.ii} ({len(state.problem.ops)} ops)")
        while not self._is_stopped() and wait([future], 0.03).not_done:
            self.clock.spend()
        if self._is_stopped():
            raise OutOfTime
        answer = future.result()
        if trial.length and isinstance(answer, Mapped) and not _is_shorter(answer, state):
            answer = Unknown()
        after = state.with_answer(trial.ii, answer)
        if isinstance(answer, Mapped) and after.simulated:
            clock.work += _SIMULATION_WORK * len(state.problem.ops)
            if state.mapped and after.achieved >= state.achieved:
                answer = Unknown()
                after = state.with_answer(trial.ii, answer)
        if isinstance(answer, Mapped) or not trial.length:
            self.states[trial.graph] = after
        if isinstance(answer, Mapped):
            self._say(f"mapped at II {trial.ii}")
        self.clock.spend(clock.work)
        return answer

    def _say(self, message: str) -> None:
        leader = SearchOutcome(tuple(self.states)).leader
        ii = leader.mapped.mapping.ii if leader.mapped else None
        self.settings.report(Progress(message, ii, leader.minimum_ii, round(leader.achieved) if ii else None))
