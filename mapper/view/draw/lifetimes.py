"""Register lifetimes on the II circle: a dial per tile, a ring per register, and an arc per value."""

from cmath import rect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import ceil, pi, sqrt
from textwrap import wrap
from xml.etree.ElementTree import Element

from mapper.ir.mapping import Lifetime, Tile
from mapper.view.draw import style
from mapper.view.draw.style import FAINT, MUTED, RULE, family
from mapper.view.draw.svg import Drawing, circle, flow, label, line, path, spelt, text
from mapper.view.usage import Usage

_RING, _RIM = 12, 17


def lifetimes(usage: Usage) -> Drawing:
    by_tile = defaultdict(list)
    for each in usage.mapping.lifetimes:
        by_tile[each.tile].append(each)
    if not by_tile:
        return label("No value waits in a register.")
    rings = max(len({each.register for each in held}) for held in by_tile.values())
    radius = min(max(24, 2.2 * usage.ii), 110) + rings * _RING
    dials = [_dial(usage, tile, by_tile[tile], radius) for tile in sorted(by_tile, key=usage.array.tile_id)]
    width = min(1200, max(4, ceil(sqrt(2 * len(dials)))) * (dials[0].width + 12))
    keys = [
        *style.family_keys(usage.graph.by_id[each.value] for each in usage.mapping.lifetimes),
        style.key("written", circle(3 + 6j, 2.6, fill=MUTED), width=6),
        style.key("read", line(1, 1 + 12j, MUTED, 1.8), width=2),
        label("Slots run clockwise. Registers are listed from the outer ring in.", 10, colour=MUTED),
    ]
    return style.with_legend(flow(dials, width, 12, 12), keys)


def _dial(usage: Usage, tile: Tile, held: list[Lifetime], radius: float) -> Drawing:
    registers = sorted({each.register for each in held})
    rings = {register: radius - (n + 0.5) * _RING for n, register in enumerate(registers)}
    side = 2 * (radius + _RIM)
    centre = (1 + 1j) * side / 2
    names = wrap(" ".join(f"${register}" for register in registers), int(side / 6))
    parts = [circle(centre, r, fill="none", stroke=FAINT, stroke_width=_RING - 2) for r in rings.values()]
    parts += _spokes(usage.ii, centre, radius - len(rings) * _RING, radius)
    parts += [_arc(usage, each, centre, rings[each.register]) for each in held]
    parts.append(text(centre, str(tile), 11, font_weight="bold"))
    parts += [text(centre.real + 1j * (side + 6 + 12 * n), each, fill=MUTED) for n, each in enumerate(names)]
    return Drawing(side, side + 12 * len(names), parts)


def _polar(radius: float, turns: float) -> complex:
    return rect(radius, 2 * pi * turns - pi / 2)


def _spokes(ii: int, centre: complex, inner: float, outer: float) -> Iterator[Element]:
    for slot in range(0, ii, ceil(ii / 32)):
        yield line(centre + _polar(inner, slot / ii), centre + _polar(outer + 3, slot / ii), RULE, 0.7)
        yield text(centre + _polar(outer + 10, slot / ii), str(slot), 9, fill=MUTED)


def _arc(usage: Usage, lifetime: Lifetime, centre: complex, radius: float) -> Element:
    """In two halves, since one SVG arc cannot go all the way round. Its ends stop short of their spokes."""
    op, inset = usage.graph.by_id[lifetime.value], 1 / (2 * pi * radius)
    first, last = lifetime.written / usage.ii + inset, lifetime.reads[-1] / usage.ii - inset
    start, middle, end = (centre + _polar(radius, turns) for turns in (first, (first + last) / 2, last))
    way = f"M{spelt(start)}" + "".join(f"A{radius:.1f},{radius:.1f} 0 0 1 {spelt(to)}" for to in (middle, end))
    reads = (_polar(1, read / usage.ii - inset) for read in lifetime.reads)
    times = f"written at {lifetime.written}, read at {', '.join(map(str, lifetime.reads))}"
    parts = [
        path(way, family(op).light, _RING - 2),
        circle(centre + _polar(radius, first + 2 * inset), 2.2, fill=family(op).dark),
        *(line(centre + out * (radius - 5), centre + out * (radius + 5), family(op).dark, 1.6) for out in reads),
        _number(lifetime, usage.ii, centre, radius),
    ]
    return style.route_mark(op, usage.served(lifetime), f"{style.name(op)} in ${lifetime.register}: {times}", *parts)


def _number(lifetime: Lifetime, ii: int, centre: complex, radius: float) -> Element:
    """The op's id, along the longest stretch of the arc that has no read in it, and never upside down."""
    start, end = max(pairwise((lifetime.written, *lifetime.reads)), key=lambda span: span[1] - span[0])
    turns = (start + end) / 2 / ii + 2 / (2 * pi * radius)
    at, degrees = centre + _polar(radius, turns), (360 * turns + 90) % 180 - 90
    return text(at, str(lifetime.value), 8.5, transform=f"rotate({degrees:.0f},{spelt(at)})")
