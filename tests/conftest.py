import gc
import os
from unittest.mock import patch

import pytest

from mapper.optimiser.tuning import TUNING

# As the command sets them for itself.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)

os.environ["MAPPER_VERIFY"] = "1"

LARGE = dict(vars(TUNING))
SMALL = {"ops_per_second": 0, "least_ops": 80}  # the optimiser unrolls to 80 ops, which maps several times faster


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also the tests marked long, and graphs of full size")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only with --long")
    if not config.getoption("long"):
        vars(TUNING).update(SMALL)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_collection_finish():
    gc.freeze()  # the libraries stay to the end, so the collector need not go through them again


@pytest.fixture
def small_graphs():
    with patch.dict(vars(TUNING), SMALL):
        yield


@pytest.fixture
def large_graphs():
    with patch.dict(vars(TUNING), LARGE):
        yield
