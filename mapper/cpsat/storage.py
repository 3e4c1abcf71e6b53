"""The storage bound: a refutation from the cycles for which values must be kept.

From the cycle in which it is made until its last reader runs, a value takes a slot of some link or register in every
cycle. Those slots are counted, wherever they lie. Edges of a great distance on an array with few registers show here.
"""

from mapper.cpsat.cores import named_ops
from mapper.ir.answer import Refuted
from mapper.machine.problem import Problem
from mapper.support.clock import Clock
from mapper.support.sat import Model

_WORK = 0.05  # The model is nearly a linear program, and is solved at once.


def refute_storage(problem: Problem, ii: int, clock: Clock) -> Refuted | None:
    """Try to prove that under every schedule the values need more slots than the links and registers have."""
    edges = [edge for edge in problem.edges if not edge.is_token]
    slots, model = problem.resources.flight_time(ii), Model()
    # If the values fit, the ends of an edge are at most so far apart. Unconnected parts can all start at time 0.
    apart = slots + max((edge.distance for edge in edges), default=0) * ii + max(problem.latency)
    time = [model.integer(len(problem.ops) * apart) for _ in problem.ops]
    lifetime = {op: model.integer(slots) for op in sorted({edge.source for edge in edges})}
    for edge in edges:
        # A value's age at its reader is `gap` plus `offset`.
        gap = {time[edge.target]: 1, time[edge.source]: -1} if edge.source != edge.target else {}
        offset = edge.distance * ii - problem.departure(edge, 0)
        model.at_least(gap, 1 - offset)
        model.at_least({lifetime[edge.source]: 1} | {variable: -sign for variable, sign in gap.items()}, offset)
    model.limit(dict.fromkeys(lifetime.values(), 1), slots)
    if not model.solve(clock, _WORK, uses_lp=True).refuted:
        return None
    ids = [problem.graph.ops[op].id for op in lifetime]
    reason = (
        f"under any schedule, the values of {named_ops(problem, ids)} wait for more cycles in all "
        f"than the {slots} for which the links and registers have slots"
    )
    return Refuted(reason, "the storage bound", tuple(ids), ("links", "registers"))
