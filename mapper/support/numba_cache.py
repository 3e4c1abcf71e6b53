"""A cache of functions that numba calls, and which may therefore take any of its types.

numba's own cache lies beside the source, and does not notice a change in the files that a function calls into. So it is
pointed at the folder of a `CodeCache`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from mapper.support.code_cache import CodeCache


@dataclass
class NumbaCache(CodeCache):
    entries: Callable[[], Iterable[Any]]  # imports the functions that Python calls
    exercise: Callable[[], None]  # calls each of them once

    def _load_or_compile(self, folder: Path | None) -> None:
        if folder is None:
            self.exercise()
            return
        entries = list(self.entries())
        _keep_in(folder, entries)
        try:
            self.exercise()
        finally:
            for function in entries:  # numba must leave the folder alone from now on
                function._cache.disable()


def _keep_in(folder: Path, functions: Iterable[Any]) -> None:
    """Make numba cache these functions in the folder, without changing where it caches any others."""
    config = vars(import_module("numba.core.config"))
    usual_locators = config["CACHE_LOCATOR_CLASSES"]
    config["CACHE_LOCATOR_CLASSES"] = f"{__name__}.Locator"
    Locator.current = folder
    try:
        for function in functions:
            function.enable_caching()
    finally:
        config["CACHE_LOCATOR_CLASSES"] = usual_locators


@dataclass(frozen=True)
class Locator:
    """Tells numba where a function's cache lies. numba prescribes the names of these methods."""

    current: ClassVar[Path]
    folder: Path

    @classmethod
    def from_function(cls, function: object, file: str) -> "Locator":
        return cls(cls.current)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def ensure_cache_path(self) -> None:
        pass

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"
