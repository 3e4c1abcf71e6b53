"""The whole mapping on one array: each tile as a grid of its slots, coloured by the ops that take them."""

from collections.abc import Iterator
from math import ceil, sqrt
from xml.etree.ElementTree import Element

from mapper.ir.mapping import Tile
from mapper.view.draw import style
from mapper.view.draw.floor import FloorPlan, memory_key
from mapper.view.draw.style import MUTED, PAPER, RULE, family
from mapper.view.draw.svg import Drawing, box, label
from mapper.view.usage import Usage

_PADDING = 4
_BADGE = 7  # the room above a tile's cells, for the badge that marks memory


def tiles(usage: Usage) -> Drawing:
    return style.with_legend(bare_tiles(usage), tile_keys(usage))


def tile_keys(usage: Usage) -> list[Drawing]:
    return [
        *style.family_keys(usage.graph.ops, strong=True),
        style.key("idle", box(0, 12, 12, rx=2, fill=PAPER, stroke=RULE, stroke_width=0.7)),
        style.line_key("link; the wider, the busier", MUTED, 2.5),
        memory_key(),
        label(f"A tile's cells are its slots, row by row; II is {usage.ii}.", 10, colour=MUTED),
    ]


def bare_tiles(usage: Usage) -> Drawing:
    """Draw the tiles without their legend."""
    side = min(max(340 / max(usage.array.rows, usage.array.columns), 48, 8 * sqrt(usage.ii)), 96)
    floor = FloorPlan(usage.array, side, 18)
    cells = (cell for tile in usage.unit_load for cell in _cells(usage, floor, tile))
    return floor.drawing(*floor.traffic(usage.link_load, usage.ii), *cells)


def _cells(usage: Usage, floor: FloorPlan, tile: Tile) -> Iterator[Element]:
    """Yield a cell for each slot, in the nearly square grid that leaves the fewest gaps in its last row."""
    choices = range(ceil(sqrt(usage.ii)), ceil(1.5 * sqrt(usage.ii)) + 1)
    across = min(choices, key=lambda count: -usage.ii % count)
    room, first = floor.side - 2 * _PADDING, floor.centre(tile) - (1 + 1j) * (floor.side / 2 - _PADDING - 0.5)
    width, height = room / across, (room - _BADGE) / ceil(usage.ii / across)
    for slot in range(usage.ii):
        corner = first + complex(slot % across * width, _BADGE + slot // across * height)
        if work := usage.units.get((tile, slot)):
            cell = box(corner, width - 1, height - 1, rx=1.5, fill=family(work.op).strong)
            yield style.op_mark(work.op, f"{work.op} on {tile} in slot {slot}", cell)
        else:
            yield box(corner, width - 1, height - 1, rx=1.5, fill=PAPER, stroke=RULE, stroke_width=0.5)
