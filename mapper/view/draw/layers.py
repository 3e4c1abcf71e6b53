"""A layered layout of a large graph, in time that grows in step with it. Graphviz takes minutes over thousands of ops.

It follows Sugiyama's scheme, but leads no edge round the nodes. Each node gets a layer below its predecessors, and then
moves towards the mean of its neighbours, as far as the other nodes of its layer let it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

_SWEEPS = 4  # each goes down the layers and up again
_GAP = 7  # between two nodes of a layer

Neighbours = Mapping[int, list[int]]


def layered(sizes: Mapping[int, complex], edges: Iterable[tuple[int, int]], gap: float) -> dict[int, complex]:
    """Give the centre of each node. An edge leads down from its lower number to its higher, over at least this gap."""
    above: Neighbours = {node: [] for node in sizes}
    below: Neighbours = {node: [] for node in sizes}
    for upper, lower in map(sorted, edges):
        if upper != lower:
            above[lower].append(upper)
            below[upper].append(lower)
    layers = _layers(above, below)
    widths = {node: size.real + _GAP for node, size in sizes.items()}
    xs: dict[int, float] = {}
    for layer in layers:
        xs |= _spread(dict.fromkeys(layer, 0.0), widths)
    for _ in range(_SWEEPS):
        for sweep, neighbours in ((layers, above), (layers[::-1], below)):
            for layer in sweep:
                xs |= _spread({node: fmean(xs[x] for x in neighbours[node] or [node]) for node in layer}, widths)
    left, height = min(xs[node] - widths[node] / 2 for node in sizes), max(size.imag for size in sizes.values())
    return {
        node: complex(xs[node] - left, height / 2 + depth * (height + gap))
        for depth, layer in enumerate(layers)
        for node in layer
    }


def _layers(above: Neighbours, below: Neighbours) -> list[list[int]]:
    """Put each node as high as it can be. Then lower those that have more edges below them than above."""
    nodes, depths = sorted(above), dict[int, int]()
    for node in nodes:
        depths[node] = max((depths[other] + 1 for other in above[node]), default=0)
    for node in reversed(nodes):
        if len(below[node]) > len(above[node]):
            depths[node] = min(depths[other] for other in below[node]) - 1
    layers: dict[int, list[int]] = defaultdict(list)
    for node in nodes:
        layers[depths[node]].append(node)
    return [layers[depth] for depth in sorted(layers)]


def _spread(wanted: Mapping[int, float], widths: Mapping[int, float]) -> dict[int, float]:
    """Set the nodes of a layer near the places that they want, with no overlap.

    Each gets the mean of two places: its own if overlaps are pushed to the right, and if they are pushed to the left.
    """
    order = sorted(wanted, key=wanted.__getitem__)
    places = dict.fromkeys(order, 0.0)
    for direction in (1, -1):
        taken_to = float("-inf")
        for node in order[::direction]:
            centre = max(direction * wanted[node], taken_to + widths[node] / 2)
            taken_to = centre + widths[node] / 2
            places[node] += direction * centre / 2
    return places
