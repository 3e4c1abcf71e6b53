"""A result in a few lines."""

from mapper.driver.checking import checked_program
from mapper.driver.result import Result


def headline(result: Result) -> str:
    title = f"{result.name} on {result.arch_name}"
    if result.mapping is None:
        return f"{title}: {result.status.replace('_', ' ')}"
    return f"{title}: II {result.ii}, {result.status} (lower bound {result.lower_bound})"


def summary(result: Result) -> str:
    why = result.explanation
    if result.mapping is None:
        lines = [headline(result), *(f"  {each}" for each in why.obstacles)]
    else:
        checked_program(result)  # a loaded result has not been checked yet
        lines = [
            f"{headline(result)}, checked",
            f"  graph: {len(result.graph.ops)} ops, {result.recipe}; a pass takes {result.mapping.length} cycles",
        ]
        lines += [f"  found by: {why.method}"] if why.method else []
    if not why.obstacles:
        lines += [
            f"  bound: {why.bound}" + f" ({why.proof})" * bool(why.proof),
            *(f"  {verdict}" for verdict in why.smaller),
        ]
    return "\n".join([*lines, *(f"  note: {note}" for note in result.notes)])
