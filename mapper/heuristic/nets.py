"""The links that the nets are expected to take, before any is routed. A *net* is the edges from one op.

Each edge is laid along a shortest way, without regard to time. All edges of a net have the same *bend*, which on a
mesh says whether they go along the row or the column first, so they share links where they can.
"""

import math

from mapper.heuristic.state import Draft
from mapper.machine.resources import FAR
from mapper.support.jit import compiled, inlined, uniform


@inlined
def lay(draft: Draft, net: int, tile: int, goal: int, amount: int) -> float:
    """Add an edge to the links on its way, or with an `amount` of -1 take it off. Give the change in cost."""
    change, bend, hops = 0.0, draft.ops[net].bend, 1
    if draft.distance[tile, goal] >= FAR:
        return change
    while tile != goal:
        way = draft.ways[bend, goal, tile]
        draft.crossings[net, way.wire] += amount
        if draft.crossings[net, way.wire] == (1 if amount > 0 else 0):
            wire = draft.wires[way.wire]
            wire.load += amount
            change += amount * draft.crowding[wire.load - (1 if amount > 0 else 0)]
        tile, hops = way.tile, hops + 1
    draft.run[0].hops += hops
    return change


@compiled
def lay_net(draft: Draft, net: int, amount: int) -> float:
    """Lay all edges of a net, or with an `amount` of -1 take them off. Give the change in cost."""
    op, change = draft.ops[net], 0.0
    for number in range(op.net, op.net_end):
        change += lay(draft, net, op.tile, draft.ops[draft.edges[number].target].tile, amount)
    return change


@compiled
def try_other_bend(draft: Draft, net: int) -> None:
    """Give a net the other bend, if the Metropolis rule accepts that."""
    run, op = draft.run[0], draft.ops[net]
    if uniform(run) * (op.net_end - op.net) > 2 * run.hub:
        return
    allowed = -run.temperature * math.log(uniform(run))
    for _ in range(2):  # The second turn undoes the first.
        allowed -= lay_net(draft, net, -1)
        op.bend = 1 - op.bend
        allowed -= lay_net(draft, net, 1)
        if allowed > 0:
            return
