"""The search over graphs and IIs: some mapping early, then ones that take fewer cycles, then a shorter iteration.

The trials form a sequence that depends on the input and the seed alone. While a trial is likely to fail, other workers
make the next ones beside it. Their answers are taken in order, so the result is the same for any number of them.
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
from mapper.machine.array import Array
from mapper.machine.resources import ResourceGraph
from mapper.search.candidate_state import CandidateState
from mapper.search.choice import SearchTrial, best_of, trials
from mapper.search.engines import Engine, Question
from mapper.search.patience import Patience, anchor_for_proof, is_worth_shortening, least_return
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, watching
from mapper.support.stage import Stage, enter
from mapper.support.tuning import TUNING

_SHORTENINGS = 6  # There are so many attempts at a shorter iteration. Each halves what there is to gain.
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
    patience: Patience = Patience.KERNEL
    report: Callable[[Progress], None] = lambda _: None
    settle_by: float = math.inf  # From this time.monotonic on, a mapping is not improved, so that others get time.
    most_work: float = math.inf  # The search gives up if it has no mapping after so much work.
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
        self.too_much = clock.work + settings.most_work

    def run(self) -> None:
        while self._run_until_news(self._trials()):
            pass
        best = best_of(self.states)
        if best is not None and not self.states[best].problem.times:
            self.enough = self.clock.work + self.settings.seconds * TUNING.shortening_share
            self._shorten(best)

    def _trials(self) -> Iterator[SearchTrial]:
        best, settings = best_of(self.states), self.settings
        least = least_return(settings.patience, None if best is None else self.states[best], settings.seconds)
        return trials(self.states, settings.engine.pace, least)

    def _shorten(self, best: int) -> None:
        """Shorten the best mapping's iteration by bisection, down to the graph's longest path at most."""
        too_short = self.states[best].least_length - 1
        for turn in range(_SHORTENINGS):
            state = self.states[best]
            assert state.mapped is not None
            goal = (too_short + state.length) // 2 if state.length > too_short + 1 else state.length - 1
            if not is_worth_shortening(state, goal, turn, self.settings.patience, self.settings.seconds):
                return
            if not self._run_until_news(iter([SearchTrial(best, state.mapped.mapping.ii, 1, turn, goal)])):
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
        anchor = anchor_for_proof(state, trial.ii, self.settings.patience)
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
        """Wait for a trial's answer and record it. A mapping that is no better than the last counts as a failure."""
        state = self.states[trial.graph]
        doing = "shortening the iteration at" if trial.length else "trying"
        self._say(f"{doing} II {trial.ii} ({len(state.problem.ops)} ops)")
        while not self._is_stopped() and wait([future], 0.03).not_done:
            self.clock.spend()
        if self._is_stopped():
            raise OutOfTime
        answer = future.result()
        if trial.length and isinstance(answer, Mapped) and state.problem.length_in(answer.mapping) >= state.length:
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
