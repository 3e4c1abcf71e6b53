"""From what a user names to the kernel that it holds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from mapper.driver.options import Options
from mapper.frontend.kernel import Kernel
from mapper.frontend.read import Format, Source, format_of, read_kernel
from mapper.machine.spec import Architecture
from mapper.support.errors import InputError, reading
from mapper.support.files import clean_text, read_text


@dataclass(frozen=True)
class Compiler:
    """What the C compiler is told. None of it can come from the service."""

    include: Sequence[str | os.PathLike[str]] = ()
    define: Sequence[str] = ()
    flags: str = ""


def read(source: Source, compiler: Compiler, options: Options, spec: Architecture) -> Kernel:
    include = tuple(map(Path, compiler.include))
    return read_kernel(source, options.function, options.memory_base, include, tuple(compiler.define))


def open_source(source: str | os.PathLike[str], format: Format | None) -> Source:
    if format is not None and format not in get_args(Format):
        raise InputError(f"unknown format '{format}'; use {', '.join(get_args(Format))}", "format")
    if isinstance(source, str) and format is not None:
        with reading("source"):
            return Source(clean_text(source), format, "source")
    if isinstance(source, str) and "\n" in source:
        raise InputError("this looks like a kernel's text and not a path; give its format too", "source")
    path = Path(source)
    text = read_text(path, is_c=format == "c")
    return Source(text, format or format_of(path), str(path), path.parent)
