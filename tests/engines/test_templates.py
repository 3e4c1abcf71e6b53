"""Every engine takes its moves from the tile's template, as the emitted programs show."""

from dataclasses import replace
from typing import NamedTuple

import pytest

from mapper.codegen.emit import emit
from mapper.cpsat.complete.solving import decide
from mapper.ir.answer import Mapped, Refuted
from mapper.ir.constraints import Constraints
from mapper.ir.mapping import Tile
from mapper.ir.program import MOVES
from mapper.machine.array import BANK_SIZE, across
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.machine.template import STOCK_TILE, Move, Part
from mapper.search.bounds import lower_bound
from mapper.search.engines import ENGINES
from mapper.search.obstacles import lacks
from mapper.search.question import Question
from mapper.support.clock import Clock
from mapper.targets import TARGETS
from mapper.verify.check import violations
from tests.support import array, built, code_of, dot, graph_of

UNIT, LINK, BANK = Part.UNIT, Part.LINK, Part.BANK
LANES = STOCK_TILE.without(BANK, UNIT).adding(*(Move(BANK, UNIT, bank=n, operand=n) for n in range(4)))
KERNEL = "int f(int n, int *a) { int s = 0; for (int i = 0; i < n; i++) a[i + 1] = s += a[i] * a[i] - i; return s; }"


def problem_of(graph, arch, template, columns=(), times=()):
    """Give a problem whose first ops are pinned to these columns of row 0, and to these times."""
    pins = {op: Tile(x, 0) for op, x in enumerate(columns)}
    return Problem(graph, ResourceGraph(replace(built(arch), template=template)), pins, dict(enumerate(times)))


def answer_of(engine, problem, ii):
    if engine == "complete":
        return decide(problem, ii, Clock(), 60, 0)
    for seed in range(4):
        question = Question(problem, ii, effort=2, turn=seed, seed=seed)
        ENGINES[engine].prepare(question, print)
        answer = ENGINES[engine].find(question, Clock())
        if isinstance(answer, Mapped):
            break
    return answer


def moves_made(engine, problem, ii):
    """Map a problem, check its program, and give the moves in it. Each names its bank and its operand, if any."""
    answer, machine, target = answer_of(engine, problem, ii), problem.resources.array, TARGETS["neura"]
    assert isinstance(answer, Mapped)
    program = emit(problem.graph, machine, answer.mapping, target.spell)
    assert violations(program, problem.graph, machine, target, Constraints()) == []
    moves = set()
    for tile, instruction in program.instructions():
        sinks = [LINK if across(tile, name) else BANK for name in instruction.targets]
        if instruction.opcode in MOVES:
            source = LINK if across(tile, instruction.sources[0]) else BANK
            moves |= {Move(source, sink) for sink in sinks}
            continue
        moves |= {Move(UNIT, sink) for sink in sinks}
        for operand, name in enumerate(instruction.sources):
            if name.startswith("$"):
                moves.add(Move(BANK, UNIT, int(name[1:]) // BANK_SIZE, operand))
            elif across(tile, name):
                moves.add(Move(LINK, UNIT, None, operand))
    return moves


def kinds(moves):
    return {(move.source, move.sink) for move in moves}


class Case(NamedTuple):
    """A graph that needs some move at the II `stock`, and does without it at the II `reduced` and no sooner."""

    text: str
    arch: dict
    columns: tuple
    times: tuple
    stock: int
    reduced: int


def without_registers(column):
    return array(2, 1, tile_overrides=[{"tile_x": column, "tile_y": 0, "num_registers": 0}])


PAIR = dot("add add", "0>1")
RING = Case(dot("add add", "0>1 1>0@1"), array(3, 1), (0, 2), (), 4, 6)
COUNTER = Case(dot("add", "0>0@1"), array(2, 1), (0,), (), 1, 2)
CASES = {
    (UNIT, LINK): RING,
    (LINK, LINK): RING,
    (LINK, UNIT): RING,
    (UNIT, BANK): COUNTER,
    (BANK, UNIT): COUNTER,
    (LINK, BANK): Case(PAIR, without_registers(0), (0, 1), (0, 3), 2, 3),
    (BANK, LINK): Case(PAIR, without_registers(1), (0, 1), (0, 3), 2, 3),
    (BANK, BANK): Case(PAIR, array(1, 1), (0, 0), (0, 4), 3, 5),
}
each_move = pytest.mark.parametrize("move", CASES, ids=lambda move: f"{move[0].name}_to_{move[1].name}")


def test_there_is_a_case_for_every_move():
    assert CASES.keys() == kinds(STOCK_TILE.moves)


@each_move
@pytest.mark.parametrize("engine", ["heuristic", "cpsat", "complete"])
def test_no_engine_makes_a_move_that_the_template_lacks(engine, move):
    case = CASES[move]
    stock, reduced = (
        problem_of(code_of(case.text, "dot"), case.arch, template, case.columns, case.times)
        for template in (STOCK_TILE, STOCK_TILE.without(*move))
    )
    assert move in kinds(moves_made(engine, stock, case.stock))
    assert move not in kinds(moves_made(engine, reduced, case.reduced))
    assert not any(lacks(reduced)) and lower_bound(reduced).ii <= case.reduced
    too_soon = answer_of(engine, reduced, case.reduced - 1)
    assert isinstance(too_soon, Refuted) if engine == "complete" else not isinstance(too_soon, Mapped)


@each_move
@pytest.mark.parametrize("engine", ["heuristic", "cpsat"])
def test_a_kernel_maps_without_any_one_move(engine, move):
    problem = problem_of(graph_of(KERNEL, unroll=1), array(3, 3), STOCK_TILE.without(*move))
    assert move not in kinds(moves_made(engine, problem, 14))


@pytest.mark.parametrize("engine", ["heuristic", "cpsat", "complete"])
def test_a_bank_feeds_only_its_own_operand(engine):
    """On one tile, value 0 is the first operand of one op and the second of another, so it must be in two banks."""
    graph = code_of(dot("add add add add", "0>2 1>2 1>3 0>3"), "dot")
    crossed = STOCK_TILE.without(BANK, UNIT).adding(Move(BANK, UNIT, 1, 0), Move(BANK, UNIT, 0, 1))
    for template, reads in ((LANES, {(0, 0), (1, 1)}), (crossed, {(1, 0), (0, 1)})):
        moves = moves_made(engine, problem_of(graph, array(1, 1), template), 4)
        assert {(move.bank, move.operand) for move in moves if move.sink is UNIT} == reads


@pytest.mark.parametrize("engine", ["heuristic", "cpsat"])
def test_a_kernel_maps_with_a_bank_for_each_operand(engine):
    def strays(template):
        moves = moves_made(engine, problem_of(graph_of(KERNEL, unroll=1), array(3, 3), template), 10)
        return [move for move in moves if move.bank is not None and move.bank != move.operand]

    assert strays(STOCK_TILE) and not strays(LANES)


@pytest.mark.parametrize("engine", ["heuristic", "cpsat", "complete"])
def test_an_operand_that_repeats_another_gets_no_second_bank(engine):
    problem = problem_of(code_of(dot("add mul", "0>1 0>1"), "dot"), array(2, 1), LANES, (0, 0))
    moves = moves_made(engine, problem, 3)
    assert Move(LINK, UNIT, None, 1) in moves
    assert all(move.bank in (None, move.operand) for move in moves)


def test_the_recurrence_bound_counts_the_cycles_that_the_template_adds():
    template = STOCK_TILE.without(UNIT, LINK).without(BANK, UNIT)
    bounds = [lower_bound(problem_of(code_of(RING.text, "dot"), array(2, 1), each)) for each in (STOCK_TILE, template)]
    assert [bound.rec_mii for bound in bounds] == [2, 4]


def test_a_route_that_the_template_cuts_is_an_obstacle():
    template = STOCK_TILE.without(LINK, LINK).without(LINK, BANK)
    near, far = (problem_of(code_of(PAIR, "dot"), array(3, 1), template, (0, column)) for column in (1, 2))
    (obstacle,) = lacks(far)
    assert "the moves that the target's tiles can make do not lead from op 0" in obstacle.reason
    assert not any(lacks(near))


@pytest.mark.parametrize("move", [(UNIT, UNIT), (BANK, LINK, 0), (LINK, BANK, None, 0)])
def test_a_move_that_the_engines_could_not_obey_is_refused(move):
    with pytest.raises(ValueError):
        Move(*move)
