"""From what a user names to the kernel that it holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from mapper.frontend.kernel import Kernel
from mapper.frontend.read import COMPILED, SUFFIXES, Format, Source, format_of, read_kernel
from mapper.ir.types import F64
from mapper.machine.spec import Architecture
from mapper.result.options import Options
from mapper.support import limits
from mapper.support.errors import InputError, reading
from mapper.support.files import clean_text, read_bytes, read_text
from mapper.support.stage import Stage, enter

# One path or text, several paths, or texts by their file names.
GivenSources = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Mapping[str, str]

MOST_FILES = 256
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc")
_FILE_NAME = r"(\w[-+.\w ]*/)*\w[-+.\w ]*"


@dataclass(frozen=True)
class Compiler:
    """What the C compiler is told. None of it can come from the service."""

    include: Sequence[str | os.PathLike[str]] = ()
    define: Sequence[str] = ()
    flags: str | Sequence[str] = ""


def read(
    source: Source, compiler: Compiler, options: Options, spec: Architecture, others: Sequence[Source] = ()
) -> Kernel:
    """Read the function or the loop that the options name, with the front end of the source's format.

    `others` are further files that are linked with it.
    """
    enter(Stage.READING)
    kernel = read_kernel(
        source,
        options.function,
        options.memory_base,
        tuple(map(Path, compiler.include)),
        tuple(compiler.define),
        flags=compiler.flags,
        loop=options.loop,
        keep_graph=options.keep_graph,
        custom_ops=spec.custom_ops,
        others=others,
        single_precision=options.single_precision,
    )
    if not options.single_precision:
        return kernel
    if double := next((op for op in kernel.code.ops if any(x.type == F64 for x in (op, *op.operands))), None):
        cause = "this format has fixed the size of its doubles, so --single-precision cannot make them floats"
        with within(kernel, [source, *others]):
            raise InputError(f"{cause}; give the C, the C++ or standard MLIR", line=double.line)
    note = "With --single-precision, any double of the source is a float, and takes 4 bytes in memory."
    return replace(kernel, notes=(*kernel.notes, note))


@contextmanager
def within(kernel: Kernel, sources: Sequence[Source]) -> Iterator[None]:
    """Give an error about one of a kernel's ops the file that defines the kernel, and the text of its line."""
    home, quote = kernel.home or sources[0], kernel.quotes[0] if kernel.quotes else None
    with reading(quote.file) if quote and quote.file else reading(home.name, home.text):  # it may be a header
        try:
            yield
        except InputError as error:
            names = {Path(source.name).name for source in sources}
            spots = (spot for op in kernel.code.ops if op.line == error.line for spot in op.also)
            called = sorted({spot.file for spot in spots if Path(spot.file).name in names})
            if error.file or not called:
                raise
            raise InputError(f"{error.cause} (this line runs code of {', '.join(called)})", line=error.line) from None


@contextmanager
def open_sources(given: GivenSources, format: str | None) -> Iterator[list[Source]]:
    """Open the files of a kernel. Named texts lie in a folder meanwhile, so that they can include each other."""
    if isinstance(given, str | os.PathLike):
        yield [open_source(given, format)]
        return
    names = list(given) if isinstance(given, Iterable) else [given]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("it is a path, a text, a list of paths, or a dict of texts by their file names", "source")
    limits.enforce("the number of source files", len(names), MOST_FILES)
    if not isinstance(given, Mapping):
        paths = {Path(name).resolve(): Path(name) for name in names}.values()  # a file that is named twice counts once
        units = [path for path in paths if path.suffix.lower() not in _HEADERS] or list(paths)
        yield [open_source(path, None if len(units) > 1 and _has_format(path) else format) for path in units]
        return
    with TemporaryDirectory(prefix="mapper-") as folder:
        written = [_written(Path(folder), name, text, format) for name, text in given.items()]
        first = [source for source in written[:1] if source and format is not None]
        sources = [*first, *(source for source in written[len(first) :] if source and _has_format(Path(source.name)))]
        if not sources:
            raise InputError(f"none of the files' names ends in {', '.join(SUFFIXES)}; give the format", "source")
        yield sources


def is_file_name(name: object) -> bool:
    """Say whether a text may be given under this name. Such a path stays within the folder that it starts from."""
    return isinstance(name, str) and len(name) <= 200 and re.fullmatch(_FILE_NAME, name) is not None


def _written(folder: Path, name: str, text: str, format: str | None) -> Source | None:
    """Write a text into the folder. Give it as a source, unless it is a header or has no format."""
    if not is_file_name(name) or not isinstance(text, str):
        raise InputError(f"'{name!s:.80}' must be a file name such as lib/table.c, with a text", "source")
    path, known = folder / name, SUFFIXES.get(Path(name).suffix.lower()) or (format and _format_called(format))
    with reading(name):
        if known == "bc":
            raise InputError("bitcode must be given as a file")
        text = clean_text(text) if text.strip() else "\n"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}") from None
    return Source(text, known, name, path.parent) if known and path.suffix.lower() not in _HEADERS else None


def _has_format(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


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
