"""Parse DOT with lark, and collect the nodes and edges of its statements.

Graphviz's parser cannot serve here. It tells no lines, has no limits, and silently drops what a file says twice.
"""

import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, product
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from mapper.frontend.graphs.drawing import EDGE_KEYS, NODE_KEYS, Drawing, Item
from mapper.frontend.graphs.sketch import enforce_size
from mapper.support import limits
from mapper.support.errors import InputError

_GRAMMAR = r"""
    start:    [STRICT] "digraph"i [name] "{" body "}" ";"?
    body:     ((defaults | setting | chain) ";"?)*
    defaults: (GRAPH | NODE | EDGE) _list+
    chain:    (nodes | subgraph) ("->" (nodes | subgraph))* _list*
    subgraph: [SUBGRAPH [name]] OPEN body "}"
    nodes:    name port* ("," name port*)*
    port:     ":" name
    _list:    "[" (setting ("," | ";")?)* "]"
    setting:  name "=" name
    ?name:    NAME | (STRING | HTML) ("+" (STRING | HTML))*

    STRICT:   "strict"i
    GRAPH:    "graph"i
    SUBGRAPH: "subgraph"i
    NODE:     "node"i
    EDGE:     "edge"i
    OPEN:     "{"
    NAME:     /(?!\ufeff)[A-Za-z_\x80-\U0010ffff][\w\x80-\U0010ffff]*|-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)/
    STRING:   /"(?:[^"\\]|\\.)*+"/s
    %ignore   /[ \t\r\n\ufeff]+|(?:\/\/|#)[^\n]*|\/\*.*?(?:\*\/|\Z)/s
"""
_ESCAPES = {'\\"': '"', "\\\n": ""}  # any other backslash stays
_READ = (*NODE_KEYS, *EDGE_KEYS, "dist")  # these may be written in any case, and can have only one value
_NO_LABEL = r"\N"  # stands for the node's own name
_NO_DIGRAPH = "a kernel is a 'digraph' with at least one node"


def parse_dot(text: str) -> Drawing:
    try:
        strict, name, body = _parser().parse(text).children
    except UnexpectedInput as error:
        raise _refusal(error, text) from None
    graph = _Collector()
    graph.body(body, _Scope({"node": ChainMap(), "edge": ChainMap()}), 1)
    if not graph.mentioned:
        raise InputError(_NO_DIGRAPH, line=1)
    enforce_size(len(graph.mentioned), len(graph.edges))
    if strict:
        _refuse_parallel(graph.edges)
    nodes = [
        _item(first.ends, first.settings | graph.stated[node], graph.declared.get(node, first.line))
        for node, first in graph.mentioned.items()
    ]
    return Drawing(_text(name) if name else "", nodes, graph.edges)


@cache
def _parser() -> Lark:
    html = "<[^<>]*+>"  # the brackets of a string such as `<<b>x</b>>` nest
    for _ in range(limits.NESTING):
        html = f"<(?:[^<>]|{html})*+>"
    return Lark(f"{_GRAMMAR}HTML: /{html}/", parser="lalr", lexer="basic")


def _refusal(error: UnexpectedInput, text: str) -> InputError:
    if not isinstance(error, UnexpectedToken):
        near = text[error.pos_in_stream :].partition("\n")[0]
    elif "$END" in error.expected:
        return InputError("text follows the end of the graph; a file holds one kernel", line=error.line)
    elif "DIGRAPH" in error.expected and error.token.type == "GRAPH":
        return InputError(_NO_DIGRAPH, line=error.line)
    elif error.token.type == "$END":
        cause = "no graph in it" if "DIGRAPH" in error.expected else "syntax error at the end of the text"
        return InputError(f"not valid DOT: {cause}", line=error.line)
    else:
        near = error.token
    return InputError(f"not valid DOT: syntax error near '{near[:80]}'", line=error.line)


@dataclass
class _Scope:
    """The graph or a subgraph. A subgraph that has a name can be opened again."""

    defaults: dict[str, ChainMap[str, str]]  # under "node" and "edge"
    parent: "_Scope | None" = None
    nodes: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)


class _Collector:
    def __init__(self) -> None:
        self.keys: set[str] = set()
        self.mentioned: dict[str, Item] = {}  # each node as it is first named, with the defaults that hold there
        self.declared: dict[str, int] = {}  # the line of each node's first statement of its own
        self.stated: dict[str, dict[str, str]] = defaultdict(dict)  # what such statements set
        self.edges: list[Item] = []

    def body(self, body: Any, scope: _Scope, depth: int) -> None:
        for statement in body.children:
            first = next(statement.scan_values(lambda value: value is not None))
            if statement.data == "chain":
                self._chain(statement.children, scope, depth, first.line)
            elif statement.data == "setting":
                _refuse_on_graph(self._settings([statement], "graph", first.line), first.line)
            elif first.type == "GRAPH":
                _refuse_on_graph(self._settings(statement.children[1:], "graph", first.line), first.line)
            else:
                scope.defaults[first.lower()].update(self._settings(statement.children[1:], first.lower(), first.line))

    def _chain(self, parts: list[Any], scope: _Scope, depth: int, line: int) -> None:
        """Collect a list of nodes, a subgraph, or a chain of edges between such lists and subgraphs."""
        groups = [
            self._nodes(part, scope, line) if part.data == "nodes" else self._subgraph(part, scope, depth + 1)
            for part in parts
            if part.data != "setting"
        ]
        settings = self._settings(parts[len(groups) :], " -> ".join(next(iter(group), "") for group in groups), line)
        if len(groups) > 1:
            self._connect(groups, {**scope.defaults["edge"], **settings}, line)
        elif parts[0].data == "nodes":
            for node in groups[0]:
                self.declared.setdefault(node, line)
                for key, value in settings.items():
                    _assign(self.stated[node], key, value, node, line)

    def _connect(self, groups: list[Collection[str]], settings: dict[str, str], line: int) -> None:
        if "key" in settings:
            raise InputError("edges of one 'key' are merged; leave it out, or write 'operand'", line=line)
        for sources, targets in pairwise(groups):
            if len(self.edges) + len(sources) * len(targets) > limits.EDGES:
                raise InputError(f"by this line, the number of edges is over the limit of {limits.EDGES}", line=line)
            if sources and targets:
                self.edges += [_item(ends, settings, line) for ends in product(sources, targets)]

    def _subgraph(self, subgraph: Any, parent: _Scope, depth: int) -> Collection[str]:
        *_, name, opening, body = subgraph.children
        limits.enforce("the nesting depth", depth, limits.NESTING, opening.line)
        scope = _Scope({kind: defaults.new_child() for kind, defaults in parent.defaults.items()}, parent)
        if name:
            scope = parent.subgraphs.setdefault(_text(name), scope)
        self.body(body, scope, depth)
        return scope.nodes

    def _nodes(self, nodes: Any, scope: _Scope, line: int) -> Collection[str]:
        """Collect a list such as `a:port, b`. Ports only matter to a picture."""
        names = [_text(each) for each in nodes.children if isinstance(each, Token) or each.data != "port"]
        for name in names:
            if not name or name.startswith("%"):
                raise InputError("a node has an empty name, or one that begins with %", line=line)
            if name not in self.mentioned:
                self.mentioned[name] = Item((name,), dict(scope.defaults["node"]), line)
            holder = scope
            while holder.parent and name not in holder.nodes:
                holder.nodes[name], holder = None, holder.parent
        return names

    def _settings(self, pairs: list[Any], owner: str, line: int) -> dict[str, str]:
        settings: dict[str, str] = {}
        for pair in pairs:
            key, value = map(_text, pair.children)
            self.keys.add(key)
            limits.enforce("the number of different attributes", len(self.keys), limits.ATTRIBUTES, line)
            _assign(settings, key, value, owner, line)
        return settings


def _text(name: Token | Tree[Token]) -> str:
    """Give the text of a name, of a string, or of strings that `+` joins."""
    if isinstance(name, Tree):
        return "".join(map(_text, name.children))
    if name.type == "STRING":
        return re.sub(r"(?s)\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), name[1:-1])
    return name[1:-1] if name.type == "HTML" else str(name)


def _item(ends: tuple[str, ...], settings: Mapping[str, str], line: int) -> Item:
    """Make a node or an edge. An empty value is no value, and `Distance` is the same key as `distance`."""
    merged: dict[str, str] = {}
    for key, value in sorted(settings.items()):
        if value not in ("", _NO_LABEL):
            _assign(merged, key.lower() if key.lower() in _READ else key, value, " -> ".join(ends), line)
    return Item(ends, merged, line)


def _assign(settings: dict[str, str], key: str, value: str, owner: str, line: int) -> None:
    if key.lower() in _READ and settings.get(key, value) != value:
        raise InputError(f"{owner}: {key} is both '{settings[key]}' and '{value}'", line=line)
    settings[key] = value


def _refuse_on_graph(settings: Mapping[str, str], line: int) -> None:
    for key in settings:
        if key.lower() in _READ:
            kind = "node" if key.lower() in NODE_KEYS else "edge"
            raise InputError(
                f"{key} is set on a graph; for every {kind}, write '{kind} [{key.lower()}=...]'", line=line
            )


def _refuse_parallel(edges: list[Item]) -> None:
    firsts: dict[tuple[str, ...], Item] = {}
    for edge in edges:
        if firsts.setdefault(edge.ends, edge) is not edge:
            raise InputError(f"a strict graph drops the second {edge}", line=edge.line)
