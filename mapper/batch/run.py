"""A batch from start to end: list the rows, keep those that are done, map the rest, and sum up."""

import math
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from mapper.batch.arrays import Array, load_arrays
from mapper.batch.cflags import apart
from mapper.batch.cluster import check_scheduler, run_on_cluster
from mapper.batch.display import Display
from mapper.batch.job import Figures, Job, Outcome, Row, installed_version
from mapper.batch.kernels import find_kernels
from mapper.batch.local import run_locally
from mapper.batch.names import CHART, PAGE, TABLE, printable
from mapper.batch.page import summary_html
from mapper.batch.sources import copy_sources
from mapper.batch.store import Store, open_store
from mapper.batch.table import table_csv
from mapper.driver.options import Options
from mapper.support.errors import InputError
from mapper.support.files import write_text

_TABLE_SECONDS = 2  # between rewrites of the table, whose cost grows with the batch


@dataclass(frozen=True)
class Batch:
    paths: Sequence[Path]
    archs: Sequence[str]
    sweep: Sequence[str]
    include: Sequence[Path]
    define: Sequence[str]
    cflags: str
    options: Options
    out: Path
    jobs: int | None
    kill_after: float | None
    scheduler: str | None


def run_batch(batch: Batch) -> list[Row]:
    display = Display()
    _check(batch)
    cflags, include = apart(batch.cflags, batch.include)
    batch = replace(batch, cflags=cflags, include=include)
    arrays = load_arrays(batch.archs, batch.sweep)
    kernels = find_kernels(batch.paths, batch.out, display.tell)
    with open_store(batch.out) as store:
        rows, jobs = _plan(batch, kernels, arrays, store, display)
        kept = sum(row.figures.is_answer for row in rows.values())
        display.tell(f"{len(rows)} in all: {kept} up to date, {len(jobs)} to map")
        try:
            if jobs:
                _map_rest(batch, rows, jobs, store, display)
        finally:
            _write_summary(list(rows.values()), batch)
    return list(rows.values())


def _check(batch: Batch) -> None:
    if batch.kill_after is not None and not 0 < batch.kill_after < math.inf:
        raise InputError("it must be a number of seconds above 0", "--kill-after")
    if batch.scheduler is not None:
        check_scheduler(batch.scheduler)


def _plan(
    batch: Batch, kernels: Mapping[str, Path], arrays: Sequence[Array], store: Store, display: Display
) -> tuple[dict[str, Row], dict[str, Job]]:
    """Every row, and the job of each that is pending; both by folder."""
    rows, jobs = {}, {}
    for name, path in kernels.items():
        try:
            sources = copy_sources(path, batch.include, batch.define)
        except InputError as error:
            display.tell(f"{name}: error: {error}")
            for row in (Row(name, array, Figures("error", error=printable(str(error)))) for array in arrays):
                store.save(row.folder, None, Outcome(row.figures))
                rows[row.folder] = row
            continue
        for row in (Row(name, array, Figures("pending")) for array in arrays):
            job = Job(sources, row.array, batch.options, installed_version(), batch.cflags)
            rows[row.folder] = replace(row, figures=store.recall(row.folder, job) or row.figures)
            if not rows[row.folder].figures.is_answer:
                jobs[row.folder] = job
    return rows, jobs


def _map_rest(batch: Batch, rows: dict[str, Row], jobs: Mapping[str, Job], store: Store, display: Display) -> None:
    store.remove_summary()
    write_text(batch.out / TABLE, table_csv(rows.values()))
    written = time.monotonic()
    outcomes = _outcomes(batch, jobs, display)
    with display.progress(len(rows) - len(jobs), len(rows)) as advance, closing(outcomes):
        for folder, outcome in outcomes:
            store.save(folder, jobs[folder], outcome)
            rows[folder] = replace(rows[folder], figures=outcome.figures)
            advance(rows[folder])
            if time.monotonic() > written + _TABLE_SECONDS:
                write_text(batch.out / TABLE, table_csv(rows.values()))
                written = time.monotonic()


def _outcomes(batch: Batch, jobs: Mapping[str, Job], display: Display) -> Generator[tuple[str, Outcome], None, None]:
    kill_after = batch.kill_after or 1.5 * batch.options.time_limit + 30
    if batch.scheduler is None:
        return run_locally(jobs, batch.jobs, batch.options.workers, kill_after, display.tell)
    if batch.jobs or batch.options.workers:
        display.tell("note: --jobs and --workers have no effect on a cluster, where each thread maps one kernel")
    return run_on_cluster(jobs, batch.scheduler, kill_after, display.tell)


def _write_summary(rows: Sequence[Row], batch: Batch) -> None:
    write_text(batch.out / TABLE, table_csv(rows))
    from mapper.batch.chart import chart_svg

    chart = chart_svg(rows)
    write_text(batch.out / CHART, chart)
    write_text(batch.out / PAGE, summary_html(rows, batch.options, chart))
