"""When the search stops: once a further trial is not expected to save enough cycles for its work."""

from enum import Enum, auto

from mapper.machine import cost
from mapper.search.candidate_state import CandidateState
from mapper.search.choice import expected_work
from mapper.support.tuning import TUNING


class Patience(Enum):
    """How long the user is taken to wait for a gain."""

    KERNEL = auto()  # A single loop nest should be mapped at once.
    PROGRAM = auto()  # A whole program may take some seconds more.
    THOROUGH = auto()  # The least II is itself what is asked for, so small gains and proofs are worth their work.


def least_return(patience: Patience, best: CandidateState | None, seconds: float) -> float:
    """Give the share of the cycles that a unit of work must be expected to save, under a time limit of `seconds`."""
    if best is None or patience is Patience.THOROUGH:
        share = TUNING.thorough_return
    elif patience is Patience.PROGRAM:
        share = TUNING.program_return * min(max(expected_work(best, 0) / TUNING.large_work, 0.1), 1)
    else:
        plain_trial = TUNING.overhead_work + expected_work(best, 0)
        share = max(TUNING.kernel_return / plain_trial, TUNING.program_return)
    return share * 60 / seconds


def is_worth_shortening(state: CandidateState, goal: int, turn: int, patience: Patience, seconds: float) -> bool:
    """Say whether to try for an iteration of `goal` cycles, after so many earlier tries at a shorter one."""
    assert state.mapped is not None
    ii = state.mapped.mapping.ii
    share_of_a_cycle = state.pace(ii) / ii / state.cycles(ii)
    if goal < state.least_length or (state.length - goal) * share_of_a_cycle < TUNING.least_shortening:
        return False
    if patience is Patience.THOROUGH:
        return True
    excess = state.length - cost.iteration_length(state.least_length, ii)
    hope = TUNING.shortening_hope * TUNING.fading_hope**turn * excess * share_of_a_cycle
    return hope >= least_return(patience, state, seconds) * expected_work(state, 1)


def anchor_for_proof(state: CandidateState, ii: int, patience: Patience) -> int | None:
    """Give an op of the critical recurrence, if a proof that rests on that recurrence is worth a try at this II.

    Only a proof at the minimum II raises the bound, and on a large array it takes longer than several trials. At the
    largest II it may be all that can be said of a graph.
    """
    if not (state.bound and state.bound.cycle):
        return None
    is_cheap = len(state.problem.ops) * len(state.problem.tiles) <= TUNING.cheap_proof
    is_last_hope = ii == state.allowed[-1] and not state.mapped
    if patience is Patience.THOROUGH or (is_cheap and ii == state.minimum_ii) or is_last_hope:
        return state.bound.cycle[0].source
    return None
