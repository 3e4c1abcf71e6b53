"""Reading a schedule from text, such as `interchange(L1, L2); jam(L2, 4, skew=1); unroll(L1, 8)`."""

import importlib
import pkgutil
import re
from dataclasses import MISSING, Field, fields
from functools import cache

from mapper.loops import primitives
from mapper.loops.schedule import EMPTY, Label, Primitive
from mapper.support.errors import InputError

_MOST_PRIMITIVES = 500
_CALL = re.compile(r"(\w+)\s*\((.*)\)")
_ARGUMENT = re.compile(r"(?:(\w+)\s*=\s*)?([Ll]?)([0-9]{1,9})")


@cache
def kinds() -> dict[str, type[Primitive]]:
    """Give every primitive that the folder `primitives` defines, by its name."""
    found = {}
    for file in pkgutil.iter_modules(primitives.__path__):
        module = importlib.import_module(f"{primitives.__name__}.{file.name}")
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, Primitive) and kind.__module__ == module.__name__:
                found[kind.name] = kind
    return found


def parsed(text: str) -> tuple[Primitive, ...]:
    """Read primitives that are separated by semicolons or line breaks."""
    calls = [call.strip() for call in re.split(r"[;\n]", text) if call.strip()]
    if len(calls) > _MOST_PRIMITIVES:
        raise InputError(f"it has {len(calls)} primitives, and the limit is {_MOST_PRIMITIVES}", "schedule")
    return () if calls == [EMPTY] else tuple(map(_parsed_call, calls))


def _parsed_call(text: str) -> Primitive:
    call = _CALL.fullmatch(text)
    if call is None or re.search("[()]", call[2]):
        raise InputError(f"{text[:60]!r} is not one primitive; write them as in 'carry(L2); unroll(L2, 4)'", "schedule")
    if call[1] not in kinds():
        raise InputError(f"there is no primitive {call[1][:60]!r}; use {', '.join(sorted(kinds()))}", "schedule")
    kind = kinds()[call[1]]
    values = _arguments(call[2], fields(kind))
    if values is None:
        usage = f"{kind.name}({', '.join(map(_usage, fields(kind)))})"
        raise InputError(
            f"{text[:60]!r} does not have the form {usage}, with loops such as L1 and whole numbers", "schedule"
        )
    return kind(**values)


def _arguments(text: str, parameters: tuple[Field[int], ...]) -> dict[str, int] | None:
    """Give each argument by its parameter's name, or None if they do not match the parameters."""
    by_name, values = {each.name: each for each in parameters}, {}
    arguments = [_ARGUMENT.fullmatch(each.strip()) for each in text.split(",")] if text.strip() else []
    if len(arguments) > len(parameters):
        return None
    for argument, in_its_place in zip(arguments, parameters, strict=False):
        if argument is None:
            return None
        name, prefix, number = argument.groups()
        parameter = by_name.get(name) if name else in_its_place
        if parameter is None or parameter.name in values or bool(prefix) != (parameter.type == Label):
            return None
        values[parameter.name] = int(number)
    is_complete = all(each.name in values or each.default is not MISSING for each in parameters)
    return values if is_complete else None


def _usage(parameter: Field[int]) -> str:
    name = "LOOP" if parameter.type == Label else parameter.name.upper()
    return name if parameter.default is MISSING else f"{parameter.name}={parameter.default}"
