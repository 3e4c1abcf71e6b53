"""A bounded queue in front of a fixed number of workers."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException

from mapper.api.problems import WorkerError
from mapper.support.errors import InputError
from mapper.support.isolation import Bug, Confinement, Died, Overdue, Task, Tell, isolated

T = TypeVar("T")

_RETRY_SECONDS = 5


class Pool:
    """The workers and their queue. Use it from the event loop only.

    A turn is an asyncio task that waits for a free worker and then uses it. Cancelling a turn kills its worker.
    """

    def __init__(self, size: int, queue: int, megabytes: int) -> None:
        self._size, self._queue, self._megabytes = size, queue, megabytes
        self._free = asyncio.Semaphore(size)
        self._supervisors = ThreadPoolExecutor(size)
        self._turns: set[asyncio.Task[Any]] = set()

    @property
    def running(self) -> int:
        return min(len(self._turns), self._size)

    @property
    def queued(self) -> int:
        return len(self._turns) - self.running

    def require_room(self) -> None:
        if len(self._turns) >= self._size + self._queue:
            cause = f"the queue is at its limit of {self._queue}; try again later"
            raise HTTPException(429, cause, {"Retry-After": str(_RETRY_SECONDS)})

    def enqueue(self, work: Callable[[], Awaitable[T]]) -> asyncio.Task[T]:
        """Give a turn that begins `work` once a worker is free. The work may then call `run`."""

        async def take_turn() -> T:
            async with self._free:
                return await work()

        turn = asyncio.create_task(take_turn())
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return turn

    async def run(
        self, task: Task[T], seconds: float, tell: Tell = lambda _: None, is_hurried: Callable[[], bool] = lambda: False
    ) -> T:
        """Run the task in a child process, for at most `seconds`.

        `tell` gets the task's progress. Once `is_hurried` is true, the task is asked to finish with what it has. Both
        are called from another thread.
        """
        stop, within = threading.Event(), Confinement(seconds, self._megabytes)
        try:
            return await asyncio.wrap_future(self._supervisors.submit(_supervise, task, within, stop, tell, is_hurried))
        finally:
            stop.set()

    async def perform(self, task: Task[T], seconds: float) -> T:
        """Queue for a worker, and run the task on it."""
        self.require_room()
        return await self.enqueue(lambda: self.run(task, seconds))

    async def close(self) -> None:
        for turn in self._turns:
            turn.cancel()
        await asyncio.gather(*self._turns, return_exceptions=True)
        self._supervisors.shutdown()


def _supervise(
    task: Task[T], within: Confinement, stop: threading.Event, tell: Tell, is_hurried: Callable[[], bool]
) -> T:
    """Wait for the task's process, and turn each way in which it can fail into an error for the client."""
    memory = f"memory limit of {within.megabytes} MB"
    try:
        return isolated(task, within, stop.is_set, tell, is_hurried)
    except Overdue:
        raise InputError(f"the work was stopped at the server's hard limit of {within.seconds:g} s") from None
    except MemoryError:
        raise InputError(f"the work needs more than the server's {memory}") from None
    except Died as how:
        raise WorkerError(f"the worker died ({how}) on the second try too; each has a {memory}") from None
    except Bug as bug:
        logging.getLogger(__name__).error("a worker met a bug\n%s", bug.trace)
        raise WorkerError(f"mapper failed with {bug.kind}; the server's log has the details") from None
