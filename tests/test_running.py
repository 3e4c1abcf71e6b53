from dataclasses import replace

import numpy as np
import pytest

import mapper
from mapper.codegen.text import instructions_yaml
from mapper.sim.inputs import example_arguments, parse_values
from tests.support import DATA, example, mapped
from tests.test_checker import program


@pytest.mark.parametrize("name", mapper.examples())
def test_every_example_is_right_on_zeonica(name):
    result = example(name, target="zeonica", time_limit=30)
    for line in example_arguments(mapper.examples()[name].read_text()):
        for stalls in (None, 7):
            run = result.run(*parse_values(line), stalls=stalls)
            assert (run.matches, run.differences) == (True, ())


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
    assert run.differences == ("it returns 1, not 2", "word 1 is 6, not 7")


@pytest.mark.parametrize(
    ("args", "error", "message"),
    [
        ((1, 2), mapper.InputError, r"takes 4 arguments \(i32, i32, array, array\), but 2 were given"),
        ((1.5, 2, [1], [1]), mapper.InputError, "argument 0 has the type i32"),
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
