"""Scheduling for Zeonica's timing, and for memory in banks."""

from dataclasses import replace

import pytest

import mapper
from mapper.codegen.emit import emit
from mapper.ir.answer import Mapped, Refuted
from mapper.ir.graph import Reservation
from mapper.ir.mapping import Tile
from mapper.ir.program import Group, Instruction, Program
from mapper.machine.bank_model import slow_banks
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.search.bounds import lower_bound
from mapper.search.engines import CpSat, Heuristic
from mapper.search.question import Question
from mapper.support.clock import Clock
from mapper.targets import TARGETS
from mapper.verify.stalls import stalls
from tests.support import array, built, code_of, dot, example, graph_of, interpret, mapped, opcodes

NUMBERS = list(range(1, 65))
COPY = "void kernel(int *a, int *b) { for (int i = 0; i < 64; i++) b[i] = a[i] + 1; }"


def banked(banks, latency, *size, interleave=4, **more):
    device = {
        "shared_memory_banks": banks,
        "shared_memory_base_latency": latency,
        "shared_memory_bank_interleave_bytes": interleave,
    }
    return array(*size, simulator={"device": device}, **more)


def timed(result, *args, **more):
    run = result.run(*args, timing="both", native=False, **more)
    assert run.differences == ()
    return run


def reserved_graph(ops, edges, *reservations):
    return replace(code_of(dot(ops, edges), "dot"), reservations=reservations)


@pytest.mark.parametrize("engine", ["heuristic", "cpsat"])
@pytest.mark.parametrize("latencies", [{}, {"add": 3}, {"load": 3}], ids=str)
def test_a_schedule_for_zeonica_takes_no_more_cycles_there(engine, latencies):
    result = mapped(COPY, array(3, 3), target="zeonica", engine=engine, unroll=1, latencies=latencies, time_limit=10)
    run = timed(result, NUMBERS, [0] * 64)
    assert run.arrays[1] == [n + 1 for n in NUMBERS]
    assert run.zeonica_cycles <= run.cycles == result.cycles.value


def test_a_schedule_that_reserves_the_whole_latency_does_not_stall():
    result = mapped(COPY, banked(4096, 5, 3, 3), target="zeonica", unroll=1, time_limit=5)
    run = timed(result, NUMBERS, [0] * 64)
    assert (result.ii, result.graph.scheduled_latency) == (6, None)
    assert run.zeonica_cycles <= run.cycles


@pytest.mark.long
def test_an_iteration_too_large_for_the_control_memory_stalls_in_step():
    slow = banked(4, 5, depth=12)
    known, blind = (mapped(COPY, arch, target="zeonica", unroll=8, time_limit=10) for arch in (slow, array(depth=12)))
    cycles = timed(known, NUMBERS, [0] * 64).zeonica_cycles
    assert known.graph.scheduled_latency < 5 and any("stalls" in note for note in known.notes)
    assert 128 * 5 / 4 <= cycles < timed(blind, NUMBERS, [0] * 64, arch_spec=slow).zeonica_cycles
    assert known.cycles.value == pytest.approx(cycles, rel=0.15) and not known.cycles.is_exact
    assert cycles <= 1.15 * 128 * 5 / 4
    # The search keeps the best of all its attempts. The first have the accesses on as many tiles as there are banks.
    resources = ResourceGraph(built(slow).with_scheduled_latency(known.graph.scheduled_latency))
    question = Question(Problem(known.graph, resources), ii=10, effort=3, turn=0, seed=0)
    first = Heuristic().find(question, Clock()).mapping
    assert len({first.places[each.op].tile for each in known.graph.reservations}) == 4


def test_the_scheduled_latency_is_stored_with_a_result(tmp_path):
    result = mapped(COPY, banked(2, 8, 3, 3, depth=8), target="zeonica", unroll=2, time_limit=5)
    result.save(tmp_path)
    assert result.graph.scheduled_latency and mapper.load(tmp_path).graph == result.graph
    assert mapper.load(tmp_path).check() == []


def test_on_slow_banks_a_word_that_a_loop_leaves_alone_is_loaded_once():
    text = "void kernel(int *a, int *k, int *b) { for (int i = 0; i < 64; i++) b[i] = a[i] * k[0]; }"
    run = timed(mapped(text, banked(1, 4, 3, 3), target="zeonica", unroll=1, time_limit=5), NUMBERS, [3], [0] * 64)
    assert (run.fired["load"], run.arrays[2]) == (65, [3 * n for n in NUMBERS])


def test_an_ii_too_small_for_reservations_is_still_mapped_and_said_to_stall():
    result = mapped(dot("load add", "0>1"), banked(64, 1, 2, 2), format="dot", ii=1)
    assert result.ii == 1 and any("stall" in note for note in result.notes)


def test_a_bound_that_rests_on_reservations_says_so():
    free, reserved = (mapped(dot("load add", "0>1"), arch, format="dot") for arch in (array(2, 2), banked(64, 1, 2, 2)))
    assert (free.ii, free.status, reserved.ii, reserved.status) == (1, "optimal", 2, "optimal")
    assert reserved.explanation.bound.startswith("for schedules in which no access stalls")
    assert "for schedules" not in free.explanation.bound
    assert "for schedules" not in example("crc32", target="zeonica", unroll=1).explanation.bound


@pytest.mark.parametrize(
    ("banks", "offsets", "step", "ii", "reason"),
    [
        (2, (0, 1, 2, 3), 4, 6, "4 accesses of 3 cycles on 2 banks"),
        (4, (0, 4, 8, 12), 16, 12, "4 accesses of 3 cycles whose addresses keep to 1 bank"),
        (8, (0, 1, 2, 3), 4, 4, "4 accesses of 3 cycles on 4 tiles"),
    ],
)
def test_the_bound_counts_the_banks(banks, offsets, step, ii, reason):
    graph = reserved_graph("load " * 4, "", *(Reservation(n, 0, offset, step) for n, offset in enumerate(offsets)))
    problem = Problem(graph, ResourceGraph(built(banked(banks, 3, 2, 2))))
    bound = lower_bound(problem)
    assert bound.ii == ii and bound.refutation(problem).reason.startswith(reason)


@pytest.mark.parametrize(
    ("edges", "arch", "least"),
    [
        ("0>1 1>0@1", banked(1, 3, 1, 1), 4),  # the load, two idle slots, and the add
        ("0>1 1>0@1", banked(1, 1, 1, 1), 2),
        ("", banked(1, 2, 2, 1), 3),  # alone on its tile, the load is in the last group
    ],
)
def test_the_complete_model_reserves_exactly_the_slots_that_the_checker_asks_for(edges, arch, least):
    graph, machine = reserved_graph("load add", edges, Reservation(0, 0)), built(arch)
    problem = Problem(graph, ResourceGraph(machine))
    below, at = (CpSat().decide(Question(problem, ii, 3, 1, 0), Clock()) for ii in (least - 1, least))
    assert isinstance(below, Refuted) and isinstance(at, Mapped)
    assert not list(stalls(emit(graph, machine, at.mapping, TARGETS["neura"].spell), graph, machine))


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ([(0, 0, 0, "$0"), (1, 1, 0, "$0"), (2, 2, 2, "$0"), (3, 3, 0, "$0")], None),
        ([(0, 0, 0, "EAST")], "leave for EAST too late"),
        ([(0, 0, 0, "$0"), (9, 0, 1, "$1")], "the next group comes after 1"),
        ([(0, 0, 4, "$0"), (9, 0, 0, "$1")], "last group"),
        ([(0, 0, 0, "$0"), (2, 1, 1, "$0")], "ops 0 and 2 need one bank in slot 1"),
        ([(0, 0, 0, "$0"), (1, 1, 6, "$0")], "ops 0 and 1 need one bank in slot 0"),  # an iteration and a word apart
        ([(0, 0, 0, "$0"), (1, 1, 0, "$0"), (4, 2, 1, "$0")], "3 accesses are under way in slot 1"),
        ([(3, 0, 0, "$0"), (9, 0, 0, "EAST")], "leave for EAST too late"),
        ([(3, 0, 0, "$0"), (9, 0, 2, "$1")], "holds the tile for 3 cycles"),
    ],
)
def test_the_checker_refuses_a_program_that_would_stall(rows, fault):
    """Each row is an op's id, its column, its time and its target. Op 9 is a move."""
    reservations = (*(Reservation(n, 0, n, 1) for n in range(3)), Reservation(3, 3), Reservation(4, 4))
    graph, tiles = reserved_graph("load load load mul load", "", *reservations), {}
    for id, x, time, target in rows:
        opcode = "DATA_MOV" if id == 9 else graph.by_id[id].opcode.upper()
        each = Instruction(opcode, id, time, time // 6, ("$2",), (target,))
        tiles.setdefault(Tile(x, 0), {}).setdefault(time % 6, []).append(each)
    groups = {tile: tuple(Group(n, tuple(own[n])) for n in sorted(own)) for tile, own in tiles.items()}
    found = list(stalls(Program(4, 1, 6, groups), graph, built(banked(2, 2, 4, 1, op_latency={"mul": 3}))))
    assert any(fault in each for each in found) if fault else not found


@pytest.mark.parametrize(
    ("words", "step", "interleave", "excess", "crowd"),
    [
        ((0, 1, 2, 3), 4, 4, 0, 1),
        ((0, 32, 64, 96), 1, 4, 3, 1),  # a column, which moves round the banks
        ((0, 32, 64, 96), 4, 4, 3, 4),
        ((0, 1, 2, 3), 16, 16, 3, 4),
        ((0, 4, 8, 12), 16, 16, 0, 1),
    ],
)
def test_how_evenly_a_stream_uses_the_banks(words, step, interleave, excess, crowd):
    stream = slow_banks(built(banked(4, 5, interleave=interleave))).stream(words, step)
    assert (stream.excess, stream.crowd) == (excess, crowd)


@pytest.mark.parametrize(("test", "loads"), [("gap > 0", 1), ("gap > -1", 2)])
def test_a_word_is_not_loaded_again_after_a_store_that_a_guard_keeps_off_it(test, loads):
    body = "{ a[i + gap] = a[i] + 1; a[i] *= 3; }"
    text = f"void kernel(int gap, int *a) {{ if ({test}) for (int i = 0; i < 200; i += 2) {body} }}"
    graph = graph_of(text, unroll=1)
    assert opcodes(graph).count("load") == loads
    assert interpret(graph, [2 - loads, 0], [5] * 201)[1][:2] == ([15, 6] if loads == 1 else [18, 5])
