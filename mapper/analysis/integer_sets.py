"""Questions about sets of integer points. A condition is text in the syntax of isl, the integer set library.

`interval_search.py` settles the common questions quickly, and isl gets the others.
"""

import re
import threading
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from mapper.analysis.interval_search import GivingUp, IntervalSearch
from mapper.analysis.linear_conditions import Case, TooManyCases, all_of, cases_of

if TYPE_CHECKING:
    import islpy

ALWAYS, NEVER = "0 = 0", "0 = 1"
Linear = Mapping[tuple[str, ...], int]  # a factor for each product of variables

_MOST_OPERATIONS = 20_000  # that isl may spend on one question; ordinary ones take a few hundred
# In a condition, `a7`, `b7` and `s7` stand for atom 7 (see `Instance.name`), `ar7` for the iterations that its loop has
# yet to make, `c` for a constant between two addresses, and `w` for how often their difference has wrapped.
_VARIABLE = re.compile(r"\b(?:[abs]r?[0-9]+|c|w)\b")
_THREAD = threading.local()  # each thread has a context of its own, so the limit on its work binds no other user of isl


def spelt(linear: Linear) -> str:
    text = "0"
    for names, factor in linear.items():
        text += f" {'-' if factor < 0 else '+'} {' * '.join((str(abs(factor)), *names))}"
    return text


def variables_in(condition: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(condition)))


@lru_cache(maxsize=20_000)
def least_distance(conditions: tuple[str, ...], offsets: range = range(1)) -> int | None:
    """Give the least value from 0 up that the variable `d` has where all conditions hold, or None if they never do.

    The variable `c` is among the `offsets`, whose step is 1. Questions that differ only in those share most work.
    """
    searches = _searches(conditions)
    if searches is None:
        return least_by_isl(" and ".join((*conditions, _among(offsets))))
    distances = []
    for case, search in searches:
        try:
            distance = search.least_distance(offsets)
        except GivingUp:
            distance = _least_in_case(case, offsets)
        if distance == 0:
            return 0
        if distance is not None:
            distances.append(distance)
    return min(distances, default=None)


@lru_cache(maxsize=2_000)
def _searches(conditions: tuple[str, ...]) -> list[tuple[Case, IntervalSearch]] | None:
    """Give the cases that may have points, each with its search. Give None if there are too many."""
    try:
        searches = [(case, IntervalSearch(case)) for case in all_of(map(cases_of, conditions))]
    except TooManyCases:
        return None
    return [(case, search) for case, search in searches if not search.is_empty]


def _least_in_case(case: Case, offsets: range) -> int | None:
    without_d = (str(each) for each in case if "d" not in dict(each.terms))
    if least_by_isl(" and ".join((ALWAYS, *without_d))) is None:  # this one answer then serves for all offsets
        return None
    return least_by_isl(" and ".join((*map(str, case), _among(offsets))))


def _among(offsets: range) -> str:
    return f"{offsets.start} <= c < {offsets.stop}"


@lru_cache(maxsize=20_000)
def least_by_isl(condition: str) -> int | None:
    """Give what `least_distance` does, or the cautious answer 0 if that takes isl too much work."""
    import islpy

    _start_counting()
    names = ["d", *variables_in(condition)]
    try:
        points = islpy.Set(f"{{ [{', '.join(names)}] : d >= 0 and {condition} }}", context=_THREAD.context)
        if not re.search(r"\bd\b", condition):
            return None if points.is_empty() else 0
        least = points.dim_min_val(0)
        _THREAD.context.reset_operations()  # isl counts the printing of the answer as work too
        return None if least.is_nan() else int(least.to_python())
    except islpy.Error:  # the question is too hard, so the cautious answer stands
        return 0


def avoiding(given: str, forbidden: str, kept: Collection[str]) -> list[Linear] | None:
    """Say what holds of the shared variables where `given` can hold and `forbidden` cannot, or None if that is nowhere.

    The answer has only the variables that are `kept`. It is a list of sums that are not negative, without those that
    follow from `given` alone.
    """
    import islpy

    _start_counting()
    names = variables_in(f"{given} {forbidden}")

    def over(points: "islpy.Set", wanted: Collection[str]) -> "islpy.Set":
        for position in (n for n, name in enumerate(names) if name not in wanted):
            points = points.eliminate(islpy.dim_type.set, position, 1)
        return points

    try:
        shared = [name for name in names if name.startswith("s")]
        sets = (
            islpy.Set(f"{{ [{', '.join(names)}] : {each} }}", context=_THREAD.context) for each in (given, forbidden)
        )
        possible, violating = (over(each, shared) for each in sets)
        if (allowed := possible.subtract(violating)).is_empty():
            return None
        hull = over(allowed, kept).remove_divs().polyhedral_hull()
        news = hull.gist(over(possible, kept).remove_divs().polyhedral_hull())
        _THREAD.context.reset_operations()
        return [_sum_of(constraint, names) for constraint in news.get_constraints()]
    except islpy.Error:
        return []


def _sum_of(constraint: "islpy.Constraint", names: list[str]) -> Linear:
    import islpy

    values: dict[tuple[str, ...], islpy.Val] = {(): constraint.get_constant_val()}
    for position, name in enumerate(names):
        values[name,] = constraint.get_coefficient_val(islpy.dim_type.set, position)
    return {key: int(value.to_python()) for key, value in values.items() if not value.is_zero()}


def _start_counting() -> None:
    """Give this thread's context its full allowance of work."""
    import islpy

    if not hasattr(_THREAD, "context"):
        _THREAD.context = islpy.Context()
    _THREAD.context.set_max_operations(_MOST_OPERATIONS)
    _THREAD.context.reset_operations()
