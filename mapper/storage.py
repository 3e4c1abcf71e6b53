"""`mapping.json`. Its fields are those of `Result` and of the values in it, so changing one of them changes the format.

A new format gets a new FORMAT_VERSION, and a step in `from_json` that brings the old one up to it.
"""

import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mapper import limits
from mapper.errors import InputError, first_problem, reading, spelt
from mapper.files import read_text
from mapper.ir.opcodes import OPCODES
from mapper.result import Result

FORMAT_VERSION = 1


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)


def to_json(result: Result) -> str:
    """A line per field, with the short ones first."""
    fields = _adapter().dump_python(result, mode="json")
    head = {"format_version": FORMAT_VERSION, "kernel": result.name, "status": result.status, "ii": result.ii}
    foreign = sorted({op.opcode for op in result.graph.ops if not OPCODES[op.opcode].in_neura})
    lines = (
        f" {json.dumps(key)}: {json.dumps(value)}"
        for key, value in (head | fields | {"ops_beyond_neura": foreign}).items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_json(text: str) -> Result:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", line=error.lineno, column=error.colno) from None
    except (RecursionError, ValueError):
        raise InputError("not a result: its nesting or its numbers are over the limit") from None
    version = data.get("format_version") if isinstance(data, dict) else None
    if version != FORMAT_VERSION:
        raise InputError(f"its format_version is {version}, and this mapper reads version {FORMAT_VERSION}")
    try:
        result = _adapter().validate_python(data)
    except ValidationError as error:
        key, cause = first_problem(error)
        raise InputError(f"{spelt(key)}: {cause}") from None
    for fault in _inconsistencies(result):
        raise InputError(f"it is damaged: {fault}")
    return result


def load(path: str | os.PathLike[str]) -> Result:
    """A saved result, from its folder or its `mapping.json`."""
    file = Path(path, "mapping.json") if Path(path).is_dir() else Path(path)
    text = read_text(file, limits.RESULT_BYTES)
    with reading(str(file)):
        return from_json(text)


def _inconsistencies(result: Result) -> Iterator[str]:
    for code in (result.source, result.graph):
        for op in code.ops:
            if op.opcode not in OPCODES:
                yield f"{op} has an unknown opcode"
            yield from (f"{op} reads the undefined op {ref.id}" for ref in op.refs if ref.id not in code.by_id)
            yield from (
                f"{op} reads a value from {r.distance} passes ago"
                for r in op.refs
                if not 0 <= r.distance <= limits.DISTANCE
            )
    ids, mapping = result.graph.by_id.keys(), result.mapping
    if any(not {o.before, o.after} <= ids or not 0 <= o.distance <= limits.DISTANCE for o in result.graph.orders):
        yield "an ordering names an undefined op, or an impossible distance"
    if mapping and (mapping.places.keys() != ids or not 1 <= mapping.ii <= limits.CONTROL_MEMORY):
        yield "its mapping does not place the graph's ops"
    if mapping and any(not {route.source, route.target} <= ids for route in mapping.routes):
        yield "a route names an undefined op"
    _ = result.fabric
