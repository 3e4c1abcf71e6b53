"""Tiny instances with known answers: for each rule of the CP-SAT models, and for the search as a whole."""

from dataclasses import replace

import pytest

import mapper
from mapper.cpsat.occupancy import Occupancy
from mapper.cpsat.placing import Domain, PlacementModel
from mapper.cpsat.routing import RoutingModel
from mapper.ir.graph import Order
from mapper.ir.mapping import Mapping
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.machine.solution import STAY, Leg, Placement, Solution
from mapper.regalloc.allocate import allocate
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime, watching
from mapper.support.sat import Model
from tests.support import array, built, code_of, dot, example, link, mapped


def solves(text, arch, ii, places, routed=True, **changes):
    """Say whether the model has a solution with each op on its (tile, time)."""
    problem = Problem(replace(code_of(text, "dot"), **changes), ResourceGraph(built(arch)))
    domains = {op: Domain([tile], range(time, time + 1)) for op, (tile, time) in enumerate(places)}
    placing = PlacementModel(Model(), problem, ii, domains)
    placing.constrain(problem.edges)
    if routed:
        edges = list(range(len(problem.edges)))
        RoutingModel(placing, Occupancy(problem, ii, {}), edges, 4, edges).constrain()
    answer = placing.model.solve(Clock(), 5)
    assert bool(answer) != answer.refuted
    return bool(answer)


PAIR, FORK, TWO = dot("add add", "0>1"), dot("add add add", "0>2 1>2"), dot("add add add add", "0>2 1>3")
ROW = array(3, 1)


def test_one_op_per_slot():
    assert solves(dot("add add", ""), ROW, 2, [(0, 0), (0, 1)])
    assert not solves(dot("add add", ""), ROW, 2, [(0, 0), (0, 2)])


def test_a_slow_op_holds_its_unit_unless_it_is_pipelined():
    for pipelined in (True, False):
        arch = array(3, 1, op_latency={"mul": {"cycles": 2, "pipelined": pipelined}})
        assert solves(dot("mul add", ""), arch, 3, [(0, 0), (0, 1)]) == pipelined


@pytest.mark.parametrize("routed", [False, True])
def test_a_value_needs_a_cycle_per_hop(routed):
    assert solves(PAIR, ROW, 4, [(0, 0), (2, 2)], routed)
    assert not solves(PAIR, ROW, 4, [(0, 0), (2, 1)], routed)


def test_a_token_leaves_a_cycle_after_its_op():
    text, orders = dot("store load", ""), (Order(0, 1, 0),)
    assert solves(text, ROW, 4, [(0, 0), (0, 1)], orders=orders)
    assert solves(text, ROW, 4, [(0, 0), (1, 2)], orders=orders)
    assert not solves(text, ROW, 4, [(0, 0), (1, 1)], orders=orders)


def test_a_plain_phi_takes_its_back_edge_from_a_register():
    for opcode, possible in (("phi_start", True), ("phi", False)):
        text = dot(f"grant_once {opcode} add", "0>1 2>1@1 1>2")
        assert solves(text, ROW, 2, [(0, 0), (1, 1), (2, 2)], bare=False) == possible


def test_a_link_carries_one_value_per_slot():
    assert not solves(TWO, array(4, 1), 2, [(0, 0), (1, 1), (3, 3), (2, 2)])
    assert solves(TWO, array(4, 1), 2, [(0, 0), (1, 0), (3, 3), (2, 1)])


def test_readers_of_one_value_share_a_link():
    assert solves(dot("add add add", "0>1 0>2"), ROW, 1, [(0, 0), (1, 1), (2, 2)])


def test_a_register_holds_a_value_for_at_most_ii():
    assert solves(PAIR, array(1, 1), 3, [(0, 0), (0, 2)])
    assert not solves(PAIR, array(1, 1), 2, [(0, 0), (0, 3)])
    assert solves(PAIR, ROW, 2, [(0, 0), (0, 3)])


def test_a_move_between_registers_takes_a_free_slot_of_the_unit():
    assert solves(PAIR, array(1, 1), 3, [(0, 0), (0, 4)])
    assert not solves(dot("add add add", "0>1"), array(1, 1), 3, [(0, 0), (0, 4), (0, 2)])


def test_a_bank_is_read_once_per_cycle():
    assert solves(FORK, array(1, 1, registers=16), 3, [(0, 0), (0, 1), (0, 2)])
    assert not solves(FORK, array(1, 1, registers=8), 3, [(0, 0), (0, 1), (0, 2)])


def test_scarce_registers_are_counted():
    places = [(0, 0), (0, 1), (0, 2), (0, 3)]
    assert solves(TWO, array(1, 1, registers=2), 4, places)
    assert not solves(TWO, array(1, 1, registers=1), 4, places)


def registers(stays, count, ii=4):
    """Give the registers of two values that stay on one tile over these cycles, or None if they do not fit."""
    graph = code_of(TWO, "dot")
    problem = Problem(graph, ResourceGraph(built(array(1, 1, registers=count))))
    placement = Placement([0] * 4, [start for start, _ in stays] + [end for _, end in stays])
    paths = {number: (Leg(0, STAY, start, end, group=0),) for number, (start, end) in enumerate(stays)}
    outcome = allocate(Solution(problem, ii, placement, paths), Clock())
    return [lifetime.register for lifetime in outcome.lifetimes] if isinstance(outcome, Mapping) else None


def test_lifetimes_may_touch_but_not_overlap_on_the_circle():
    assert registers([(0, 2), (2, 4)], 1) == [0, 0]
    assert registers([(0, 2), (3, 5)], 1) is None
    assert sorted(registers([(0, 2), (3, 5)], 2)) == [0, 1]


@pytest.mark.parametrize("stays", [[(0, 1), (4, 6)], [(0, 2), (1, 2)]], ids=["writes", "reads"])
def test_accesses_in_one_slot_go_to_different_banks(stays):
    assert registers(stays, 8) is None
    assert sorted(register // 8 for register in registers(stays, 16)) == [0, 1]


def test_rec_mii_covers_cycles_of_several_back_edges_and_latencies():
    text = dot("phi add add add phi add add", "0>1 1>2 2>3 3>4@1 4>5 5>6 6>0@1")
    assert mapped(text, format="dot").explanation.rec_mii == 4
    assert mapped(text, format="dot", latencies={"add": 2}).explanation.rec_mii == 6


def test_res_mii_counts_each_unit_class():
    result = mapped(dot("load " * 15 + "add", ""), format="dot")
    assert (result.ii, result.status, result.explanation.resource.classes) == (3, "optimal", ("mem",))


def test_fan_out_on_a_critical_cycle_refutes_the_bound():
    """Six ops must all run in the cycle after a seventh, but only five tiles are that near."""
    text = dot("phi " + "add " * 6, " ".join(f"0>{n} {n}>0@1" for n in range(1, 7)))
    result = mapped(text, array(3, 3), "dot")
    assert (result.explanation.rec_mii, result.lower_bound) == (2, 3)
    assert result.explanation.smaller[-1].proved
    assert "cannot be placed close enough together" in result.explanation.bound


def test_building_a_model_stops_when_the_time_is_over():
    model = Model()
    with watching(lambda: True), pytest.raises(OutOfTime):
        [model.literal() for _ in range(2000)]


def test_a_timeout_is_not_infeasibility():
    result = example("gemm", time_limit=1e-6)
    assert (result.status, result.ii, list(result.files)) == ("timed_out", None, ["mapping.json"])
    assert not result.explanation.smaller[-1].proved


def test_the_seed_alone_decides_the_output():
    first, again, parallel, other = (
        example("axpy", seed=s, workers=w).files for s, w in ((1, 1), (1, 1), (1, 3), (2, 1))
    )
    assert first == again == parallel
    assert first["instructions.yaml"] != other["instructions.yaml"]


def test_constraints_are_obeyed():
    text = dot("load add store", "0>1 1>2")
    result = mapped(text, format="dot", pins={1: (3, 3)}, free_tiles=[(0, 3), (1, 1)], ii=3)
    assert (result.ii, result.status, result.mapping.places[1].tile) == (3, "feasible", (3, 3))
    assert not {(0, 3), (1, 1)} & set(result.program.tiles)


def test_pins_use_the_ids_of_the_graph_that_is_chosen_without_them():
    free = example("lagged_sum")
    store = next(op.id for op in free.graph.ops if op.opcode == "store")
    pinned = example("lagged_sum", pins={store: (0, 3)})
    assert (pinned.graph, pinned.mapping.places[store].tile) == (free.graph, (0, 3))


@pytest.mark.parametrize(
    ("constraints", "conflict"),
    [
        ({"pins": {0: (2, 2)}}, "op 0 (load, line 2) is pinned to tile (2,2), which lacks the unit class 'mem'"),
        ({"pins": {1: (9, 9)}}, "which the array lacks"),
        ({"pins": {1: (1, 1)}, "free_tiles": [(1, 1)]}, "which is to be kept free"),
        ({"pins": {0: (0, 0), 1: (0, 0), 2: (0, 0)}, "ii": 2}, "3 ops are pinned to tile (0,0), which runs at most 2"),
        ({"ii": 21}, "II 21 was asked for, but ctrl_mem_items is 20"),
        ({"ii": 2}, "II 2 was asked for, but the lower bound (RecMII) is 3"),
        ({"ii": 3, "pins": {0: (0, 0), 1: (3, 3)}}, "II 3 was asked for, but at that II"),
        ({"free_tiles": [(0, n) for n in range(4)] + [(n, 0) for n in range(4)]}, "every tile that can run op 0"),
    ],
)
def test_a_conflict_among_constraints_is_named(constraints, conflict):
    result = mapped(dot("load add add", "0>1 1>2 2>0@1"), format="dot", **constraints)
    assert result.status == "infeasible"
    assert conflict in result.explanation.obstacles[0]


def test_a_pin_on_an_unknown_op_is_bad_input():
    with pytest.raises(mapper.InputError, match="there is no op 7"):
        mapped(PAIR, format="dot", pins={7: (0, 0)})


def test_tiles_that_cannot_reach_each_other_are_named():
    units = [{"tile_x": 0, "tile_y": 0, "fu_types": ["mem"]}, {"tile_x": 1, "tile_y": 0, "fu_types": ["mul"]}]
    arch = array(2, 1, tile_overrides=units, link_overrides=[link((0, 0), (1, 0), existence=False)])
    (obstacle,) = mapped(dot("load mul", "0>1"), arch, "dot").explanation.obstacles
    assert "no links lead from op 0 (load, line 2) on (0,0) to op 1 (mul, line 3) on (1,0)" in obstacle


def test_spatial_only_needs_a_tile_per_op():
    assert "a tile of its own" in mapped(TWO, ROW, "dot", spatial_only=True).explanation.obstacles[0]


def test_in_spatial_only_mode_a_slow_op_still_sets_the_bound():
    result = mapped(PAIR, ROW, "dot", spatial_only=True, latencies={"add": 3})
    assert (result.ii, result.status) == (3, "optimal")
