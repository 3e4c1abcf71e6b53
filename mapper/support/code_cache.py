"""Compile inner loops once, and keep the machine code in the user's cache under a digest of its source.

Damaged machine code would abort the process. So a list of checksums is written last, and a folder that disagrees with
its list is emptied and filled again.
"""

import hashlib
import os
import shutil
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path

import platformdirs

Announce = Callable[[str], None]

_LOCK = threading.Lock()
_CHECKSUMS, _LOCK_FILE = "checksums", "lock"
_NUMBA_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")


@dataclass
class CodeCache(ABC):
    """A group of compiled functions that are cached together."""

    name: str  # such as "the simulator"
    duration: str  # how long compiling it takes, such as "a few seconds"
    sources: Iterable[Path]  # every file that the machine code depends on
    constants: object  # values from other files that are compiled into the machine code
    _is_loaded: bool = field(default=False, init=False)

    @abstractmethod
    def _load_or_compile(self, folder: Path | None) -> None:
        """Load the code from the folder. If it is not there, compile it, and keep it there if there is a folder."""

    def load(self, announce: Announce = lambda _: None) -> None:
        """Make the compiled code ready. Of several processes that start at once, one compiles and the others wait."""
        if self._is_loaded:
            return
        with _LOCK:
            if not self._is_loaded:
                self._make_ready(announce)
                self._is_loaded = True

    def fill(self, announce: Announce = lambda _: None) -> None:
        """Compile into the cache unless it is full.

        Call this before starting workers, so that they need not compile.
        """
        if self._folder and not self.is_full:
            self.load(announce)

    @property
    def is_full(self) -> bool:
        """Whether the cache holds all of the compiled code, undamaged."""
        return self._folder is not None and _is_intact(self._folder)

    @cached_property
    def _folder(self) -> Path | None:
        """The folder that keeps this code, or None if no cache can be written."""
        texts = [path.read_bytes() for path in (*self.sources, Path(__file__).with_name("jit.py"))]
        llvm = import_module("llvmlite.binding")
        processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()  # machines may share a home
        settings = [os.getenv(name) for name in _NUMBA_SETTINGS]
        facts = self.name, texts, self.constants, sys.version, llvm.llvm_version_info, processor, settings
        folder = platformdirs.user_cache_path("mapper") / hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        with suppress(OSError):
            if folder.is_file():
                folder.unlink()
            folder.mkdir(parents=True, exist_ok=True)
        return folder if os.access(folder, os.W_OK) else None

    def _make_ready(self, announce: Announce) -> None:
        if self._folder is not None:
            with suppress(OSError):  # as when the disk is full
                self._use_cache(self._folder, announce)
                return
        announce(f"compiling {self.name}; no cache folder can be written, so set XDG_CACHE_HOME to keep it")
        self._load_or_compile(None)

    def _use_cache(self, folder: Path, announce: Announce) -> None:
        if _is_intact(folder):
            self._load_or_compile(folder)
            return
        from filelock import FileLock

        announce(f"compiling {self.name}, once; this takes {self.duration}")
        with FileLock(folder / _LOCK_FILE):
            if not _is_intact(folder):  # another process may have filled it meanwhile
                _empty(folder)
            self._load_or_compile(folder)
            if not (folder / _CHECKSUMS).exists():
                (folder / _CHECKSUMS).write_bytes(_checksums(folder))


def _is_intact(folder: Path) -> bool:
    """Say whether the folder was filled, and still holds exactly what was written then."""
    try:
        checksums = _checksums(folder)
        return bool(checksums) and (folder / _CHECKSUMS).read_bytes() == checksums
    except OSError:
        return False


def _checksums(folder: Path) -> bytes:
    """Give a line with the checksum of each file of code."""
    files = sorted(path for path in folder.iterdir() if path.name not in (_CHECKSUMS, _LOCK_FILE))
    return os.fsencode("".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()} {file.name}\n" for file in files))


def _empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != _LOCK_FILE:
            path.unlink()
