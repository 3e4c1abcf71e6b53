"""The search over graphs and IIs: some mapping early, then one that takes fewer cycles, then a shorter one.

The attempts form a sequence that depends on the input and the seed alone. Further workers only start the next
attempts early, so the result is the same for any number of them.
"""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from mapper.cpsat.attempt import Allocator, Attempt
from mapper.cpsat.window import window
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Candidate
from mapper.ir.mapping import Mapping
from mapper.machine.array import Array
from mapper.search.ladder import Ladder
from mapper.support.deadline import OutOfTime
from mapper.support.sat import Clock

_WORTHWHILE = 0.97  # another graph must promise this share of the best one's cycles, or less
_MOST_EFFORT = 7
_BRISK = 1 / 3


@dataclass(frozen=True)
class Progress:
    """What the search is doing, and the best that it has."""

    message: str
    best_ii: int | None = None
    lower_bound: int | None = None


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    workers: int = 1
    patience: float = 1.0  # scales the work spent on improving a mapping


class Trial(NamedTuple):
    ladder: Ladder
    ii: int
    effort: int
    turn: int  # varies the seed and the window
    polish: bool = False


class Search:
    def __init__(
        self,
        candidates: Sequence[Candidate],
        array: Array,
        constraints: Constraints,
        settings: Settings,
        clock: Clock,
        allocate: Allocator,
        report: Callable[[Progress], None],
    ) -> None:
        self.settings, self.clock, self.allocate, self.report = settings, clock, allocate, report
        self.ladders = [Ladder(candidate, array, constraints) for candidate in candidates]
        # Until a mapping is found, the graph that comes closest to one speaks for them all.
        self.ladder = min(self.ladders, key=lambda ladder: (not ladder.is_open, not ladder.bound, ladder.floor))
        self.mapping: Mapping | None = None
        self.out_of_time = False
        self.enough = math.inf  # the work after which the mapping is no longer improved

    def run(self) -> None:
        try:
            self._find()
            if self.mapping:
                self._improve()
                self._polish()
        except OutOfTime:
            self.out_of_time = True
        if not self.mapping:
            self.ladder = next((ladder for ladder in self.ladders if ladder.is_open), self.ladder)

    def _find(self) -> None:
        """If the best rungs do not yield at once, an easy one gives a fallback before the climb goes on."""
        for effort in itertools.count():
            ladders = [ladder for ladder in self.ladders if ladder.is_open]
            trials = self._upward(ladders, effort)
            if not ladders or self._first_success(itertools.islice(trials, 2)):
                return
            easiest = min(ladders, key=lambda ladder: len(ladder.problem.ops))
            self._first_success(iter([Trial(easiest, easiest.roomy_guess(), 0, 50 + effort)]))
            self._first_success(itertools.takewhile(self._would_improve, trials))
            if self.mapping:
                return
            for ladder in ladders:
                ladder.raise_floor(self.clock)

    def _would_improve(self, trial: Trial) -> bool:
        return self.mapping is None or trial.ladder.cycles(trial.ii) < self.ladder.cycles(self.mapping.ii)

    def _upward(self, ladders: list[Ladder], effort: int) -> Iterator[Trial]:
        """Rungs in the order of their cycles. Each ladder's strides grow, so that a hard graph gets room soon."""
        rungs = [(each.cycles(each.first_guess()), n, each.first_guess(), 0) for n, each in enumerate(ladders)]
        heapq.heapify(rungs)
        while rungs:
            _, number, ii, climbed = heapq.heappop(rungs)
            ladder = ladders[number]
            yield Trial(ladder, ii, min(effort, _MOST_EFFORT), effort + climbed)
            if ii < ladder.ceiling:
                ii = min(ii + max(2**climbed // 2, 1, ii // 8), ladder.ceiling)
                heapq.heappush(rungs, (ladder.cycles(ii), number, ii, climbed + 1))

    def _improve(self) -> None:
        """On a large array, distance often rules out the bound in ways that cannot be proved, so less is spent."""
        problem = self.ladder.problem
        share = self.settings.patience * max(4.0 if len(problem.tiles) <= 16 else 0.9, (len(problem.ops) / 110) ** 2)
        self.enough = self.clock.work + share
        while self.clock.work < self.enough:
            for ladder in dict.fromkeys((self.ladder, *(ladder for ladder, _ in self._better_rungs()))):
                ladder.raise_floor(self.clock)
            if not self._better_rungs():
                return
            self._first_success(self._downward())

    def _better_rungs(self) -> list[tuple[Ladder, int]]:
        """The three roomiest rungs, each of another ladder, that would beat the best mapping."""
        assert self.mapping is not None
        best = self.ladder.cycles(self.mapping.ii)
        rungs = ((each, each.next_below(best if each is self.ladder else best * _WORTHWHILE)) for each in self.ladders)
        return sorted(((each, ii) for each, ii in rungs if ii), key=lambda rung: len(rung[0].problem.ops) / rung[1])[:3]

    def _downward(self) -> Iterator[Trial]:
        rungs = [(ladder, ii, ladder.failures[ii]) for ladder, ii in self._better_rungs()]
        for again in range(2):
            for ladder, ii, before in rungs:
                yield Trial(ladder, ii, min((before + again + 1) // 2, _MOST_EFFORT), 7 * (before + again) + 30)

    def _polish(self) -> None:
        """With II settled, look a little longer for a shorter pass and fewer moves."""
        assert self.mapping is not None
        self.enough = min(self.enough, self.clock.work + 0.2 * min(self.settings.patience, 4))
        for turn in range(100, 104) if len(self.ladder.problem.ops) < 300 else ():
            self._first_success(iter([Trial(self.ladder, self.mapping.ii, 0, turn, polish=True)]))

    def _first_success(self, trials: Iterator[Trial]) -> bool:
        """Run the trials until one succeeds or the work is spent. The first runs alone, since it mostly does."""
        running: deque[tuple[Trial, Clock, Future[Mapping | None]]] = deque()
        with ThreadPoolExecutor(self.settings.workers) as pool:
            try:
                for count in itertools.takewhile(lambda _: self.clock.work < self.enough, itertools.count()):
                    for trial in itertools.islice(trials, (self.settings.workers if count else 1) - len(running)):
                        clock = Clock(self.clock.deadline)
                        running.append((trial, clock, pool.submit(self._attempt, trial, clock)))
                    if not running:
                        break
                    if self._await(*running[0]):
                        return True
                    running.popleft()
            finally:
                for _, clock, _ in running:
                    clock.cancelled.set()
        return False

    def _attempt(self, trial: Trial, clock: Clock) -> Mapping | None:
        seed = (self.settings.seed * 1_000_003 + trial.ii * 1009 + trial.turn + 101 * trial.effort) % 2**31
        problem = window(trial.ladder.problem, trial.ii, trial.turn)
        ease = _BRISK if trial.polish else trial.ladder.ease(trial.ii)
        return Attempt(problem, trial.ii, trial.effort, seed, clock, ease).run(self.allocate)

    def _await(self, trial: Trial, clock: Clock, future: Future[Mapping | None]) -> bool:
        doing = "shortening the schedule at" if trial.polish else "trying"
        self._say(f"{doing} II {trial.ii} ({len(trial.ladder.problem.ops)} ops)")
        while not future.done():
            with suppress(TimeoutError):
                future.result(0.1)
            if not future.done():
                self.clock.spend()
        mapping = future.result()
        if mapping is None:
            trial.ladder.failures[trial.ii] += 1
        elif not trial.polish or (self.mapping and _untidiness(mapping) < _untidiness(self.mapping)):
            self.ladder, self.mapping = trial.ladder, mapping
            self._say(f"mapped at II {trial.ii}")
        self.clock.spend(clock.work)
        return mapping is not None

    def _say(self, message: str) -> None:
        best = self.mapping.ii if self.mapping else None
        self.report(Progress(message, best, self.ladder.floor))


def _untidiness(mapping: Mapping) -> tuple[int, int]:
    return mapping.length, len({(route.source, step) for route in mapping.routes for step in route.steps})
