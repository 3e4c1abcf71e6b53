"""Running jobs on this machine, within its cores."""

import os
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from threading import Event

from mapper.batch.attempt import attempt
from mapper.batch.job import BatchJob, JobOutcome
from mapper.heuristic.cache import HEURISTIC
from mapper.support.tuning import TUNING


def run_locally(
    jobs: Mapping[str, BatchJob],
    at_once: int | None,
    threads: int | None,
    kill_after: float | None,
    tell: Callable[[str], None],
) -> Generator[tuple[str, JobOutcome], None, None]:
    """Yield each job's key and outcome as it ends."""
    cores = usable_cores()
    if (at_once or 1) * (threads or 1) > cores:
        tell(f"note: --jobs times --workers is cut down to the number of cores, {cores}")
    at_once, threads = share_cores(cores, len(jobs), at_once, threads)
    noun = "thread" if threads == 1 else "threads"
    tell(f"mapping {at_once} at a time, each with {threads} solver {noun}")
    HEURISTIC.fill(tell)
    abandoned, pool = Event(), ThreadPoolExecutor(at_once)
    try:
        futures = {pool.submit(attempt, job, threads, kill_after, abandoned.is_set): key for key, job in jobs.items()}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def share_cores(cores: int, jobs: int, at_once: int | None, threads: int | None) -> tuple[int, int]:
    """Choose how many jobs run at once, and how many solver threads each gets. By default, jobs come first."""
    at_once = max(min(at_once or cores // (threads or 1), cores, jobs), 1)
    return at_once, min(threads or TUNING.workers, cores // at_once)


def usable_cores() -> int:
    """Count the cores that this process may use. A job scheduler or a container may grant only some of them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(quota // period, 1))
    return cores
