"""The loops, compiled on first use and kept."""

from pathlib import Path
from typing import Any

from mapper.ir.types import WORD_BYTES
from mapper.support.code_cache import CodeCache


def _entries() -> tuple[Any, ...]:
    from mapper.sim.loops.ticking import tick
    from mapper.sim.loops.walking import walk

    return tick, walk


def _timed_entries() -> tuple[Any, ...]:
    from mapper.sim.loops.stepping import step

    return (step,)


def _empty() -> tuple[Any, ...]:
    """A datapath, a fabric and a clock."""
    from mapper.sim.loops import records as of
    from mapper.sim.loops.records import Datapath, Fabric, table

    path = Datapath(*(table([], record) for record in (of.OP, of.TERM, of.CELL, of.WORD, of.SPAN)))
    fabric = Fabric(*(table([], each) for each in (of.CONFIGURATION, of.CORE, of.GROUP, of.ROW, of.LINK, of.TOKEN)))
    return path, fabric, table([{}], of.CLOCK)


def _exercise_timed() -> None:
    from mapper.sim.loops.records import MESH, Mesh, table

    _timed_entries()[0](*_empty(), Mesh(*(table([], record) for record in MESH)), 0)


def _exercise() -> None:
    from mapper.sim.loops import records as of
    from mapper.sim.loops.records import NONE, Footprints, table

    (tick, walk), (path, fabric, clocks) = _entries(), _empty()
    tick(path, fabric, clocks, 0)
    footprints = Footprints(table([], of.ORIGIN), table([], of.MARK))
    walk(path, table([{"steps": 1}], of.BLOCK), table([{"op": NONE}], of.WALK), footprints, 0)


_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
LOOPS = CodeCache("the simulator", "some seconds", _SOURCES, _entries, _exercise, WORD_BYTES)
TIMED_LOOPS = CodeCache("Zeonica's timing", "some seconds", _SOURCES, _timed_entries, _exercise_timed, WORD_BYTES)
