"""Turn a request into arguments that are safe for the library. Nothing that a client wrote is taken for a path."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mapper.api.catalogue import example
from mapper.api.models import TEXT_FORMATS, MapRequest, SourceRequest
from mapper.api.settings import Settings
from mapper.frontend.read import COMPILED, SUFFIXES, Format, format_in, format_of
from mapper.machine.load import load_architecture
from mapper.result.options import Options
from mapper.stages.reading import MOST_FILES, is_file_name
from mapper.support import limits
from mapper.support.errors import InputError, reading
from mapper.support.files import clean_text, read_text, shipped
from mapper.support.keys import cache_key

_SNIFFED_CHARACTERS = 200_000  # the format is told from this many at most, since that runs on the event loop
_C_IS_OFF = (
    "this server takes no C or C++ but its unchanged examples, since C can include the server's files; "
    "send LLVM IR (clang -S -emit-llvm), or start the server with --allow-c"
)


@dataclass(frozen=True)
class AdmittedRequest:
    """A request that this server is willing to solve."""

    text: str
    format: Format
    arch: Path | str | dict[str, Any]  # a preset's file, YAML text or an object
    options: Options
    example: Path | None = None  # the shipped file that holds the text
    files: dict[str, str] = field(default_factory=dict)  # further texts, by their file names

    @property
    def key(self) -> str:
        """The key for reusing an answer. It leaves out the number of solver threads, which changes no answer."""
        options = self.options.model_dump(mode="json", exclude={"workers"})
        return cache_key([self.text, self.format, self.arch, options, self.example, list(self.files.items())])


def admit(request: MapRequest, settings: Settings) -> AdmittedRequest:
    """Check a request against this server's settings, and raise an InputError if it is refused."""
    path = example(request.source) if request.format == "example" else None
    text, format = admit_source(request, settings)
    _check_files(request.files, settings)
    return AdmittedRequest(text, format, _arch(request.arch), _options(request.options, settings), path, request.files)


def admit_source(request: SourceRequest, settings: Settings) -> tuple[str, Format]:
    """Give the kernel's text and format. The format is fixed here, so that a worker cannot read the text as C later."""
    if request.format == "example":
        path = example(request.source)
        return read_text(path), format_of(path)
    with reading("source"):
        text = clean_text(request.source)
    format = TEXT_FORMATS.get(request.format) or format_in(text[:_SNIFFED_CHARACTERS])
    if format is None:
        raise InputError(f"it cannot be told from the text; choose one of {', '.join(TEXT_FORMATS)}", "format")
    if format in COMPILED and not settings.allow_c:
        raise InputError(_C_IS_OFF, "format")
    return text, format


def _check_files(files: dict[str, str], settings: Settings) -> None:
    """A worker writes the further files into an empty folder, so each name must lead to a place inside that."""
    with reading("files"):
        limits.enforce("the number of further files", len(files), MOST_FILES - 1)
        for name in files:
            if not is_file_name(name) or name.partition("/")[0] == "source":
                raise InputError(f"'{name[:80]}' is not a file name such as lib/table.c")
            if not settings.allow_c and SUFFIXES.get(Path(name).suffix.lower()) != "ll":
                raise InputError(f"'{name}' is not LLVM IR, and {_C_IS_OFF}")


def _arch(arch: str | dict[str, Any]) -> Path | str | dict[str, Any]:
    """Turn a preset's name into its file. Given the bare name, `map_kernel` would first look for a file so named."""
    if isinstance(arch, dict) or ":" in arch:
        return arch
    return shipped("arch") / f"{load_architecture(arch[:80])[0]}.yaml"


def _options(options: Options, settings: Settings) -> Options:
    """Hold the time limit and the number of threads within this server's limits."""
    most = settings.max_time_limit
    if "time_limit" in options.model_fields_set and options.time_limit > most:
        raise InputError(f"time_limit: {options.time_limit:g} is over this server's limit of {most:g} s", "options")
    threads = min(options.workers or 4, settings.threads)
    return options.model_copy(update={"time_limit": float(min(options.time_limit, most)), "workers": threads})
