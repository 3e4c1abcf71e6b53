"""The summary's chart: cycles against tiles for a sweep, and otherwise II against its bound."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from math import isnan, nan
from textwrap import fill
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator, MaxNLocator

from mapper.batch.job import Row

_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mapper",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}
_MARKERS = "os^Dv<>"
_BOUND: dict[str, Any] = {"color": "black", "marker": "|", "markersize": 9, "markeredgewidth": 1.6, "linestyle": ""}
_PANELS_ACROSS = 4


def chart_svg(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer draws the text, with its own fonts
        figure = _sweep_figure(rows) if rows[0].array.point else _ii_figure(rows)
        figure.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _ii_figure(rows: Sequence[Row]) -> Figure:
    kernels, arrays = _grouped(rows, lambda row: row.kernel), _grouped(rows, lambda row: row.array.name)
    figure = Figure(figsize=(8, 0.3 + len(kernels) * (0.08 + 0.15 * len(arrays))))
    axes = figure.add_axes((0, 0, 1, 1))
    thickness = 1 / (len(arrays) + 0.6)
    for number, group in enumerate(arrays.values()):
        offset = (number - (len(arrays) - 1) / 2) * thickness
        _draw_bars(axes, group, [place + offset for place in range(len(group))], thickness, f"C{number}")
    axes.set_yticks(range(len(kernels)), list(kernels))
    highest = max(row.figures.ii or 1 for row in rows)
    axes.set(xlabel="II (cycles per pass)", xlim=(0, highest * 1.08), ylim=(len(kernels) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="x")
    handles = [*(Patch(color=f"C{number}") for number in range(len(arrays))), Line2D([], [], **_BOUND)]
    _draw_legend(figure, handles, [*arrays, "lower bound"])
    return figure


def _draw_bars(axes: Axes, rows: Sequence[Row], places: Sequence[float], thickness: float, colour: str) -> None:
    figures = [row.figures for row in rows]
    bars = axes.barh(places, [(each.is_mapped and each.ii) or 0 for each in figures], thickness * 0.9, color=colour)
    axes.bar_label(bars, [str(each.ii) if each.is_mapped else each.status for each in figures], padding=4, fontsize=8)
    axes.plot([(each.is_mapped and each.lower_bound) or nan for each in figures], places, **_BOUND)


def _sweep_figure(rows: Sequence[Row]) -> Figure:
    kernels = _grouped(rows, lambda row: row.kernel)
    across = min(len(kernels), _PANELS_ACROSS)
    down = -(-len(kernels) // across)
    figure = Figure(figsize=(max(2.7 * across, 5), 2.9 * down - 0.7))
    grid = figure.add_gridspec(down, across, left=0, right=1, top=1, bottom=0, wspace=0.35, hspace=0.5)
    for number, (kernel, group) in enumerate(kernels.items()):
        axes = figure.add_subplot(grid[number])
        axes.set_title(fill(kernel, 30))
        _draw_panel(axes, group)
    series = list(_grouped(rows, _series))
    _draw_legend(figure, [Line2D([], [], **_line_style(number)) for number in range(len(series))], series)
    return figure


def _draw_panel(axes: Axes, rows: Sequence[Row]) -> None:
    has_cycles = any(row.figures.cycles is not None for row in rows)

    def height(row: Row) -> float:
        value = row.figures.cycles if has_cycles else row.figures.ii
        return value if value is not None and row.figures.is_mapped else nan

    for number, group in enumerate(_grouped(rows, _series).values()):
        group.sort(key=lambda row: row.array.tiles)
        axes.plot([row.array.tiles for row in group], list(map(height, group)), **_line_style(number))
    heights = [each for each in map(height, rows) if not isnan(each)]
    tiles = sorted({row.array.tiles for row in rows})
    missing = f" ({len(rows) - len(heights)} of {len(rows)} points missing)" * (len(heights) < len(rows))
    axes.set(xlabel=f"tiles{missing}", xlim=(0, tiles[-1] * 1.08 or 1), ylim=(0, max(heights, default=1) * 1.12))
    axes.set_ylabel("cycles" if has_cycles else "II (no usable // args: comment)" if heights else "")
    axes.xaxis.set_major_locator(FixedLocator(tiles, nbins=8))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.grid(axis="y")


def _series(row: Row) -> str:
    """What the points of one line have in common."""
    others = [f"{key}={value}" for key, value in row.array.point.items() if key != "size"]
    return ", ".join([f"based on {row.array.base}", *others])


def _line_style(number: int) -> dict[str, Any]:
    """Hollow markers of different shapes, since lines often coincide."""
    return {"color": f"C{number}", "marker": _MARKERS[number % len(_MARKERS)], "fillstyle": "none", "linewidth": 1.2}


def _draw_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    above = (0, 1 + 0.35 / figure.get_figheight())
    across = max(int(figure.get_figwidth() * 13) // (max(map(len, labels)) + 8), 1)
    figure.legend(handles, labels, loc="lower left", bbox_to_anchor=above, ncols=across, borderaxespad=0)


def _grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups
