"""The policy of retries: what else is lowered and searched before a kernel is said not to fit an array."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mapper.optimiser.lowered import Lowered
from mapper.result.options import Options
from mapper.search.search import SearchOutcome
from mapper.stages.searching import History
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime
from mapper.support.tuning import TUNING


@dataclass(frozen=True)
class Attempt:
    """One way to lower a kernel."""

    options: Options
    clock: Clock  # its deadline ends the optimiser's share of the time
    is_exhaustive: bool = False  # whether to make every graph that the options allow, and not only the promising ones
    give_up_at: float = math.inf  # a lowering that is not done by this time raises OutOfTime
    history: History = field(default_factory=History)  # of the attempts before it


class Found(NamedTuple):
    """The graphs of an attempt, and what the search made of them."""

    lowered: Lowered
    outcomes: list[SearchOutcome]


def with_retries(lower_and_search: Callable[[Attempt], Found], options: Options, clock: Clock) -> Found:
    """Make the attempt that the options ask for, and further ones where its failure would not be the whole truth."""
    # At first the optimiser leaves half of the time limit to the search. In the last two attempts it may use all.
    first_half = Clock(clock.deadline - options.time_limit / 2)
    first = Attempt(options, first_half, give_up_at=deadline_with_start_up(clock, options))
    found = lower_and_search(first)
    if options.split:
        found = _with_other_cuts(lower_and_search, first, found, clock)
    if _other_graphs_may_fit(found, options):
        try:
            found = lower_and_search(
                Attempt(options, clock, is_exhaustive=True, give_up_at=deadline_with_start_up(clock, options))
            )
        except OutOfTime:
            return Found(replace(found.lowered, is_complete=False), found.outcomes)
    if _is_cut_and_blocked(found):
        # The other configurations may have further obstacles, and the uncut kernel shows them all.
        whole = options.model_copy(update={"split": False})
        with suppress(OutOfTime):
            uncut = lower_and_search(Attempt(whole, clock, give_up_at=deadline_with_start_up(clock, options)))
            (outcome,) = uncut.outcomes
            if outcome.leader.mapped or outcome.leader.obstacles:
                return uncut
    return found


def deadline_with_start_up(clock: Clock, options: Options) -> float:
    """Give the clock's deadline. Under a very short limit, give a later one that leaves the libraries time to start."""
    return clock.deadline + max(TUNING.start_up - options.time_limit, 0)


def _with_other_cuts(lower_and_search: Callable[[Attempt], Found], first: Attempt, found: Found, clock: Clock) -> Found:
    """While a configuration has no mapping and time is left, have the kernel cut so as to avoid that configuration."""
    history, avoided = first.history, 0

    def attempted_again() -> Found:
        clock.spend()
        half_of_the_rest = Clock((time.monotonic() + clock.deadline) / 2)
        return lower_and_search(replace(first, clock=half_of_the_rest, give_up_at=clock.deadline))

    with suppress(OutOfTime):
        while _another_cut_may_fit(found) and len(history.unmappable) > avoided:  # else the same one has come again
            avoided = len(history.unmappable)
            found = attempted_again()
        if _another_cut_may_fit(found) and history.undecided:  # no cut is left, so those get the rest of the time
            history.unmappable -= history.undecided
            found = attempted_again()
        elif _another_cut_may_fit(found):
            return Found(replace(found.lowered, is_last_cut=True), found.outcomes)
    return found


def _another_cut_may_fit(found: Found) -> bool:
    """Say whether a search has failed before its time was up, and not for an op that the array cannot run."""
    outcome = found.outcomes[0]
    has_failed = not outcome.leader.mapped and not outcome.out_of_time
    return has_failed and not outcome.leader.obstacles and found.lowered.source is not None


def _other_graphs_may_fit(found: Found, options: Options) -> bool:
    """Say whether the promising graphs are refuted at every II, while the optimiser could make others."""
    is_refuted = any(not outcome.leader.open_iis for outcome in found.outcomes)
    return is_refuted and found.lowered.source is not None and found.lowered.is_complete and not options.split


def _is_cut_and_blocked(found: Found) -> bool:
    """Say whether the kernel was cut into configurations, of which one cannot be mapped at any II."""
    return len(found.lowered.configurations) > 1 and bool(found.outcomes[0].leader.obstacles)
