"""The nodes and edges of a DOT file with their attributes, before a dialect gives them a meaning."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mapper.frontend.attributes import Attributes
from mapper.frontend.graphs.sketch import whole_number
from mapper.support.errors import InputError

NODE_KEYS, EDGE_KEYS = ("opcode", "latency"), ("operand", "distance")
_STYLE = re.compile(
    r"\w*(color|label|tooltip|URL|href|size|_lp)|(arrow|font|label|head|tail|same)\w*"
    r"|shape|style|width|height|pos|lp|penwidth|weight|constraint|minlen|margin|group|peripheries|class|id|comment|rects"
)


@dataclass(frozen=True)
class Item:
    """A node or an edge."""

    ends: tuple[str, ...]  # a node's name, or an edge's source and target
    settings: dict[str, str]
    line: int

    def number(self, key: str) -> int | None:
        return whole_number(self.settings.get(key), f"{self}: {key}", self.line)

    def note_unread(self, read: Collection[str], attributes: Attributes, harmless: Collection[str] = ()) -> None:
        """Report each attribute that is not `read`, unless it is `harmless` or only styles a picture."""
        for key in self.settings:
            if key in read or key in harmless or _STYLE.fullmatch(key):
                continue
            if key in NODE_KEYS + EDGE_KEYS:
                home = "a node" if key in NODE_KEYS else "an edge"
                raise InputError(f"{self}: {key} belongs on {home}", line=self.line)
            attributes.note_unread(key, read, self.line)

    def __str__(self) -> str:
        return f"edge {' -> '.join(self.ends)}" if len(self.ends) > 1 else f"node {self.ends[0]}"


@dataclass(frozen=True)
class Drawing:
    name: str
    nodes: list[Item]  # in the order of their first mention
    edges: list[Item]  # in the order of the file
