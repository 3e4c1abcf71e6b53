"""The pragmas of a file, as the preprocessor leaves them: with `_Pragma` expanded, and without those under `#if 0`."""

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
    def chooses(self) -> bool:
        return bool(_CHOOSES.match(self.text))

    def note(self, chosen: int | None, unrolled: Collection[int]) -> str:
        """Empty if it is obeyed."""
        rest = self.text
        if self.chooses and self.loop and self.loop == chosen:
            rest = _CHOOSES.sub("", rest, count=1).strip()
        elif self.loop in unrolled and self.text.startswith("clang"):
            rest = _UNROLLS.sub("", re.sub(r"^clang\s+loop", "", rest)).strip()
        elif self.loop in unrolled and _UNROLLS.match(rest):
            rest = ""
        if not rest or _FOR_THE_COMPILER.match(self.text):
            return ""
        part = "" if rest == self.text else f"'{' '.join(rest.split())}' in "
        why = (
            (": another loop was chosen" if chosen else ": its function was not chosen")
            if self.loop
            else ": it must stand before a loop"
        )
        return (
            f"{part}'#pragma {self.text[:100]}' on line {self.line} has no effect{why * (self.chooses and not part)}."
        )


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
    """The file begins with a line directive, which is the first marker to give no name in angle brackets."""
    _, *pieces = _MARKER.split(preprocessed)
    own, depth = None, 0
    for first, file, flags, text in zip(*[iter(pieces)] * 4, strict=True):
        checkpoint()
        depth += ("1" in flags) - ("2" in flags)
        own = own or (file if not depth and not file.startswith("<") else None)
        if file == own:
            yield from enumerate(text.split("\n"), int(first))
