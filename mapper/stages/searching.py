"""Running the search as the options ask, with a user's pins, additions to the model and export of it."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mapper.cpsat.size import complete_size
from mapper.dfg.reservations import reserved, schedulable
from mapper.ir.graph import Candidate
from mapper.machine.array import Array
from mapper.optimiser.lowered import Lowered
from mapper.result.options import Options
from mapper.search.candidate_state import CandidateState
from mapper.search.engines import ENGINES, Customised
from mapper.search.search import Progress, SearchOutcome, Settings, search, states_of
from mapper.support import limits
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, until
from mapper.support.errors import InputError, reading
from mapper.support.tuning import TUNING
from mapper.targets import TARGETS

if TYPE_CHECKING:
    from mapper.cpsat.complete.solving import Additions
    from mapper.cpsat.complete.view import Customiser


@dataclass(frozen=True)
class Hooks:
    """What a caller in the same process may give beside the options. The service gives `progress` and `stop`."""

    progress: Callable[[Progress], None] | None = None
    customise: "Customiser | None" = None
    export_model: str | os.PathLike[str] | None = None
    stop: Callable[[], bool] | None = None


def searched(lowered: Lowered, array: Array, options: Options, hooks: Hooks, clock: Clock) -> list[SearchOutcome]:
    """An outcome for each configuration; or just that of one which has no mapping.

    Each gets its share of the time, the least first, so that what those leave goes to the ones that matter.
    """
    target = TARGETS[options.target]
    in_use = array.within(array.tiles.keys() - options.unpinned.free)
    configurations = [schedulable(candidates, in_use, target) for candidates in lowered.configurations]
    graphs = [[form for each in some for form in reserved(each, array, target)] for some in configurations]
    is_studied = options.pins or options.pin_times or hooks.customise or hooks.export_model
    if graphs[1:] and is_studied:
        raise InputError("pins and models are of one configuration, and this kernel becomes several", "split")
    settings = settings_of(options, hooks, clock)
    settings = settings if lowered.source else _uncounted(settings)
    largest = sum(max(len(each.graph.ops) for each in candidates) for candidates in graphs)
    end = clock.deadline - min(TUNING.finishing * largest, options.time_limit / 5)
    if not graphs[1:]:
        return [_alone(graphs[0], array, options, hooks, settings, Clock(end))]
    shares = {n: max(share, TUNING.least_share) for n, share in enumerate(lowered.shares)}
    outcomes: dict[int, SearchOutcome] = {}
    for number in sorted(shares, key=shares.__getitem__):
        now, part = time.monotonic(), shares[number] / sum(shares[n] for n in shares if n not in outcomes)
        own = replace(settings, seconds=options.time_limit * shares[number], settle_by=now + (end - now) * part)
        own = _of_part(own, number, lowered.launches, outcomes)
        outcomes[number] = search(states_of(graphs[number], array, options.unpinned), own, Clock(end))
        if not outcomes[number].leader.mapped:
            return [outcomes[number]]
    return [outcomes[number] for number in shares]


def _uncounted(settings: Settings) -> Settings:
    """Progress without cycles, for a given graph has no count."""
    return replace(settings, report=lambda news: settings.report(replace(news, cycles=None)))


def _of_part(settings: Settings, number: int, launches: Sequence[float], done: Mapping[int, SearchOutcome]) -> Settings:
    """Progress with the cycles of the whole plan, which are known once every configuration has a mapping."""
    left, leaders = len(launches) - len(done) - 1, {n: outcome.leader for n, outcome in done.items()}
    others = sum(launches[n] * each.cycles(each.mapped.mapping.ii) for n, each in leaders.items() if each.mapped)

    def report(news: Progress) -> None:
        cycles = None if left or news.cycles is None else round(others + launches[number] * news.cycles)
        message = f"configuration {number}: {news.message}"
        settings.report(replace(news, message=message, cycles=cycles, configurations_left=left))

    return replace(settings, report=report)


def _alone(
    graphs: list[Candidate], array: Array, options: Options, hooks: Hooks, settings: Settings, clock: Clock
) -> SearchOutcome:
    """Op ids are those of the graph that is chosen when nothing is pinned or added."""
    if hooks.export_model and not options.ii:
        raise InputError("the model is of one II; give --ii too", "export_model")
    if hooks.customise and options.engine == "heuristic":
        raise InputError("the heuristic has no model to add to; leave the engine out", "customise")
    if len({id(each.graph.ops) for each in graphs}) > 1 and (options.pins or options.pin_times or hooks.customise):
        free = states_of(graphs, array, options.unpinned)
        half = Clock((time.monotonic() + clock.deadline) / 2)
        states = _restricted(search(free, settings, half), array, options)
    else:
        states = states_of(graphs, array, options.constraints(graphs[0].graph))
    additions = _additions(hooks.customise, states[0]) if hooks.customise else None
    settings = replace(settings, engine=Customised(additions)) if additions else settings
    if not (hooks.export_model and options.ii):
        return search(states, settings, clock)
    outcome = search(states, settings, Clock((time.monotonic() + clock.deadline) / 2))
    _export(outcome.leader, options.ii, additions, Path(hooks.export_model), clock)
    return outcome


def settings_of(options: Options, hooks: Hooks, clock: Clock) -> Settings:
    """With the engine ready, for which the clock is stopped."""
    engine, report, started = ENGINES[options.engine], hooks.progress or (lambda _: None), time.monotonic()
    engine.prepare(lambda message: report(Progress(message)))
    clock.deadline += time.monotonic() - started
    workers = options.workers or min(os.cpu_count() or 1, TUNING.workers)
    return Settings(engine, options.seed, workers, options.time_limit, report, stop=hooks.stop or (lambda: False))


def _restricted(free: SearchOutcome, array: Array, options: Options) -> list[CandidateState]:
    """If no graph fits even without the pins, all of them stay, so that they are all seen to be refuted."""
    if not free.leader.open_iis:
        return [free.leader, *(each for each in free.states if each is not free.leader)]
    chosen = free.leader.candidate.graph
    forms = [each.candidate for each in free.states if each.candidate.graph.ops is chosen.ops]
    return states_of(forms, array, options.constraints(chosen))


def _additions(customise: "Customiser", state: CandidateState) -> "Additions":
    from mapper.cpsat.complete.view import ModelView

    return lambda variables: customise(ModelView(variables, state.problem.graph.names))


def _export(state: CandidateState, ii: int, additions: "Additions | None", path: Path, clock: Clock) -> None:
    from mapper.cpsat.complete.solving import complete_model

    with reading(str(path)):
        limits.enforce("the number of the model's variables", complete_size(state.problem, ii), limits.MODEL_SIZE)
        try:
            with until(clock.deadline):
                hint = state.mapped.mapping if state.mapped else None
                model = complete_model(state.problem, ii, additions, hint, clock)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()  # for the cause of a failure, which OR-Tools does not give
        except OutOfTime:
            raise InputError("the model could not be built within the time limit") from None
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}") from None
        if not model.export_to_file(str(path)):
            raise InputError("cannot be written")
