"""Parse DOT by recursive descent.

Graphviz's parser cannot serve here. It tells no lines, has no limits, and silently drops what a file says twice.
"""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise, product

from mapper.frontend.graphs.dot_tokens import tokens
from mapper.frontend.graphs.drawing import EDGE_KEYS, NODE_KEYS, Drawing, Item
from mapper.frontend.graphs.sketch import enforce_size
from mapper.support import limits
from mapper.support.errors import InputError

_READ = (*NODE_KEYS, *EDGE_KEYS, "dist")  # these may be written in any case, and can have only one value
_NO_LABEL = r"\N"  # stands for the node's own name


@dataclass
class _Scope:
    """The graph or a subgraph. A subgraph that has a name can be opened again."""

    defaults: dict[str, ChainMap[str, str]]  # under "node" and "edge"
    parent: "_Scope | None" = None
    nodes: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)


class DotParser:
    def __init__(self, text: str) -> None:
        self._tokens = tokens(text)
        self._next = next(self._tokens)
        self._keys: set[str] = set()
        self._mentioned: dict[str, Item] = {}  # each node as it is first named, with the defaults that hold there
        self._declared: dict[str, int] = {}  # the line of each node's first statement of its own
        self._stated: dict[str, dict[str, str]] = defaultdict(dict)  # what such statements set
        self._edges: list[Item] = []

    def drawing(self) -> Drawing:
        if self._next.kind == "end":
            raise InputError("not valid DOT: no graph in it")
        is_strict = self._skip("strict")
        if self._next.kind != "graph":  # an undirected graph is left unread, and so is refused as having no node
            self._take("digraph")
            name = self._name() if self._is_at_name() else ""
            self._body(_Scope({"node": ChainMap(), "edge": ChainMap()}), 1)
        if not self._mentioned:
            raise InputError("a kernel is a 'digraph' with at least one node", line=1)
        self._skip(";")
        if self._next.kind != "end":
            raise InputError("text follows the end of the graph; a file holds one kernel", line=self._next.line)
        enforce_size(len(self._mentioned), len(self._edges))
        if is_strict:
            _refuse_parallel(self._edges)
        nodes = [
            _item(first.ends, first.settings | self._stated[node], self._declared.get(node, first.line))
            for node, first in self._mentioned.items()
        ]
        return Drawing(name, nodes, self._edges)

    def _body(self, scope: _Scope, depth: int) -> None:
        limits.enforce("the nesting depth", depth, limits.NESTING, self._next.line)
        self._take("{")
        while not self._skip("}"):
            if self._next.kind in ("graph", "node", "edge"):
                self._defaults(scope)
            else:
                self._statement(scope, depth)
            self._skip(";")

    def _defaults(self, scope: _Scope) -> None:
        kind, _, line = self._next
        self._take(kind)
        if self._next.kind != "[":
            raise self._syntax_error()
        settings = self._attributes(kind, line)
        if kind == "graph":
            _refuse_on_graph(settings, line)
        else:
            scope.defaults[kind].update(settings)

    def _statement(self, scope: _Scope, depth: int) -> None:
        """Parse `key = value`, a list of nodes, a subgraph, or a chain of edges between such lists and subgraphs."""
        line = self._next.line
        first = self._name() if self._is_at_name() else None
        if first is not None and self._skip("="):
            _refuse_on_graph({first: self._name()}, line)
            return
        groups = [self._subgraph(scope, depth) if first is None else self._nodes(first, scope, line)]
        while self._skip("->"):
            group = self._nodes(self._name(), scope, line) if self._is_at_name() else self._subgraph(scope, depth)
            groups.append(group)
        owner = " -> ".join(next(iter(group), "") for group in groups)
        settings = self._attributes(owner, line)
        if len(groups) > 1:
            self._connect(groups, {**scope.defaults["edge"], **settings}, line)
        elif first is not None:
            for node in groups[0]:
                self._declared.setdefault(node, line)
                for key, value in settings.items():
                    _assign(self._stated[node], key, value, node, line)

    def _connect(self, groups: list[Collection[str]], settings: dict[str, str], line: int) -> None:
        if "key" in settings:
            raise InputError("edges of one 'key' are merged; leave it out, or write 'operand'", line=line)
        for sources, targets in pairwise(groups):
            if len(self._edges) + len(sources) * len(targets) > limits.EDGES:
                raise InputError(f"by this line, the number of edges is over the limit of {limits.EDGES}", line=line)
            if sources and targets:
                self._edges += [_item(ends, settings, line) for ends in product(sources, targets)]

    def _subgraph(self, parent: _Scope, depth: int) -> Collection[str]:
        scope = _Scope({kind: defaults.new_child() for kind, defaults in parent.defaults.items()}, parent)
        if self._skip("subgraph") and self._is_at_name():
            scope = parent.subgraphs.setdefault(self._name(), scope)
        self._body(scope, depth + 1)
        return scope.nodes

    def _nodes(self, first: str, scope: _Scope, line: int) -> Collection[str]:
        """Parse the rest of a list such as `a:port, b`. Ports only matter to a picture."""
        names = [first]
        while self._next.kind in (":", ","):
            if self._skip(","):
                names.append(self._name())
            elif self._skip(":"):
                self._name()
        for name in names:
            if not name or name.startswith("%"):
                raise InputError("a node has an empty name, or one that begins with %", line=line)
            if name not in self._mentioned:
                self._mentioned[name] = Item((name,), dict(scope.defaults["node"]), line)
            holder = scope
            while holder.parent and name not in holder.nodes:
                holder.nodes[name], holder = None, holder.parent
        return names

    def _attributes(self, owner: str, line: int) -> dict[str, str]:
        """Parse any number of lists such as `[key=value, key=value]`."""
        settings: dict[str, str] = {}
        while self._skip("["):
            while not self._skip("]"):
                key = self._name()
                self._keys.add(key)
                limits.enforce("the number of different attributes", len(self._keys), limits.ATTRIBUTES, line)
                self._take("=")
                _assign(settings, key, self._name(), owner, line)
                if self._next.kind in (",", ";"):
                    self._take(self._next.kind)
        return settings

    def _is_at_name(self) -> bool:
        return self._next.kind in ("name", "string")

    def _name(self) -> str:
        if self._next.kind == "name":
            return self._take("name")
        parts = [self._take("string")]
        while self._skip("+"):
            parts.append(self._take("string"))
        return "".join(parts)

    def _skip(self, kind: str) -> bool:
        """Take the next token if it is of this kind, and say whether it was."""
        if self._next.kind != kind:
            return False
        self._take(kind)
        return True

    def _take(self, kind: str) -> str:
        if self._next.kind != kind:
            raise self._syntax_error()
        taken, self._next = self._next, next(self._tokens)
        return taken.text

    def _syntax_error(self) -> InputError:
        near = f" near '{self._next.text[:80]}'" if self._next.text else ""
        return InputError(f"not valid DOT: syntax error{near}", line=self._next.line)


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
            advice = f"for every {kind}, write '{kind} [{key.lower()}=...]'"
            raise InputError(f"{key} is set on a graph; {advice}", line=line)


def _refuse_parallel(edges: list[Item]) -> None:
    firsts: dict[tuple[str, ...], Item] = {}
    for edge in edges:
        if firsts.setdefault(edge.ends, edge) is not edge:
            raise InputError(f"a strict graph drops the second {edge}", line=edge.line)
