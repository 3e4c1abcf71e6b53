"""Questions to isl, the integer set library. A condition is text in isl's own syntax."""

import re
import threading
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import islpy

ALWAYS, NEVER = "0 = 0", "0 = 1"
Linear = Mapping[tuple[str, ...], int]  # a factor for each product of variables

_MOST_OPERATIONS = 20_000  # that isl may spend on one question; ordinary ones take a few hundred
# In a condition, `a7`, `b7` and `s7` stand for atom 7 (see `Instance.name`), `ar7` for the iterations that its loop has
# yet to make, and `w` for how often a difference of addresses has wrapped.
_VARIABLE = re.compile(r"\b(?:[abs]r?[0-9]+|w)\b")
_THREAD = threading.local()  # each thread has a context of its own, so the limit on its work binds no other user of isl


def spelt(linear: Linear) -> str:
    text = "0"
    for names, factor in linear.items():
        text += f" {'-' if factor < 0 else '+'} {' * '.join((str(abs(factor)), *names))}"
    return text


def variables_in(condition: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(condition)))


@lru_cache(maxsize=20_000)
def least_distance(condition: str) -> int | None:
    """Give the least value from 0 up that the variable `d` has where the condition holds, or None if it never does."""
    import islpy

    _start_counting()
    names = ["d", *variables_in(condition)]
    try:
        points = islpy.Set(f"{{ [{', '.join(names)}] : d >= 0 and {condition} }}", context=_THREAD.context)
        if "d =" not in condition:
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
