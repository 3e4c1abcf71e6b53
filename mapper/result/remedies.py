"""What to change where the IIs that are allowed, or the time, gave no mapping."""

import math
from collections.abc import Iterator

from mapper.search.candidate_state import CandidateState


def remedies(state: CandidateState, wanted_ii: int | None) -> list[str]:
    """List what a user could change, for a candidate that has no mapping."""
    if state.obstacles:
        return list(dict.fromkeys(each.remedy for each in state.obstacles if each.remedy))
    if state.open_iis and wanted_ii:
        return ["raise --time-limit", "leave out --ii, so that larger IIs are tried too"]
    if state.open_iis:
        return ["raise --time-limit"]
    return list(_beyond_the_bound(state, wanted_ii))


def blocked(state: CandidateState, wanted_ii: int | None) -> tuple[int, ...]:
    """Give the ids of the ops that stand in the way. There are none if it is only the size of the graph."""
    if state.obstacles or state.bound is None:
        return tuple(sorted({id for each in state.obstacles for id in each.ops}))
    if state.open_iis:
        return ()
    last = state.refuted.get(wanted_ii or state.minimum_ii - 1) or state.bound.refutation(state.problem)
    return tuple(sorted(last.ops)) if len(last.ops) < len(state.problem.ops) else ()


def _beyond_the_bound(state: CandidateState, wanted_ii: int | None) -> Iterator[str]:
    """List the remedies where the minimum II is above every II that is allowed."""
    assert state.bound is not None
    need, most = state.bound.scarcity, state.allowed[-1]
    kind = f" of class {', '.join(need.classes)}" if need.classes else ""
    if state.lacks_tiles:
        yield f"use an array with at least {need.ops} tiles{kind}, or leave out --spatial-only"
        return
    least = max(state.minimum_ii, most + 1)
    if wanted_ii:
        yield f"leave out --ii, or ask for at least {least}"
    if least > state.problem.resources.array.max_ii:
        yield f"raise ctrl_mem_items to at least {least}"
    only_tiles_are_short = need.ii > most and max(state.bound.rec_mii, *state.problem.busy) <= most
    if only_tiles_are_short:
        yield f"use an array with at least {math.ceil(need.slots / most)} tiles{kind}"
