"""The colours and the legends that the pictures share, and the marks by which the report finds an op in them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Op
from mapper.view.draw.svg import INK, Drawing, box, column, element, flow, label, line, row
from mapper.view.draw.svg import PAPER as PAPER

MUTED, EDGE, RULE, HAIRLINE, FAINT = "#667085", "#8791a1", "#cbd2dc", "#e4e7ec", "#f5f6f8"
CRITICAL, BLOCKED, ACCENT, DEEP, AMBER = "#c81e3a", "#fde0e4", "#2563a8", "#174a85", "#d9922e"
CARRIED, TOKEN = "5 3", "1.5 2.5"  # dash patterns


class Family(NamedTuple):
    """A group of opcodes that share their colours."""

    name: str
    light: str
    dark: str
    strong: str  # for marks that are too small for a label


_ARITHMETIC = Family("arithmetic", "#d6e8f8", "#1f6aa8", "#3d8bd0")
_MEMORY = Family("memory", "#fde3b8", "#a85f00", "#eba53a")
_LOGIC = Family("tests and logic", "#d2efe2", "#0b7a58", "#3fb58c")
_CONTROL = Family("phi, grant, return", "#eadff5", "#7a4fa8", "#ab8ad0")
_OTHER = Family("constants, casts, moves", "#e7e9ed", "#5b6472", "#a3abb8")

_FAMILIES = {
    **dict.fromkeys(("mem", "mem_indexed", "alloca"), _MEMORY),
    **dict.fromkeys(("cmp", "logic", "sel"), _LOGIC),
    **dict.fromkeys(("phi", "grant", "return"), _CONTROL),
    **dict.fromkeys(("constant", "type_conv", ""), _OTHER),
}

# What a page shows in its dark theme, for each colour of a picture. The strong ones and amber suit both.
DARK_COLOURS = {
    **{PAPER: "#14171c", FAINT: "#1e232b", HAIRLINE: "#2d343f", RULE: "#454e5c", EDGE: "#76818f", MUTED: "#9aa5b6"},
    **{INK: "#e3e7ee", CRITICAL: "#ff7a8c", BLOCKED: "#4d1f27", ACCENT: "#7db4f0", DEEP: "#8fbff5"},
    **{_ARITHMETIC.light: "#1c3a56", _MEMORY.light: "#4f3712", _LOGIC.light: "#17402f", _CONTROL.light: "#3a2a52"},
    **{_ARITHMETIC.dark: "#7db8ee", _MEMORY.dark: "#f0b45c", _LOGIC.dark: "#5fd3a9", _CONTROL.dark: "#c3a3ea"},
    **{_OTHER.light: "#333944", _OTHER.dark: "#aab2c0"},
}


def family(op: Op) -> Family:
    return _FAMILIES.get(OPCODES[op.opcode].unit, _ARITHMETIC)


def caption(op: Op) -> str:
    """Give an op's own name, or else its opcode. A long name loses its middle; the op's tooltip has all of it."""
    if len(op.name) > 22:
        return f"{op.name[:12]}…{op.name[-9:]}"
    return op.name or op.opcode


def op_mark(op: Op, hint: str, *parts: Element) -> Element:
    """Group the shapes that stand for an op, with `hint` as their tooltip."""
    return element("g", element("title", words=hint), *parts, data_op=op.id)


def route_mark(value: Op, ops: Iterable[int], hint: str, *parts: Element) -> Element:
    """Group the shapes that stand for a piece of the routes between `ops`, with `hint` as their tooltip."""
    ends = " ".join(map(str, sorted(ops)))
    return element("g", element("title", words=hint), *parts, data_value=value.id, data_ends=ends)


def key(words: str, *sample: Element, width: float = 12) -> Drawing:
    """Make an entry of a legend from its words and a sample that is 12 pixels high."""
    return row([Drawing(width, 12, sample), label(words, 10, colour=MUTED)], 5)


def line_key(words: str, colour: str, width: float = 1.2, dashes: str | None = None) -> Drawing:
    return key(words, line(6j, 22 + 6j, colour, width, dashes), width=22)


def family_keys(ops: Iterable[Op], strong: bool = False) -> list[Drawing]:
    return [
        key(
            each.name,
            box(0, 12, 12, rx=2, fill=each.strong if strong else each.light, stroke=each.dark, stroke_width=0.7),
        )
        for each in sorted(set(map(family, ops)))
    ]


def legend(keys: Sequence[Drawing], width: float = 0) -> Drawing:
    return flow(keys, max(width, 340), 14, 5)


def with_legend(drawing: Drawing, keys: Sequence[Drawing]) -> Drawing:
    return column([drawing, legend(keys, drawing.width)], 12)


def headed(words: str, drawing: Drawing) -> Drawing:
    return column([label(words, 12, bold=True), drawing], 6)
