"""Bringing a `mapping.json` of any earlier version up to the schema.

To change the format, change `schema`, `encode` and `decode`, and add to `_STEPS` a function that turns the JSON of
the version before into that of the new one. The files in `tests/data` are never made again, and must still open.
"""

from collections.abc import Callable
from typing import Any

from mapper.support.errors import InputError

Json = dict[str, Any]


def _with_provenance(data: Json) -> Json:
    """Version 1 did not record what found the mapping, or what proved the bound."""
    return data | {"explanation": data["explanation"] | {"engine": "", "method": "", "proof": ""}}


_STEPS: tuple[Callable[[Json], Json], ...] = (_with_provenance,)  # the first leads from version 1 to version 2


def newest() -> int:
    return len(_STEPS) + 1


def migrated(data: object) -> Json:
    version = data.get("format_version") if isinstance(data, dict) else None
    if not isinstance(data, dict) or not isinstance(version, int) or not 1 <= version <= newest():
        raise InputError(f"its format_version is {version}, and this mapper reads up to version {newest()}")
    try:
        for step in _STEPS[version - 1 :]:
            data = step(data)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise InputError(f"it is damaged: it lacks the form of version {version}") from None
    return data | {"format_version": newest()}
