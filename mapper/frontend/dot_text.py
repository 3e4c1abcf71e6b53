"""Parsing DOT with Graphviz, and finding in the text what Graphviz drops: lines, and what is said twice."""

import os
import re
import tempfile
import threading
from collections.abc import Collection, Iterator
from itertools import pairwise

import pygraphviz

from mapper.support.errors import InputError

_GRAPHVIZ = threading.Lock()  # its parser keeps global state
_TOKEN = re.compile(r'(//.*|^#.*|/\*(?s:.*?)\*/)|"((?:[^"\\]|\\(?s:.))*+)"|(->|[\w.]+|\S)', re.MULTILINE)

Token = tuple[str, bool, int]  # its text, whether it is a name and not punctuation, and its line


def parse_dot(text: str) -> pygraphviz.AGraph:
    """Graphviz says what is wrong on the process's standard error only, so that is borrowed meanwhile."""
    with _GRAPHVIZ, tempfile.TemporaryFile() as messages:
        standard_error = os.dup(2)
        os.dup2(messages.fileno(), 2)
        try:
            return pygraphviz.AGraph().from_string(text)
        except pygraphviz.DotError:
            messages.seek(0)
            message = messages.read().decode(errors="replace").strip().removeprefix("Error: ").split("\n")[0]
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
    line = re.search(r" in line (\d+)", message)
    cause = message.replace(line[0], "") if line else message or "no graph in it"
    raise InputError(f"not valid DOT: {cause}", line=int(line[1]) if line else 0)


def first_lines(text: str) -> dict[str, int]:
    """The line on which each node is declared, or else first named, and on which each edge stands."""
    declared: dict[str, int] = {}
    named: dict[str, int] = {}
    for number, line in enumerate(text.replace('"', "").split("\n"), 1):
        if found := re.match(r"\s*(\w+)\s*(?:->\s*(\w+))?", line):
            declared.setdefault("->".join(filter(None, found.groups())), number)
            for name in filter(None, found.groups()):
                named.setdefault(name, number)
    return named | declared


def refuse_overwriting(text: str, keys: Collection[str], is_strict: bool) -> None:
    """Graphviz keeps a file's first graph, an attribute's last value, and in a strict graph one edge of two."""
    values: dict[tuple[object, str], str] = {}
    edges: set[tuple[str, str]] = set()
    for number, (names, settings, line) in enumerate(_statements(text)):
        for edge in pairwise(names):
            if is_strict and edge in edges:
                raise InputError(f"a strict graph drops the second edge {' -> '.join(edge)}", line=line)
            edges.add(edge)
        is_node = len(names) == 1 and names[0].lower() not in ("", "node", "edge", "graph")
        for key, value in settings:
            if key == "key" and len(names) > 1:
                raise InputError("edges of one 'key' are merged; leave it out, or write 'operand'", line=line)
            earlier = values.setdefault((names[0] if is_node else number, key), value)
            if key in keys and earlier != value:
                raise InputError(f"{' -> '.join(names)}: {key} is both '{earlier}' and '{value}'", line=line)


def _statements(text: str) -> Iterator[tuple[list[str], list[tuple[str, str]], int]]:
    """Each node or chain of edges, with its attributes and its line. A subgraph has the empty name."""
    names: list[str] = []
    settings: list[tuple[str, str]] = []
    start, depth, brackets, before, has_ended = 0, 0, 0, ["", ""], False
    for token, is_name, line in _tokens(text):
        mark = "" if is_name else token
        if has_ended and mark != ";":
            raise InputError("text follows the end of the graph; a file holds one kernel", line=line)
        if mark in ("[", "]") or (mark in ("<", ">") and brackets):
            brackets += 1 if mark in "[<" else -1
        elif brackets:
            settings += [(before[0], token)] if before[1] == "=" and brackets == 1 else []
        elif is_name and before[1] == "->":
            names.append(token)
        elif (is_name and before[1] not in (":", "=")) or mark in ("{", "}"):
            yield names, settings, start
            names, settings, start = [token if is_name else ""], [], line
            depth += (mark == "{") - (mark == "}")
            has_ended = mark == "}" and not depth
        before = [before[1], token]
    yield names, settings, start


def _tokens(text: str) -> Iterator[Token]:
    line, counted = 1, 0
    for found in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        if found[2] is not None:
            yield found[2], True, line
        elif found[3]:
            yield found[3], found[3][0].isalnum() or found[3][0] in "_.", line
