"""`mapping.json`. Its fields are those of `Result` and of the values in it, so changing one of them changes the format.

A new format gets a new FORMAT_VERSION, and a step in `from_json` that brings the old one up to it.
"""

import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from mapper.driver.result import Result
from mapper.ir.mapping import Mapping, Stay
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Ref
from mapper.ir.wellformed import malformations
from mapper.support import limits
from mapper.support.errors import InputError, first_problem, reading, spelt
from mapper.support.files import read_text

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
    yield from malformations(result.source)
    yield from malformations(result.graph)
    ids, mapping = result.graph.by_id.keys(), result.mapping
    if any(not {o.before, o.after} <= ids or not 0 <= o.distance <= limits.DISTANCE for o in result.graph.orders):
        yield "an ordering names an undefined op, or an impossible distance"
    if mapping and (mapping.places.keys() != ids or not 1 <= mapping.ii <= limits.CONTROL_MEMORY):
        yield "its mapping does not place the graph's ops"
    if mapping:
        yield from _broken_routes(result, mapping)
    _ = result.array


def _broken_routes(result: Result, mapping: Mapping) -> Iterator[str]:
    """Only what would keep a program from being written out. Whether it is right is for the checker to say."""
    graph, array = result.graph, result.array
    wanted = {(x.id, op.id, n) for op in graph.ops for n, x in enumerate(op.operands) if isinstance(x, Ref)}
    if wanted != {(r.source, r.target, r.operand) for r in mapping.routes if r.operand is not None and r.steps}:
        yield "its routes do not match the graph's operands"
    for route in mapping.routes:
        for step in route.steps:
            if isinstance(step, Stay):
                is_known = mapping.lifetime(route.source, step) is not None and step.tile in array.tiles
            else:
                is_known = (step.source, step.target) in array.links
            if (
                not is_known
                or not 0 < (step.until if isinstance(step, Stay) else step.arrival) - step.time <= limits.CONTROL_MEMORY
            ):
                yield f"the route from op {route.source} to op {route.target} takes a link or a register that it cannot"
