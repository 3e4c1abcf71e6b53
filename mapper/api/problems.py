"""Turn every failure into a `Problem`, with the HTTP status that fits it."""

from collections.abc import Mapping

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from mapper.api.models import Problem
from mapper.support.errors import InputError, MapperError, SimulationError


class WorkerError(MapperError):
    """A worker died, or met a bug."""


def problem_of(error: Exception) -> Problem:
    match error:
        case RequestValidationError():
            return problem_of(_as_input_error(error))
        case InputError():
            place = {"file": error.file or None, "line": error.line or None, "column": error.column or None}
            return Problem.model_validate({"detail": str(error), "cause": error.cause, **place})
        case HTTPException():
            cause = error.detail
        case MapperError():
            cause = str(error)
        case _:
            cause = "the server failed; its log has the details"
    return Problem(detail=cause, cause=cause)


def response_to(error: Exception) -> Response:
    headers: Mapping[str, str] | None = None
    status = 422 if isinstance(error, InputError | SimulationError | RequestValidationError) else 500
    if isinstance(error, HTTPException):
        status, headers = error.status_code, error.headers
    return Response(problem_of(error).model_dump_json(), status, headers, "application/json")


def _as_input_error(error: RequestValidationError) -> InputError:
    """Pick one of pydantic's errors. A misspelt field is preferred to the missing field that it was meant to be."""
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    causes = {"missing": "this is required", "extra_forbidden": "unknown field"}
    cause = causes.get(first["type"], first["msg"])
    if first["type"] == "less_than_equal":
        cause = f"{first['input']} is over the limit of {first['ctx']['le']}"
    field = first["loc"][:2][-1]  # a location is ("body", field, ...), or just ("body",) for the body as a whole
    return InputError(cause, str(field)[:80])
