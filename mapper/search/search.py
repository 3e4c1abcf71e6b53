"""The search over graphs and IIs: some mapping early, then ones that take fewer cycles, then a shorter pass.

The trials form a sequence that depends on the input and the seed alone. Workers make the next ones side by side,
and their answers are taken in order, so the result is the same for any number of them.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import islice

from mapper.ir.answer import Answer, Mapped, Unknown
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.ir.opcodes import RETURNS
from mapper.machine.array import Array
from mapper.machine.resources import ResourceGraph
from mapper.search.candidate_state import CandidateState
from mapper.search.choice import Trial, best_of, trials
from mapper.search.engines import Engine, Question
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, watching
from mapper.support.tuning import TUNING


@dataclass(frozen=True)
class Progress:
    """What the search is doing, and the best that it has."""

    message: str
    best_ii: int | None = None
    lower_bound: int | None = None
    cycles: int | None = None  # of the best mapping, as the cost model expects
    configurations_left: int = 0  # whose search has yet to begin


@dataclass(frozen=True)
class Settings:
    engine: Engine
    seed: int = 0
    workers: int = 1
    seconds: float = 60  # the time limit, by which the work on improving a mapping is scaled
    report: Callable[[Progress], None] = lambda _: None
    settle_by: float = math.inf  # by time.monotonic: when a mapping is no longer improved, so that others get time
    stop: Callable[[], bool] = lambda: False  # once it says so, the search ends as soon as it has a mapping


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
    usable = array.within(array.tiles.keys() - constraints.free)
    resources = {
        room: ResourceGraph(usable.with_room(room)) for room in {each.graph.scheduled_latency for each in candidates}
    }
    return [CandidateState.of(each, array, resources[each.graph.scheduled_latency], constraints) for each in candidates]


def search(states: Sequence[CandidateState], settings: Settings, clock: Clock) -> SearchOutcome:
    state = _Search(list(states), settings, clock)
    try:
        state.run()
    except OutOfTime:
        return SearchOutcome(tuple(state.states), out_of_time=True)
    return SearchOutcome(tuple(state.states))


def returns_after(state: CandidateState) -> int:
    """The cycles from the start of a pass to its return, in the standing's mapping."""
    assert state.mapped is not None
    places = state.mapped.mapping.places
    return max((places[op.id].time + 1 for op in state.problem.graph.ops if op.opcode in RETURNS), default=0)


class _Search:
    def __init__(self, states: list[CandidateState], settings: Settings, clock: Clock) -> None:
        self.states, self.settings, self.clock = states, settings, clock
        self.enough = clock.work + settings.seconds * TUNING.work_share

    def run(self) -> None:
        least_return = TUNING.least_return * 60 / self.settings.seconds
        while self._first_news(trials(self.states, self.settings.engine.pace, least_return)):
            pass
        if (best := best_of(self.states)) is not None and not self.states[best].problem.times:
            self.enough = self.clock.work + self.settings.seconds * TUNING.shortening_share
            self._shorten(best)

    def _shorten(self, best: int) -> None:
        """By bisection, between the longest path and the length that the mapping has."""
        state = self.states[best]
        assert state.mapped is not None
        ii, too_short = state.mapped.mapping.ii, state.least_length - 1
        for turn in range(TUNING.shortenings):
            length = returns_after(self.states[best])
            goal = (too_short + length) // 2 if length > too_short + 1 else length - 1
            saved = (length - goal) * state.pace(ii) / ii
            if goal < state.least_length or saved < TUNING.least_shortening * state.cycles(ii):
                return
            if not self._first_news(iter([Trial(best, ii, 1, turn, goal)])):
                too_short = goal

    def _first_news(self, waiting: Iterator[Trial]) -> bool:
        """Make the trials until one maps or refutes, or the work is spent."""
        running: deque[tuple[Trial, Clock, Future[Answer]]] = deque()
        with ThreadPoolExecutor(self.settings.workers) as pool:
            try:
                most = self.settings.workers if self.clock.work > TUNING.lone_work else 1
                while self._has_time() or best_of(self.states) is None:
                    for trial in islice(waiting, most - len(running)):
                        clock = Clock(self.clock.deadline)
                        running.append((trial, clock, pool.submit(self._answer, trial, clock)))
                    if not running:
                        break
                    if not isinstance(self._await(*running[0]), Unknown):
                        return True
                    running.popleft()
                    most = self.settings.workers + (self.settings.workers > 1)  # one more, so that none stands idle
            finally:
                for _, clock, _ in running:
                    clock.cancel()
        return False

    def _has_time(self) -> bool:
        return self.clock.work < self.enough and time.monotonic() < self.settings.settle_by

    def _is_stopped(self) -> bool:
        return self.settings.stop() and best_of(self.states) is not None

    def _answer(self, trial: Trial, clock: Clock) -> Answer:
        state, engine = self.states[trial.graph], self.settings.engine
        seed = (self.settings.seed * 1_000_003 + trial.ii * 1009 + trial.turn + 101 * trial.effort) % 2**31
        problem = replace(state.problem, length=trial.length) if trial.length else state.problem
        anchor = state.bound.cycle[0].source if state.bound and state.bound.cycle else None
        question = Question(problem, trial.ii, trial.effort, trial.turn, seed, anchor)
        with watching(lambda: clock.expired):
            clock.spend(TUNING.least_work)
            found = engine.find(question, clock)
            return found if isinstance(found, Mapped) or trial.length else engine.decide(question, clock)

    def _await(self, trial: Trial, clock: Clock, future: Future[Answer]) -> Answer:
        state = self.states[trial.graph]
        self._say(
            f"{'shortening the pass at' if trial.length else 'trying'} II {trial.ii} ({len(state.problem.ops)} ops)"
        )
        while not self._is_stopped() and wait([future], 0.1).not_done:
            self.clock.spend()
        if self._is_stopped():
            raise OutOfTime
        told = state.told(trial.ii, answer := future.result())
        if isinstance(answer, Mapped) and told.rehearsal:
            clock.work += TUNING.rehearsal_work * len(state.problem.ops)
            if state.mapped and told.achieved >= state.achieved:
                told = state.told(trial.ii, answer := Unknown())
        if isinstance(answer, Mapped) or not trial.length:
            self.states[trial.graph] = told
        if isinstance(answer, Mapped):
            self._say(f"mapped at II {trial.ii}")
        self.clock.spend(clock.work)
        return answer

    def _say(self, message: str) -> None:
        leader = SearchOutcome(tuple(self.states)).leader
        ii = leader.mapped.mapping.ii if leader.mapped else None
        self.settings.report(Progress(message, ii, leader.minimum_ii, round(leader.achieved) if ii else None))
