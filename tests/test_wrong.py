"""Inputs that were once compiled wrong or refused. `data/wrong/expected.yaml` has the commands and the right values."""

import json
import shlex
import subprocess
import sys

import pytest
import yaml

from mapper.cli import main
from tests.support import DATA, ROOT

FOLDER = DATA / "wrong"
ROWS = yaml.safe_load((FOLDER / "expected.yaml").read_text())


@pytest.fixture
def command(monkeypatch):
    monkeypatch.chdir(FOLDER)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["mapper", *map(str, words)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code

    return call


@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_the_commands_give_the_right_values(row, command, tmp_path, capsys):
    code = command("map", row["file"], "--out", tmp_path, "--workers", 1, *shlex.split(row.get("map", "")))
    messages = capsys.readouterr().err
    if code and "or_refused" in row:
        assert row["or_refused"] in messages
        return
    assert code == 0, messages
    if "most_ii" in row:
        assert json.loads((tmp_path / "mapping.json").read_text())["ii"] <= row["most_ii"]
        return
    code = command("run", tmp_path, "--json", "--args", row["args"], *shlex.split(row.get("run", "")))
    output, messages = capsys.readouterr()
    assert code == 0, output + messages
    run = json.loads(output)
    assert run["matches"]
    assert run["compared_with"] == ("reference" if row["file"].endswith(".mlir") else "native"), run["notes"]
    assert run["value"] == row.get("value", run["value"])
    for position, numbers in row.get("arrays", {}).items():
        assert run["arrays"][str(position)] == numbers
    for address, word in enumerate(row.get("words", ())):
        assert run["memory"][str(address)] == word


def test_a_mapping_leaves_the_callers_own_use_of_isl_alone():
    done = subprocess.run([sys.executable, FOLDER / "isl_quota.py"], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout == "fine\n", done.stderr
