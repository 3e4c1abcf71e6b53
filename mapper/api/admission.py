"""From a request to what the library may be called with. Nothing that a client wrote is taken for a path."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mapper
from mapper.api.models import MapRequest
from mapper.api.settings import Settings
from mapper.driver.options import Options
from mapper.frontend.read import COMPILED, Format
from mapper.machine.load import load_architecture
from mapper.support.errors import InputError, reading, suggestion
from mapper.support.files import clean_text, read_text, shipped
from mapper.support.keys import cache_key


@dataclass(frozen=True)
class Order:
    """A request that this server is willing to solve."""

    text: str
    format: Format
    arch: Path | str | dict[str, Any]  # a preset's file, YAML text or an object
    options: Options

    @property
    def key(self) -> str:
        """Equal for orders with the same answer. The number of solver threads does not change an answer."""
        options = self.options.model_dump(mode="json", exclude={"workers"})
        return cache_key([self.text, self.format, self.arch, options])


def admit(request: MapRequest, settings: Settings) -> Order:
    return Order(*_kernel(request, settings), _arch(request.arch), _options(request.options, settings))


def _kernel(request: MapRequest, settings: Settings) -> tuple[str, Format]:
    if request.format == "example":
        return _example(request.source), "c"
    if request.format in COMPILED and not settings.allow_c:
        cause = "C input is off, since C can include the server's files; send 'll', or start it with --allow-c"
        raise InputError(cause, "format")
    with reading("source"):
        return clean_text(request.source), request.format


def _example(name: str) -> str:
    examples = mapper.examples()
    if name not in examples:
        known = suggestion(name[:80], examples) or f"; the examples are {', '.join(examples)}"
        raise InputError(f"no example is called '{name[:80]}'{known}", "source")
    return read_text(examples[name])


def _arch(arch: str | dict[str, Any]) -> Path | str | dict[str, Any]:
    """`map_kernel` would look for a file with the name of any string that has no colon, even a preset's."""
    if isinstance(arch, dict) or ":" in arch:
        return arch
    return shipped("arch") / f"{load_architecture(arch[:80])[0]}.yaml"


def _options(options: Options, settings: Settings) -> Options:
    most = settings.max_time_limit
    if "time_limit" in options.model_fields_set and options.time_limit > most:
        raise InputError(f"time_limit: {options.time_limit:g} is over this server's limit of {most:g} s", "options")
    threads = min(options.workers or 4, settings.threads)
    return options.model_copy(update={"time_limit": float(min(options.time_limit, most)), "workers": threads})
