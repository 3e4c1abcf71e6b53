"""Finding the members of a struct that a user's fields stand for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mapper.ir.declared import Member, Struct, StructRef
from mapper.sim.arguments.values import Fields, is_array, is_struct
from mapper.support import limits
from mapper.support.errors import InputError, suggestion


def listed(struct: Struct) -> list[Member]:
    """Give the members that values without names go to, in their order."""
    return [member for member in struct.members if not member.is_hidden]


def by_name(struct: Struct, structs: tuple[Struct, ...]) -> dict[str, Member]:
    """Give a struct's members by name. Those of an anonymous struct or union count as its own."""
    return {member.name: member for member in _named(struct, structs, 0, 0)}


def member_called(name: Any, struct: Struct, structs: tuple[Struct, ...], where: str) -> Member:
    members = by_name(struct, structs)
    if name not in members:
        hint = suggestion(str(name), members) or f"; it has {', '.join(members) or 'none'}"
        raise InputError(f"{where} has no field called '{name!s:.60}'{hint}")
    return members[name]


def given_members(value: Any, struct: Struct, structs: tuple[Struct, ...], where: str) -> list[tuple[Member, Any]]:
    """Pair the values of a dict, of braces or of a tuple with their members."""
    fields, members = _as_fields(value), listed(struct)
    if struct.is_union:
        members = members[:1]
    if len(fields.ordered) > len(members):
        takes = "is a union, and takes one value" if struct.is_union else f"has {len(members)} fields"
        raise InputError(f"{where} {takes}, but {len(fields.ordered)} values were given")
    pairs = list(zip(members, fields.ordered, strict=False))
    for name, item in fields.named.items():
        member = member_called(name, struct, structs, where)
        if member in members[: len(fields.ordered)]:
            raise InputError(f"the field '{name}' of {where} is given twice")
        pairs.append((member, item))
    return pairs


def _as_fields(value: Any) -> Fields:
    if isinstance(value, Fields):
        return value
    if isinstance(value, Mapping):
        return Fields((), value)
    if is_struct(value) and isinstance(value, np.void | np.ndarray):
        return Fields((), {name: value[name] for name in value.dtype.names or ()})
    return Fields(tuple(value) if is_array(value) else (value,), {})


def _named(struct: Struct, structs: tuple[Struct, ...], start: int, depth: int) -> Iterator[Member]:
    limits.enforce("the nesting depth of types", depth, limits.NESTING)
    for member in listed(struct):
        if member.name:
            yield replace(member, offset=start + member.offset)
        elif isinstance(member.type, StructRef):
            yield from _named(structs[member.type.index], structs, start + member.offset, depth + 1)
