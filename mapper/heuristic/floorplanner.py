"""The floorplanner, which gives each op a tile but no time yet, by simulated annealing of whole clusters.

Moving one op at a time, annealing is slow to find the structure of a large graph. So the coarsest clusters are placed
first, and each finer level only improves on the one above it. The costs are the placer's, less those of time.
"""

import math

from mapper.heuristic.criticality import update_criticality
from mapper.heuristic.nets import lay, try_other_bend
from mapper.heuristic.state import NEVER, NONE, TOKEN, Draft, Floorplan
from mapper.support.jit import below, compiled, greater, inlined, lesser, uniform

_MARGIN = 1.0  # The true cost of a move's links may turn out so much lower than its estimate.


@inlined
def _enter(draft: Draft, plan: Floorplan, leader: int, tile: int) -> None:
    """Add a cluster to the residents of a tile."""
    plan.seat[leader] = draft.tiles[tile].residents
    plan.residents[tile, plan.seat[leader]] = leader
    draft.tiles[tile].residents += 1


@inlined
def _leave(draft: Draft, plan: Floorplan, leader: int, tile: int) -> None:
    draft.tiles[tile].residents -= 1
    last = plan.residents[tile, draft.tiles[tile].residents]
    plan.residents[tile, plan.seat[leader]], plan.seat[last] = last, plan.seat[leader]


@inlined
def _load_change(draft: Draft, tile: int, slots: int) -> float:
    """Give the change in cost if a tile gets so many slots more."""
    run, load = draft.run[0], draft.tiles[tile].load
    excess = greater(load + slots - run.period, 0) - greater(load - run.period, 0)
    change: float = slots * (draft.tiles[tile].toll + draft.filling[load + slots // 2]) + excess * run.overload
    return change


@compiled
def _estimate(draft: Draft, plan: Floorplan, level: int, leader: int, tile: int) -> tuple[float, float]:
    """Give the change in what a cluster's ops and their timing would cost on a tile, and about that of their links."""
    run, old, member = draft.run[0], draft.ops[leader].tile, leader
    change, length = 0.0, 0.0
    while member != NONE:
        op = draft.ops[member]
        change += draft.tile_cost[op.hosts, tile] - draft.tile_cost[op.hosts, old]
        for index in range(op.first, op.last):
            edge = draft.edges[draft.incident[index]]
            other = edge.source + edge.target - member
            if plan.clusters[level, other].leader != leader:
                there = draft.ops[other].tile
                if edge.source == member:
                    further = draft.transit[edge.transit, tile, there] - draft.transit[edge.transit, old, there]
                else:
                    further = draft.transit[edge.transit, there, tile] - draft.transit[edge.transit, there, old]
                change += further * (edge.criticality + run.travel)
                if edge.kind != TOKEN:
                    length += edge.share * (draft.distance[tile, there] - draft.distance[old, there])
        run.steps += 1 + (op.last - op.first) // 2
        member = plan.clusters[level, member].next
    return change, length


@compiled
def _move(draft: Draft, plan: Floorplan, level: int, leader: int, tile: int) -> float:
    """Move a cluster's ops to a tile, and give the change in the cost of the links."""
    old, member, change = draft.ops[leader].tile, leader, 0.0
    while member != NONE:
        op = draft.ops[member]
        op.tile = tile
        for index in range(op.first, op.last):
            edge = draft.edges[draft.incident[index]]
            other = edge.source + edge.target - member
            if edge.kind != TOKEN and plan.clusters[level, other].leader != leader:
                there, is_sent = draft.ops[other].tile, edge.source == member
                change += lay(draft, edge.source, old if is_sent else there, there if is_sent else old, -1)
                change += lay(draft, edge.source, tile if is_sent else there, there if is_sent else tile, 1)
        member = plan.clusters[level, member].next
    return change


@inlined
def _propose(draft: Draft, plan: Floorplan, level: int, leader: int, span: int) -> tuple[int, int]:
    """Give a tile near a cluster or near a neighbour of it, and the cluster there with which it swaps, or NONE."""
    run, op, cluster = draft.run[0], draft.ops[leader], plan.clusters[level, leader]
    tile = op.tile
    if op.last > op.first and uniform(run) < 0.3:
        edge = draft.edges[draft.incident[op.first + below(run, op.last - op.first)]]
        tile = draft.ops[edge.source + edge.target - leader].tile
    tile = draft.nearest[cluster.hosts, tile, below(run, lesser(span, draft.host_count[cluster.hosts]))]
    there = draft.tiles[tile]
    is_full = there.load + cluster.slots > run.period
    if there.residents == 0 or uniform(run) > (0.8 if is_full else 0.2):
        return tile, NONE
    other = plan.residents[tile, below(run, there.residents)]
    return tile, other if draft.tile_cost[plan.clusters[level, other].hosts, op.tile] < NEVER else NONE


@inlined
def _try_move(draft: Draft, plan: Floorplan, level: int, leader: int, span: int) -> bool:
    """Make a random move of a cluster, keep it or undo it by the Metropolis rule, and say whether it was kept."""
    run, op = draft.run[0], draft.ops[leader]
    old, (tile, other) = op.tile, _propose(draft, plan, level, leader, span)
    run.steps += 2
    if tile == old:
        return False
    slots, edges = plan.clusters[level, leader].slots, op.last - op.first
    if other != NONE:
        slots -= plan.clusters[level, other].slots
        edges = greater(edges, draft.ops[other].last - draft.ops[other].first)
    if uniform(run) * edges > 2 * run.hub:  # An op with many edges is slow to move.
        return False
    allowed = -run.temperature * math.log(uniform(run))
    allowed -= _load_change(draft, tile, slots) + _load_change(draft, old, -slots)
    change, length = _estimate(draft, plan, level, leader, tile)
    if other != NONE:  # The second estimate must see the first cluster on its new tile.
        _suppose(draft, plan, level, leader, tile)
        other_change, other_length = _estimate(draft, plan, level, other, old)
        _suppose(draft, plan, level, leader, old)
        change, length = change + other_change, length + other_length
    if change + length > allowed + _MARGIN * plan.clusters[level, leader].slots:
        return False
    change += _move(draft, plan, level, leader, tile)
    if other != NONE:
        change += _move(draft, plan, level, other, old)
    if change > allowed:
        if other != NONE:
            _move(draft, plan, level, other, tile)
        _move(draft, plan, level, leader, old)
        return False
    draft.tiles[old].load -= slots
    draft.tiles[tile].load += slots
    _leave(draft, plan, leader, old)
    if other != NONE:
        _leave(draft, plan, other, tile)
        _enter(draft, plan, other, old)
    _enter(draft, plan, leader, tile)
    return True


@inlined
def _suppose(draft: Draft, plan: Floorplan, level: int, member: int, tile: int) -> None:
    while member != NONE:
        draft.ops[member].tile = tile
        member = plan.clusters[level, member].next


@compiled
def anneal_clusters(draft: Draft, plan: Floorplan, level: int, rounds: int, span: int) -> None:
    """Anneal the clusters in `plan.leaders` for so many rounds, each of which tries as many moves as they are."""
    run = draft.run[0]
    for tile in range(len(draft.tiles)):
        draft.tiles[tile].residents = 0
    for index in range(run.clusters):
        _enter(draft, plan, plan.leaders[index], draft.ops[plan.leaders[index]].tile)
    for _ in range(rounds):
        for index in range(run.clusters):
            if _try_move(draft, plan, level, plan.leaders[index], span):
                run.kept += 1
        for _ in range(len(draft.ops) // 16):
            try_other_bend(draft, below(run, len(draft.ops)))
        for tile in range(len(draft.tiles)):
            own = draft.tiles[tile]
            own.toll = greater(own.toll + run.toll_step * lesser(own.load - run.period, 2), 0.0)
        update_criticality(draft, run.sweeps)
