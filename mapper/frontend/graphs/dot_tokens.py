"""DOT's tokens, each with its line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_KEYWORDS = ("strict", "digraph", "graph", "subgraph", "node", "edge")
_TOKEN = re.compile(
    r'(?P<blank>[ \t\r\n\ufeff]+|(?://|#).*|/\*(?s:.*?)(?:\*/|\Z))|"(?P<string>(?:[^"\\]|\\(?s:.))*+)"'
    r"|(?P<name>[A-Za-z_\x80-\U0010ffff][\w\x80-\U0010ffff]*|-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))|-[->]|."
)
_HTML_BRACKET = re.compile("[<>]")
_ESCAPES = {'\\"': '"', "\\\n": ""}  # any other backslash stays


class Token(NamedTuple):
    kind: str  # "name", "string", "end", a keyword in lower case, or a punctuation mark
    text: str
    line: int


def tokens(text: str) -> Iterator[Token]:
    line, start = 1, 0
    while found := _TOKEN.match(text, start):
        end = found.end()
        if found["string"] is not None:
            yield Token("string", re.sub(r"(?s)\\.", lambda x: _ESCAPES.get(x[0], x[0]), found["string"]), line)
        elif found["name"]:
            yield Token(found[0].lower() if found[0].lower() in _KEYWORDS else "name", found[0], line)
        elif found[0] == "<" and (closing := _end_of_html(text, start)):
            end = closing
            yield Token("string", text[start + 1 : end - 1], line)
        elif not found["blank"]:
            yield Token(found[0], found[0], line)
        line, start = line + text.count("\n", start, end), end
    yield Token("end", "", line)


def _end_of_html(text: str, start: int) -> int | None:
    """Find the end of a string such as `<<b>x</b>>`, whose brackets nest."""
    depth = 0
    for bracket in _HTML_BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "<" else -1
        if depth == 0:
            return bracket.end()
    return None
