"""A Matplotlib figure in the batch's style."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from textwrap import fill
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

INK, GRID, PAPER = "#1c1c1d", "#e4e4e5", "#ffffff"

_STYLE: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
    "svg.fonttype": "none",
    "svg.hashsalt": "mapper",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "legend.frameon": False,
}
_MARKERS = "os^Dv<>"


class Plot(Figure):
    """A figure that shows itself in a notebook, without pyplot."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def add_legend(self, handles: Sequence[Artist], labels: Sequence[str]) -> None:
        """Put a legend above the axes, and make the figure taller so that they keep their height."""
        across = min(max(int(self.get_figwidth() * 13) // (max(map(len, labels)) + 7), 1), len(labels))
        self.set_figheight(self.get_figheight() + 0.1 + 0.19 * ceil(len(labels) / across))
        self.legend(handles, list(map(text, labels)), loc="outside upper left", ncols=across, handletextpad=0.3)

    def _repr_svg_(self) -> str:
        return self.svg()

    def svg(self) -> str:
        """Give the figure as SVG. The same figure always gives the same text."""
        svg = io.StringIO()
        with styled():
            self.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return svg.getvalue()


@contextmanager
def styled() -> Iterator[None]:
    """Apply the batch's style inside this block, whatever the user's own Matplotlib settings are."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer draws the text, with its own fonts
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # for labels that are too long
        yield


def image_url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def text(words: str, width: int = 0) -> str:
    """Escape a user's words, so that Matplotlib does not take them for a formula, and wrap them at `width`."""
    return (fill(words, width) if width else words).replace("$", r"\$")


def marks(number: int) -> dict[str, Any]:
    """Give the style of the series with this number. Markers are hollow and differ, since points often coincide."""
    return {"color": f"C{number}", "marker": _MARKERS[number % len(_MARKERS)], "fillstyle": "none", "linewidth": 1.2}


def count_on(axis: Axis, is_wide: bool = False) -> None:
    """Give an axis ticks such as 20k. One with a wide range gets logarithmic ticks."""
    axis.set_major_locator(LogLocator() if is_wide else MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(EngFormatter(sep=""))
    axis.set_minor_locator(NullLocator())
    axis.grid()
