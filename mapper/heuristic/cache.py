"""The heuristic's inner loops, compiled on first use and kept."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.ops import Op, Signature
from mapper.machine import resources
from mapper.machine.array import Array, TileKind
from mapper.machine.problem import EdgeKind, Problem
from mapper.machine.solution import STAY
from mapper.support.object_cache import Argument, ObjectCache


def _examples() -> dict[Any, Sequence[Argument]]:
    """Give the functions that Python calls, each with arguments for a graph of one op."""
    import_module("mapper.heuristic.flat_types")
    from mapper.heuristic import clusters, floorplanner, placer, router
    from mapper.heuristic.tables import draft_of, floorplan_of, router_state_of

    array = Array("", 1, 1, 1, {Tile(0, 0): TileKind(frozenset(), 1)}, {})
    draft = draft_of(Problem(Graph(Signature(""), (Op(0, "mov", (), ""),)), resources.ResourceGraph(array)), 1, 0)
    return {
        clusters.coarsen: (draft, floorplan_of(draft), 1, 1),
        floorplanner.anneal_clusters: (draft, floorplan_of(draft), 0, 1, 1),
        placer.count_loads: (draft,),
        placer.anneal: (draft, 1, 1, 0.0, 0.0),
        router.pathfinder: (draft, router_state_of(draft, 0, bytearray(1)), 0, 0),
    }


# The files that are not compiled count too, since they choose the types of the tables.
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(resources.__file__)]
HEURISTIC = ObjectCache("the heuristic", "about 15 seconds", _SOURCES, (list(EdgeKind), STAY), _examples)
