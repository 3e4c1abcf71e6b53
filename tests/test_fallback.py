"""Arguments that fail a requirement get another version of the program, or a refusal."""

import json
import re
import shutil
from dataclasses import replace
from functools import cache

import pytest
import yaml

import mapper
from mapper import pipeline
from mapper.ir.requirements import Requirement
from mapper.ir.symbols import FurtherSymbol
from tests.support import array, mapped
from tests.test_cli import cli  # noqa: F401
from tests.test_export import read, replayed

COPY = "void kernel(int n, int *from, int *to) { for (int i = 0; i < n; i++) to[i] = from[i] + 1; }"
BYTES = "int kernel(int n, unsigned char *a) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
WIDE = "int kernel(long long n, int *a) { int s = 0; for (long long i = 0; i < n && a[i]; i++) s++; return s; }"
FIELD = "int kernel(char *p, int i) { return *(int *)(p + i); }"
WRAPPING = "int kernel(unsigned i, unsigned end) { int s = 0; for (; i != end; i++) s += s ^ i & 7; return s; }"
OVERLAPPING = (4, [0] * 5, "&from[1]")
APART = Requirement("apart", (1, 2))


@cache
def on_zeonica(source, *relax):
    return mapped(source, target="zeonica", unroll=2, relax=list(relax), time_limit=5)


@pytest.fixture
def saved(tmp_path):
    on_zeonica(COPY).save(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def mapped_again(monkeypatch):
    """The options of each version that has been mapped."""
    calls, real = [], pipeline.map_again

    def map_again(result, options, watch):
        calls.append(options)
        return real(result, options, watch)

    monkeypatch.setattr(pipeline, "map_again", map_again)
    return calls


def test_a_version_is_mapped_on_first_need_and_kept(saved, mapped_again):
    before = {path: path.read_bytes() for path in saved.iterdir()}
    result = mapper.load(saved)
    plain = result.run(2, [1, 2], [0, 0])
    assert (plain.arrays[2], plain.failed_requirements, mapped_again) == ([2, 3], (), [])
    for _ in range(2):
        run = result.run(*OVERLAPPING)
        assert (run.arrays[1], run.matches, run.failed_requirements) == ([0, 1, 2, 3, 4], True, (str(APART),))
        assert str(APART) in run.notes[0] and "--may-alias" in run.notes[0]
    assert [options.may_alias for options in mapped_again] == [True]
    assert result.run(2, [1, 2], [0, 0]).cycles == plain.cycles
    assert {path: path.read_bytes() for path in saved.iterdir()} == before and mapper.load(saved) == result


@pytest.mark.parametrize(
    ("source", "args", "value", "kind"),
    [
        (BYTES, (5, "&memory+5B"), 2 + 3 + 4 + 5 + 6, "on_word"),
        (FIELD, (1, 1), 0x05040302, "aligned"),
        (WRAPPING, (2**31 - 2, 2**31 + 1), 14, "no_overflow"),
        (WIDE, (2**40, [1, 1, 0]), 2, "fits_word"),
        (WIDE, (-(2**40) + 2, [1, 1, 0]), 0, "fits_word"),
    ],
    ids=["on_word", "aligned", "no_overflow", "above a word", "below a word"],
)
def test_each_fact_has_a_version_without_it(source, args, value, kind):
    run = on_zeonica(source).run(*args, memory=[0, 0x04030201, 0x08070605])
    assert (run.value, run.matches) == (value, True) and f"--relax {kind}" in run.notes[0]


def test_several_requirements_fail_at_once():
    run = on_zeonica(COPY.replace("int *", "char *")).run(5, [0] * 7, "&from[1]")
    assert (run.arrays[1], run.matches, len(run.failed_requirements)) == ([0, 1, 2, 3, 4, 5, 0], True, 2)


def test_a_version_keeps_a_pragmas_factor_but_no_pin_and_no_ii(tmp_path):
    source = COPY.replace("{ for", "{\n#pragma unroll 3\nfor")
    free = mapped(source, time_limit=5)
    load = next(op.id for op in free.graph.ops if op.opcode.startswith("load"))
    mapped(source, ii=free.ii + 1, pins={load: (0, 0)}, time_limit=5).save(tmp_path)
    result = mapper.load(tmp_path)
    assert result.run(*OVERLAPPING).arrays[1] == [0, 1, 2, 3, 4]
    (version,) = result.versions.values()
    assert (version.options.ii, version.options.pins) == (None, {}) and "unrolled by 3" in version.recipe


def test_arguments_are_refused_if_no_version_maps():
    fast = mapped(COPY, unroll=1, time_limit=5)
    result = mapped(COPY, array(depth=fast.ii), unroll=1, time_limit=5)
    assert result.run(1, [1], [0]).matches
    with pytest.raises(mapper.InputError, match=f"{APART}, and it has no mapping with --may-alias"):
        result.run(*OVERLAPPING)


def test_edited_instructions_are_not_replaced(cli, saved):  # noqa: F811
    program = saved / "instructions.yaml"
    program.write_text(program.read_text().replace('"#1"', '"#5"', 1))
    code, said = cli("run", saved, "--args", "4 [0,0,0,0,0] &from[1]")
    assert code == 2 and "have been edited" in said


def test_an_export_holds_the_version_that_ran(tmp_path):
    run = on_zeonica(COPY).export(tmp_path, *OVERLAPPING)
    first, last = run.words["arg1"]
    again = replayed(tmp_path)
    assert [again.memory[place] for place in range(first, last + 1)] == [0, 1, 2, 3, 4]
    listing = read(tmp_path, "run.json")
    assert (listing["predicted_cycles"], listing["failed_requirements"]) == (again.cycles, [str(APART)])


def test_an_export_binds_further_symbols(tmp_path):
    on_zeonica(WIDE).export(tmp_path, 2**40, [1, 1, 0])
    assert replayed(tmp_path).value == read(tmp_path, "expected.json")["value"] == 2


def test_a_failed_assertion_refuses_the_arguments_by_line():
    source = """func.func @kernel(%n: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %ok = arith.cmpi sgt, %n, %zero : i32
      cf.assert %ok, "n must be positive"
      %twice = arith.addi %n, %n : i32
      return %twice : i32
    }"""
    result = mapped(source, format="mlir")
    assert Requirement("assertion", line=4) in result.requirements and result.run(3).value == 6
    with pytest.raises(mapper.InputError, match="the check on line 4 fails"):
        result.run(0)


def test_every_form_of_a_result_lists_its_requirements():
    result = on_zeonica(COPY)
    assert APART in result.requirements
    assert re.search(r"\n  requires: .*arg1, arg2 apart", result.summary())
    assert "It requires that no two of arg1, arg2" in result.report()
    for listed in (yaml.safe_load(result.files["instructions.yaml"]), json.loads(result.files["mapping.json"])):
        assert [each["meaning"] for each in listed["requirements"]] == list(map(str, result.requirements))
    assert result.program.requirements == result.requirements


@pytest.mark.parametrize("key", ["requirements", "further_symbols"])
def test_the_check_misses_what_was_edited_away(key):
    result = on_zeonica(WIDE, "fits_word") if key == "further_symbols" else on_zeonica(COPY)
    document = yaml.safe_load(result.files["instructions.yaml"])
    assert result.check(yaml.safe_dump(document)) == []
    del document[key][0]
    (fault,) = result.check(yaml.safe_dump(document))
    assert fault.startswith(f"`{key}` does not say that")


def test_a_stored_requirement_of_an_argument_that_does_not_exist_is_damage(tmp_path):
    replace(on_zeonica(COPY), requirements=(Requirement("on_word", (3,)),)).save(tmp_path)
    with pytest.raises(mapper.InputError, match="damaged: a requirement is about an argument that the kernel lacks"):
        mapper.load(tmp_path)


def bare(result, folder):
    result.save(folder / "out")
    return shutil.copy(folder / "out" / "instructions.yaml", folder / "program.yaml")


def test_a_program_alone_refuses_what_its_arguments_show(tmp_path):
    program = bare(on_zeonica(COPY), tmp_path)
    run = mapper.run_program(program, 2, [1, 2], [0, 0], target="zeonica")
    assert run.arrays[2] == [2, 3] and str(APART) not in "".join(run.notes)
    assert str(APART) in mapper.run_program(program, 1, 1, 2, memory=[0] * 8, target="zeonica").notes[0]
    with pytest.raises(mapper.InputError, match=str(APART)):
        mapper.run_program(program, 2, 1, 1, memory=[0] * 8, target="zeonica")
    with pytest.raises(mapper.InputError, match="a signed 32-bit word holds arg0"):
        mapper.run_program(bare(on_zeonica(WIDE), tmp_path), 2**31, [1, 0], target="zeonica")


def test_a_program_alone_gets_its_further_symbols(tmp_path):
    result = on_zeonica(WIDE, "fits_word")
    assert result.program.further_symbols == (FurtherSymbol(2, 0, "high_half"),)
    program = bare(result, tmp_path)
    values = [mapper.run_program(program, n, [1, 1, 0], target="zeonica").value for n in (2**40, 1, -1, 1 - 2**40)]
    assert values == [2, 1, 0, 0]
    with pytest.raises(mapper.InputError, match="takes 2 arguments, but 3 were given"):
        mapper.run_program(program, 1, [1, 0], 0, target="zeonica")
    assert (
        mapper.run_program(bare(on_zeonica(BYTES, "on_word"), tmp_path), 3, [0x04030201], target="zeonica").value == 6
    )
