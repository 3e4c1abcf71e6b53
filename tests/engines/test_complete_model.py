"""For each rule of the complete model, a case that meets it and one that breaks nothing else."""

from dataclasses import replace

import pytest

from mapper.cpsat.complete import rules
from mapper.cpsat.complete.variables import Variables
from mapper.ir.graph import Order
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.support.clock import Clock
from mapper.support.sat import solve
from tests.support import array, built, code_of, dot

PAIR, FORK, TWO = dot("add add", "0>1"), dot("add add add", "0>2 1>2"), dot("add add add add", "0>2 1>3")
ROW, ONE = array(3, 1), array(1, 1)


def has_solution(problem, ii, hops=None, for_a_program=False):
    v = Variables(problem, ii)
    rules.add_placing(v)
    lifetimes = rules.add_routing(v)
    if for_a_program:
        rules.first_iteration_finds_false(v, lifetimes)
    if hops is not None:
        v.model.add(v.hops == hops)
    answer = solve(v.model.proto, Clock(), 60, presolve=True)
    assert bool(answer) != answer.refuted
    return bool(answer)


def solves(text, arch, ii, places=(), hops=None, for_a_program=False, **changes):
    """Say whether the model has a solution, with each op on its (tile, time) if those are given."""
    resources = ResourceGraph(built(arch))
    pins = {op: resources.tiles[tile] for op, (tile, _) in enumerate(places)}
    times = {op: time for op, (_, time) in enumerate(places)}
    problem = Problem(replace(code_of(text, "dot"), **changes), resources, pins, times)
    return has_solution(problem, ii, hops, for_a_program)


def slow(columns, pipelined, **more):
    return array(columns, 1, op_latency={"mul": {"cycles": 3, "pipelined": pipelined}}, **more)


def spatial(arch):
    return arch | {"per_cgra_defaults": arch["per_cgra_defaults"] | {"mapping_mode": "spatial-only"}}


def test_each_op_runs_once_on_a_tile_that_can_run_it():
    assert solves(dot("mul", ""), ONE, 1)
    assert not solves(dot("mul", ""), array(1, 1, without=["mul"]), 1)


def test_ii_is_allowed():
    assert solves(dot("mul", ""), spatial(slow(1, False, depth=3)), 3)
    assert not solves(dot("mul", ""), spatial(slow(1, False, depth=3)), 4)
    assert not solves(dot("mul", ""), spatial(slow(1, False, depth=3)), 2)


def test_times_are_anchored():
    assert solves(PAIR, ONE, 2, [(0, 700), (0, 701)])
    assert not solves(PAIR, ONE, 2, [(0, 701), (0, 700)])


def test_one_user_per_unit():
    assert solves(dot("add add", ""), ONE, 2, [(0, 0), (0, 3)])
    assert not solves(dot("add add", ""), ONE, 2, [(0, 0), (0, 2)])


@pytest.mark.parametrize("pipelined", [True, False])
def test_a_slow_op_holds_its_unit_unless_it_is_pipelined(pipelined):
    assert solves(dot("mul add", ""), slow(1, pipelined), 4, [(0, 0), (0, 2)]) == pipelined


def test_a_move_between_registers_takes_the_unit():
    assert solves(PAIR, ONE, 3, [(0, 0), (0, 4)])
    assert not solves(dot("add add add", "0>1"), ONE, 3, [(0, 0), (0, 4), (0, 2)])


def test_operands_have_their_age():
    text = dot("add add", "0>1@2")
    assert solves(text, ONE, 2, [(0, 3), (0, 0)])
    assert not solves(text, ONE, 2, [(0, 5), (0, 0)])


@pytest.mark.parametrize(("first", "least"), [("store", 3), ("load", 2)])
def test_an_ordering_arrives_in_time(first, least):
    """A load's own result could carry its token, so a proof may ask no more. A program gets the cycle as well."""
    text, orders = dot(f"{first} store", ""), (Order(0, 1, 0),)
    assert solves(text, ROW, 4, [(0, 0), (2, least)], orders=orders)
    assert not solves(text, ROW, 4, [(0, 0), (2, least - 1)], orders=orders)
    assert solves(text, ROW, 4, [(0, 0), (2, least)], orders=orders, for_a_program=True) == (first == "store")


def test_results_are_fresh_in_the_last_cycle_of_their_op():
    arch = slow(2, True, registers=0)
    assert [solves(dot("mul add", "0>1"), arch, 3, [(0, 0), (1, t)]) for t in (2, 3, 4)] == [False, True, False]


def test_each_operand_is_delivered_through_a_port_of_its_own():
    assert solves(FORK, array(1, 1, registers=9), 3)
    assert not solves(FORK, array(1, 1, registers=8), 3)
    assert solves(dot("add add", "0>1 0>1"), array(1, 1, registers=1), 2)


def test_a_link_has_one_source_in_a_slot():
    arch = array(4, 1, registers=0)
    assert solves(TWO, arch, 2, [(0, 0), (1, 0), (3, 3), (2, 1)])
    assert not solves(TWO, arch, 2, [(0, 0), (1, 1), (3, 3), (2, 2)])


def test_a_bank_is_written_once_in_a_slot():
    places = [(0, 0), (0, 2), (0, 3), (0, 5)]
    assert solves(dot("mul add add add", "0>2 1>3"), slow(1, True, registers=9), 4, places)
    assert not solves(dot("mul add add add", "0>2 1>3"), slow(1, True, registers=8), 4, places)


def test_moves_keep_their_value_and_take_their_cycles():
    arch = array(2, 1, registers=0, link_defaults={"latency": 2})
    assert [t for t in range(1, 8) if solves(PAIR, arch, 3, [(0, 0), (1, t)])] == [2, 6]


def test_a_register_keeps_a_value_for_at_most_ii():
    assert solves(dot("add", "0>0@1"), ONE, 1)
    assert not solves(dot("add", "0>0@2"), ONE, 1)


def test_in_spatial_only_mode_a_link_has_one_user():
    places = [(0, 0), (1, 0), (3, 3), (2, 1)]
    assert solves(TWO, array(4, 1), 2, places)
    assert not solves(TWO, spatial(array(4, 1)), 2, places)


def test_lifetimes_do_not_overlap():
    places = [(0, 0), (0, 1), (0, 2), (0, 3)]
    assert solves(TWO, array(1, 1, registers=2), 4, places)
    assert not solves(TWO, array(1, 1, registers=1), 4, places)
    assert solves(TWO, array(1, 1, registers=1), 4, [(0, 0), (0, 2), (0, 1), (0, 3)])


def test_hops_are_counted_and_lead_to_a_reader():
    places = [(0, 0), (2, 2)]
    assert [hops for hops in range(5) if solves(PAIR, ROW, 2, places, hops)] == [2]


@pytest.mark.parametrize(("opcode", "possible"), [("phi_start", True), ("phi", False)])
def test_a_back_edge_that_is_read_in_the_first_iteration_comes_from_a_register(opcode, possible):
    text = dot(f"grant_once {opcode} add", "0>1 2>1@1 1>2")
    assert solves(text, ROW, 2, [(0, 0), (1, 1), (2, 2)], bare=False) == possible


def test_only_a_program_needs_a_register_of_its_own_for_such_a_back_edge():
    text, places = dot("phi add", "1>0@1 0>1"), [(0, 0), (0, 1)]
    assert solves(text, array(1, 1, registers=1), 2, places, bare=False)
    assert not solves(text, array(1, 1, registers=1), 2, places, for_a_program=True, bare=False)
    assert solves(text, array(1, 1, registers=2), 2, places, for_a_program=True, bare=False)
