import json
import math
import subprocess
import sys

import pytest

import mapper
from mapper.sim.inputs import parse_values
from tests.support import mapped


def run(*words):
    return subprocess.run([sys.executable, "-m", "mapper", "run", *map(str, words)], capture_output=True, text=True)


def test_a_list_takes_every_spelling_of_a_number():
    (numbers,) = parse_values("[[1., .5, -inf], [0x10, +3, 1e+2], [007, -0.0, nan]]")
    assert numbers[:2] == [[1.0, 0.5, -math.inf], [16, 3, 100.0]]
    assert list(map(repr, numbers[2])) == ["7", "-0.0", "nan"]


def test_bounds_may_have_exponents():
    small, whole = parse_values("double[50]:1e-9..2e-9 int[50]:1e3..2e+3")
    assert 1e-9 <= min(small) < max(small) <= 2e-9
    assert 1000 <= min(whole) < max(whole) <= 2000


@pytest.mark.parametrize("text", ["[1 2]", "[1,,2]", "[1a]", '["1"]', "double[2]:0..1e999", "int[2]:1e-3..5"])
def test_what_is_no_array_is_refused(text):
    with pytest.raises(mapper.InputError):
        parse_values(text)


def test_an_array_that_runs_into_the_next_gets_a_version_that_allows_it(tmp_path):
    source = "void kernel(int *a, int *b) { for (int i = 0; i < 8; i++) b[i] = (a[i] ^ 5) * 3 + 1; }"
    mapped(source).save(tmp_path)
    short = json.loads(run(tmp_path, "--args", "[1] int[8]", "--json").stdout)
    assert short["matches"] is True
    assert "share a word that is written" in short["failed_requirements"][0]


def test_a_program_that_fails_without_its_plan_names_the_plan(tmp_path):
    (tmp_path / "launches.json").write_text("{}")
    (tmp_path / "1").mkdir()
    (tmp_path / "1/instructions.yaml").write_text(
        mapped("int kernel(int *a) { return *a; }").files["instructions.yaml"]
    )
    assert f"run the folder {tmp_path}" in run(tmp_path / "1", "--args", "519").stderr


def test_arguments_are_given_by_name_and_structs_are_summarised_by_field(tmp_path):
    source = "struct s { int n; unsigned *p; }; unsigned kernel(struct s *s, int k) { return s->p[s->n] = k; }"
    mapped(source, opt_level=0).save(tmp_path)
    words = tmp_path, "--arg", "k=-1", "--arg", "s={1;int[20]:0..0}"
    lines = run(*words).stdout.splitlines()
    assert lines[0].startswith("returned 4294967295 after")
    assert "  arg0 = {n=1; p=[0, 4294967295, 0, 0, 0, 0, 0, 0, ... (20 in all)]}" in lines
    assert json.loads(run(*words, "--json").stdout)["arrays"] == {"0": {"n": 1, "p": [0, 2**32 - 1] + [0] * 18}}
    assert "no argument is called 'j'" in run(*words, "--arg", "j=1").stderr
