"""Find the back edges of a graph that does not mark them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from mapper.frontend.graphs.sketch import Edge, Node, listed
from mapper.support.digraph import Digraph


def on_cycles(edges: Sequence[Edge]) -> set[Edge]:
    """Find the edges that lie on a cycle of distance 0."""
    forward = [edge for edge in edges if not edge.distance]
    graph = Digraph(edges=((edge.source, edge.target) for edge in forward))
    part = {name: number for number, names in enumerate(graph.strong_components()) for name in names}
    return {edge for edge in forward if part[edge.source] == part[edge.target]}


def with_back_edges(nodes: Sequence[Node], edges: Sequence[Edge], is_back: Callable[[Edge], bool]) -> list[Edge]:
    """Give distance 1 to the edges that `is_back` picks, and then to those that close the remaining cycles.

    A distance that the file states is never changed.
    """
    marked = [replace(edge, distance=1) if not edge.is_given and is_back(edge) else edge for edge in edges]
    cyclic = on_cycles(marked)
    closing = _closing(nodes, [edge for edge in marked if edge in cyclic])
    return [replace(edge, distance=1) if edge in closing and not edge.is_given else edge for edge in marked]


def back_edge_note(given: Sequence[Edge], marked: Sequence[Edge], rule: str) -> Iterator[str]:
    if inferred := [new for old, new in zip(given, marked, strict=True) if new.distance != old.distance]:
        yield f"The file does not mark these back edges, which get distance 1: {listed(inferred)}. {rule}"


def _closing(nodes: Sequence[Node], edges: Sequence[Edge]) -> set[Edge]:
    """Find the edges by which a depth-first search, from each node in turn, comes back to its own path."""
    graph = Digraph((node.name for node in nodes), ((edge.source, edge.target) for edge in edges))
    finished = {name: time for time, name in enumerate(graph.postorder(graph))}
    return {edge for edge in edges if finished[edge.target] >= finished[edge.source]}
