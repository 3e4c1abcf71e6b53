"""The life of a solve: answered from the store, or queued, run and stored."""

import asyncio
import logging
import secrets
import time
from functools import partial

from fastapi import HTTPException

from mapper.api import tasks
from mapper.api.admission import AdmittedRequest, admit
from mapper.api.live import Live
from mapper.api.models import Answer, Job, MapRequest
from mapper.api.pool import Pool
from mapper.api.problems import problem_of
from mapper.api.settings import GRACE_FACTOR, GRACE_SECONDS, INSPECTION_SECONDS, STOPPING_SECONDS, Settings
from mapper.api.store import Store, finished
from mapper.support.errors import InputError, MapperError

_NOT_KEPT = f"what had been found was not a whole checked program within {STOPPING_SECONDS} s of the cancellation"


class Jobs:
    """The server's jobs and workers.

    Checks, simulations and reports have a worker of their own, the inspector, so that they need not wait for long
    solves.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.solvers = Pool(settings.workers, settings.queue, settings.max_memory)
        self.inspector = Pool(1, settings.queue, settings.max_memory)
        self._live: dict[str, Live] = {}

    async def solve_now(self, request: MapRequest) -> Answer:
        """Solve a request while the client waits.

        It is stored only when done, since no client waits across a restart.
        """
        admitted = admit(request, self.settings)
        if answer := self.store.reuse(admitted.key):
            return answer
        self.solvers.require_room()

        async def work() -> Answer:
            answer = self.store.reuse(admitted.key) or await self._solve(admitted, _new_id())
            # An equal request may have been answered in the meantime.
            return self.store.reuse(admitted.key) or self._keep(request, admitted, answer)

        return await self.solvers.enqueue(work)

    def submit(self, request: MapRequest) -> Job:
        """Store and queue a request as a job, unless an earlier job has its answer."""
        if answer := self.store.reuse(admit(request, self.settings).key):
            return finished(answer)
        self.solvers.require_room()
        id = _new_id()
        self.store.add(id, request)
        self._enqueue(id, request)
        return self.get(id)

    def resume(self) -> None:
        """Queue what an earlier server left unfinished, even if that is more than the queue's limit."""
        for id, request in self.store.queued():
            try:
                self._enqueue(id, MapRequest.model_validate_json(request))
            except (InputError, ValueError) as error:
                self.store.fail(id, problem_of(InputError(f"this mapper cannot resume the job: {error}")))

    def get(self, id: str) -> Job:
        if live := self._live.get(id):
            return live.job(id)
        if job := self.store.job(id):
            return job
        raise HTTPException(404, f"there is no such job; one that has ended is kept for {self.settings.keep_hours:g} h")

    def request(self, id: str) -> str:
        """Give the job's request as JSON."""
        if request := self.store.request(id):
            return request
        raise HTTPException(409, f"an older mapper did not keep the request of this job, which is {self.get(id).state}")

    async def cancel(self, id: str) -> Job:
        """Stop a job. If it has found a mapping, it is given some time to make that a checked program."""
        if live := self._live.get(id):
            self.store.cancel(id)
            live.is_cancelled = True
            if live.has_mapped:
                await asyncio.wait([live.turn], timeout=STOPPING_SECONDS)
            if self._live.pop(id, None):  # it has not ended by itself, or `_run` would have removed it
                live.turn.cancel()
                self.store.cancel(id, problem_of(MapperError(_NOT_KEPT)) if live.has_mapped else None)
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
        """Stop the workers and close the store, in which unfinished jobs stay queued."""
        await self.solvers.close()
        await self.inspector.close()
        self.store.close()

    def _enqueue(self, id: str, request: MapRequest) -> None:
        self._live[id] = Live(self.solvers.enqueue(partial(self._run, id, request)))

    async def _run(self, id: str, request: MapRequest) -> None:
        """Solve a queued job, and store its answer or its failure."""
        live = self._live[id]
        live.started = time.monotonic()
        try:
            admitted = admit(request, self.settings)  # again, since a resumed job may meet stricter flags
            answer = self.store.reuse(admitted.key) or await self._solve(admitted, id, live)
            if live.is_cancelled:
                self.store.finish(request, answer, None, "cancelled")
            else:
                self._keep(request, admitted, answer.model_copy(update={"job": id}))
        except Exception as error:
            if not isinstance(error, MapperError):
                logging.getLogger(__name__).exception("job %s failed", id)
            if live.is_cancelled:
                self.store.cancel(id, problem_of(error))
            else:
                self.store.fail(id, problem_of(error))
        finally:
            self._live.pop(id, None)

    async def _solve(self, admitted: AdmittedRequest, id: str, live: Live | None = None) -> Answer:
        task, seconds = partial(tasks.solve, admitted, id), admitted.options.time_limit * GRACE_FACTOR + GRACE_SECONDS
        if live is None:
            return await self.solvers.run(task, seconds)
        return await self.solvers.run(task, seconds, live.hear, lambda: live.is_cancelled)

    def _keep(self, request: MapRequest, admitted: AdmittedRequest, answer: Answer) -> Answer:
        """Store an answer. One that timed out is never reused, since it says more about the load than the request."""
        self.store.finish(request, answer, None if answer.status == "timed_out" else admitted.key)
        return answer


def _new_id() -> str:
    return secrets.token_hex(12)
