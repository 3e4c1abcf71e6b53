"""From what a user names to the kernel that it holds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from mapper.frontend.kernel import Kernel
from mapper.frontend.read import COMPILED, SUFFIXES, Format, Source, format_of, read_kernel
from mapper.machine.spec import Architecture
from mapper.result.options import Options
from mapper.support.errors import InputError, reading
from mapper.support.files import clean_text, read_bytes, read_text


@dataclass(frozen=True)
class Compiler:
    """What the C compiler is told. None of it can come from the service."""

    include: Sequence[str | os.PathLike[str]] = ()
    define: Sequence[str] = ()
    flags: str | Sequence[str] = ""


def read(source: Source, compiler: Compiler, options: Options, spec: Architecture) -> Kernel:
    """Read the function or the loop that the options name, with the front end of the source's format."""
    return read_kernel(
        source,
        options.function,
        options.memory_base,
        tuple(map(Path, compiler.include)),
        tuple(compiler.define),
        flags=compiler.flags,
        loop=options.loop,
        keep_graph=options.keep_graph,
        custom_ops=spec.custom_ops,
    )


def open_source(source: str | os.PathLike[str], format: str | None) -> Source:
    """Open a path, or take a string for the kernel's text if a format is given."""
    known = None if format is None else _format_called(format)
    if isinstance(source, str) and known is not None and known != "bc":
        with reading("source"):
            return Source(clean_text(source), known, "source")
    if isinstance(source, str) and "\n" in source:
        wanted = "bitcode must be given as a file" if known else "give its format too"
        raise InputError(f"this looks like a kernel's text and not a path; {wanted}", "source")
    path = Path(source)
    known = known or SUFFIXES.get(path.suffix.lower())
    text = _disassembled(path) if known == "bc" else read_text(path, is_c=known in COMPILED)
    return Source(text, known or format_of(path), str(path), path.parent)


def _format_called(name: str) -> Format:
    """Find a format by its name, or by any of its suffixes."""
    suffix = "." + str(name).lower().lstrip(".").replace("++", "pp")
    if suffix not in SUFFIXES:
        raise InputError(f"unknown format '{name}'; use {', '.join(get_args(Format))}", "format")
    return SUFFIXES[suffix]


def _disassembled(path: Path) -> str:
    from mapper.frontend.llvm.bitcode import disassembled

    with reading(str(path)):
        return disassembled(read_bytes(path))
