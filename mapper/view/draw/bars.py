"""A small bar chart, and the chart of the II beside its lower bounds."""

from collections.abc import Sequence
from typing import NamedTuple

from mapper.result.result import Result
from mapper.view.draw.style import ACCENT, CRITICAL, FAINT, MUTED, RULE
from mapper.view.draw.svg import Drawing, box, label, text, text_width

_LENGTH, _PITCH = 170, 21


class Bar(NamedTuple):
    name: str
    fraction: float
    remark: str
    colour: str = ACCENT


def chart(bars: Sequence[Bar]) -> Drawing:
    left = max(text_width(bar.name, 11) for bar in bars) + 8
    parts = []
    for number, bar in enumerate(bars):
        start = complex(left, number * _PITCH)
        parts += [
            text(start - 8 + 7j, bar.name, 11, "end"),
            box(start, _LENGTH, 14, rx=2, fill=FAINT),
            box(start, _LENGTH * bar.fraction, 14, rx=2, fill=bar.colour),
            text(start + _LENGTH + 8 + 7j, bar.remark, 11, "start"),
        ]
    return Drawing(left + _LENGTH + 8 + max(text_width(bar.remark, 11) for bar in bars), len(bars) * _PITCH - 7, parts)


def bound(result: Result) -> Drawing:
    why = result.explanation
    if why.res_mii is None:
        return label("No II can hold this kernel.")
    figures = [
        ("RecMII", why.rec_mii, "recurrence", CRITICAL if why.rec_mii == result.lower_bound else RULE),
        ("ResMII", why.res_mii, "resources", CRITICAL if why.res_mii == result.lower_bound else RULE),
        ("lower bound", result.lower_bound, "proved", MUTED),
        ("II", result.ii, result.status, ACCENT),
    ]
    most = max(result.ii or 1, result.lower_bound, why.res_mii)
    return chart(
        [
            Bar(name, n / most, f"{n}, {remark}", colour) if n else Bar(name, 0, "none")
            for name, n, remark, colour in figures
        ]
    )
