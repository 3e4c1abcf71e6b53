"""The cycles of mapped configurations, and how much of the array does the source's own work meanwhile."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from mapper.analysis.context import analyses_of
from mapper.analysis.trips import TripCounter, usual_trips, with_true_trips
from mapper.dfg.graph.finish import TargetContext
from mapper.ir.cycle_count import CycleCount
from mapper.ir.mapping import Hop
from mapper.ir.nest import Nest, loops_of
from mapper.ir.opcodes import is_access
from mapper.ir.types import I32, signed
from mapper.machine import cost
from mapper.optimiser.lowered import Lowered
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.space import TilingSpace
from mapper.search.candidate_state import CandidateState
from mapper.search.search import SearchOutcome, returns_after
from mapper.support.tuning import TUNING

_MUCH_SHORTER = 0.8  # of the cycles that a recurrence takes over all passes


def cycle_counts(
    lowered: Lowered,
    outcomes: Sequence[SearchOutcome],
    groups: Sequence[int],
    context: TargetContext,
    typical: Mapping[int, int],
) -> tuple[CycleCount, list[CycleCount], list[float]] | None:
    """Of the whole and of each configuration, and the launches of each. `groups` are what each takes to load."""
    leaders = [each.leader for each in outcomes]
    counts = [each.candidate.count for each in leaders]
    if lowered.source is None or None in counts:
        return None
    followed = _followed([each.candidate.nest for each in leaders], typical) if leaders[1:] else None
    launches, passes, assumptions = followed or (
        list(lowered.launches),
        [times * each.candidate.iterations for times, each in zip(lowered.launches, leaders, strict=True)],
        [each for count in counts if count for each in count.assumptions]
        + ["usual trips of the loops around launches"] * bool(leaders[1:]),
    )
    guesses = {
        usual_trips(loop): f"some {loop.trips:.0f} trips at line {loop.line}" for loop in loops_of(lowered.source.body)
    }
    assumptions = [guesses.get(each, each) for each in assumptions]
    assumptions += ["the stalls that the banks are expected to cause"] * any(each.rehearsal for each in leaders)
    parts, accesses = [], 0.0
    for number, state in enumerate(leaders):
        assert state.mapped is not None
        times, in_step = launches[number], (state.mapped.mapping.ii, returns_after(state))
        running, unstalled = (
            times * cost.cycles(passes[number] / times, *pace) if times else 0
            for pace in (state.rehearsal or in_step, in_step)
        )
        running = max(running, unstalled)  # a rehearsal's steady pace can understate a run of few passes
        cycles, stalls = round(running + (times - (number == 0)) * groups[number]), round(running - unstalled)
        parts.append(
            CycleCount(cycles, "", _joined(assumptions), limit=_limit(outcomes[number], running, cycles), stalls=stalls)
        )
        accesses += times * _accesses(state.candidate.nest or lowered.source, typical)
    total, tiles = sum(part.value for part in parts), len(context.array.tiles)
    arithmetic = arithmetic_of(lowered.source, context)
    useful = min((arithmetic + accesses) / (total * tiles), 1.0)
    formula = _formula(leaders[0]) if not leaders[1:] else ""
    busiest = max(parts, key=lambda part: part.value)
    least, stalls = math.ceil(arithmetic / tiles), sum(part.stalls for part in parts)
    return replace(busiest, value=total, formula=formula, useful=useful, least=least, stalls=stalls), parts, launches


def _followed(
    nests: list[Nest | None], typical: Mapping[int, int]
) -> tuple[list[float], list[float], list[str]] | None:
    """The launches and passes of each configuration, if the way through them does not depend on data."""
    tallies, words = [TripCounter(nest, typical) for nest in nests if nest], dict[int, int | None]()
    launches, passes, at = [0.0] * len(nests), [0.0] * len(nests), 0
    for _ in range(TUNING.followed_launches):
        tallies[at].spilled = words
        launches[at], passes[at] = launches[at] + 1, passes[at] + tallies[at].iterations()
        if (following := tallies[at].finish()) is None:
            return None
        if (at := signed(following, I32)) < 0:
            return launches, passes, [each for tally in tallies for each in tally.assumptions]
    return None


def _joined(assumptions: list[str]) -> str:
    distinct = list(dict.fromkeys(assumptions))
    return ", ".join(distinct if len(distinct) <= 4 else [*distinct[:3], f"and {len(distinct) - 3} more guesses"])


def _formula(state: CandidateState) -> str:
    count = state.candidate.count
    if not count or not count.formula or not state.mapped or state.rehearsal:
        return ""
    ii = state.mapped.mapping.ii
    passes = f"({count.formula})" if " + " in count.formula or " - " in count.formula else count.formula
    return f"{ii}*{passes} + {returns_after(state) - ii}".replace("+ -", "- ")


def _accesses(nest: Nest, typical: Mapping[int, int]) -> float:
    nest = with_true_trips(nest, typical)
    values = analyses_of(nest).values
    return sum(prod(loop.trips for loop in values.loops_around(op)) for op in nest.by_id.values() if is_access(op))


def arithmetic_of(nest: Nest, context: TargetContext) -> float:
    """An op counts once however the target spells it, and a product that fuses with its sum not at all."""
    profile = Profile(TilingSpace(nest, Request()), context)
    ops = (nest.by_id[id] for id in profile.data - profile.fused)
    counted = (op for op in ops if op.opcode != "phi" and op.opcode not in context.target.free)
    return sum(prod(loop.trips for loop in profile.values.loops_around(op)) for op in counted)


def _limit(outcome: SearchOutcome, running: float, cycles: float) -> str:
    state = outcome.leader
    assert state.mapped is not None and state.bound is not None
    mapping, bound, array = state.mapped.mapping, state.bound, state.problem.resources.array
    if running < cycles / 2:
        return "loading the configuration for each launch"
    if returns_after(state) > state.candidate.iterations * mapping.ii:
        return "the length of a pass, since there are so few"
    if memory := _memory_limit(state):
        return memory
    if mapping.ii > state.minimum_ii:
        hops = {
            (s.source, s.target, s.time % mapping.ii) for r in mapping.routes for s in r.steps if isinstance(s, Hop)
        }
        used = len(hops) / max(len(array.links) * mapping.ii, 1)
        return f"placing and routing, which found no smaller II; {used:.0%} of the links' slots are taken"
    if bound.cycle and bound.rec_mii >= min(state.minimum_ii, bound.ii):
        shortest = min(each.bound.rec_mii * each.candidate.iterations for each in outcome.states if each.bound)
        if shortest < _MUCH_SHORTER * bound.rec_mii * state.candidate.iterations:
            return "a recurrence; a graph with a shorter one was no faster here, but may be on a larger array"
        return "a recurrence, which more tiles cannot shorten"
    if bound.traffic and bound.traffic.ii == bound.ii > bound.scarcity.ii:
        return "the room that accesses need in the schedule"
    if bound.scarcity.ops == 1 < bound.scarcity.ii == bound.ii:
        return f"the latency of one op of class {bound.scarcity.classes[0]}, which more tiles cannot shorten"
    what = "the links to the memory tiles" if bound.scarcity.ii < bound.ii else "the tiles' slots"
    what = (
        f"the tiles of class {', '.join(bound.scarcity.classes)}"
        if bound.scarcity.classes and bound.scarcity.ii == bound.ii
        else what
    )
    return what + (", and the control memory, which holds no larger tile" if mapping.ii >= 0.9 * array.max_ii else "")


def _memory_limit(state: CandidateState) -> str:
    banks, traffic, rehearsal = state.banks, state.candidate.traffic, state.rehearsal
    if not (banks and traffic and rehearsal) or traffic.recurrence >= TUNING.busy_banks * rehearsal.pace:
        return ""
    least = traffic.accesses * banks.memory.latency / banks.width
    what = "the memory's banks" if banks.width == banks.memory.banks else "the memory's latency"
    return f"{what}: a pass starts every {rehearsal.pace:.0f} cycles, and its accesses need {least:.0f}" * (
        least >= TUNING.busy_banks * rehearsal.pace
    )
