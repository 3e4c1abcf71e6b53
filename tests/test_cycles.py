"""No change may cost cycles unnoticed. After one that is meant to move them, `make cycles` writes the table anew."""

from statistics import geometric_mean

import pytest

from tools.cycles import SUITES, measured, recorded

# Any change to the order of a graph's ops gives the search other random choices, which moves a single result a little.
EACH, MEAN = 1.10, 1.02


@pytest.mark.long
@pytest.mark.parametrize("suite", SUITES)
def test_the_examples_take_the_cycles_of_the_table(suite):
    now, before = measured(suite), recorded(suite)
    assert now.keys() == before.keys()
    assert {name: (before[name], now[name]) for name in now if now[name] > EACH * before[name]} == {}
    assert 1 / MEAN <= geometric_mean(now[name] / before[name] for name in now) <= MEAN
