"""Find a file's pragmas after preprocessing: with `_Pragma` expanded, and without those under `#if 0`."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mapper.support.deadline import checkpoint

_MARKER = re.compile(r'(?m)^# (\d+) "(.*)"([ \d]*)\n')
_CHOOSES = re.compile(r"cgra(\s+acc\b|$)", re.IGNORECASE)
_UNROLLS = re.compile(r"(GCC\s+|clang\s+loop\s+)?(no)?unroll\w*\s*(\((?:[^()]|\([^()]*\))*\)|[^a-z]*$)?")
_ASSUMES_SAFETY = re.compile(r"(vectorize|interleave)\s*\(\s*assume_safety\s*\)")
_FOR_THE_COMPILER = re.compile(r"(GCC|clang)\s+diagnostic|once|pack|message|(push|pop)_macro|(end)?region|endscop|STDC")


class Line(NamedTuple):
    """A line of preprocessed text. Several share a number where a macro has a `_Pragma`."""

    file: str
    number: int
    text: str


@dataclass(frozen=True)
class Pragma:
    text: str
    line: int
    loop: int | None  # the line of the loop that it stands before

    @property
    def chooses_loop(self) -> bool:
        return bool(_CHOOSES.match(self.text))

    def note(self, chosen: int | None, unrolled: Collection[int], file: str = "") -> str:
        """Tell the user what part of the pragma has no effect. The note is empty if it is all obeyed.

        `file` is given unless the pragma is in the file that defines the kernel.
        """
        rest = self.text
        if self.chooses_loop and self.loop and self.loop == chosen:
            rest = _CHOOSES.sub("", rest, count=1).strip()
        elif clauses := re.match(r"clang\s+loop(.*)", rest):
            left = _ASSUMES_SAFETY.sub("", _UNROLLS.sub("", clauses[1]) if self.loop in unrolled else clauses[1])
            rest = rest if left == clauses[1] else left.strip()
        elif self.loop in unrolled and _UNROLLS.match(rest):
            rest = ""
        if not rest or _FOR_THE_COMPILER.match(self.text):
            return ""
        note = f"'#pragma {self.text[:100]}' on line {self.line}{file and f' of {file}'} has no effect"
        if rest != self.text:
            return f"'{' '.join(rest.split())}' in {note}."
        if not self.chooses_loop:
            return f"{note}."
        if not self.loop:
            return f"{note}: it must stand before a loop."
        return f"{note}: another loop was chosen." if chosen else f"{note}: its function was not chosen."


def pragmas_in(lines: Iterable[Line]) -> Iterator[Pragma]:
    """Give the pragmas among the lines of one file."""
    waiting: list[tuple[str, int]] = []
    for line in lines:
        if text := pragma_on(line.text):
            waiting.append((text, line.number))
        elif waiting and (is_loop := begins_loop(line.text)) is not None:
            yield from (Pragma(text, at, line.number if is_loop else None) for text, at in waiting)
            waiting = []
    yield from (Pragma(text, at, None) for text, at in waiting)


def pragma_on(line: str) -> str | None:
    found = re.match(r"\s*#\s*pragma\s+(.*\S)", line)
    return found[1] if found else None


def begins_loop(line: str) -> bool | None:
    """Say whether a line begins with a loop statement. Give None if it has no statement, but labels or a pragma."""
    code = re.sub(r"^(\s*\w+\s*:(?!:))*\s*", "", line)
    if not code or pragma_on(line):
        return None
    return re.match(r"(for|while|do)\b", code) is not None


def lines_in(preprocessed: str, renamed: Callable[[str], str]) -> Iterator[Line]:
    """Give the lines that are not blank. `renamed` gives the name by which each file is to be known."""
    pieces = _MARKER.split(preprocessed)
    for start in range(1, len(pieces), 4):
        checkpoint()
        first, spelt, _, text = pieces[start : start + 4]
        name = spelt.encode().decode("unicode_escape", "replace").encode("latin-1", "replace").decode(errors="replace")
        file = renamed(name)
        yield from (Line(file, number, line) for number, line in enumerate(text.split("\n"), int(first)) if line)
