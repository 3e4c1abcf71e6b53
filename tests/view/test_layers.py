"""The layout of a graph that is too large for Graphviz."""

import random
from itertools import combinations

from mapper.view.draw import graph
from mapper.view.draw.layers import layered
from tests.support import dot, mapped


def test_edges_lead_down_and_no_nodes_overlap():
    chance = random.Random(0)
    for _ in range(30):
        sizes = {node: complex(chance.randint(20, 90), chance.choice((19, 30))) for node in range(40)}
        edges = [(chance.randrange(40), chance.randrange(40)) for _ in range(chance.randrange(80))]
        centres = layered(sizes, edges, gap=10)
        assert all(centres[min(edge)].imag < centres[max(edge)].imag for edge in edges if edge[0] != edge[1])
        assert all(centres[node].real >= size.real / 2 for node, size in sizes.items())
        for one, other in combinations(sizes, 2):
            apart, needed = centres[one] - centres[other], (sizes[one] + sizes[other]) / 2
            assert abs(apart.real) > needed.real or abs(apart.imag) > needed.imag


def test_a_large_graph_is_drawn_whole_without_graphviz(monkeypatch):
    result = mapped(dot("add mul add", "0>1 1>2 2>0@1 1>1@1"), format="dot")
    by_graphviz = result.picture("graph").svg
    monkeypatch.setattr(graph, "_MANY_OPS", 2)
    monkeypatch.setattr(graph, "AGraph", None)
    in_layers = result.picture("graph").svg
    assert all(in_layers.count(tag) == by_graphviz.count(tag) for tag in ("<path", "<rect", "<polygon"))
