"""Questions to isl, the integer set library. A condition is text in isl's own syntax."""

import re
import threading
from collections.abc import Mapping
from functools import lru_cache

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


@lru_cache(maxsize=20_000)
def least_distance(condition: str) -> int | None:
    """Give the least value from 0 up that the variable `d` has where the condition holds, or None if it never does."""
    import islpy

    if not hasattr(_THREAD, "context"):
        _THREAD.context = islpy.Context()
    _THREAD.context.set_max_operations(_MOST_OPERATIONS)
    _THREAD.context.reset_operations()
    names = dict.fromkeys(["d", *_VARIABLE.findall(condition)])
    try:
        points = islpy.Set(f"{{ [{', '.join(names)}] : d >= 0 and {condition} }}", context=_THREAD.context)
        if "d =" not in condition:
            return None if points.is_empty() else 0
        least = points.dim_min_val(0)
        _THREAD.context.reset_operations()  # isl counts the printing of the answer as work too
        return None if least.is_nan() else int(least.to_python())
    except islpy.Error:  # the question is too hard, so the cautious answer stands
        return 0
