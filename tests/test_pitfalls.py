"""The faults that users of other CGRA mappers meet, one test for each kind."""

import pytest

import mapper
from mapper.ir.mapping import Stay, Tile
from mapper.ir.program import MOVES
from tests.support import array, built, checked_run, dot, example, mapped

both_levels = pytest.mark.parametrize("level", [0, 1])

CHAIN = dot("load " + "add " * 12 + "store", " ".join(f"{n}>{n + 1}" for n in range(13)) + " 0>13")


def run(text, *args, level=1, **options):
    return checked_run(mapped(text, target="zeonica", opt_level=level, time_limit=10, **options), *args)


def test_a_waiting_value_keeps_its_register_or_pays_for_a_move():
    result = mapped(dot("phi phi", "0>1@1 1>0@1"), "1x1", "dot")
    copies = [i for _, i in result.program.instructions() if i.opcode in MOVES]
    assert (result.ii, result.status, [copy.targets[0][0] for copy in copies]) == (3, "optimal", ["$"])
    result = mapped(dot("add", "0>0@2"), array(2, 1), "dot", free_tiles=[(1, 0)])
    copies = {i.sources[0][0] + i.targets[0][0] for _, i in result.program.instructions() if i.opcode in MOVES}
    assert (result.ii, result.status, copies) == (3, "optimal", {"$$"})


def test_no_value_stays_in_a_register_for_longer_than_ii():
    result = mapped(CHAIN, format="dot")
    longest = max(result.mapping.routes, key=lambda route: len(route.steps))
    assert result.mapping.places[13].time - result.mapping.places[0].time > 4 * result.ii
    assert len(longest.steps) > 2
    assert all(s.until - s.time <= result.ii for r in result.mapping.routes for s in r.steps if isinstance(s, Stay))


def test_what_maps_on_2x4_is_emitted():
    result = example("fir", array(4, 2), target="zeonica", time_limit=20)
    assert "instructions.yaml" in result.files
    assert checked_run(result, [2] * 64, range(64)).value == 4032


@both_levels
def test_folded_bases_keep_two_arrays_apart(level):
    text = "void kernel(int *a, int *b) { for (int i = 0; i < 3; i++) { a[i] = i; b[i] = -i; } }"
    assert run(text, [9] * 3, [9] * 3, level=level).arrays == {0: [0, 1, 2], 1: [0, -1, -2]}


@both_levels
def test_a_constant_keeps_its_side_and_a_second_one_gets_an_op(level):
    outcome = run("int kernel(int *a, int x) { *a = 7; return 5 - x; }", [0], 2, level=level)
    assert (outcome.value, outcome.arrays[0]) == (3, [7])


@both_levels
def test_an_op_on_constants_runs_only_when_its_block_does(level):
    text = "void kernel(int n, int *a, int *b) { *a = 1; for (int i = 0; i < n; i++) { *a += 2; if (i == 9) *b = 4; } }"
    assert run(text, 3, [0], [0], level=level).arrays == {1: [7], 2: [0]}


@both_levels
def test_a_return_block_may_compute_and_store(level):
    text = "void kernel(int n, int *a) { int s = 0; for (int i = 0; i < n; i++) s += i; *a = s * 3; }"
    assert run(text, 4, [0], level=level).arrays[1] == [18]


@both_levels
def test_a_branch_on_a_condition_from_outside_the_loop(level):
    text = "void kernel(int *a, int *b) { int c = *b > 2; for (int i = 0; i < 3; i++) if (c) a[i] = 1; else b[i] = 8; }"
    assert run(text, [0] * 3, [0] * 3, level=level).arrays == {0: [0] * 3, 1: [8] * 3}


def test_xor_shifts_abs_min_max_and_switch():
    text = """int kernel(int a, int b) { switch (a & 3) { case 0: return a ^ b; case 1: return (a
        >> 2) + ((unsigned)a >> 28);
        case 2: return __builtin_abs(a); default: return __builtin_elementwise_min(a, b) -
        __builtin_elementwise_max(a, b); } }"""
    result = mapped(text, target="zeonica", time_limit=20)
    assert [checked_run(result, a, 5).value for a in (4, -7, -6, -1)] == [1, 13, 6, -6]


@both_levels
def test_the_return_follows_the_last_store(level):
    text = "void kernel(int *a) { for (int i = 0; i < 5; i++) a[i] = a[i] * a[i] * 3 + 1; }"
    result = mapped(text, target="zeonica", opt_level=level, time_limit=20)
    assert any(result.graph.by_id[order.after].opcode == "return_void" for order in result.graph.orders)
    assert checked_run(result, [0, 1, 2, 3, 4]).arrays[0] == [1, 4, 13, 28, 49]


@both_levels
def test_a_load_does_not_overtake_a_store(level):
    text = "void kernel(int *bin, int *q) { for (int i = 0; i < 4; i++) { q[i] = 0; q[bin[i]] += 5; } }"
    assert run(text, [0, 0, 2, 2], [1] * 4, level=level).arrays[1] == [10, 0, 10, 0]


def test_strides_and_byte_offsets_are_applied():
    text = """define i32 @kernel(ptr %a, i64 %i) {
      %row = getelementptr [3 x i32], ptr %a, i64 %i, i64 1
      %next = getelementptr i8, ptr %row, i64 4
      %v = load i32, ptr %next
      ret i32 %v
    }"""
    assert run(text, [[0, 1, 2], [3, 4, 5]], 1, format="ll").value == 5


@both_levels
def test_loops_that_run_zero_times(level):
    text = (
        "int kernel(int n, int m) { int s = 1; for (int i = 0; i < n; i++) { s *= 2; for (int j = 0; j < "
        "m; j++) s++; } return s; }"
    )
    result = mapped(text, target="zeonica", opt_level=level, unroll=1, time_limit=20)
    assert [checked_run(result, n, m).value for n, m in ((0, 3), (-1, 3), (3, 0), (2, 1))] == [1, 1, 8, 7]


@both_levels
def test_a_divisor_that_is_zero_on_a_dead_path(level):
    text = "int kernel(int *a) { int s = 0; for (int i = 0; i < 4; i++) if (a[i]) s += 12 / a[i]; return s; }"
    assert run(text, [3, 0, -4, 0], level=level).value == 1


def test_a_signed_comparison_of_negative_numbers():
    result = mapped("int kernel(int a, int b) { return (a < b) + 2 * (a > b); }", target="zeonica")
    assert [checked_run(result, a, b).value for a, b in ((-1, 1), (1, -1), (-2, -2))] == [1, 2, 0]


def test_ops_and_moves_sit_out_the_prologue():
    result = mapped(CHAIN, format="dot")
    late = [each for _, each in result.program.instructions() if each.time >= result.ii]
    assert {each.opcode in MOVES for each in late} == {True, False}
    assert all(each.skip == each.time // result.ii for each in late)


def test_a_larger_array_is_no_worse_on_nested_branches():
    text = """void kernel(int n, int *a, int *b) { for (int i = 0; i < n; i++)
        if (a[i] > 0) { if (a[i] > 9) b[i] = 1; else b[i] = a[i]; } else { if (a[i] < -9) a[i] = 2; else b[0]++; } }"""
    assert mapped(text, "8x8", opt_level=0).ii <= mapped(text, "4x4", opt_level=0).ii


def test_the_best_mapping_so_far_comes_back_when_time_is_up(monkeypatch):
    """The time runs out the moment that there is a mapping, which for so large a graph is a roomy one."""
    found = []
    monkeypatch.setattr("mapper.support.clock.Clock.expired", property(lambda _: any(found)))
    result = example("axpy", "8x8", unroll=34, progress=lambda now: found.append(now.best_ii))
    assert (result.status, result.check()) == ("feasible", [])
    assert "the time ran out" in result.explanation.smaller[-1].reason


def test_one_tile_maps_serially_or_says_what_it_lacks():
    result = example("axpy", "1x1", unroll=1)
    assert (result.ii, checked_run(result, 2, 3, [1, 2], [5, 5]).arrays[3]) == (len(result.graph.ops), [8, 11])
    assert "register banks" in example("axpy", array(1, 1, registers=8)).explanation.obstacles[0]


def test_the_op_that_no_tile_can_run_is_named():
    result = example("fir", array(without=["mul"]))
    assert result.status == "infeasible"
    assert "(mul, line 5): none has the unit class 'mul'" in result.explanation.obstacles[0]


def test_routes_go_round_a_missing_tile():
    arch = array(3, 2, tile_overrides=[{"tile_x": 1, "tile_y": 0, "existence": False}])
    result = mapped(dot("load store", "0>1"), arch, "dot", pins={0: (0, 0), 1: (2, 0)})
    assert set(result.program.tiles) == {(0, 0), (0, 1), (1, 1), (2, 1), (2, 0)}


def test_an_override_inherits_its_registers_and_a_misspelt_key_is_named():
    assert (
        built(array(tile_overrides=[{"tile_x": 0, "tile_y": 0, "fu_types": ["mem"]}])).tiles[Tile(0, 0)].registers == 32
    )
    with pytest.raises(mapper.InputError, match=r"num_regsters: unknown key; did you mean 'num_registers'"):
        built(array(tile_overrides=[{"tile_x": 0, "tile_y": 0, "num_regsters": 8}]))


def test_the_bound_that_exceeds_the_control_memory_is_named():
    result = example("histogram", array(depth=2))
    assert result.status == "infeasible"
    assert "ctrl_mem_items is 2, but the lower bound (RecMII) is 3" in result.explanation.obstacles[0]


def test_the_cycle_or_the_resource_that_sets_the_bound_is_shown():
    text = "void kernel(int n, int *a, int *b, int *c) {\n for (int i = 0; i < n; i++)\n c[i] = a[i] * b[i];\n}"
    plain = mapped(text, opt_level=0)
    assert [(op.opcode, op.line) for op in plain.explanation.cycle][1:] == [
        ("icmp_slt", 2),
        ("grant_predicate", 3),
        ("add", 2),
    ]
    assert "a recurrence of 4 cycles per iteration (lines 2, 3)" in plain.summary()
    one_port = array(without=["mem", "mem_indexed"], tile_overrides=[{"tile_x": 1, "tile_y": 1, "fu_types": ["mem"]}])
    assert "bound: 3 ops of class mem on 1 tile" in mapped(text, one_port, unroll=1).summary()
