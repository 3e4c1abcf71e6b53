"""The life of a solve: answered from the store, or queued, run and stored."""

import asyncio
import logging
import secrets
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fastapi import HTTPException

from mapper.api import tasks
from mapper.api.admission import Order, admit
from mapper.api.models import Answer, Job, MapRequest, State
from mapper.api.pool import Pool
from mapper.api.problems import problem_of
from mapper.api.settings import GRACE_SECONDS, INSPECTION_SECONDS, Settings
from mapper.api.store import Store, finished
from mapper.support.errors import InputError, MapperError
from mapper.support.isolation import Tell


@dataclass
class _Live:
    """What is known of an unfinished job beyond its row in the store."""

    turn: asyncio.Task[None]
    state: State = "queued"
    progress: dict[str, Any] = field(default_factory=dict)


class Jobs:
    """Checks, simulations and reports have a worker of their own, so that they need not wait for long solves."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.solvers = Pool(settings.workers, settings.queue, settings.max_memory)
        self.inspector = Pool(1, settings.queue, settings.max_memory)
        self._live: dict[str, _Live] = {}

    async def solve_now(self, request: MapRequest) -> Answer:
        """Stored only once it is done: after a restart, nobody would be waiting for it."""
        order = admit(request, self.settings)
        if answer := self.store.reuse(order.key):
            return answer
        self.solvers.require_room()

        async def work() -> Answer:
            answer = self.store.reuse(order.key) or await self._solve(order, _new_id())
            return self.store.reuse(order.key) or self._keep(order, answer)  # a twin may have ended meanwhile

        return await self.solvers.enqueue(work)

    def submit(self, request: MapRequest) -> Job:
        if answer := self.store.reuse(admit(request, self.settings).key):
            return finished(answer)
        self.solvers.require_room()
        id = _new_id()
        self.store.add(id, request)
        self._enqueue(id, request)
        return self.get(id)

    def resume(self) -> None:
        """Queue what an earlier server left unfinished, however short the queue is now."""
        for id, request in self.store.queued():
            try:
                self._enqueue(id, MapRequest.model_validate_json(request))
            except (InputError, ValueError) as error:
                self.store.fail(id, problem_of(InputError(f"this mapper cannot resume the job: {error}")))

    def get(self, id: str) -> Job:
        if live := self._live.get(id):
            return Job(id=id, state=live.state, **live.progress)
        if job := self.store.job(id):
            return job
        raise HTTPException(404, f"there is no such job; one that has ended is kept for {self.settings.keep_hours:g} h")

    def cancel(self, id: str) -> Job:
        if id in self._live:
            self.store.cancel(id)
            self._live.pop(id).turn.cancel()
        return self.get(id)

    def answer(self, id: str) -> Answer:
        job = self.get(id)
        if job.result is None:
            raise HTTPException(409, f"the job has no result, since its state is '{job.state}'")
        return job.result

    async def report(self, id: str) -> str:
        html = self.store.report(id)
        if html is None:
            html = await self.inspector.perform(partial(tasks.report, self.answer(id).files), INSPECTION_SECONDS)
            self.store.keep_report(id, html)
        return html

    def expire(self) -> None:
        self.store.expire(3600 * self.settings.keep_hours)

    async def close(self) -> None:
        """Unfinished jobs stay in the store as queued."""
        await self.solvers.close()
        await self.inspector.close()
        self.store.close()

    def _enqueue(self, id: str, request: MapRequest) -> None:
        self._live[id] = _Live(self.solvers.enqueue(partial(self._run, id, request)))

    async def _run(self, id: str, request: MapRequest) -> None:
        live = self._live[id]
        live.state = "running"
        try:
            order = admit(request, self.settings)  # again, since a resumed job may meet stricter flags
            answer = self.store.reuse(order.key) or await self._solve(order, id, live.progress.update)
            self._keep(order, answer.model_copy(update={"job": id}))
        except Exception as error:
            if not isinstance(error, MapperError):
                logging.getLogger(__name__).exception("job %s failed", id)
            self.store.fail(id, problem_of(error))
        finally:
            self._live.pop(id, None)

    async def _solve(self, order: Order, id: str, tell: Tell = lambda _: None) -> Answer:
        return await self.solvers.run(partial(tasks.solve, order, id), order.options.time_limit + GRACE_SECONDS, tell)

    def _keep(self, order: Order, answer: Answer) -> Answer:
        """Running out of time says more about the load than about the request, so that answer is not reused."""
        self.store.finish(answer, None if answer.status == "timed_out" else order.key)
        return answer


def _new_id() -> str:
    return secrets.token_hex(12)
