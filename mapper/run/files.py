"""Reading what is to be run: a program or a plan of launches, as it lies in its files, and words of memory."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, StrictInt, ValidationError

from mapper.ir.ops import Image
from mapper.ir.program import Program
from mapper.result.files import DOCUMENT, LAUNCHES, MEMORY, PROGRAM
from mapper.sim.simulate import Launches
from mapper.support import limits
from mapper.support.errors import InputError, first_problem, reading, spelt
from mapper.support.files import read_text
from mapper.verify.reader import read_program


class _Listing(BaseModel):
    """The content of `launches.json`."""

    format_version: Literal[1]
    programs: list[str] = Field(min_length=1)
    result_word: StrictInt | None


@dataclass(frozen=True)
class FoundProgram:
    """A program or a plan as it was read, and where it lay."""

    program: Program | Launches
    folder: Path
    has_result: bool  # whether the folder's mapping.json is that of the program

    def image(self) -> Image:
        """Read the kernel's own words from the folder's `memory.json`, if there is one."""
        file = self.folder / MEMORY
        return read_words(file) if file.exists() else Image()


def find_program(path: Path) -> FoundProgram:
    """Read a program from a folder, a `launches.json` or any instruction YAML."""
    if path.is_dir():
        path /= LAUNCHES if (path / LAUNCHES).exists() else PROGRAM
    name = str(path)
    program = read_launches(name, _read, str(path.parent)) if path.name == LAUNCHES else _program(name, _read)
    return FoundProgram(program, path.parent, path.name in (PROGRAM, LAUNCHES) and path.with_name(DOCUMENT).exists())


def read_launches(name: str, read: Callable[[str], str], folder: str = "") -> Launches:
    """Read a `launches.json` and the programs that it lists. `read` gives a file's text by its name."""
    text = read(name)
    with reading(name, text):
        try:
            listing = _Listing.model_validate(_json(text))
        except ValidationError as error:
            key, cause = first_problem(error)
            raise InputError(f"{spelt(key) or 'not a list of launches'}: {cause}") from None
    return Launches(tuple(_program(str(Path(folder, each)), read) for each in listing.programs), listing.result_word)


def read_words(path: Path) -> Image:
    """Read words of memory from JSON: a list that starts at word 0, or an object with `base` and `words`."""
    text = _read(str(path))
    with reading(str(path), text):
        data = _json(text)
        base, words = (data.get("base", 0), data.get("words")) if isinstance(data, dict) else (0, data)
        if not isinstance(words, list) or not all(isinstance(word, int) for word in (base, *words)):
            raise InputError('memory is a list of whole numbers, or {"base": 512, "words": [...]}')
        limits.enforce("the number of words", len(words), limits.MEMORY_WORDS)
    return Image(base, tuple(words))


def _read(name: str) -> str:
    return read_text(Path(name), limits.RESULT_BYTES)


def _program(name: str, read: Callable[[str], str]) -> Program:
    text = read(name)
    with reading(name, text):
        return read_program(text, needs_ii=False)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {getattr(error, 'msg', error)}", line=getattr(error, "lineno", 0)) from None
