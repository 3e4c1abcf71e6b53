"""The names and types that a source declares. They say how a user spells an argument, and never steer a program."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Interface:
    names: tuple[str, ...] = ()  # of the arguments
