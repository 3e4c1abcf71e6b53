"""Telling a deadlock from a long wait."""

from collections.abc import Iterator
from typing import Any

from mapper.ir.mapping import Tile
from mapper.sim.decode import Link
from mapper.sim.loops.records import NONE, Fabric
from mapper.sim.wiring import Slots, Wiring
from mapper.support.errors import SimulationError


def refuse_deadlock(wiring: Wiring, fabric: Fabric, number: int) -> None:
    """Raise a SimulationError if every tile of this configuration that could return is stuck.

    A tile is stuck if it waits on a link whose other end is stuck, or never uses that link.
    """
    configuration = fabric.configurations[number]
    span = slice(configuration["cores"], configuration["cores_end"])
    tiles_with_cores = zip(wiring.tiles[span], fabric.cores[span], strict=True)
    cores = [(tile, slots, core) for (tile, slots), core in tiles_with_cores if slots]
    links = {ends: fabric.links[row] for ends, row in wiring.links[number].items()}
    used_ends = {
        (tile, link)
        for tile, slots, _ in cores
        for group in slots
        for action in group
        for link in (*action.sends, *(link for link, _ in action.awaited()))
    }
    # A tile that has an access to finish can still do that, and so is not stuck.
    waits = {tile: list(_blockers(slots, core, links)) for tile, slots, core in cores if core["late"] == NONE}

    def is_hopeless(tile: Tile, link: Link) -> bool:
        source, target = link
        other = target if source == tile else source
        return other in waits or (other, link) not in used_ends

    # Remove the tiles that can go on, until only stuck ones are left.
    while free := [tile for tile, blockers in waits.items() if not any(is_hopeless(tile, link) for link in blockers)]:
        for tile in free:
            del waits[tile]
    if waits and all(tile in waits for tile, _, core in cores if core["returns"]):
        lines = (
            f"tile {tile} waits for {'room' if source == tile else 'a token'} on the link {source} -> {target}"
            for tile, blockers in waits.items()
            for source, target in dict.fromkeys(blockers)
        )
        raise SimulationError("deadlock:\n  " + "\n  ".join(lines))


def _blockers(slots: Slots, core: Any, links: dict[Link, Any]) -> Iterator[Link]:
    """Yield the empty links and the full ones that hold up a tile's group. A token in flight counts as present."""

    def held(link: Link) -> int:
        return int(links[link]["tail"] - links[link]["head"])

    for action in slots[core["slot"]]:
        yield from (link for link, since in action.awaited() if core["round"] >= since and not held(link))
        yield from (link for link in action.sends if core["round"] >= action.skip and held(link) >= links[link]["room"])
