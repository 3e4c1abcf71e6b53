"""A decorator for the values of which the compiler makes millions."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Value = TypeVar("Value")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[Value]) -> type[Value]:
    """Make a dataclass that the type checker keeps frozen. One that is frozen at run time is far slower to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
