"""Data flows one way: no stage imports a later one, and the checker imports none of those that it checks."""

import re

import pytest

from tests.support import ROOT

STAGES = [
    "ir",
    "frontend",
    "array",
    "target",
    "dfg",
    "cpsat",
    "regalloc",
    "codegen",
    "verify",
    "view",
    "batch",
    "api",
    "cli",
]


def imported(stage):
    texts = (path.read_text() for path in (ROOT / "mapper" / stage).rglob("*.py"))
    return {name for text in texts for name in re.findall(r"(?:from|import) mapper\.(\w+)", text)}


@pytest.mark.parametrize("stage", STAGES[:-1])
def test_no_stage_imports_a_later_one(stage):
    assert imported(stage).isdisjoint(STAGES[STAGES.index(stage) + 1 :])


def test_the_checker_stands_apart():
    assert "ir" in imported("verify")
    assert imported("verify").isdisjoint({"dfg", "cpsat", "regalloc", "codegen", "sat"})
