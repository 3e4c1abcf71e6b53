"""The walks over a directed graph give what NetworkX gives, in the same order where that matters."""

import random

import networkx as nx
import pytest

from mapper.support.digraph import Digraph


def as_sets(components):
    return set(map(frozenset, components))


@pytest.mark.parametrize("has_cycles", [False, True])
def test_each_walk_agrees_with_networkx(has_cycles):
    chance = random.Random(0)
    for _ in range(300):
        nodes = range(chance.randint(1, 12))
        edges = [(chance.choice(nodes), chance.choice(nodes)) for _ in range(chance.randint(0, 2 * len(nodes)))]
        if not has_cycles:
            rank = chance.sample(nodes, len(nodes))
            edges = [(source, target) for source, target in edges if rank[source] < rank[target]]
        ours, theirs = Digraph(nodes, edges), nx.DiGraph()
        theirs.add_nodes_from(nodes)
        theirs.add_edges_from(edges)
        assert ours.postorder(ours) == list(nx.dfs_postorder_nodes(theirs))
        assert ours.postorder([0]) == list(nx.dfs_postorder_nodes(theirs, 0))
        assert ours.reachable([0], avoiding=[1]) == {0, *nx.descendants(nx.restricted_view(theirs, [1], []), 0)}
        assert as_sets(ours.components()) == as_sets(nx.weakly_connected_components(theirs))
        assert as_sets(ours.strong_components()) == as_sets(nx.strongly_connected_components(theirs))
        dominators = [pair for pair in nx.immediate_dominators(theirs, 0).items() if pair[0] != 0]
        assert list(ours.immediate_dominators(0).items()) == dominators
        if nx.is_directed_acyclic_graph(theirs):
            assert (ours.cycle(), ours.topological_order()) == ([], list(nx.lexicographical_topological_sort(theirs)))
        else:
            assert ours.cycle() == [source for source, _ in nx.find_cycle(theirs)]
