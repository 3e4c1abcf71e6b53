import json
import sys

import pytest
import yaml

import mapper
from mapper.cli import flags, main
from mapper.targets import DEFAULT_TARGET
from tests.planned import planned
from tests.support import DATA, EXAMPLES, ROOT


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["mapper", *map(str, words)])
        with pytest.raises(SystemExit) as caught:
            main()
        captured = capsys.readouterr()
        return caught.value.code, captured.out + captured.err

    return call


def test_map_check_and_run(cli, tmp_path):
    code, said = cli("map", EXAMPLES / "scale.mlir", "--arch", "2x2", "-O0")
    assert (code, "optimal" in said) == (0, True)
    files = {"instructions.yaml", "instructions.asm", "dfg.yaml", "mapped.mlir", "mapping.json"}
    assert {path.name for path in (tmp_path / "out").iterdir()} == files
    assert cli("check", "out")[0] == 0
    code, said = cli("run", "out", "--args", "2 [1, 9] [0,0]", "--json")
    assert (code, json.loads(said)["arrays"]["2"]) == (0, [4, -4])

    program = tmp_path / "out" / "instructions.yaml"
    program.write_text(program.read_text().replace('"#5"', '"#6"'))
    code, said = cli("check", "out")
    assert (code, "has #6 as operand 0" in said) == (1, True)
    code, said = cli("run", "out", "--arg", "0=1", "--arg", "1=[1]", "--arg", "2=[0]")
    assert (code, "word 2 is 5, not 4" in said) == (1, True)


def test_a_schedule_is_applied_and_shown_in_the_report(cli, tmp_path):
    code, said = cli("map", EXAMPLES / "fir.c", "--schedule", "unroll(L1, 2)", "--workers", 1)
    assert (code, "unrolled by 2" in said) == (0, True)
    assert cli("report", "out")[0] == 0
    assert "<code>unroll(L1, 2)</code>" in (tmp_path / "out" / "report.html").read_text()
    assert cli("map", EXAMPLES / "fir.c", "--schedule", "unrol(L1, 2)")[0] == 2


def test_the_default_target_is_the_librarys():
    assert flags.DEFAULT_TARGET == DEFAULT_TARGET


def test_the_three_spellings_list_the_same_instructions(cli, tmp_path):
    cli("map", EXAMPLES / "histogram.c", "--unroll", "2")
    cores = yaml.safe_load((tmp_path / "out" / "instructions.yaml").read_text())["array_config"]["cores"]
    ops = {o["id"]: o for core in cores for group in core["entries"][0]["instructions"] for o in group["operations"]}
    dfg = yaml.safe_load((tmp_path / "out" / "dfg.yaml").read_text())
    assert {node["id"]: node["time_step"] for node in dfg["nodes"]} == {id: op["time_step"] for id, op in ops.items()}
    assert {edge["to"] for edge in dfg["edges"]} >= {id for id, op in ops.items() if op["opcode"] == "STORE"}
    assert (tmp_path / "out" / "instructions.asm").read_text().count("inv_iters=") == len(ops)


def test_no_mapping_exits_1_and_leaves_no_stale_program(cli, tmp_path):
    cli("map", EXAMPLES / "squares.dot")
    code, said = cli("map", EXAMPLES / "squares.dot", "--ii", "1", "--pin", "3=0,0", "--keep-free", "3,3")
    assert (code, "II 1 was asked for" in said) == (1, True)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["mapping.json"]


def test_neuras_latency_file(cli, tmp_path):
    (tmp_path / "slow.yaml").write_text("add: 3\n")
    assert "II 4, optimal" in cli("map", EXAMPLES / "squares.dot", "--latency-spec", "slow.yaml")[1]


@pytest.mark.parametrize("name", ["k.c", "k.ll", "k.mlir", "k.dot"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\x7fELF\xff\xfe", "not UTF-8"),
        (b"a\0b", "NUL"),
        (b" " * 4_000_001, "over the limit of 4000000"),
        (None, "cannot be read"),
    ],
    ids=["empty", "binary", "nul", "large", "missing"],
)
def test_a_file_that_is_no_kernel(cli, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    code, said = cli("map", name)
    assert (code, said.startswith(f"error: {name}: "), cause in said) == (2, True, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--target", "zeonika"], "did you mean 'zeonica'"),
        (["--pin", "3"], "not of the form OP=X,Y"),
        (["--keep-free", "a"], "write it as X,Y"),
        (["--unroll", "999"], "over the limit of 256"),
        (["--time-limit", "0"], "time_limit"),
        (["--arg", "5=1"], "no argument 5"),
        (["--arch", "none.yaml"], "none.yaml: cannot be read"),
        (["--out", EXAMPLES / "fir.c" / "x"], "cannot be written"),
    ],
)
def test_a_bad_flag(cli, words, cause):
    code, said = cli("map", EXAMPLES / "squares.dot", *words)
    assert (code, cause in said) == (2, True)


@pytest.mark.parametrize("name", ["triangle.c", "scale.mlir", "squares.dot"])
def test_files_as_windows_saves_them_give_the_same_result(cli, tmp_path, name):
    results = []
    for folder, mark, ending in (("clean", b"", b"\n"), ("windows", b"\xef\xbb\xbf", b"\r\n")):
        (tmp_path / folder).mkdir()
        for path in (EXAMPLES / name, ROOT / "arch" / "2x2.yaml"):
            text = path.read_bytes().rstrip() if mark else path.read_bytes()
            (tmp_path / folder / path.name).write_bytes(mark + text.replace(b"\n", ending))
        assert cli("map", f"{folder}/{name}", "--arch", f"{folder}/2x2.yaml", "--out", folder, "-O0")[0] == 0
        results.append((tmp_path / folder / "mapping.json").read_text())
    assert results[0] == results[1]


def test_lower_prints_a_step(cli):
    assert "neura.cond_br" in cli("lower", EXAMPLES / "fir.c", "--after", "live-ins")[1]
    assert "neura.ctrl_mov" in cli("lower", EXAMPLES / "fir.c")[1]


def test_check_reads_every_file_of_a_plan(cli, tmp_path):
    planned().save(tmp_path)
    code, said = cli("check", tmp_path)
    assert code == 0 and said.count(": ok") == 4


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("0/instructions.yaml", lambda text: text.replace('"STORE"', '"LOAD"'), "0/instructions.yaml: "),
        ("1/instructions.yaml", lambda _: None, "1/instructions.yaml: cannot be read"),
        ("launches.json", lambda text: text.replace("512", "513"), "result_word is 513, but the result has 512"),
        ("launches.json", lambda text: text.replace('"0/', '"1/'), 'programs[0] is "1/instructions.yaml"'),
        ("launches.json", lambda text: text[:9], "launches.json:1: not valid JSON"),
        ("memory.json", lambda text: text.replace("7", "8"), "words[1] is 8, but the result has 7"),
        ("memory.json", lambda text: text.replace(", 7", ""), "words has 1 entries"),
        ("memory.json", lambda text: text.replace("base", "start"), "base is missing"),
        ("instructions.yaml", lambda _: "left: over", "no part of the result"),
    ],
)
def test_check_finds_a_wrong_file(cli, tmp_path, name, edit, message):
    planned().save(tmp_path)
    text = edit(planned().files.get(name))
    (tmp_path / name).write_text(text) if text else (tmp_path / name).unlink()
    code, said = cli("check", tmp_path)
    assert code and message in said and ": ok" not in said


def test_check_reads_the_words_of_one_program(cli, tmp_path):
    mapper.load(DATA / "release" / "tables").save(tmp_path)
    assert cli("check", tmp_path)[0] == 0
    (tmp_path / "memory.json").write_text('{"base": 1, "words": []}')
    assert "memory.json: base is 1" in cli("check", tmp_path)[1]


def test_the_format_can_be_given(cli, tmp_path):
    (tmp_path / "graph.txt").write_text((EXAMPLES / "squares.dot").read_text())
    assert cli("map", "graph.txt")[0] == 2
    code, said = cli("map", "graph.txt", "--format", "dto")
    assert (code, "unknown format 'dto'" in said) == (2, True)
    assert cli("map", "graph.txt", "--format", "dot", "--workers", 1)[0] == 0
