"""A bounded queue in front of a fixed number of workers."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException

from mapper.api.process import Limits, Task, Tell, run_in_process

T = TypeVar("T")

_RETRY_SECONDS = 5


class Pool:
    """Used from the event loop only. Cancelling a turn kills its worker."""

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
        """`work` begins once a worker is free, and may then call `run`."""

        async def take_turn() -> T:
            async with self._free:
                return await work()

        turn = asyncio.create_task(take_turn())
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return turn

    async def run(self, task: Task[T], seconds: float, tell: Tell = lambda _: None) -> T:
        """`tell` is called from another thread."""
        stop, limits = threading.Event(), Limits(seconds, self._megabytes)
        try:
            return await asyncio.wrap_future(self._supervisors.submit(run_in_process, task, limits, tell, stop))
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
