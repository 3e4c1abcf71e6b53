"""Doing one job, here or on a cluster. Whatever goes wrong becomes the row's status."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mapper
from mapper.batch.job import Figures, Job, Outcome, installed_version
from mapper.batch.names import REPORT, printable
from mapper.batch.sources import under
from mapper.driver.checking import checked_program
from mapper.driver.files import DOCUMENT
from mapper.driver.storage.document import from_json
from mapper.heuristic.cache import HEURISTIC
from mapper.library import SLOW_IMPORTS
from mapper.sim.inputs import example_arguments, parse_values
from mapper.sim.loops.cache import LOOPS
from mapper.support.errors import InputError, MapperError, SimulationError
from mapper.support.isolation import Bug, Confinement, Died, Overdue, Tell, isolated, preload


def attempt(job: Job, threads: int, kill_after: float, is_abandoned: Callable[[], bool]) -> Outcome:
    """Each step has a process of its own, so that a simulation which never ends does not cost the mapping."""

    def step(what: str, work: Callable[[], Outcome], so_far: Outcome) -> Outcome:
        started = time.monotonic()
        try:
            outcome = isolated(partial(_guarded, work, so_far), Confinement(kill_after, scratch=True), is_abandoned)
        except Overdue:
            cause = f"the {what} was stopped after {kill_after:g} s; --kill-after allows more"
            outcome = _amended(so_far, status="hung", error=cause)
        except Died as how:
            cause = f"the {what} lost its process ({how}) on the second try too"
            outcome = _amended(so_far, status="crashed", error=cause)
        except Bug as bug:  # in sending the job or its outcome
            outcome = _amended(so_far, status="crashed", error=f"a fault in mapper: {bug.kind}")
        except MemoryError:
            outcome = _amended(so_far, status="crashed", error=f"the {what} ran out of memory")
        if outcome.figures.seconds is None:
            return _amended(outcome, seconds=round(time.monotonic() - started, 2))
        return outcome

    HEURISTIC.fill()
    preload([__name__, *SLOW_IMPORTS])
    outcome = step("mapping", partial(_map, job, threads), Outcome(Figures("pending")))
    examples = example_arguments(job.sources.files[job.sources.kernel].decode("utf-8-sig", "replace"))
    if outcome.figures.is_mapped and examples:
        LOOPS.fill()
        outcome = step("simulation", partial(_simulate, outcome, examples[0]), outcome)
    if outcome.figures.is_answer:
        outcome = step("report", partial(_report, outcome), outcome)
    return outcome


def _guarded(work: Callable[[], Outcome], so_far: Outcome, _: Tell) -> Outcome:
    """Messages name the user's files, and not their copies."""
    copies = str(Path.cwd() / "sources")
    try:
        outcome = work()
    except MapperError as error:
        outcome = _amended(so_far, status="error", error=str(error))
    except MemoryError:
        raise
    except Exception as error:
        outcome = _amended(so_far, status="crashed", error=f"a fault in mapper: {error!r}")
    figures = replace(outcome.figures, error=printable(outcome.figures.error.replace(copies, "")))
    return Outcome(figures, {name: text.replace(copies, "") for name, text in outcome.files.items()})


def _map(job: Job, threads: int) -> Outcome:
    if installed_version() != job.mapper_version:
        raise InputError(f"the worker has mapper {installed_version()}, and the batch has {job.mapper_version}")
    root, arch = Path.cwd() / "sources", Path(job.array.name.replace("/", "-") + ".yaml")
    job.sources.write_under(root)
    arch.write_text(job.array.text, encoding="utf-8")
    options = job.options.model_copy(update={"workers": threads}).model_dump()
    started = time.monotonic()
    result = mapper.map_kernel(
        under(root, job.sources.kernel),
        arch,
        include=[under(root, folder) for folder in job.sources.include],
        define=job.sources.define,
        cflags=job.cflags,
        **options,
    )
    seconds = round(time.monotonic() - started, 2)
    error = _why_unmapped(result) if result.ii is None else ""
    figures = Figures(result.status, result.ii, result.lower_bound, seconds=seconds, recipe=result.recipe, error=error)
    return Outcome(figures, result.files)


def _why_unmapped(result: "mapper.Result") -> str:
    why = result.explanation
    return "; ".join(why.obstacles or map(str, why.smaller)) or "no mapping was found within the time limit"


def _simulate(mapped: Outcome, example: str) -> Outcome:
    from mapper.driver.running import run_result

    result = from_json(mapped.files[DOCUMENT])
    try:
        args = [result.options.args.get(n, value) for n, value in enumerate(parse_values(example))]
        run = run_result(result, checked_program(result), args, None, None, None)
    except (InputError, SimulationError) as error:
        return _amended(mapped, error=f"no cycles from '// args: {example[:80]}': {error}")
    if not run.matches:
        return _amended(mapped, status="error", error=f"the program differs from the kernel: {run.differences[0]}")
    return _amended(mapped, cycles=run.cycles)


def _report(answered: Outcome) -> Outcome:
    from mapper.view.report import report_html

    return Outcome(answered.figures, answered.files | {REPORT: report_html(from_json(answered.files[DOCUMENT]))})


def _amended(outcome: Outcome, **changes: Any) -> Outcome:
    return Outcome(replace(outcome.figures, **changes), outcome.files)
