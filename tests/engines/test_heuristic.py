"""The steps of the heuristic, each on a graph whose good placement is known."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from mapper.heuristic.attempt import Attempt
from mapper.heuristic.cache import HEURISTIC
from mapper.heuristic.floorplanning import Floorplanner
from mapper.heuristic.tables import draft_of
from mapper.heuristic.tuning import TUNING
from mapper.ir.mapping import Tile
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.support.clock import Clock
from tests.support import array, built, code_of, dot, example, link, mapped


def problem_of(text, arch):
    return Problem(code_of(text, "dot"), ResourceGraph(built(arch)))


def product(side, depth):
    """Give a matrix product's graph. Its first side * side * depth ops are the chains of sums, one after another."""
    sums, edges = side * side * depth, []
    for op in range(sums):
        row, column, k = op // depth // side, op // depth % side, op % depth
        edges += [f"{sums + row * depth + k}>{op}", f"{sums + (side + column) * depth + k}>{op}"]
        if k:
            edges.append(f"{op - 1}>{op}")
    return dot("mul_add " * sums + "add " * (2 * side * depth), " ".join(edges))


def test_clusters_follow_the_chains_of_a_product():
    problem = problem_of(product(12, 6), array(12, 12))
    planner = Floorplanner(draft_of(problem, 9, 0), 0, lambda _: None)
    leaders = planner.plan.clusters[planner._cluster()]["leader"]
    chains = defaultdict(set)
    for op, leader in zip(problem.graph.ops, leaders, strict=True):
        if op.id < 864:
            chains[leader].add(op.id // 6)
    assert len(chains) < 2 * 144
    assert sum(len(each) == 1 for each in chains.values()) > 0.9 * len(chains)


def test_a_floorplan_saves_links(monkeypatch):
    problem = problem_of(product(8, 8), array(10, 10))

    def links():
        attempt = Attempt(problem, 12, 0, 0, Clock())
        assert attempt.place()
        return attempt.draft.wires["load"].sum()

    with_floorplan = links()
    monkeypatch.setattr("mapper.heuristic.floorplanning.TUNING", replace(TUNING, floorplanned_ops=10**6))
    assert with_floorplan < 0.85 * links()


def test_criticality_builds_up_around_a_recurrence_that_is_too_long_and_nowhere_else():
    text = dot("phi add add phi add add", "0>1 1>2 2>0@1 3>4 4>5 5>3@1")
    draft = draft_of(problem_of(text, array(8, 1)), 5, 0)
    draft.ops["tile"] = [0, 4, 7, 1, 1, 2]
    draft.ops["last"], draft.nearest[:, :, 0] = draft.ops["first"], range(8)  # No move then leads to another tile.
    HEURISTIC.call("count_loads", draft)
    HEURISTIC.call("anneal", draft, 100, 1, 0.0, 0.0)
    assert (draft.edges["criticality"][:3] > 1).all()
    assert (draft.edges["criticality"][3:] < 0.1).all()


def test_the_work_of_routing_a_broadcast_grows_slower_than_the_square_of_its_readers():
    def work(side):
        readers = side * side * 2
        text = dot("add " * (readers + 1), " ".join(f"0>{n + 1}" for n in range(readers)))
        attempt = Attempt(problem_of(text, array(side, side)), 4, 0, 0, Clock())
        assert attempt.place()
        before = attempt.clock.work
        assert attempt.route()
        return attempt.clock.work - before

    assert work(12) < 16 * work(6)


@pytest.mark.parametrize("seed", range(3))
def test_a_short_run_does_not_idle_before_its_first_op(seed):
    result = example("axpy", target="zeonica", unroll=16, engine="heuristic", seed=seed)
    assert min(place.time for place in result.mapping.places.values()) <= 1


def test_a_graph_of_thousands_of_ops_maps_near_its_bound():
    result = mapped(product(12, 12), array(16, 16), "dot", ii=16, engine="heuristic")
    assert (len(result.graph.ops), result.ii, result.check()) == (2016, 16, [])


@pytest.mark.parametrize("ops", [20, 120])
def test_an_edge_with_no_way_fails_the_placement_and_stretches_no_schedule(ops):
    arch = array(20, 1, link_overrides=[link((10, 0), (9, 0), existence=False)])
    text = dot("add " * ops, " ".join(f"{n}>{n + 1}" for n in range(ops - 1)))
    problem = replace(problem_of(text, arch), pins={0: Tile(19, 0), ops - 1: Tile(0, 0)})
    attempt = Attempt(problem, 12, 0, 0, Clock())
    assert not attempt.place()
    assert np.ptp(attempt.draft.ops["time"]) < 1000


@pytest.mark.parametrize(("last", "largest_ii"), [("add", 4), ("return_value", 16)])
def test_a_deep_chain_maps_on_a_large_array(last, largest_ii):
    text = dot("add " * 899 + last, " ".join(f"{n}>{n + 1}" for n in range(899)))
    assert mapped(text, "16x16", "dot", engine="heuristic", time_limit=20).ii <= largest_ii
