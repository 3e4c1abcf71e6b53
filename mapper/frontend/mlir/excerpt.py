"""Blank out what the parser need not see. Lines and columns stay as they are."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from mapper.frontend.kernel import choose_function
from mapper.support.digraph import Digraph
from mapper.support.errors import InputError

STRING = r'"(?:[^"\\\n\v\f]|\\["nt\\]|\\[0-9a-fA-F]{2})*+"'
_SYMBOL = rf"@(?:{STRING}|[\w$.]+)"
_TERMINATOR = r"\breturn|\byield|\bbr\b|_br\b"  # a function that has one has a body
_HOST = r"llvm\.(?:func|comdat|module_flags|mlir\.global_[cd]tors)|ml_program\.global"
_GLOBAL = r"llvm\.mlir\.global|memref\.global"
# These are words that xDSL lacks, and that change nothing here.
_IGNORED = r"(?<=llvm\.mlir\.global )((?:\w+ )?)(hidden|protected)|(?<=[<,] |.<)()(packed)(?= \()"


@dataclass(frozen=True)
class _Definition:
    name: str
    lines: range
    text: str


def excerpt(text: str, wanted: str | None) -> tuple[str, dict[str, str], str | None]:
    """Give the text to parse, each resource's hex digits, and the function or task to read, if that is known by now.

    The host's code and the functions that are never called are left out, so they may use any dialect.
    """
    before, _, section = _without_comments_and_locations(text).partition("{-#")
    section, _, after = section.partition("#-}")
    entries = re.findall(rf'({STRING}|(?<![\w$.-])[\w$.-]++)\s*+:\s*+"0x([0-9a-fA-F]*+)"', section)
    code = before + _blank(section) + after
    text = _without(code, list(_definitions(code, _HOST)))
    if "llvm.func" in code and "func.func" not in text:
        raise InputError("has only llvm.func functions; lower one to the neura dialect, or give the C or LLVM IR")
    functions = {each.name: each for each in _definitions(text, r"func\.func") if re.search(_TERMINATOR, each.text)}
    if len(functions) > 1:
        wanted = choose_function(functions, None) if wanted is None else wanted
        text = _without(text, _never_called(functions, wanted))
    uses = Counter(_symbols(text))
    text = _without(text, [each for each in _definitions(text, _GLOBAL) if uses[each.name] == 1])
    text = re.sub(_IGNORED, lambda found: (found[1] or "").ljust(len(found[0])), text)
    return text, {name.strip('"'): digits for name, digits in entries}, wanted


def _without_comments_and_locations(text: str) -> str:
    kept, start, depth = [], 0, 0
    for found in re.finditer(rf"{STRING}|//.*|(?:#\w++ ?= ?|(?<![\w%@#^$.-]))loc\(|[()]", text):
        if depth:  # inside a location
            depth += found[0].endswith("(") - (found[0] == ")")
            if depth == 0:
                kept.append(_blank(text[start : found.end()]))
                start = found.end()
        elif found[0].startswith("//"):
            kept.append(text[start : found.start()])
            start = found.end()
        elif found[0].endswith("loc("):
            kept.append(text[start : found.start()])
            start, depth = found.start(), 1
    return "".join([*kept, text[start:]])


def _never_called(functions: dict[str, _Definition], wanted: str) -> list[_Definition]:
    """List the functions that are not needed for `wanted`, which is a function, a task or a pattern."""
    mentions = Digraph.of({name: _symbols(each.text) for name, each in functions.items()})
    holders = [name for name in functions if mentions.has_edge(name, wanted.partition("::")[0])]
    roots = [wanted] if wanted in functions else holders or list(functions)
    needed = mentions.reachable(roots)
    return [each for name, each in functions.items() if name not in needed]


def _definitions(text: str, kind: str) -> Iterator[_Definition]:
    """Find the ops of this kind that have whole lines to themselves."""
    lines, start, depth = text.split("\n"), None, 0
    for number, line in enumerate(lines):
        if start is None and re.match(rf"\s*({kind})\b", line):
            start, depth = number, 0
        if start is not None:
            code = re.sub(STRING, "", line)
            depth += sum(map(code.count, "{(")) - sum(map(code.count, "})"))
            if depth == 0:
                own = "\n".join(lines[start : number + 1])
                yield _Definition(next(iter(_symbols(own)), ""), range(start, number + 1), own)
            start = start if depth > 0 else None


def _without(text: str, definitions: list[_Definition]) -> str:
    dropped = {number for each in definitions for number in each.lines}
    return "\n".join("" if number in dropped else line for number, line in enumerate(text.split("\n")))


def _symbols(text: str) -> list[str]:
    return [symbol[1:].strip('"') for symbol in re.findall(_SYMBOL, text)]


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
