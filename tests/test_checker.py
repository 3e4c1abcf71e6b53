"""Each rule of the checker, with a program that it must refuse."""

import random
from dataclasses import replace

import pytest

import mapper
from mapper.codegen.text import instructions_yaml
from mapper.ir.constraints import Constraints
from mapper.ir.graph import Graph, Order
from mapper.ir.mapping import Tile
from mapper.ir.ops import Arg, Const, Op, Ref, Signature
from mapper.ir.program import Group, Instruction, Program
from mapper.targets import TARGETS
from mapper.verify import check, flow
from mapper.verify.check import violations
from mapper.verify.reader import read_program
from tests import stepping_checker
from tests.support import array, built, dot, example, link, long, mapped
from tools import mutate

II = 6


def op(id, opcode, *operands):
    refs = (Ref(x, "i32") if isinstance(x, int) else x for x in operands)
    return Op(id, opcode, tuple(refs), "" if opcode == "store" else "i32")


GRAPH = Graph(
    Signature("g"),
    (op(0, "constant", Const(7, "i32")), op(1, "constant", Arg(0, "i32")), op(2, "store", 0, 1), op(3, "load", 1)),
    (Order(2, 3, 0),),
)

# A line per instruction: tile, time, opcode, id, sources, targets.
RIGHT = """
0 0 CONSTANT 0 #7 $8
0 1 CONSTANT 1 arg0 $0,EAST
0 4 STORE 2 $8,$0 -
0 5 DATA_MOV 10 $0 EAST
1 2 DATA_MOV 11 WEST $0
1 6 DATA_MOV 12 WEST -
1 6 LOAD 3 $0 -
"""


def program(text, ii=II, columns=2):
    slots = {}
    for line in text.strip().splitlines():
        x, time, opcode, id, *sides = line.split()
        sources, targets = (tuple(side.split(",")) if side != "-" else () for side in sides)
        each = Instruction(opcode, int(id), int(time), int(time) // ii, sources, targets)
        slots.setdefault(Tile(int(x), 0), {}).setdefault(int(time) % ii, []).append(each)
    tiles = {tile: tuple(Group(slot, tuple(own[slot])) for slot in sorted(own)) for tile, own in slots.items()}
    return Program(columns, 1, ii, tiles)


def faults(subject=RIGHT, graph=GRAPH, arch=None, target="zeonica", **constraints):
    subject = program(subject) if isinstance(subject, str) else subject
    return "\n".join(
        violations(subject, graph, built(arch or array(2, 1)), TARGETS[target], Constraints(**constraints))
    )


def test_a_right_program_passes():
    assert faults() == ""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (
            "STORE 2 $8,$0",
            "STORE 2 $0,$8",
            "reads op 1 of iteration 0 from $0, but its operand 0 is op 0 of iteration 0",
        ),
        ("#7", "#8", "has #8 as operand 0"),
        ("#7", "#7.000000", "has #7.000000 as operand 0"),
        ("arg0", "arg1", "has arg1 as operand 0"),
        ("LOAD 3", "NOT 3", "is spelt NOT"),
        ("LOAD 3", "JUMP 3", "is not an opcode"),
        ("LOAD 3 $0", "LOAD 3 $0,$8", "has 2 sources instead of 1"),
        ("LOAD 3", "LOAD 4", "op 3 (load) stands 0 times"),
        ("LOAD 3", "LOAD 4", "LOAD 4 is not in the graph"),
        ("DATA_MOV 10", "DATA_MOV 2", "two instructions have one id"),
        ("$8,$0 -", "#7,arg0 -", "has two immediates"),
        ("$8,$0 -", "$8,$0 $16", "has a destination but no result"),
        ("0 1 CONSTANT", "0 0 CONSTANT", "two ops need the function unit in slot 0"),
        ("1 2 DATA_MOV 11 WEST $0", "1 2 DATA_MOV 11 WEST $1\n1 6 DATA_MOV 13 $1 $0", "two ops need the function unit"),
        ("$8", "$1", "$0 and $1 share a bank, and are both read in slot 4"),
        ("$0,EAST", "$0,$1,EAST", "$0 and $1 share a bank, and are both written in slot 1"),
        ("$8", "$32", "which the tile lacks"),
        ("$0,EAST", "$0,EAST,NORTH", "writes NORTH, where there is no link"),
        ("$0,EAST", "$0,EAST,#3", "neither a register nor a port"),
        ("0 5 DATA_MOV 10", "0 1 DATA_MOV 10", "two instructions write EAST in slot 1"),
        ("1 6 DATA_MOV 12 WEST -\n", "", "nothing reads the token from (0,0) to (1,0)"),
        ("0 5 DATA_MOV 10 $0 EAST\n", "", "waits for a token from (0,0) that was not sent"),
        ("0 5 DATA_MOV", "0 11 DATA_MOV", "waits for a token"),
        ("1 6 LOAD", "1 9 LOAD", "reads op 1 of iteration 1 from $0, but its operand 0 is op 1 of iteration 0"),
        ("1 6 LOAD", "1 5 LOAD", "nothing makes op 3 (load) of iteration 0 wait for op 2 (store) of iteration 0"),
        ("DATA_MOV 10 $0", "DATA_MOV 10 arg7", "reads arg7, which has no value"),
        ("DATA_MOV 10 $0", "DATA_MOV 10 #1.5", "reads #1.5, which has no value"),
        ("1 6 LOAD", "2 6 LOAD", "tile (2,0) does not exist"),
    ],
)
def test_a_corrupted_program_is_refused(old, new, fault):
    assert old in RIGHT
    assert fault in faults(RIGHT.replace(old, new))


def test_a_value_that_wanders_through_registers_onto_a_link_destroys_another():
    graph = Graph(Signature("g"), (*GRAPH.ops[:2], op(2, "not", 0), op(3, "load", 1)))
    start = "0 0 CONSTANT 0 #7 $8\n0 1 CONSTANT 1 arg0 $0\n0 5 LOAD 3 $0 -\n1 5 NOT 2 WEST -\n"
    wander = "0 2 DATA_MOV 10 $8 $1\n0 3 DATA_MOV 11 $1 {0}\n0 4 DATA_MOV 12 {0} EAST"
    assert faults(start + wander.format("$2"), graph) == ""
    assert "op 3 (load) reads op 0 of iteration 0 from $0" in faults(start + wander.format("$0"), graph)


def test_neither_a_gap_nor_a_token_from_the_stores_own_group_orders_two_tiles():
    gap = RIGHT.replace("0 5 DATA_MOV 10 $0 EAST\n", "").replace("1 6 DATA_MOV 12 WEST -\n", "")
    too_soon = RIGHT.replace("0 5 DATA_MOV", "0 4 DATA_MOV").replace("1 6 DATA_MOV", "1 5 DATA_MOV")
    assert "nothing makes op 3" in faults(gap)
    assert "nothing makes op 3" in faults(too_soon)


def test_an_ordering_across_iterations_needs_a_token_back():
    graph = replace(GRAPH, orders=(*GRAPH.orders, Order(3, 2, 1)))
    assert "nothing makes op 2 (store) of iteration 1 wait for op 3 (load) of iteration 0" in faults(graph=graph)
    assert faults(RIGHT + "1 7 DATA_MOV 13 $0 WEST\n0 8 DATA_MOV 14 EAST -", graph) == ""


def test_a_plain_phi_must_find_its_back_edge_false_in_the_first_pass():
    graph = Graph(
        Signature("g"), (op(0, "grant_once", Const(1, "i32")), op(1, "phi", 0, Ref(2, "i32", 1)), op(2, "not", 1))
    )
    text = "0 0 GRANT_ONCE 0 #1 {}\n0 1 PHI 1 $0,$8 $16\n0 2 NOT 2 $16 $8"
    assert faults(text.format("$0"), graph) == ""
    assert "where it must find false" in faults(text.format("$0,$8"), graph)
    moved = "0 0 GRANT_ONCE 0 #1 $0\n0 2 PHI 1 $0,$8 $16\n0 3 NOT 2 $16 $8\n0 1 DATA_MOV 9 #5 $8"
    assert "reads the immediate #5 from $8 in iteration 0" in faults(moved, graph)


def test_an_immediate_that_comes_over_a_link_is_not_false_either():
    graph = Graph(Signature("g"), (op(0, "not", Ref(0, "i32", 1)),))
    text = "0 0 DATA_MOV 8 {} EAST\n1 1 DATA_MOV 9 WEST $0\n1 2 NOT 0 $0 -"
    assert "cycle 2, tile (1,0): op 0 (not) reads the immediate #5" in faults(text.format("#5"), graph)
    assert "cycle 8," in faults(text.format("$0"), graph)


def test_a_late_instruction_that_destroys_a_value_early_on_a_long_way_is_seen():
    graph = Graph(Signature("g"), (GRAPH.ops[0], op(1, "not", 0)))
    moves = "".join(f"0 {10 * n + 10} DATA_MOV {n + 2} ${n} ${n + 1}\n" for n in range(7))
    text = f"0 0 CONSTANT 0 #7 $0\n{moves}0 80 NOT 1 $7 -\n"
    assert faults(program(text, ii=11), graph) == ""
    assert "op 1 (not) reads the immediate #0" in faults(program(text + "0 133 DATA_MOV 20 #0 $0", ii=11), graph)


def test_an_ordering_may_ride_on_a_value():
    text = RIGHT.replace("$0,EAST", "$0").replace("1 2 DATA_MOV 11 WEST $0\n", "").replace("LOAD 3 $0", "LOAD 3 WEST")
    assert faults(text.replace("1 6 DATA_MOV 12 WEST -\n", "")) == ""


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("    - column: 1", "        - instructions: []\n    - column: 1", r"tile \(0,0\) has 2 entries"),
        ('"EAST"\n                      color: "RED"', '"EAST"\n                      color: "BLUE"', "two colors"),
    ],
)
def test_nothing_in_the_text_is_overlooked(old, new, fault):
    text = instructions_yaml(program(RIGHT))
    assert read_program(text) == program(RIGHT)
    with pytest.raises(mapper.InputError, match=fault) as error:
        read_program(text.replace(old, new))
    assert error.value.line


@pytest.mark.parametrize("seed", [0, 1, *long(3, 46)])
def test_a_mutant_that_passes_simulates_right(seed):
    result = mutate.good_program(seed)
    assert {mutate.outcome(result, n) for n in range(400)} == {"refused", "right"}


@pytest.mark.parametrize("seed", ["bare", 2, 5, *long(*range(6, 40))])
def test_tracing_finds_the_first_fault_that_stepping_through_the_cycles_finds(seed, monkeypatch):
    if seed == "bare":
        result = mapped(dot("add mul add sub", "0>1 1>2 2>0@2 0>3 3>3@1 1>2@3"), "2x2", "dot")
    else:
        result = mutate.good_program(seed)
    traced, verdicts = check.misdeliveries, []

    def compared(*arguments):
        ours, theirs = traced(*arguments), list(stepping_checker.misdeliveries(*arguments))
        assert ours == theirs == [] or set(ours) & set(theirs)
        verdicts.append(bool(ours))
        return ours

    monkeypatch.setattr(check, "misdeliveries", compared)
    for number in range(500):
        mutant = mutate.mutated(result, random.Random(number)).program()
        violations(mutant, result.graph, result.array, TARGETS[result.options.target], Constraints())
    assert min(verdicts.count(False), verdicts.count(True)) > 20


def test_a_long_iteration_at_a_small_ii_takes_one_trace_for_each_operand(monkeypatch):
    graph = Graph(Signature("g"), (GRAPH.ops[0], *(op(n, "not", n - 1) for n in range(1, 32))))
    text = "0 0 CONSTANT 0 #7 EAST\n" + "".join(f"{n} {n} NOT {n} WEST EAST\n" for n in range(1, 31))
    trace, traces = flow.Flow._trace, []
    monkeypatch.setattr(flow.Flow, "_trace", lambda *arguments: traces.append(arguments) or trace(*arguments))
    assert faults(program(text + "31 31 NOT 31 WEST -", ii=1, columns=32), graph, array(32, 1)) == ""
    assert len(traces) == 31


@pytest.mark.parametrize(
    ("arch", "fault"),
    [
        (array(2, 1, depth=5), "II 6 exceeds ctrl_mem_items"),
        (array(2, 2), "is for 2x1 tiles"),
        (array(2, 1, without=["mem"]), "needs the unit class 'mem'"),
        (array(2, 1, link_overrides=[link((0, 0), (1, 0), existence=False)]), "where there is no link"),
        (array(2, 1, link_defaults={"latency": 2}), "waits for a token"),
        (array(2, 1, op_latency={"constant": 2}), "two ops need the function unit in slot 1"),
        (array(2, 1, op_latency={"store": {"cycles": 2, "pipelined": True}}), "nothing makes op 3"),
        (
            {"per_cgra_defaults": {"rows": 1, "columns": 2, "mapping_mode": "spatial-only"}},
            "several ops in spatial-only",
        ),
    ],
)
def test_a_program_for_another_array_is_refused(arch, fault):
    assert fault in faults(arch=arch)


def test_groups_and_prologues_must_agree_with_times():
    right = program(RIGHT)
    first, *rest = right.tiles[Tile(0, 0)]
    shuffled = replace(right, tiles=right.tiles | {Tile(0, 0): (*rest, first)})
    early = Group(first.slot, (replace(first.instructions[0], skip=1),))
    assert "is not below II" in faults(replace(right, tiles=right.tiles | {Tile(0, 0): (first, *rest, Group(II, ()))}))
    assert "not in the order of their slots" in faults(shuffled)
    assert "disagrees with its slot" in faults(replace(right, tiles=right.tiles | {Tile(0, 0): (early, *rest)}))


def test_an_opcode_that_the_target_lacks():
    graph = replace(GRAPH, ops=(*GRAPH.ops[:3], op(3, "fneg", 1)))
    text = RIGHT.replace("LOAD", "FNEG")
    assert faults(text, graph, target="neura") == ""
    assert "zeonica cannot execute op 3" in faults(text, graph)


def test_constraints_are_checked():
    assert "was pinned to (1,0)" in faults(pins={2: Tile(1, 0)})
    assert "was to be kept free" in faults(free=frozenset({Tile(1, 0)}))
    assert "7 was asked for" in faults(ii=7)


def test_a_program_that_fails_its_check_is_withheld(monkeypatch):
    monkeypatch.setattr(
        "mapper.result.checking.instructions_yaml", lambda p: instructions_yaml(p).replace('"#1"', '"#2"')
    )
    with pytest.raises(mapper.CheckError, match="withheld"):
        example("triangle", opt_level=0)
