"""The application: the guard, the routes and the jobs, put together."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from mapper.api import openapi, pages
from mapper.api.guard import Guard
from mapper.api.jobs import Jobs
from mapper.api.problems import response_to
from mapper.api.routes import router
from mapper.support.errors import MapperError


def create_app(jobs: Jobs) -> FastAPI:
    """Build the application. It has its own `/docs`, since FastAPI's page loads scripts from the network."""
    app = FastAPI(
        title="mapper",
        summary="Compiles loop kernels to checked programs for CGRAs.",
        version=version("mapper"),
        openapi_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.jobs, app.state.document = jobs, None
    app.include_router(router)
    app.add_api_route("/openapi.json", _document, include_in_schema=False)
    app.add_api_route("/docs", _docs, include_in_schema=False)
    app.add_middleware(Guard, settings=jobs.settings)
    for kind in (HTTPException, RequestValidationError, MapperError, Exception):
        app.add_exception_handler(kind, _refuse)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Resume unfinished jobs when the server starts, and stop the workers when it ends."""
    jobs: Jobs = app.state.jobs
    jobs.expire()
    jobs.resume()
    sweeping = asyncio.create_task(_sweep(jobs))
    yield
    sweeping.cancel()
    await jobs.close()


async def _sweep(jobs: Jobs) -> None:
    """Delete expired jobs once a second."""
    while True:
        await asyncio.sleep(1)
        try:
            jobs.expire()
        except sqlite3.Error as error:
            logging.getLogger(__name__).error("old jobs cannot be deleted: %s", error)


async def _document(request: Request) -> dict[str, Any]:
    """Give the OpenAPI document, which is built on the first request for it."""
    state = request.app.state
    document: dict[str, Any] = state.document or await openapi.document(request.app, state.jobs)
    state.document = document
    return document


async def _docs(request: Request) -> HTMLResponse:
    return HTMLResponse(pages.docs(await _document(request)), headers=pages.DOCS_HEADERS)


async def _refuse(_: Request, error: Exception) -> Response:
    return response_to(error)
