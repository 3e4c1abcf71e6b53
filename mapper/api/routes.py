"""The routes. Each runs on the event loop, and leaves all real work to a worker."""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from mapper.api import catalogue, tasks
from mapper.api.jobs import Jobs
from mapper.api.models import (
    Answer,
    Checked,
    CheckRequest,
    Health,
    Job,
    MapRequest,
    Preset,
    Simulated,
    SimulateRequest,
)
from mapper.api.settings import INSPECTION_SECONDS

T = TypeVar("T")

_NO_NETWORK = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
_PAGE_HEADERS = {"Content-Security-Policy": f"{_NO_NETWORK}; connect-src 'self'; frame-ancestors 'none'"}
_REPORT_HEADERS = {"Content-Security-Policy": f"{_NO_NETWORK}; sandbox allow-scripts allow-downloads"}
_PROBLEM = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}

router = APIRouter(
    responses={
        "4XX": {"description": "Refused. Bad input gets 422, with its place and its cause.", "content": _PROBLEM},
        "5XX": {"description": "A worker died, or met a bug.", "content": _PROBLEM},
    }
)


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


Service = Annotated[Jobs, Depends(_jobs)]


@router.get("/", include_in_schema=False)
async def page(jobs: Service) -> HTMLResponse:
    return HTMLResponse(catalogue.page(jobs.settings), headers=_PAGE_HEADERS)


@router.get("/health")
async def health(jobs: Service) -> Health:
    """Answers at once, whatever the load."""
    return Health(status="ok", running=jobs.solvers.running, queued=jobs.solvers.queued)


@router.get("/presets")
async def list_presets() -> list[Preset]:
    """The arrays that `arch` can name."""
    return catalogue.presets()


@router.post("/map")
async def map_kernel(body: MapRequest, jobs: Service, request: Request) -> Answer:
    """Map a kernel, and wait for it. One that does not map is told by `status`. Hanging up stops the solve."""
    return await _while_connected(request, jobs.solve_now(body))


@router.post("/jobs", status_code=202)
async def submit_job(body: MapRequest, jobs: Service, response: Response) -> Job:
    """Map a kernel in the background. Once accepted, the job survives a restart of the server."""
    job = jobs.submit(body)
    response.headers["Location"] = f"/jobs/{job.id}"
    return job


@router.get("/jobs/{id}")
async def get_job(id: str, jobs: Service) -> Job:
    """The job's state and its best II so far; in the end, its result or its error."""
    return jobs.get(id)


@router.post("/jobs/{id}/cancel")
async def cancel_job(id: str, jobs: Service) -> Job:
    """Stop a job. One that has ended stays as it is."""
    return jobs.cancel(id)


@router.get("/jobs/{id}/files/{name:path}", response_class=PlainTextResponse)
async def get_file(id: str, name: str, jobs: Service) -> PlainTextResponse:
    """One of the result's files, such as `instructions.yaml` or, of several configurations, `0/instructions.yaml`."""
    files = jobs.answer(id).files
    if name not in files:
        raise HTTPException(404, f"the result has no such file; it has {', '.join(files)}")
    return PlainTextResponse(files[name], headers={"X-Content-Type-Options": "nosniff"})


@router.get("/jobs/{id}/report", response_class=HTMLResponse)
async def get_report(id: str, jobs: Service, request: Request) -> HTMLResponse:
    """The result as one page that needs no network."""
    return HTMLResponse(await _while_connected(request, jobs.report(id)), headers=_REPORT_HEADERS)


@router.post("/check")
async def check(body: CheckRequest, jobs: Service, request: Request) -> Checked:
    """Check every program of a result, and the files that go with them, against its `mapping.json`."""
    return await _while_connected(request, jobs.inspector.perform(partial(tasks.check, body), INSPECTION_SECONDS))


@router.post("/simulate", response_model=Simulated)
async def simulate(body: SimulateRequest, jobs: Service, request: Request) -> Response:
    """Run a program on arguments. A deadlock or any other fault of the program gets 422."""
    work = jobs.inspector.perform(partial(tasks.simulate, body), INSPECTION_SECONDS)
    return Response(await _while_connected(request, work), media_type="application/json")


async def _while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """Cancels the work if the client goes away."""
    working, leaving = asyncio.create_task(work), asyncio.create_task(_departure(request))
    try:
        await asyncio.wait((working, leaving), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(499, "the client went away")
        return working.result()
    except asyncio.CancelledError:
        raise HTTPException(503, "the server is stopping") from None
    finally:
        working.cancel()
        leaving.cancel()


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
