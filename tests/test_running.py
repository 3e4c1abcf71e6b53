from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import mapper
from mapper.codegen.text import instructions_yaml
from mapper.run.running import run_bare
from mapper.sim.inputs import example_arguments, parse_values
from tests.support import DATA, checked_run, example, long, mapped
from tests.test_checker import program


def check_example(name):
    result = example(name, target="zeonica", time_limit=8)
    for line in example_arguments(mapper.examples()[name].read_text()):
        for stalls in (None, 7):
            run = result.run(*parse_values(line), stalls=stalls)
            assert (run.matches, run.differences) == (True, ())


@pytest.mark.parametrize("name", [name if n % 4 == 1 else long(name)[0] for n, name in enumerate(mapper.examples())])
def test_every_example_is_right_on_zeonica(name, small_graphs):
    check_example(name)


@pytest.mark.parametrize("name", ["gemv", *long("stencil")])
def test_a_graph_that_fills_the_array_is_right_on_zeonica(name, large_graphs):
    """`make bench` does this for every example."""
    check_example(name)


def test_arrays_come_back_as_they_went_in():
    result = mapped("void kernel(unsigned char a[2][2], float *f) { a[1][0] += 200; f[1] *= 0.5f; }")
    given = np.array([[1, 2], [3, 4]], np.uint8)
    arrays = result.run(given, [1, 3]).arrays
    assert (arrays[0].dtype, arrays[0].tolist(), arrays[1]) == (np.uint8, [[1, 2], [203, 4]], [1.0, 1.5])
    assert given[1, 0] == 3


def test_pointers_may_be_addresses_into_a_memory():
    run = example("axpy", unroll=1).run(2, 3, 1, 3, memory=[9, 1, -2, 10, 20])
    assert list(run.memory.values()) == [9, 1, -2, 13, 14]


def test_stalls_cost_cycles_and_repeat_with_their_seed():
    result = example("triangle", unroll=1)
    lock_step, stalled, again = (result.run(30, stalls=seed).cycles for seed in (None, 3, 3))
    assert 29 * result.ii < lock_step < stalled == again


def test_stalls_expose_a_missing_ordering():
    result = mapped((DATA / "dataflow.mlir").read_text(), format="mlir", keep_graph=True)
    assert any(not result.run(3, [0] * 6, stalls=seed).matches for seed in range(20))


def test_a_wrong_program_is_told_apart_from_its_source():
    right, other = (mapped(f"int kernel(int *a) {{ *a += {n}; return {n}; }}") for n in (1, 2))
    run = replace(right, source=other.source, original=other.original).run([5])
    assert run.differences == ("it returns 1, not 2", f"word {run.words['arg0'][0]} is 6, not 7")


@pytest.mark.parametrize(
    ("args", "error", "message"),
    [
        ((1, 2), mapper.InputError, r"takes 4 arguments \(n: i32, a: i32, x: array, y: array\), but 2 were given"),
        ((1.5, 2, [1], [1]), mapper.InputError, "argument n has the type i32"),
        ((2**40, 2, [1], [1]), mapper.InputError, "does not fit"),
        ((3, 2, [1], [1]), mapper.SimulationError, "the source kernel itself fails: .* outside the memory"),
    ],
)
def test_bad_arguments(args, error, message):
    with pytest.raises(error, match=message):
        example("axpy", opt_level=0).run(*args)


def run_text(tmp_path, text, *args, **options):
    (tmp_path / "p.yaml").write_text(instructions_yaml(program(text)))
    return mapper.run_program(tmp_path / "p.yaml", *args, **options)


def test_any_instruction_yaml_runs_by_its_targets_rules(tmp_path):
    text = "0 0 CONSTANT 0 arg0 EAST\n1 1 ICMP_SLT 1 WEST,#1 $0\n1 2 RETURN_VALUE 2 $0 -"
    assert (run_text(tmp_path, text, -1).value, run_text(tmp_path, text, -1).cycles) == (1, 3)
    assert run_text(tmp_path, text, -1, target="zeonica").value == 0
    with pytest.raises(mapper.SimulationError, match="Zeonica lacks"):
        run_text(tmp_path, text.replace("ICMP_SLT", "REM"), 1, target="zeonica")


def test_a_deadlock_names_tiles_and_links(tmp_path):
    with pytest.raises(mapper.SimulationError) as caught:
        run_text(tmp_path, "0 0 NOT 0 EAST EAST\n1 0 NOT 1 WEST WEST,$0\n1 1 RETURN_VALUE 2 $0 -")
    assert "tile (0,0) waits for a token on the link (1,0) -> (0,0)" in str(caught.value)
    assert "tile (1,0) waits for a token on the link (0,0) -> (1,0)" in str(caught.value)


def test_a_program_that_never_returns_stops_at_the_limit(tmp_path):
    with pytest.raises(mapper.SimulationError, match="limit of 500 cycles"):
        run_text(tmp_path, "0 0 CONSTANT 0 #1 $0", max_cycles=500)


def test_no_array_lies_at_the_null_pointer():
    assert mapped("int kernel(int *a) { return a ? *a : -1; }").run([5]).value == 5


def test_ops_are_counted_only_under_a_true_predicate():
    result = mapped("void kernel(int n, int *a) { for (int i = 0; i < n; i++) if (a[i] > 0) a[i] = 7; }", opt_level=0)
    for stalls in (None, 1):
        fired = result.run(5, [1, -1, 2, -2, -3], stalls=stalls).fired
        assert [sum(n for name, n in fired.items() if name.startswith(kind)) for kind in ("load", "store")] == [5, 2]


def test_stalls_are_counted_by_cause(tmp_path):
    assert run_text(tmp_path, "0 2 CONSTANT 0 #1 EAST\n1 0 RETURN_VALUE 1 WEST -").stalls == {"token": 3}
    result = example("axpy", unroll=1)
    lock_step, stalled = (result.run(50, 2, [1] * 50, [1] * 50, stalls=seed) for seed in (None, 1))
    assert lock_step.stalls == {} and {"token", "memory", "pause"} <= stalled.stalls.keys()


def test_a_full_link_holds_up_its_sender(tmp_path):
    with pytest.raises(mapper.SimulationError, match=r"tile \(0,0\) waits for room on the link \(0,0\) -> \(1,0\)"):
        run_text(tmp_path, "0 0 CONSTANT 0 #1 EAST")


def test_a_fault_names_its_cycle_tile_and_op(tmp_path):
    with pytest.raises(
        mapper.SimulationError, match=r"^cycle 1, tile \(0,0\): op 4 \(load\) accesses word -3, which is"
    ):
        run_text(tmp_path, "0 1 LOAD 4 #-3 $0")


@pytest.mark.parametrize("width", [65, 128])
def test_integers_wider_than_64_bits(width):
    lines = ["%b = zext i64 %a to T", "%c = mul T %b, %b", "%d = lshr T %c, 33", "%e = trunc T %d to i64", "ret i64 %e"]
    text = "\n".join(["define i64 @kernel(i64 %a) {", *lines, "}"]).replace("T", f"i{width}")
    run = checked_run(mapped(text, format="ll"), 3**39)
    assert run.value % 2**64 == (3**78 % 2**width >> 33) % 2**64


def test_a_long_run_tells_its_progress_and_can_be_stopped_there():
    def interrupt(message):
        if "simulated" in message:
            raise KeyboardInterrupt(message)

    with pytest.raises(KeyboardInterrupt, match=r"simulated [0-9,]+ cycles"):
        run_bare(program("0 0 CONSTANT 0 #1 $0"), [], None, "neura", None, None, watch=interrupt)


def test_doubles_and_nested_arrays_from_text():
    result = mapped("double kernel(double s, double a[2][2]) { a[1][0] *= s; return a[0][1] + 1e-300; }")
    run = result.run(*parse_values("0.1 [[1, 2e-300], [3, 4]]"))
    assert (run.value, run.arrays[1]) == (2e-300 + 1e-300, [[1, 2e-300], [3 * 0.1, 4]])
    drawn, structs = parse_values("double[2][3]:0.25..0.5 u8,double[2][1]")
    assert np.shape(drawn) == (2, 3) and 0.25 <= np.min(drawn) < np.max(drawn) <= 0.5
    assert np.shape(structs) == (2, 2) and isinstance(structs[0][1], float)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1,2],[3]]", "rows of argument a differ"),
        ("[[1,2],[3,4]", "but found the end"),
        ("[" * 400 + "]" * 400, "nest"),
        ("int[9]:0.5..2", "bounds must be whole"),
        ("int[9999][9999][0]", "over the limit"),
    ],
)
def test_bad_arrays(text, cause):
    with pytest.raises(mapper.InputError, match=cause):
        with_table().run(*parse_values(text), 0)


@cache
def with_table():
    return mapped("const int t[4] = {5, 1, 9, 2}; int kernel(int *a, int i) { return t[i & 3] + a[i]; }")


def test_large_arrays_lie_clear_of_the_kernels_own_words():
    run = with_table().run(range(1000), 514)
    assert (run.value, [run.memory[place] for place in range(512, 516)]) == (9 + 514, [5, 1, 9, 2])


@pytest.mark.parametrize(
    ("address", "memory", "cause"),
    [
        (0, [0] * 600, "the memory given runs into the kernel's own words, 512 to 515"),
        (513, None, "argument a, the address 513, points into the kernel's own words"),
        (512, dict.fromkeys(range(512, 600), 1), "points into"),
        (0, {-1: 0}, "addresses go from 0"),
    ],
)
def test_words_that_lie_over_the_kernels_own_are_refused(address, memory, cause):
    with pytest.raises(mapper.InputError, match=cause):
        with_table().run(address, 2, memory=memory)


def test_the_image_may_be_given_or_changed_on_purpose():
    assert with_table().run(0, 2, memory=[1] * 512 + [5, 1, 9, 2]).value == 10
    both = mapped("const char c[5] = {1}; int t[2] = {5, 1}; int kernel(int i) { return c[i] + t[i]; }")
    (address,) = (each.address // 4 for each in both.original.globals if each.name == "t")
    assert both.run(0, memory={address: 20}).value == 21


def test_arguments_go_by_name_even_where_run_has_such_a_keyword():
    result = mapped("int kernel(int *memory, int self, int named) { return memory[self] - named; }", opt_level=0)
    assert result.run(self=1, named={"memory": [5, 7], "named": 2}).value == 5
    assert result.run([5, 7], 0, named={"named": 2}).value == 3
    with pytest.raises(mapper.InputError, match="'self' is given both as a keyword and in `named`"):
        result.run([5, 7], self=1, named={"self": 1, "named": 2})


def test_an_array_that_is_too_short_is_named_if_the_results_differ():
    right, other = (mapped(f"int kernel(int *a, int *b) {{ return a[1] + *b + {n}; }}", opt_level=0) for n in (1, 2))
    run = replace(right, source=other.source, original=other.original).run([5], [6])
    assert "the kernel reaches outside argument 0, whose length is 1; give a longer array" in run.notes
