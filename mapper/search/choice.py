"""Which graph to try at which II: the one that is expected to save the most cycles for the work that it takes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mapper.ir.answer import Unknown
from mapper.search.candidate_state import CandidateState
from mapper.support.tuning import TUNING

_QUICK_OPS = 400  # a larger graph takes seconds to make and map, so it must promise a gain


class Trial(NamedTuple):
    graph: int  # its standing's index
    ii: int
    effort: int
    turn: int
    length: int | None = None  # for a shorter pass at an II that has a mapping


def best_of(states: Sequence[CandidateState]) -> int | None:
    """The index of the one whose mapping takes the fewest cycles."""
    mapped = [(each.rank(), n) for n, each in enumerate(states) if each.mapped]
    return min(mapped)[1] if mapped else None


def trials(states: Sequence[CandidateState], pace: float, least_return: float) -> Iterator[Trial]:
    """In the order in which they are to be made for as long as they all fail.

    Once there is a mapping, it ends where a unit of work is not expected to save `least_return` of its cycles.
    """
    states, best = list(states), best_of(states)
    options = [_best_trial(states, n, best, pace) for n in range(len(states))]
    while (choice := max(options))[0] > (0 if best is None else least_return):
        trial = choice[1]
        yield trial
        states[trial.graph] = states[trial.graph].told(trial.ii, Unknown())
        options[trial.graph] = _best_trial(states, trial.graph, best, pace)


def _best_trial(states: Sequence[CandidateState], number: int, best: int | None, pace: float) -> tuple[float, Trial]:
    state, options = states[number], [(0.0, Trial(number, 0, 0, 0))]
    size = max(len(state.problem.ops), len(state.problem.edges) / 2)
    limit = state.mapped.mapping.ii + TUNING.calmer_iis * bool(state.rehearsal) if state.mapped else None
    for ii in _spread(state.open_iis, limit):
        failures = sum(failed >= ii for failed in state.failures)
        effort = min(failures, TUNING.most_effort)
        work = pace * (TUNING.least_work + TUNING.attempt_work * size**1.5 * 2**effort)
        worth = _gain(states, number, ii, best) * _chance(state, ii, failures) / work
        options.append((worth, Trial(number, ii, effort, state.failures.count(ii))))
    return max(options)


def _gain(states: Sequence[CandidateState], number: int, ii: int, best: int | None) -> float:
    cycles = states[number].rank(ii)
    if best is None:
        is_large = len(states[number].problem.ops) > _QUICK_OPS
        return cycles**-2 * (TUNING.large_first if is_large else 1)
    return (1 if number == best else TUNING.worthwhile) - cycles / states[best].rank()


def _chance(state: CandidateState, ii: int, failures: int) -> float:
    near = sum(failed < ii <= max(failed * TUNING.near, failed + 1) for failed in state.failures)
    chance = (1 - TUNING.doubt * (state.minimum_ii / ii) ** 8) * TUNING.near_discouragement**near
    return max(chance * TUNING.discouragement**failures, 1e-9 / (1 + failures))


def _spread(iis: list[int], mapped: int | None) -> list[int]:
    """Some of the IIs that would be better: all the lowest, and ever fewer up to the highest."""
    better = [ii for ii in iis if mapped is None or ii < mapped]
    chosen = better[:1]
    for ii in better:
        chosen += [ii] if ii >= chosen[-1] * TUNING.near or (ii <= better[0] + 3 and ii > chosen[-1]) else []
    return list(dict.fromkeys((*chosen, *better[-1:])))
