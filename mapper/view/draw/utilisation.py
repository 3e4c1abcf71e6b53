"""The slots that are taken of each function unit and each link, and the share that does useful work."""

from xml.etree.ElementTree import Element

from mapper.driver.phrases import percent
from mapper.ir.mapping import Tile
from mapper.view.draw import style
from mapper.view.draw.bars import Bar, chart
from mapper.view.draw.floor import Floor, memory_key
from mapper.view.draw.style import MUTED
from mapper.view.draw.svg import Drawing, box, column, element, row, text
from mapper.view.usage import Usage

_PALE, _DEEP = (236, 243, 251), (23, 74, 133)


def utilisation(usage: Usage) -> Drawing:
    shares = usage.shares().items()
    bars = [Bar(name, s.fraction, f"{s.fraction:.0%} ({s.used} of {s.available})", MUTED) for name, s in shares]
    totals = [style.headed("slots taken, by any op or value", chart(bars))]
    if count := usage.cycles:
        useful = Bar("useful work", min(count.useful, 1), percent(count.useful))
        totals.insert(0, style.headed("slots that do the source's own arithmetic and accesses", chart([useful])))
    keys = [
        style.key("slots in which the unit has an op", box(0, 12, 12, rx=2, fill=_shade(0.8))),
        style.line_key("link; the wider, the busier", MUTED, 2.5),
        memory_key(),
    ]
    return row([heat_map(usage), column([*totals, column(keys, 5)], 18)], 28)


def heat_map(usage: Usage) -> Drawing:
    floor = Floor(usage.array, 42, 22)
    parts = [_tile(floor, tile, busy, usage.ii) for tile, busy in usage.unit_load.items()]
    for ends, busy in usage.link_load.items():
        arrows = (part for stroke in floor.strokes(ends) for part in stroke.arrow(MUTED, 0.3 + 2.7 * busy / usage.ii))
        parts.append(element("g", element("title", words=f"{ends[0]} → {ends[1]}: {busy} of {usage.ii}"), *arrows))
    return floor.drawing(*parts)


def _tile(floor: Floor, tile: Tile, busy: int, ii: int) -> Element:
    ink = "#fff" if busy / ii > 0.55 else None
    return element("g", floor.square(tile, fill=_shade(busy / ii)), text(floor.centre(tile), f"{busy}/{ii}", fill=ink))


def _shade(fraction: float) -> str:
    return "#" + bytes(round(pale + (deep - pale) * fraction) for pale, deep in zip(_PALE, _DEEP, strict=True)).hex()
