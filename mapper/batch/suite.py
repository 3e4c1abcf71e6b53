"""The kernels of a batch, each with its own settings: those of the command, and over them those of a suite file."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from mapper.batch.cflags import split_includes
from mapper.batch.kernels import find_kernels
from mapper.batch.names import is_fit
from mapper.batch.sweep import overlaid, spelt, unless_auto
from mapper.result.options import Options
from mapper.support import errors
from mapper.support.errors import InputError, first_problem, reading, suggestion
from mapper.support.files import parse_yaml, read_text, yaml_line

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class KernelSettings:
    """How to compile, map and simulate a kernel."""

    options: Options
    include: Sequence[Path] = ()
    define: Sequence[str] = ()
    cflags: str = ""
    run: str | None = None  # the arguments to simulate on
    random_data: bool = False
    link: Sequence[Path] = ()  # further source files
    profile_runs: bool = False  # whether the arguments to simulate on are the profile too, where there is no other


@dataclass(frozen=True)
class Entry:
    """A kernel of the batch, with its settings."""

    path: Path
    settings: KernelSettings


def _as_line(value: Any) -> Any:
    """Write YAML arguments as the text that `--args` takes. A list has them in order, and a map has them by name."""
    if isinstance(value, dict):
        return " ".join(f"{name}={_as_argument(each)}" for name, each in value.items())
    if value is None:
        return None
    return " ".join(map(_as_argument, value if isinstance(value, list) else [value]))


def _as_argument(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + "; ".join(f"{name}={_as_argument(each)}" for name, each in value.items()) + "}"
    return f"[{','.join(map(_as_argument, value))}]" if isinstance(value, list) else spelt(value)


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


def _as_macros(value: Any) -> Any:
    if not isinstance(value, dict):
        return _as_list(value)
    if any(isinstance(each, bool | float | list | dict) for each in value.values()):
        raise ValueError("quote a macro's value unless it is a whole number, or YAML may change its spelling")
    return [name if each is None else f"{name}={each}" for name, each in value.items()]


def _one_macro(text: str) -> str:
    """Refuse a text with several macros, since the compiler would take the second for part of the first's value."""
    found = re.fullmatch(r"[^\W\d]\w*(?:\([^()]*\))?(=.*)?", text)
    if not found or re.search(r"[\s,]\w+=(?!=)", re.sub(r'".*"|\(.*\)|\{.*\}', "", found[1] or "")):
        raise ValueError(f"'{text}' is not one NAME or NAME=VALUE; list several as in [SMALL, N=8]")
    return text


def _as_flags(value: Any) -> Any:
    return " ".join(map(str, _as_list(value))) if isinstance(value, list | None) else value


def _as_kernel(value: Any) -> Any:
    """Let a kernel be given by its path alone."""
    return {"path": value} if isinstance(value, str) else value


class _Layer(BaseModel):
    """The settings of one kernel, or the suite's defaults. Any key that is not listed here is a mapping option."""

    model_config = ConfigDict(extra="allow")

    include: Annotated[list[str], BeforeValidator(_as_list)] = []
    link: Annotated[list[str], BeforeValidator(_as_list)] = []
    define: Annotated[list[Annotated[str, AfterValidator(_one_macro)]], BeforeValidator(_as_macros)] = []
    cflags: Annotated[str, BeforeValidator(_as_flags)] = ""
    run: Annotated[str | None, BeforeValidator(_as_line)] = None
    random_data: bool | None = None
    profile_runs: bool | None = None


class _Kernel(_Layer):
    path: str


class _Suite(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    defaults: _Layer | None = None
    kernels: dict[str, Annotated[_Kernel, BeforeValidator(_as_kernel)]] = Field(min_length=1)


def list_kernels(
    paths: Sequence[Path], suite: Path | None, settings: KernelSettings, out: Path, tell: Callable[[str], None]
) -> dict[str, Entry]:
    """Give the kernels at the paths and those of the suite file, by name."""
    if not paths and suite is None:
        raise InputError("there is no kernel to map; give files, folders or --suite")
    cflags, include = split_includes(settings.cflags, settings.include)
    settings = replace(settings, cflags=cflags, include=include)
    kernels = find_kernels(paths, out, tell, settings.link) if paths else {}
    found = {name: Entry(path, settings) for name, path in kernels.items()}
    if suite is None:
        return found
    text = read_text(suite)
    with reading(str(suite), text):
        return found | _Reader(text, suite.parent).entries(settings, found)


@dataclass(frozen=True)
class _Reader:
    """Reads a suite file. It keeps the text, so that an error can name its line."""

    text: str
    folder: Path

    def entries(self, settings: KernelSettings, others: Mapping[str, Entry]) -> dict[str, Entry]:
        suite, entries, taken = self._parsed(), {}, {name.casefold() for name in others}
        settings = self._over(settings, suite.defaults or _Layer(), ("defaults",))
        for name, kernel in suite.kernels.items():
            place, path = ("kernels", name), self.folder / kernel.path
            if not is_fit(name):
                raise self._refusal(place, "a kernel's name is that of its folder, and a folder cannot be called so")
            if name.casefold() in taken:
                raise self._refusal(place, "another kernel has this name")
            if not os.path.isfile(path):  # noqa: PTH113
                raise self._refusal((*place, "path"), f"there is no file {path}")
            taken.add(name.casefold())
            entries[name] = Entry(path, self._over(settings, kernel, place))
        return entries

    def _parsed(self) -> _Suite:
        data = parse_yaml(self.text)
        if not isinstance(data, dict) or not isinstance(data.get("kernels"), dict):
            raise InputError("a suite is a YAML map whose key 'kernels' maps each kernel's name to its settings")
        if any(isinstance(name, bool | None) for name in data["kernels"]):
            raise self._refusal(("kernels",), "YAML takes a name such as no, on or null for a value; quote it")
        try:
            return _Suite.model_validate(data)
        except ValidationError as error:
            place, cause = first_problem(error)
            is_unknown = place[0] not in _Suite.model_fields
            raise self._refusal(place, "a suite has only 'defaults' and 'kernels'" if is_unknown else cause) from None

    def _over(self, settings: KernelSettings, layer: _Layer, place: KeyPath) -> KernelSettings:
        """Lay a layer of the suite over the settings so far."""
        options = settings.options
        for key, value in (layer.model_extra or {}).items():
            try:
                options = overlaid(options, _option(key, value))
            except InputError as error:
                raise self._refusal((*place, key), error.cause.removeprefix(f"{key}: ")) from None
        try:
            cflags, folders = split_includes(layer.cflags, list(map(Path, layer.include)))
        except InputError as error:
            raise self._refusal((*place, "cflags"), error.cause) from None
        return KernelSettings(
            options,
            [*(self.folder / each for each in folders), *settings.include],
            [*settings.define, *layer.define],
            f"{settings.cflags} {cflags}".strip(),
            settings.run if layer.run is None else layer.run,
            settings.random_data if layer.random_data is None else layer.random_data,
            (*(self.folder / each for each in layer.link), *settings.link),
            settings.profile_runs if layer.profile_runs is None else layer.profile_runs,
        )

    def _refusal(self, place: KeyPath, cause: str) -> InputError:
        return InputError(f"{errors.spelt(place)}: {cause}", line=yaml_line(self.text, tuple(map(str, place))))


def _option(key: str, value: Any) -> dict[str, Any]:
    """Check that a suite may set this option, and give it as a dict of one item."""
    if key not in Options.model_fields:
        hint = suggestion(key, [*_Kernel.model_fields, *Options.model_fields])
        raise InputError("unknown key" + (hint or f"; use {', '.join(_Kernel.model_fields)} or an option"))
    if key == "args" and not isinstance(value, dict):
        raise InputError("it binds arguments by position, as in {0: 64}; those to simulate on go under 'run'")
    if key == "workers":
        raise InputError("the batch shares out the cores; give it --workers")
    return {key: unless_auto(key, _as_line(value) if key == "profile" else value)}
