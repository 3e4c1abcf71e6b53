"""Directed graphs, and the few walks over them that reading a kernel needs.

NetworkX has all of these, and the tests compare them with it. But importing it takes longer than reading a kernel.
Nodes and edges are visited in the order in which they were added, so that results repeat.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Digraph(Generic[Node]):
    """A directed graph with at most one edge from one node to another. An edge adds its ends to the nodes."""

    def __init__(self, nodes: Iterable[Node] = (), edges: Iterable[tuple[Node, Node]] = ()) -> None:
        # The inner dictionaries are sets that keep their order.
        self._successors: dict[Node, dict[Node, None]] = {node: {} for node in nodes}
        self._predecessors: dict[Node, dict[Node, None]] = {node: {} for node in self._successors}
        for source, target in edges:
            self.add_edge(source, target)

    @staticmethod
    def of(successors: Mapping[Node, Iterable[Node]]) -> "Digraph[Node]":
        """Make the graph in which each node has these successors."""
        return Digraph(successors, ((node, target) for node, targets in successors.items() for target in targets))

    def __iter__(self) -> Iterator[Node]:
        return iter(self._successors)

    def __contains__(self, node: object) -> bool:
        return node in self._successors

    def add_edge(self, source: Node, target: Node) -> None:
        for node in (source, target):
            if node not in self._successors:
                self._successors[node], self._predecessors[node] = {}, {}
        self._successors[source][target] = None
        self._predecessors[target][source] = None

    def has_edge(self, source: Node, target: Node) -> bool:
        return target in self._successors.get(source, ())

    def successors(self, node: Node) -> Iterator[Node]:
        return iter(self._successors[node])

    def predecessors(self, node: Node) -> Iterator[Node]:
        return iter(self._predecessors[node])

    def reachable(self, roots: Iterable[Node], avoiding: Iterable[Node] = ()) -> set[Node]:
        """Give the roots, and all that a path from one of them reaches without passing a node that is to be avoided."""
        avoided = set(avoiding)
        found = set(roots) - avoided
        waiting = list(found)
        while waiting:
            for target in self._successors.get(waiting.pop(), ()):
                if target not in found and target not in avoided:
                    found.add(target)
                    waiting.append(target)
        return found

    def postorder(self, roots: Iterable[Node]) -> list[Node]:
        """List the nodes in the order in which a depth-first search, from each root in turn, leaves them."""
        order: list[Node] = []
        seen: set[Node] = set()
        for root in roots:
            if root in seen:
                continue
            seen.add(root)
            path = [(root, self.successors(root))]
            while path:
                node, targets = path[-1]
                for target in targets:
                    if target not in seen:
                        seen.add(target)
                        path.append((target, self.successors(target)))
                        break
                else:
                    order.append(node)
                    path.pop()
        return order

    def components(self) -> list[set[Node]]:
        """Give the sets of nodes that are connected if the edges' directions are ignored."""
        return _floods(self, [self._successors, self._predecessors])

    def strong_components(self) -> list[set[Node]]:
        """Give the sets of nodes in which each reaches every other, by Kosaraju's algorithm."""
        return _floods(reversed(self.postorder(self)), [self._predecessors])

    def immediate_dominators(self, root: Node) -> dict[Node, Node]:
        """Give the immediate dominator of every other node that the root reaches, in reverse postorder.

        This is the iterative algorithm of Cooper, Harvey and Kennedy.
        """
        order = self.postorder([root])
        rank = {node: position for position, node in enumerate(order)}
        parents = {root: root}

        def common_ancestor(first: Node, second: Node) -> Node:
            while first != second:
                if rank[first] < rank[second]:
                    first = parents[first]
                else:
                    second = parents[second]
            return first

        has_changed = True
        while has_changed:
            has_changed = False
            for node in reversed(order[:-1]):
                parent, *others = (source for source in self._predecessors[node] if source in parents)
                for other in others:
                    parent = common_ancestor(parent, other)
                if node not in parents or parents[node] != parent:
                    parents[node], has_changed = parent, True
        del parents[root]
        return parents

    def topological_order(self) -> list[Node]:
        """List each node after its predecessors, and otherwise in the order in which they were added.

        A node that lies on a cycle, or after one, is left out.
        """
        nodes = list(self)
        position = {node: number for number, node in enumerate(nodes)}
        awaited = {node: len(sources) for node, sources in self._predecessors.items()}
        ready, order = [position[node] for node in nodes if not awaited[node]], []
        while ready:
            order.append(nodes[heappop(ready)])
            for target in self._successors[order[-1]]:
                awaited[target] -= 1
                if not awaited[target]:
                    heappush(ready, position[target])
        return order

    def cycle(self) -> list[Node]:
        """Give the nodes of the first cycle that a depth-first search closes, or none if there is no cycle."""
        order = self.postorder(self)
        before_cycles: set[Node] = set()  # the nodes from which a path leads into a cycle
        left: set[Node] = set()
        for node in order:
            if any(target not in left or target in before_cycles for target in self._successors[node]):
                before_cycles.add(node)
            left.add(node)
        if not before_cycles:
            return []
        path: dict[Node, int] = {}
        node = next(each for each in self if each in before_cycles)
        while node not in path:
            path[node] = len(path)
            node = next(target for target in self._successors[node] if target in before_cycles)
        return list(path)[path[node] :]


def _floods(roots: Iterable[Node], neighbours: list[dict[Node, dict[Node, None]]]) -> list[set[Node]]:
    """Flood the graph from each root in turn, and give the nodes that each flood was the first to reach."""
    floods: list[set[Node]] = []
    seen: set[Node] = set()
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        flood = [root]
        for node in flood:
            for other in (other for table in neighbours for other in table[node] if other not in seen):
                seen.add(other)
                flood.append(other)
        floods.append(set(flood))
    return floods
