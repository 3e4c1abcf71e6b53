"""Running several configurations, one after another."""

import json

import pytest

import mapper
from mapper.codegen.text import instructions_yaml, launches_json
from tests.planned import planned
from tests.test_checker import program
from tests.test_cli import cli  # noqa: F401

# Word 9 counts down, and each launch of the second program adds 1 to word 8, from a register that reset has cleared.
COUNT = """0 0 LOAD 0 #9 $0
0 1 SUB 1 $0,#1 $0
0 2 STORE 2 $0,#9 -
0 3 ICMP_SGE 3 $0,#0 $0
0 4 MUL_ADD 4 $0,#2,#-1 $0
0 5 RETURN_VALUE 5 $0 -"""
ADD = """0 0 LOAD 0 #8 $0
0 1 PHI 1 $1,#1 $1
0 2 ADD 2 $0,$1 $1
0 3 STORE 3 $1,#8 -
0 4 RETURN_VALUE 4 #0 -"""


def written(folder, *texts, result_word=8):
    names = [f"{number}/instructions.yaml" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (folder / name).parent.mkdir()
        (folder / name).write_text(instructions_yaml(program(text, 6)))
    (folder / "launches.json").write_text(launches_json(names, result_word))
    (folder / "memory.json").write_text(json.dumps({"base": 8, "words": [0, 0]}))
    return folder


def test_launches_loop_start_from_reset_and_pay_for_their_loading(tmp_path):
    trips = 100_000
    run = mapper.run_program(written(tmp_path, COUNT, ADD), memory={9: trips})
    assert (run.value, run.launches, run.fired["add"]) == (trips, 2 * trips + 1, trips)
    assert run.cycles == 6 + trips * (2 * 5 + 2 * 6)
    assert mapper.run_program(tmp_path / "launches.json", memory={9: 50}, stalls=1).value == 50


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("0 0 RETURN_VALUE 0 #2 -", "configuration 1: it returns 2, which names no configuration"),
        ("0 0 RETURN_VOID 0 #0 -", "configuration 1: it returns nothing"),
        ("0 0 LOAD 0 #77 $0", r"configuration 1: cycle 7, tile \(0,0\): op 0 \(load\) accesses word 77"),
        ("0 0 RETURN_VALUE 0 EAST -", "configuration 1: deadlock"),
        ("0 0 RETURN_VALUE 0 #1 -", "limit of 9999 cycles"),
    ],
)
def test_a_fault_names_its_configuration(tmp_path, second, cause):
    with pytest.raises(mapper.SimulationError, match=cause):
        mapper.run_program(written(tmp_path, COUNT, second), memory={9: 1}, max_cycles=9999)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "launches.json:1: not valid JSON"),
        ('{"format_version": 2, "programs": ["a"], "result_word": null}', "launches.json: format_version"),
        ('{"format_version": 1, "programs": [], "result_word": null}', "launches.json: programs"),
        ('{"format_version": 1, "programs": ["gone.yaml"], "result_word": null}', "gone.yaml"),
    ],
)
def test_a_bad_list_of_launches(tmp_path, text, cause):
    (tmp_path / "launches.json").write_text(text)
    with pytest.raises(mapper.InputError, match=cause):
        mapper.run_program(tmp_path)


@pytest.mark.parametrize("target", ["neura", "zeonica"])
def test_a_plan_is_compared_with_the_whole_kernel(target):
    for stalls in (None, 1):
        run = planned(target).run(0, memory=[1, 2, 3, 4], stalls=stalls)
        assert (run.value, run.launches, run.matches, run.memory[512]) == (30, 2, True, 30)


def test_a_folder_runs_as_it_lies(cli, tmp_path):  # noqa: F811
    planned().save(tmp_path / "out")
    (tmp_path / "words.json").write_text("[1, 2, 3, 4]")
    command = "run", "out", "--args", "0", "--memory", "words.json"
    code, text = cli(*command, "--no-native")
    assert code == 0 and "returned 30" in text and "in 2 launches" in text and "no tile stalled" in text
    assert "of the source; the source itself was not run\nnote: there was no native run: --no-native" in text
    first = tmp_path / "out/0/instructions.yaml"
    first.write_text(first.read_text().replace('"MUL"', '"ADD"'))
    code, text = cli(*command)
    assert code == 1 and "it returns 22, not 30" in text
    (tmp_path / "out/mapping.json").unlink()
    code, text = cli(*command)
    assert code == 0 and "returned 22" in text and "compared" not in text
