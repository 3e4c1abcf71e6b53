"""The text of `mapping.json`."""

import json

from pydantic import ValidationError

from mapper.result.result import Result
from mapper.result.storage.encode import encode
from mapper.result.storage.schema import Document
from mapper.result.storage.versions import migrated
from mapper.support.errors import InputError, first_problem, spelt


def to_json(result: Result) -> str:
    """Write a result as JSON, with a line for each field and the short fields first."""
    fields = encode(result).model_dump(mode="json", by_alias=True)
    return "{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items()) + "\n}\n"


def from_json(text: str) -> Result:
    """Read a result of any format version, and refuse one that is damaged."""
    from mapper.result.storage.consistency import inconsistencies  # most commands only write a result
    from mapper.result.storage.decode import decode

    try:
        result = decode(Document.model_validate(migrated(_parse(text))))
    except ValidationError as error:
        key, cause = first_problem(error)
        raise InputError(f"{spelt(key)}: {cause}") from None
    if fault := next(inconsistencies(result), None):
        raise InputError(f"it is damaged: {fault}")
    return result


def _parse(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", line=error.lineno, column=error.colno) from None
    except (RecursionError, ValueError):
        raise InputError("not a result: its nesting or its numbers are over the limit") from None
