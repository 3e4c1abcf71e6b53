"""Read a module's debug info: its nodes, and where in the source an instruction stands."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from mapper.ir.quotes import Spot

Node = dict[str, str]


class Position(NamedTuple):
    line: int
    column: int


class Debug:
    def __init__(self, module_text: str) -> None:
        self.texts: dict[str, str] = dict(re.findall(r"(?m)^(!\d+) = (?:distinct )?!\w*[({](.*)[)}]$", module_text))
        self._nodes: dict[str, Node] = {}

    def node(self, tag: str) -> Node:
        if tag not in self._nodes:
            pairs = re.findall(r'(\w+): (?:"([^"]*)"|([^,]*))', self.texts.get(tag, ""))
            self._nodes[tag] = {key: quoted or plain for key, quoted, plain in pairs}
        return self._nodes[tag]

    def members(self, tag: str) -> list[str]:
        return re.findall(r"!\d+|null", self.texts.get(tag, ""))

    def attached(self, text: str) -> Node:
        """Give the node of an instruction, a global or a `define` line."""
        return self.node(tag_of(text, "dbg"))

    def signature(self, head: str) -> list[str]:
        """Give the tags of a function's declared result and arguments."""
        return self.members(self.node(self.attached(head).get("type", "")).get("types", ""))

    def file(self, node: Node) -> str:
        """Give the file of a function or a location, or an empty name if it is not known."""
        tag = node.get("file") or self.node(node.get("scope", "")).get("file", "")
        name = self.node(tag).get("filename", "")
        return name and os.path.normpath(unescaped(name))

    def place(self, node: Node, file: str) -> Position | None:
        """Give a location's position in `file`. What was inlined from another file stands where `file` calls it."""
        while "inlinedAt" in node and self.file(node) != file:
            node = self.node(node["inlinedAt"])
        line = int(node.get("line", 0))
        return Position(line, int(node.get("column", 0))) if line and self.file(node) == file else None

    def spots(self, node: Node, file: str) -> Iterator[Spot]:
        """Give a location, and then each call through which it was inlined."""
        while node:
            if (line := int(node.get("line", 0))) and (own := self.file(node)):
                yield Spot("" if own == file else own, line)
            node = self.node(node.get("inlinedAt", ""))

    def extent(self, latch: str) -> list[Node]:
        """Give the locations at which the loop that this branch closes begins and ends."""
        return [node for tag in self.members(tag_of(latch, "llvm.loop")) if "line" in (node := self.node(tag))]

    def hints(self, latch: str) -> dict[str, int]:
        """Give what pragmas ask of the loop that this branch closes, such as `unroll.count`, with its number or 0."""
        hints: dict[str, int] = {}
        tags = [tag_of(latch, "llvm.loop")]
        for tag in tags:
            if found := re.match(r'!"llvm\.loop\.([\w.]+)"(?:, i32 (\d+))?', self.texts.get(tag, "")):
                hints.setdefault(found[1], int(found[2] or 0))
            if self.texts.get(tag, "").startswith("!"):
                tags += [each for each in self.members(tag) if each not in tags]
        return hints


def tag_of(text: str, kind: str) -> str:
    found = re.match(r"!\d+", text.rpartition(f"!{kind} ")[2])
    return found[0] if found else ""


def unescaped(text: str) -> str:
    """Decode a name, in which LLVM writes every byte that is not plain ASCII as two hex digits."""
    raw = re.sub(rb"\\([0-9A-F]{2}|\\)", lambda x: x[1] if x[1] == b"\\" else bytes([int(x[1], 16)]), text.encode())
    return raw.decode(errors="replace")
