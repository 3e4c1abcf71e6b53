"""The pictures of a result, by name."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path

from mapper.result.phrases import title
from mapper.result.result import Result
from mapper.support.errors import InputError
from mapper.support.files import write_text
from mapper.support.stage import Stage, enter
from mapper.view.draw import array, bars, graph, lifetimes, overview, reservations, tiles, utilisation
from mapper.view.draw.configurations import of_each
from mapper.view.draw.svg import Drawing
from mapper.view.usage import Usage

_OF_ANY_RESULT: dict[str, Callable[[Result], Drawing]] = {"bound": bars.bound, "graph": graph.graph}
_OF_A_MAPPING: dict[str, Callable[[Result], Drawing]] = {
    "array": lambda result: array.array(Usage(result)),
    "reservations": lambda result: reservations.units(Usage(result)),
    "links": lambda result: reservations.links(Usage(result)),
    "lifetimes": lambda result: lifetimes.lifetimes(Usage(result)),
    "utilisation": lambda result: utilisation.utilisation(Usage(result)),
    "tiles": lambda result: tiles.tiles(Usage(result)),
    "overview": overview.overview,
}
_DRAWERS = _OF_ANY_RESULT | _OF_A_MAPPING


@dataclass(frozen=True)
class Picture:
    """A self-contained SVG, which a notebook displays. `svg` is its text."""

    name: str
    svg: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".svg":
            raise InputError("a picture is saved as SVG; give a name that ends in .svg", os.fspath(path))
        write_text(Path(path), self.svg + "\n")

    def _repr_svg_(self) -> str:
        return self.svg


def names(result: Result) -> list[str]:
    """Give the names of the pictures that this result has."""
    return list(_DRAWERS if result.mapping else _OF_ANY_RESULT)


def picture(result: Result, name: str, slot: int | None = None) -> Picture:
    """Draw the picture of this name. The picture `array` can be limited to one slot."""
    if name not in _DRAWERS:
        raise InputError(f"no picture is called '{name}'; the pictures are {', '.join(_DRAWERS)}")
    enter(Stage.DRAWING, f"the picture '{name}'")
    drawing = of_each(result, _DRAWERS[name]) if slot is None else _one_slot(result, name, slot)
    return Picture(name, drawing.svg(f"{title(result)}: {name}"))


def _one_slot(result: Result, name: str, slot: int) -> Drawing:
    if name != "array":
        raise InputError(f"only the picture 'array' takes a slot, and '{name}' does not")
    ii = max(Usage(part).ii for part in result.configurations)
    if not isinstance(slot, Integral) or not 0 <= slot < ii:
        raise InputError(f"there is no slot {slot!r}; at II {ii} the slots are 0 to {ii - 1}")
    return of_each(result, lambda part: array.array(Usage(part), int(slot)), int(slot))
