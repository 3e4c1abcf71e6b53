"""Compiling the heuristic once. The machine code is kept in the user's cache, under a digest of its source.

numba's own cache lies beside the source, and does not notice a change in the files that a function calls into.
"""

import hashlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import platformdirs

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.ops import Op, Signature
from mapper.machine.array import Array, TileKind
from mapper.machine.problem import Kind, Problem
from mapper.machine.resources import FAR, ResourceGraph
from mapper.machine.solution import STAY

Announce = Callable[[str], None]

_COMPILED = ("claims", "flat", "jit", "moves", "paths", "placer", "router", "state", "tokens")
_LOCK = threading.Lock()
_loaded = threading.Event()


def load(announce: Announce = lambda _: None) -> None:
    """Make the compiled code ready. Of several processes that start at once, one compiles and the others wait."""
    with _LOCK:
        if _loaded.is_set():
            return
        done = _marker()
        if done is None:
            announce("compiling the heuristic; no cache folder can be written, so set XDG_CACHE_HOME to keep it")
        elif not done.exists():
            announce("compiling the heuristic, once; this takes about ten seconds")
        with _exclusive(done):
            _compile(is_cached=done is not None)
            if done:
                done.touch()
        _loaded.set()


def fill(announce: Announce = lambda _: None) -> None:
    """For a process that starts workers, so that none of them spends its time on compiling."""
    if (done := _marker()) and not done.exists():
        load(announce)


@cache
def _marker() -> Path | None:
    """The file which says that the cache is full, if there can be a cache."""
    sources = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _COMPILED]
    processor = import_module("llvmlite.binding").get_host_cpu_features().flatten()  # machines may share a home
    facts = sources, list(Kind), FAR, STAY, sys.version, version("numba"), processor, os.getenv("NUMBA_BOUNDSCHECK")
    folder = platformdirs.user_cache_path("mapper") / hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder / "done" if os.access(folder, os.W_OK) else None


def _exclusive(done: Path | None) -> AbstractContextManager[object]:
    if done is None or done.exists():
        return nullcontext()
    from filelock import FileLock

    return FileLock(done.with_name("lock"))


class Locator:
    """What numba asks about the place of a function's cache."""

    @classmethod
    def from_function(cls, function: object, file: str) -> "Locator":
        return cls()

    def get_cache_path(self) -> str:
        return os.path.dirname(_marker() or "")  # noqa: PTH120

    def ensure_cache_path(self) -> None:
        pass

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


def _compile(is_cached: bool) -> None:
    import numpy as np

    from mapper.heuristic import placer, router
    from mapper.heuristic.tables import layout_of, routing_of

    config = vars(import_module("numba.core.config"))
    others, config["CACHE_LOCATOR_CLASSES"] = config["CACHE_LOCATOR_CLASSES"], f"{__name__}.Locator"
    for function in (placer.lay_nets, placer.anneal, router.negotiate) if is_cached else ():
        function.enable_caching()  # type: ignore[union-attr]
    config["CACHE_LOCATOR_CLASSES"] = others
    array = Array("", 1, 1, 1, {Tile(0, 0): TileKind(frozenset(), 1)}, {})
    layout = layout_of(Problem(Graph(Signature(""), (Op(0, "mov", (), ""),)), ResourceGraph(array)), 1, 0)
    listed = np.zeros(1, np.int32)
    placer.lay_nets(layout)
    placer.anneal(layout, listed, 1, 1, 0.0, 1.0)
    router.negotiate(layout, routing_of(layout, 0), listed, 0, 0)
