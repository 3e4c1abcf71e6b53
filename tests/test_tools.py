"""The developers' commands, which no other test starts."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

import tools
from tools import growth


def test_every_tool_has_what_it_imports():
    names = [module.name for module in pkgutil.walk_packages(tools.__path__, "tools.")]
    assert "tools.fuzz.__main__" in names
    assert [import_module(name).__name__ for name in names] == names


def test_the_benchmark_of_growth_gives_each_stage_its_part_of_the_time(tmp_path):
    (tmp_path / "lanes.dot").write_text(growth.lanes(20))
    figures = growth.measure(tmp_path, tmp_path / "lanes.dot", 4, "--ii", "4")
    assert list(figures) == growth.COLUMNS
    assert (figures["ops"], figures["tiles"], figures["II"]) == (20, 16, 4)
    assert all(figures[stage] > 0 for stage in growth.STAGES)


@pytest.mark.long
def test_the_fuzzer_counts_its_cases():
    command = [sys.executable, "-m", "tools.fuzz", "--kind", "graph", "--count", "2", "--jobs", "2"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.startswith("2 cases in")
    assert printed.endswith(" 0 wrong or faulty in all\n")
