"""Every primitive runs on random nests, which are drawn until it has been applied, refused and forbidden often enough.

A new primitive is taken up by itself. If no generator draws a nest that suits it, add one to `tools/fuzz/idioms.py`.
"""

from collections import Counter
from functools import cache

import pytest

from mapper.loops.notation import kinds
from tests.support import long
from tools.fuzz.idioms import IdiomCase
from tools.fuzz.irregular import IrregularCase
from tools.fuzz.nest_case import NestCase
from tools.fuzz.primitives import Trials
from tools.fuzz.sabotage import TESTS

# These keep the order of all accesses, so only a loop's shape or their arguments can refuse them.
KEEPING_THE_ORDER = {"chain", "count", "full_unroll", "pause", "peel", "split", "states", "strip", "unroll"}

trials = cache(Trials)


def nests():
    """The idioms are small, so they are drawn more often."""
    for seed in range(300):
        yield trials(IdiomCase, seed)
        if seed % 4 == 0:
            yield from (trials(case_type, seed // 4) for case_type in (IrregularCase, NestCase))


def test_every_other_primitive_has_a_dependence_test_that_can_be_turned_off():
    assert kinds().keys() - TESTS.keys() == KEEPING_THE_ORDER


@pytest.mark.parametrize("name", kinds())
@pytest.mark.parametrize("applications", [2, *long(8)])
def test_a_primitive_is_right_where_it_is_applied_and_would_be_wrong_where_it_is_forbidden(name, applications):
    """`outcomes` raises if a legal primitive gives a wrong result."""
    missing = +Counter(applied=applications, refused=2, forbidden=0 if name in KEEPING_THE_ORDER else 1)
    for nest in nests():
        missing -= Counter(nest.outcomes(kinds()[name], wanted=missing))
        if not missing:
            break
    assert dict(missing) == {}
