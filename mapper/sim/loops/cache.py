"""The loops, compiled on first use and kept."""

from pathlib import Path
from typing import Any

from mapper.support.code_cache import CodeCache


def _entries() -> tuple[Any, ...]:
    from mapper.sim.loops.ticking import tick
    from mapper.sim.loops.walking import walk

    return tick, walk


def _exercise() -> None:
    from mapper.sim.loops import records as of
    from mapper.sim.loops.records import NONE, Datapath, Fabric, table

    tick, walk = _entries()
    path = Datapath(*(table([], record) for record in (of.OP, of.TERM, of.CELL, of.WORD, of.SPAN)))
    fabric = Fabric(*(table([], each) for each in (of.CONFIGURATION, of.CORE, of.GROUP, of.ROW, of.LINK, of.TOKEN)))
    tick(path, fabric, table([{}], of.CLOCK), 0)
    walk(path, table([{"steps": 1}], of.BLOCK), table([{"op": NONE}], of.WALK), 0)


LOOPS = CodeCache("the simulator", "some seconds", sorted(Path(__file__).parent.glob("*.py")), _entries, _exercise)
