"""Clusters of ops that belong together, level by level. Level 0 has each op alone.

A cluster is known by one of its ops, its *leader*, from which a linked list leads through the others. At each level a
cluster joins the neighbour with which it shares the most, so the block that a tiled graph repeats tends to end as one.
"""

from mapper.heuristic.state import NONE, TOKEN, Draft, Floorplan
from mapper.support.jit import below, compiled, greater, inlined

_MOST_READERS = 32  # The readers of a larger net have next to nothing in common.
_SECOND_BEST = 0.45  # A cluster joins another only if their tie has this share of the strength of its strongest.


@inlined
def _tie(plan: Floorplan, level: int, op: int, strength: float, count: int) -> int:
    """Add to the strength of the tie to an op's cluster, and give the number of `neighbours` after that."""
    leader = plan.clusters[level, op].leader
    if plan.ties[leader] == 0:
        plan.neighbours[count] = leader
        count += 1
    plan.ties[leader] += strength
    return count


@inlined
def _list_neighbours(draft: Draft, plan: Floorplan, level: int, leader: int) -> int:
    """List the clusters that share a net with this one, itself included, and give their number."""
    member, count = leader, 0
    while member != NONE:
        op = draft.ops[member]
        for index in range(op.first, op.last):
            edge = draft.edges[draft.incident[index]]
            source = draft.ops[edge.source]
            readers = source.net_end - source.net
            if edge.kind != TOKEN:
                count = _tie(plan, level, edge.source + edge.target - member, 1 / readers + edge.criticality, count)
            if edge.kind != TOKEN and edge.target == member and readers <= _MOST_READERS:
                for sibling in range(source.net, source.net_end):
                    count = _tie(plan, level, draft.edges[sibling].target, 1 / readers, count)
                draft.run[0].steps += readers // 4
        member = plan.clusters[level, member].next
    return count


@inlined
def _best_partner(draft: Draft, plan: Floorplan, level: int, leader: int, most_slots: int) -> int:
    """Give the cluster that this one should join, or NONE.

    A single op may also join a cluster that has fewer hosts, as an address joins its load, while those have room.
    """
    own, count = plan.clusters[level, leader], _list_neighbours(draft, plan, level, leader)
    strongest, total = 0.0, 0.0
    plan.ties[leader] = 0
    for index in range(count):
        strongest = greater(strongest, float(plan.ties[plan.neighbours[index]]))
        total += plan.ties[plan.neighbours[index]]
    partner, best = NONE, 0.0
    for index in range(count):
        neighbour = plan.neighbours[index]
        other, tie = plan.clusters[level, neighbour], plan.ties[neighbour]
        plan.ties[neighbour] = 0
        may_follow = own.next == NONE and plan.includes[own.hosts, other.hosts] and plan.room[other.hosts] >= own.slots
        is_allowed = own.hosts == other.hosts or (may_follow and tie >= _SECOND_BEST * total)
        is_worthwhile = tie >= _SECOND_BEST * strongest and own.slots + other.slots <= most_slots
        if is_allowed and is_worthwhile and tie / other.slots > best:
            partner, best = neighbour, tie / other.slots
    return partner


@inlined
def _join(plan: Floorplan, level: int, leader: int, partner: int) -> None:
    own, other = plan.clusters[level, leader], plan.clusters[level, partner]
    if own.hosts != other.hosts:
        plan.room[other.hosts] -= own.slots
    other.slots += own.slots
    last = leader
    own.leader = partner
    while plan.clusters[level, last].next != NONE:
        last = plan.clusters[level, last].next
        plan.clusters[level, last].leader = partner
    plan.clusters[level, last].next, other.next = other.next, leader


@compiled
def coarsen(draft: Draft, plan: Floorplan, level: int, most_slots: int) -> int:
    """Join the clusters of a level, which is a copy of the one below, into some of at most so many slots.

    `plan.leaders` lists them before, and is used up. Give the number that is left.
    """
    run = draft.run[0]
    left = int(run.clusters)
    for index in range(run.clusters):
        swap = index + below(run, run.clusters - index)
        leader, plan.leaders[swap] = plan.leaders[swap], plan.leaders[index]
        if plan.clusters[level, leader].slots == plan.clusters[level - 1, leader].slots:  # None has joined it yet.
            partner = _best_partner(draft, plan, level, leader, most_slots)
            if partner != NONE:
                _join(plan, level, leader, partner)
                left -= 1
    run.steps += 4 * len(draft.edges)
    return left
