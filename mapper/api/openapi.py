"""The OpenAPI document. The examples that need a result get a real one, so that they cannot go stale."""

from functools import partial
from typing import Any

from fastapi import FastAPI

from mapper.api import tasks
from mapper.api.admission import admit
from mapper.api.jobs import Jobs
from mapper.api.models import MapRequest
from mapper.api.settings import INSPECTION_SECONDS

_SUM = """\
define i32 @kernel(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  %place = getelementptr i32, ptr %a, i32 %i
  %item = load i32, ptr %place
  %more = add i32 %sum, %item
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %more
}
"""
_COUNTER = "digraph counter { 0 [opcode=phi]; 1 [opcode=add]; 0 -> 1; 1 -> 0 [distance=1]; }"
_KERNELS: dict[str, dict[str, Any]] = {
    "sum": {"source": _SUM, "format": "ll", "arch": "4x4", "options": {"seed": 1}},
    "counter": {"source": _COUNTER, "format": "dot", "arch": {"per_cgra_defaults": {"rows": 2, "columns": 2}}},
}


async def document(app: FastAPI, jobs: Jobs) -> dict[str, Any]:
    """Build the document, with an example for each request body."""
    admitted = admit(MapRequest(source=_SUM, format="ll"), jobs.settings)
    answer = await jobs.inspector.perform(partial(tasks.solve, admitted, ""), INSPECTION_SECONDS)
    files = {name: text for name, text in answer.files.items() if name in ("mapping.json", "instructions.yaml")}
    examples = {
        "/map": _KERNELS,
        "/jobs": _KERNELS,
        "/format": {"counter": {"source": _COUNTER}},
        "/jobs/{id}/simulate": {"sum": {"args": [[1, 2, 3, 4], 4]}},
        "/check": {"sum": {"files": files}},
        "/simulate": {"sum": {"files": files, "args": [[1, 2, 3, 4], 4]}},
    }
    schema = app.openapi()
    for path, bodies in examples.items():
        content = schema["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        content["examples"] = {name: {"value": body} for name, body in bodies.items()}
    if jobs.settings.token:
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        schema["paths"]["/health"]["get"]["security"] = []
    return schema
