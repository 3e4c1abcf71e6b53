"""What import-linter's contracts in pyproject.toml do not see."""

import subprocess
import sys
from importlib.util import find_spec

import grimp
import networkx

from mapper.library import SLOW_IMPORTS
from tests.support import DATA, ROOT


def test_no_cycle_of_imports_leads_through_an_init_file():
    graph = grimp.build_graph("mapper", cache_dir=None)
    imports = [(module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module)]
    assert imports
    assert [part for part in networkx.strongly_connected_components(networkx.DiGraph(imports)) if len(part) > 1] == []


def test_the_modules_that_workers_preload_exist():
    assert [name for name in SLOW_IMPORTS if find_spec(name) is None] == []


def test_a_saved_result_is_read_without_the_heavy_libraries():
    code = f"import sys, mapper; mapper.load({str(DATA / 'format-1')!r}).summary(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert {"ortools", "pandas", "llvmlite", "xdsl", "numba"}.isdisjoint(loaded)
