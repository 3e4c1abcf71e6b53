"""Where tiles and links lie in a picture of the array. North is up, so tile (0,0) is at the bottom left."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mapper.ir.mapping import Tile
from mapper.machine.array import Array
from mapper.view.draw.style import AMBER, FAINT, HAIRLINE, MUTED, RULE, key
from mapper.view.draw.svg import Drawing, arrowhead, box, element, path, spelt, text
from mapper.view.usage import Ends, has_memory

_AXIS = 14
_LANE = 5  # from the line between two tiles' centres to each of the links between them


class Stroke(NamedTuple):
    """A quadratic curve."""

    start: complex
    bend: complex
    end: complex

    @property
    def heading(self) -> complex:
        return (self.end - self.bend) / abs(self.end - self.bend)

    def along(self, t: float) -> complex:
        return (1 - t) ** 2 * self.start + 2 * t * (1 - t) * self.bend + t**2 * self.end

    def line(self, colour: str, width: float) -> Element:
        return path(f"M{spelt(self.start)}Q{spelt(self.bend, self.end)}", colour, width)

    def arrow(self, colour: str, width: float, dashes: str | None = None) -> list[Element]:
        head = 4 + 1.5 * width
        way = f"M{spelt(self.start)}Q{spelt(self.bend, self.end - self.heading * (head - 1))}"
        return [path(way, colour, width, dashes), arrowhead(self.end, self.heading, colour, head)]


@dataclass(frozen=True)
class FloorPlan:
    """The floor plan of an array, with tiles of this side and this gap between them."""

    array: Array
    side: float
    gap: float

    def centre(self, tile: Tile) -> complex:
        cell = complex(tile.x, self.array.rows - 1 - tile.y)
        return _AXIS + self._rim + cell * (self.side + self.gap) + (1 + 1j) * self.side / 2

    def square(self, tile: Tile, **style: object) -> Element:
        return box(self.centre(tile) - (1 + 1j) * self.side / 2, self.side, self.side, rx=5, **style)

    def strokes(self, ends: Ends) -> list[Stroke]:
        """Give a link's curve. One that wraps around has two: out by one edge, and back in by the opposite one."""
        source, target = map(self.centre, ends)
        heading = (target - source) / abs(target - source)
        if self._wraps(ends):
            leaves, arrives = self._exit(source, -heading), self._exit(target, heading, -1)
            stub = heading * self.gap * 0.8
            return [_straight(leaves, leaves - stub), _straight(arrives + stub, arrives)]
        start, end = self._exit(source, heading), self._exit(target, -heading, -1)
        bow = 1j * heading * self.side * 1.2 if ends in self._far else 0
        return [Stroke(start, (start + end) / 2 + bow, end)]

    def traffic(self, loads: Mapping[Ends, int], ii: int) -> Iterator[Element]:
        """Yield an arrow for each link that is used. The more of its slots are taken, the wider it is."""
        for ends, busy in loads.items():
            arrows = (part for stroke in self.strokes(ends) for part in stroke.arrow(MUTED, 0.3 + 2.7 * busy / ii))
            yield element("g", element("title", words=f"{ends[0]} → {ends[1]}: {busy} of {ii}"), *arrows)

    def drawing(self, *layers: Element) -> Drawing:
        """Draw the idle array, with the layers on top of it."""
        array = self.array
        links = [stroke.line(HAIRLINE, 1) for ends in array.links for stroke in self.strokes(ends)]
        tiles = [self.square(tile, fill=FAINT, stroke=RULE, stroke_width=0.7) for tile in array.tiles]
        badges = [_badge(self._badge_corner(tile)) for tile in array.tiles if has_memory(array, tile)]
        size = complex(array.columns, array.rows) * (self.side + self.gap) + 2 * self._rim
        size += (1 + 1j) * (_AXIS - self.gap)
        return Drawing(size.real, size.imag, [*links, *tiles, *self._axes(size.imag), *layers, *badges])

    def _axes(self, height: float) -> list[Element]:
        columns = ((complex(self.centre(Tile(x, 0)).real, height - 4), x) for x in range(self.array.columns))
        rows = ((complex(4, self.centre(Tile(0, y)).imag), y) for y in range(self.array.rows))
        return [text(at, str(number), 9, fill=MUTED) for at, number in (*columns, *rows)]

    def _badge_corner(self, tile: Tile) -> complex:
        return self.centre(tile) + (1 - 1j) * (self.side / 2 - 3) - 7

    def _exit(self, centre: complex, heading: complex, lane: int = 1) -> complex:
        """Give the point where a link crosses a tile's outline. Traffic keeps to the right.

        `heading` points out of the tile. `lane` is 1 for a link that leaves the tile, and -1 for one that arrives.
        """
        reach = self.side / 2 / max(abs(heading.real), abs(heading.imag))
        offset = _LANE
        is_diagonal = abs(heading.real * heading.imag) > 0.1
        if is_diagonal:  # the tile's corners are rounded
            reach -= 3
            offset -= 2
        return centre + heading * (reach + 1j * lane * offset)

    def _wraps(self, ends: Ends) -> bool:
        span = abs(ends[0].x - ends[1].x), abs(ends[0].y - ends[1].y)
        return ends in self._far and span in ((self.array.columns - 1, 0), (0, self.array.rows - 1))

    @cached_property
    def _far(self) -> frozenset[Ends]:
        return frozenset(self.array.far_links)

    @cached_property
    def _rim(self) -> complex:
        """The room around the tiles, for far links."""
        return (1 + 1j) * self.gap if self._far else 0j


def memory_key() -> Drawing:
    return key("tile with memory", _badge(2.5j), width=7)


def _badge(corner: complex) -> Element:
    return element("g", *(box(corner + 2.5j * n, 7, 1.6, fill=AMBER) for n in range(3)), pointer_events="none")


def _straight(start: complex, end: complex) -> Stroke:
    return Stroke(start, (start + end) / 2, end)
