"""The picture of a graph that has a mass of orderings."""

from mapper.view.draw import graph
from tests.support import mapped


def test_orderings_that_graphviz_is_spared_are_drawn_all_the_same(monkeypatch):
    result = mapped("void kernel(int n, int *a) { for (int i = 0; i < n; i++) a[a[i]] = i; }", unroll=2)
    routed = result.picture("graph").svg
    monkeypatch.setattr(graph, "_worth_routing", lambda ops, edges: [edge for edge in edges if not edge.order])
    straight = result.picture("graph").svg
    assert result.graph.orders and straight != routed
    assert straight.count("<path") == routed.count("<path")
