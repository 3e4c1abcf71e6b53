"""Find a file's pragmas after preprocessing: with `_Pragma` expanded, and without those under `#if 0`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from mapper.support.deadline import checkpoint

_MARKER = re.compile(r'(?m)^# (\d+) "(.*)"([ \d]*)\n')
_CHOOSES = re.compile(r"cgra(\s+acc\b|$)", re.IGNORECASE)
_UNROLLS = re.compile(r"(GCC\s+|clang\s+loop\s+)?(no)?unroll\w*\s*(\((?:[^()]|\([^()]*\))*\)|[^a-z]*$)?")
_FOR_THE_COMPILER = re.compile(r"(GCC|clang)\s+diagnostic|once|pack|message|(push|pop)_macro|(end)?region|endscop|STDC")


@dataclass(frozen=True)
class Pragma:
    text: str
    line: int
    loop: int | None  # the line of the loop that it stands before

    @property
    def chooses_loop(self) -> bool:
        return bool(_CHOOSES.match(self.text))

    def note(self, chosen: int | None, unrolled: Collection[int]) -> str:
        """Tell the user what part of the pragma has no effect. The note is empty if it is all obeyed."""
        rest = self.text
        if self.chooses_loop and self.loop and self.loop == chosen:
            rest = _CHOOSES.sub("", rest, count=1).strip()
        elif self.loop in unrolled and self.text.startswith("clang"):
            rest = _UNROLLS.sub("", re.sub(r"^clang\s+loop", "", rest)).strip()
        elif self.loop in unrolled and _UNROLLS.match(rest):
            rest = ""
        if not rest or _FOR_THE_COMPILER.match(self.text):
            return ""
        note = f"'#pragma {self.text[:100]}' on line {self.line} has no effect"
        if rest != self.text:
            return f"'{' '.join(rest.split())}' in {note}."
        if not self.chooses_loop:
            return f"{note}."
        if not self.loop:
            return f"{note}: it must stand before a loop."
        return f"{note}: another loop was chosen." if chosen else f"{note}: its function was not chosen."


def pragmas_in(preprocessed: str) -> Iterator[Pragma]:
    waiting: list[tuple[str, int]] = []
    for number, line in _own_lines(preprocessed):
        if found := re.match(r"\s*#\s*pragma\s+(.*\S)", line):
            waiting.append((found[1], number))
        elif waiting and (code := re.sub(r"^(\s*\w+\s*:(?!:))*\s*", "", line)):
            loop = number if re.match(r"(for|while|do)\b", code) else None
            yield from (Pragma(text, at, loop) for text, at in waiting)
            waiting = []
    yield from (Pragma(text, at, None) for text, at in waiting)


def _own_lines(preprocessed: str) -> Iterator[tuple[int, str]]:
    """Give the numbered lines of the file itself. Its name is the first that a marker gives without angle brackets."""
    pieces, own, depth = _MARKER.split(preprocessed), None, 0
    for start in range(1, len(pieces), 4):
        checkpoint()
        first, file, flags, text = pieces[start : start + 4]
        depth += flags.count("1") - flags.count("2")  # the flag 1 enters a header, and 2 leaves one
        if not own and depth == 0 and not file.startswith("<"):
            own = file
        if file == own:
            yield from enumerate(text.split("\n"), int(first))
