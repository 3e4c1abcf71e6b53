"""How much it matters that an edge is short, by Lagrangian relaxation of the schedule.

Each op has a *moment*, which is a time that ignores the slots and need not be whole. A late edge pushes its ends
apart, and one with time to spare takes its pushes back (Hildreth's method). What it has pushed in all is its
*criticality*. That builds up all around a recurrence that is too long, and along a path that ends too late.
"""

from mapper.heuristic.state import Draft
from mapper.machine.resources import NO_ROUTE
from mapper.support.jit import compiled, greater, lesser


@compiled
def update_criticality(draft: Draft, sweeps: int) -> None:
    """Go over all edges so many times, with the ops on their present tiles."""
    run = draft.run[0]
    for _ in range(sweeps):
        for number in range(len(draft.edges)):
            edge = draft.edges[number]
            source, target = draft.ops[edge.source], draft.ops[edge.target]
            transit = draft.transit[edge.transit, source.tile, target.tile]
            needed = edge.lag + (transit if transit < NO_ROUTE else 0) + run.margin  # No time makes up for no way.
            push = greater((needed - target.moment + source.moment) / 2, -float(edge.criticality))
            edge.criticality = lesser((edge.criticality + push) * run.persistence, float(run.most_criticality))
            source.moment = source.time if source.is_fixed else greater(source.moment - push, float(run.earliest))
            target.moment = target.time if target.is_fixed else target.moment + push
    run.steps += sweeps * len(draft.edges) // 8
