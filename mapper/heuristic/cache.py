"""The placer and the router, compiled on first use and kept."""

from pathlib import Path
from typing import Any

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.ops import Op, Signature
from mapper.machine.array import Array, TileKind
from mapper.machine.problem import EdgeKind, Problem
from mapper.machine.resources import FAR, ResourceGraph
from mapper.machine.solution import STAY
from mapper.support.code_cache import CodeCache

_COMPILED = ("claims", "flat", "moves", "paths", "placer", "reservations", "router", "state", "tokens")


def _entries() -> tuple[Any, ...]:
    """Give the compiled functions that Python calls."""
    from mapper.heuristic import placer, router

    return placer.count_loads, placer.anneal, router.pathfinder


def _exercise() -> None:
    """Call each entry once on a graph of one op, which makes numba compile it."""
    import numpy as np

    from mapper.heuristic.tables import draft_of, router_state_of

    count_loads, anneal, pathfinder = _entries()
    array = Array("", 1, 1, 1, {Tile(0, 0): TileKind(frozenset(), 1)}, {})
    draft = draft_of(Problem(Graph(Signature(""), (Op(0, "mov", (), ""),)), ResourceGraph(array)), 1, 0)
    listed = np.zeros(1, np.int32)
    count_loads(draft)
    anneal(draft, listed, 1, 1, 0.0, 1.0)
    pathfinder(draft, router_state_of(draft, 0), listed, 0, 0, np.zeros(1, np.uint8))


_SOURCES = [Path(__file__).with_name(f"{name}.py") for name in _COMPILED]
HEURISTIC = CodeCache("the heuristic", "about ten seconds", _SOURCES, _entries, _exercise, (list(EdgeKind), FAR, STAY))
