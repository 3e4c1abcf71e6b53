"""The errors that reach a user. A kernel that does not map is a status, not an error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class MapperError(Exception):
    """The base of every error that mapper raises on purpose."""


class InputError(MapperError):
    """A kernel, an architecture or an option that cannot be used."""

    def __init__(self, cause: str, file: str = "", line: int = 0, column: int = 0, excerpt: str = "") -> None:
        super().__init__(cause, file, line, column, excerpt)
        self.cause, self.file, self.line, self.column, self.excerpt = cause, file, line, column, excerpt

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        text = f"{place}: {self.cause}" if place else self.cause
        if self.excerpt:
            text += f"\n    {self.excerpt}"
        if self.excerpt and 0 < self.column <= len(self.excerpt) + 1:
            text += f"\n    {'^':>{self.column}}"
        return text


class CheckError(MapperError):
    """mapper made a program that its own checker refuses. This is a bug in mapper."""


class SimulationError(MapperError):
    """A program did something that the machine does not allow, or never returned."""


@contextmanager
def reading(file: str, text: str = "") -> Iterator[None]:
    """Add the file's name, and the text of the line at fault, to any InputError raised inside that names no file."""
    try:
        yield
    except RecursionError:
        raise InputError(f"its nesting is over the limit of about {sys.getrecursionlimit()} levels", file) from None
    except InputError as error:
        if error.file:
            raise
        lines = text.split("\n")
        line = lines[error.line - 1][:160].expandtabs(1) if 0 < error.line <= len(lines) else ""
        invisible = [ord(c) for c in line if not c.isprintable()]
        hidden = f" (the line has the invisible character U+{invisible[0]:04X})" if invisible else ""
        excerpt = "".join(c if c.isprintable() else "?" for c in line)
        raise InputError(error.cause + hidden, file, error.line, error.column, excerpt) from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """Give the end of a message that suggests the known word nearest to a misspelt one, or "" if none is near."""
    matches = get_close_matches(word, list(known), n=1)
    return f"; did you mean '{matches[0]}'?" if matches else ""


def first_problem(error: "ValidationError") -> tuple[tuple[str | int, ...], str]:
    """Give the path of keys to the first thing that pydantic found wrong, and the cause."""
    first = error.errors()[0]
    causes = {"missing": "this key is required", "model_type": "a map is expected here"}
    if first["type"] == "less_than_equal":
        return first["loc"], f"{first['input']} is over the limit of {first['ctx']['le']}"
    return first["loc"], causes.get(first["type"]) or first["msg"].removeprefix("Value error, ")


def spelt(key: tuple[str | int, ...]) -> str:
    """Write a path of keys as a user would, such as `tiles[0].registers`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key).lstrip(".")
