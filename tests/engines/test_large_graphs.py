"""CP-SAT maps graphs that take nearly every slot: by binding, large-neighbourhood search and routing."""

from collections import Counter
from itertools import pairwise

import pytest

from mapper.codegen.emit import emit
from mapper.cpsat.assignment import AssignmentModel, Option
from mapper.cpsat.binding import bind
from mapper.cpsat.large import LargeGraph
from mapper.cpsat.neighbourhoods import Neighbourhoods
from mapper.cpsat.tolls import PLAIN, Tolls
from mapper.ir.answer import Unknown
from mapper.ir.constraints import Constraints
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.machine.solution import Placement
from mapper.search.engines import ENGINES
from mapper.search.question import Question
from mapper.support.clock import Clock
from mapper.targets import TARGETS
from mapper.verify.check import violations
from tests.support import array, built, checked_run, code_of, dot, mapped

SCALE = "void scale(int n, int *restrict a, int *restrict b) { for (int i = 0; i < n; i++) b[i] = 3 * a[i] + b[i]; }"


def problem_of(opcodes, edges, arch):
    return Problem(code_of(dot(opcodes, edges), "dot"), ResourceGraph(built(arch)))


def lanes(count, opcodes, arch):
    """Give a tiled graph: one op feeds some chains."""
    size, edges = len(opcodes.split()), []
    for first in range(1, 1 + count * size, size):
        edges += [f"{a}>{b}" for a, b in pairwise([0, *range(first, first + size)])]
    return problem_of("add " + f"{opcodes} " * count, " ".join(edges), arch)


def memory_on_the_left(columns, rows, **more):
    tiles = [{"tile_x": 0, "tile_y": y, "fu_types": ["mem", "add", "mul"]} for y in range(rows)]
    return array(columns, rows, without=["mem", "mem_indexed"], tile_overrides=tiles, **more)


def assert_right(problem, mapping):
    machine, target = problem.resources.array, TARGETS["neura"]
    program = emit(problem.graph, machine, mapping, target.spell)
    assert violations(program, problem.graph, machine, target, Constraints()) == []


def length_of(mapping):
    return max(place.time for place in mapping.places.values()) + 1


def test_binding_keeps_each_chain_on_one_tile():
    chains = " ".join(f"{op}>{op + 4}" for op in range(12))
    tiles = bind(problem_of("add " * 16, chains, array(2, 2)), 4, 0, Clock())
    assert sorted(tiles[:4]) == [0, 1, 2, 3]
    assert tiles == tiles[:4] * 4


def test_binding_keeps_room_for_the_ops_that_few_tiles_can_run():
    problem = problem_of("add " * 12 + "load " * 4, "0>12 1>13 2>14 3>15", memory_on_the_left(4, 1))
    tiles = bind(problem, 4, 0, Clock())
    assert tiles[12:] == [0] * 4
    assert set(Counter(tiles).values()) == {4}
    assert bind(problem, 3, 0, Clock()) is None


def test_an_assignment_is_the_cheapest_in_which_no_two_ops_share_a_slot():
    model = AssignmentModel(problem_of("add add", "", array(1, 1)), 2, Clock())
    options = {0: [Option(0, 0, 0), Option(0, 1, 1)], 1: [Option(0, 2, 0), Option(0, 3, 5)]}
    assert model.solve(options, {}) == {0: Option(0, 1, 1), 1: Option(0, 2, 0)}
    assert model.solve({0: [Option(0, 0, 0)], 1: [Option(0, 2, 0)]}, {}) is None


def test_only_a_crowded_link_gets_a_toll():
    tolls = Tolls(problem_of("add " * 8, "0>4 1>5 2>6 3>7", array(2, 1)), 4)
    tolls.charge([0, 0, 0, 0, 1, 1, 0, 0])
    assert tolls.between[0, 1] == PLAIN
    tolls.charge([0, 0, 0, 0, 1, 1, 1, 1])
    assert tolls.between[0, 1] > tolls.between[1, 0] == PLAIN


def test_an_edge_without_a_route_gets_more_time_or_fewer_hops():
    problem = problem_of("add add", "0>1", array(3, 1))
    pinned = Problem(problem.graph, problem.resources, allowed_tiles={0: (0,), 1: (2,)})
    search = Neighbourhoods(pinned, 2, 0, Clock())
    search.aim_at(8)
    search.start_from(Placement([0, 2], [0, 2]))
    assert search.settle(0)
    search.ease([0])
    assert search.settle(10, is_cautious=True)
    assert search.placement.time[1] - search.placement.time[0] > 2


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_that_takes_every_slot_is_mapped(seed):
    problem = lanes(14, "add load mul add mul add store", memory_on_the_left(3, 3))
    assert len(problem.ops) == 9 * 11
    assert_right(problem, LargeGraph(problem, 11, 0, seed, Clock()).find())


def test_slow_ops_get_all_their_slots():
    problem = lanes(8, "add mul add", array(3, 2, op_latency={"mul": {"cycles": 3, "pipelined": False}}))
    assert_right(problem, LargeGraph(problem, 8, 0, 0, Clock()).find())


def test_with_one_bank_a_second_operand_comes_over_a_link():
    tree = " ".join(f"{op}>{16 + op // 2}" for op in range(30))
    problem = problem_of("add " * 31, tree, array(3, 3, registers=8))
    assert_right(problem, LargeGraph(problem, 5, 0, 0, Clock()).find())


def test_an_iteration_is_shortened_from_a_known_mapping():
    problem = lanes(8, "add mul add mul", array(3, 3))
    first = LargeGraph(problem, 12, 0, 0, Clock()).find()
    shorter = LargeGraph(problem, 12, 1, 0, Clock()).shorten(first, 5)
    assert_right(problem, shorter)
    assert length_of(shorter) < length_of(first)


def test_the_engine_stops_trying_to_improve_but_not_to_find_a_first_mapping():
    problem, clock = lanes(8, "add mul add mul", array(3, 3)), Clock()
    assert ENGINES["cpsat"].find(Question(problem, 4, effort=2, turn=2, seed=0, improves=True), clock) == Unknown()
    assert clock.work == 0
    assert_right(problem, ENGINES["cpsat"].find(Question(problem, 4, effort=2, turn=2, seed=0), clock).mapping)


@pytest.mark.parametrize("target", ["neura", "zeonica"])
def test_an_unrolled_kernel_gets_its_least_ii_from_cpsat_alone(target):
    result = mapped(SCALE, array(3, 3), engine="cpsat", unroll=6, target=target)
    assert (result.status, result.explanation.engine) == ("optimal", "cpsat")
    assert "large-neighbourhood search" in result.explanation.method
    a, b = list(range(11)), [7] * 11
    assert list(checked_run(result, 11, a, b).arrays[2]) == [3 * x + 7 for x in a]
