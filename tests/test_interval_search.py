"""The quick search gives the answers that isl does, and leaves it the questions that are too hard."""

import random

import pytest

from mapper.analysis.integer_sets import least_by_isl, least_distance
from mapper.analysis.interval_search import GivingUp, IntervalSearch
from mapper.analysis.linear_conditions import Constraint, TooManyCases, cases_of

NAMES = ("a1", "b1", "a2", "b2", "s3")


def random_sum(draw):
    terms = [f"{draw.choice((1, 1, -1, 2, 3, -4, 6, 25))} * {name}" for name in draw.sample(NAMES, draw.randint(0, 2))]
    if draw.random() < 0.5:
        terms.append(f"{draw.choice((1, 2, 8))} * ({draw.choice(('a1 - b1', 'b2 - a2 - 1'))})")
    return " + ".join([*terms, str(draw.randint(-9, 9))])


def random_question(draw):
    def comparison():
        return f"{random_sum(draw)} {draw.choice(('<', '<=', '=', '!=', '>=', '>'))} {random_sum(draw)}"

    bounds = [f"{draw.choice((0, 0, -3))} <= {name} < {draw.choice((2, 9, 40, 2**31))}" for name in NAMES]
    meeting = f"{random_sum(draw)} + {random_sum(draw)} + c = {draw.choice(('0', '4294967296 * w'))}"
    others = [comparison(), f"({comparison()} or ({comparison()} and {comparison()}))", f"d = {random_sum(draw)}"]
    return (*bounds, meeting, *draw.sample(others, draw.randint(0, 3)))


@pytest.mark.parametrize("seed", range(3))
def test_the_least_distance_is_the_one_that_isl_finds(seed, monkeypatch):
    monkeypatch.setattr("mapper.analysis.integer_sets._MOST_OPERATIONS", 10**7)
    draw, answers = random.Random(seed), set()
    for _ in range(40):
        conditions = random_question(draw)
        for first, length in (draw.randint(-30, 30), 1), (draw.randint(-30, 30), 4):
            wanted = least_by_isl(" and ".join((*conditions, f"{first} <= c < {first + length}")))
            assert least_distance(conditions, range(first, first + length)) == wanted, (conditions, first, length)
            answers.add(wanted)
    assert answers > {None, 0}


def test_a_comparison_is_brought_to_coprime_factors():
    assert cases_of("1 <= 0 - 4 * a1 + 6 * (b1 - 1)") == ((Constraint((("a1", 2), ("b1", -3)), -(2**100), -4),),)
    assert cases_of("0 = 1") == ()
    assert cases_of("s1 = s1") == ((),)


def test_rows_that_are_apart_only_by_a_long_argument_are_left_to_isl():
    conditions = ("0 <= a1 < s2", "0 <= b1 < s2", "s2 < 1000000", "a1 + s2 + c = b1")
    ((case,),) = [cases_of(" and ".join(conditions))]
    with pytest.raises(GivingUp):
        IntervalSearch(case).least_distance(range(1))
    assert least_distance(conditions) is None
    assert least_distance(conditions, range(-1, 0)) == 0


def test_a_condition_with_many_cases_is_left_to_isl(monkeypatch):
    monkeypatch.setattr("mapper.analysis.integer_sets._MOST_OPERATIONS", 10**7)
    conditions = (*(f"a{n} != b{n}" for n in range(6)), "0 <= b0 <= a0", "d = a0 - b0 + 2")
    with pytest.raises(TooManyCases):
        cases_of(" and ".join(conditions))
    assert least_distance(conditions) == 3
