"""Running jobs on a dask.distributed cluster. A job carries its inputs, and its outcome carries its files."""

import logging
import multiprocessing
import re
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError
from typing import Any

from mapper.batch.attempt import attempt
from mapper.batch.job import BatchJob, Figures, JobOutcome
from mapper.batch.names import printable
from mapper.support.errors import InputError, MapperError

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):[0-9]{1,5}")


def check_scheduler(address: str) -> None:
    if not _ADDRESS.fullmatch(address):
        raise InputError(f"'{address}' is not an address such as tcp://127.0.0.1:8786", "--scheduler")
    _distributed()


def run_on_cluster(
    jobs: Mapping[str, BatchJob], address: str, kill_after: float | None, tell: Callable[[str], None]
) -> Generator[tuple[str, JobOutcome], None, None]:
    """Yield each job's key and outcome as it ends. dask itself gives the job of a lost worker to another."""
    with _connect(address) as client:
        slots = sum(client.nthreads().values())
        tell(f"mapping {slots} at a time on {address}" if slots else f"waiting for workers to join {address}")
        futures = {client.submit(_task, job, kill_after, pure=False): key for key, job in jobs.items()}
        for future in _distributed().as_completed(futures, loop=client.loop):
            yield futures.pop(future), _outcome(future, address)
            future.release()


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError(
            """it needs the extra 'cluster': run pip install "dask[distributed]\"""", "--scheduler"
        ) from None
    return distributed


def _connect(address: str) -> Any:
    distributed = _distributed()
    for name in ("distributed", "distributed.client"):  # they log a traceback for each error that they raise
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        return distributed.Client(address, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"no scheduler answers at {address}: {error}", "--scheduler") from None


def _outcome(future: Any, address: str) -> JobOutcome:
    try:
        outcome: JobOutcome = future.result()
    except Exception as error:
        if isinstance(error, CancelledError) or future.client.status != "running":
            raise MapperError(f"lost the scheduler at {address}; run the batch again to do the rest") from None
        return JobOutcome(Figures("crashed", error=printable(f"on the cluster: {type(error).__name__}: {error}")))
    return outcome


def _task(job: BatchJob, kill_after: float | None) -> JobOutcome:
    """Do a job on a dask worker, with one solver thread. dask cannot stop a task, so it watches for cancellation."""
    # A daemon may have no children. That rule is not needed here, since ours end with their parent.
    multiprocessing.current_process().daemon = False
    worker = _distributed().get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return attempt(job, 1, kill_after, lambda: task.state == "cancelled")
