"""The loop of Zeonica's timing, compiled on first use and kept."""

from pathlib import Path
from typing import Any

from mapper.ir.types import WORD_BYTES
from mapper.sim.loops.cache import SOURCES, empty_tables
from mapper.support.numba_cache import NumbaCache


def _entries() -> tuple[Any, ...]:
    from mapper.targets.zeonica.timing.stepping import step

    return (step,)


def _exercise() -> None:
    from mapper.sim.loops.records import table
    from mapper.targets.zeonica.timing.records import MESH, Mesh

    (step,) = _entries()
    step(*empty_tables(), Mesh(*(table([], record) for record in MESH)), 0)


_SOURCES = [*SOURCES, *sorted(Path(__file__).parent.glob("*.py"))]
TIMED_LOOPS = NumbaCache("Zeonica's timing", "some seconds", _SOURCES, WORD_BYTES, _entries, _exercise)
