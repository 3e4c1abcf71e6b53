"""The moves of simulated annealing: an op goes to another tile and time, and whatever was there takes its old slot."""

from mapper.heuristic.claims import slot_of
from mapper.heuristic.reservations import reserve, set_time
from mapper.heuristic.state import NEVER, NONE, Draft
from mapper.machine.resources import NO_ROUTE
from mapper.support.jit import Table, below, greater, inlined, lesser, uniform

_LEAPS = 0.04  # This share of the moves is by a whole II, which keeps the op's slot and so works even in a full array.

# It has the op's new tile and time, and then the op that it displaces (or NONE) with that op's new tile and time.
Proposal = tuple[int, int, int, int, int]


@inlined
def unit(run: Table, tile: int, time: int) -> int:
    """Give the index in `slots` of a tile's function unit at a time."""
    return slot_of(run, run.units + tile, time)


@inlined
def spare(draft: Draft, edge: Table) -> int:
    """Give the cycles that an edge has beyond those that it needs. They are negative if it is late or has no way."""
    source, target = draft.ops[edge.source], draft.ops[edge.target]
    cycles: int = target.time - source.time - source.wraps - edge.lag
    transit: int = draft.transit[edge.transit, source.tile, target.tile]
    return cycles - transit if transit < NO_ROUTE else -NO_ROUTE


@inlined
def window(draft: Draft, number: int, tile: int) -> tuple[int, int]:
    """Give the first and the last time at which an op could run on a tile with no edge late. They may be reversed."""
    op, reach = draft.ops[number], draft.run[0].reach
    first, last = op.time - reach, op.time + reach
    for index in range(op.first, op.last):
        edge = draft.edges[draft.incident[index]]
        if edge.source != number:
            other = draft.ops[edge.source]
            transit = draft.transit[edge.transit, other.tile, tile]
            if transit < NO_ROUTE:
                first = greater(first, other.time + other.wraps + edge.lag + transit)
        elif edge.target != number:
            other = draft.ops[edge.target]
            transit = draft.transit[edge.transit, tile, other.tile]
            if transit < NO_ROUTE:
                last = lesser(last, other.time - edge.lag - transit)
    return first, last


@inlined
def propose(draft: Draft, number: int, span: int) -> Proposal:
    """Propose a random move of an op: in time, or to one of the `span` hosts nearest to it or to a neighbouring op.

    The proposed tile is NONE if the op would stay where it is.
    """
    run, op = draft.run[0], draft.ops[number]
    tile, time, choice = op.tile, op.time, uniform(run)
    if choice > 1 - _LEAPS and not op.is_fixed:
        time += run.ii if uniform(run) < 0.5 else -run.ii
        return tile if time >= run.earliest else NONE, time, NONE, 0, 0
    if choice < 0.7:
        if choice < 0.25 and op.last > op.first:
            edge = draft.edges[draft.incident[op.first + below(run, op.last - op.first)]]
            # The sum of the edge's two ends, less this op, is the op at its other end.
            tile = draft.ops[edge.source + edge.target - number].tile
        tile = draft.nearest[op.hosts, tile, below(run, lesser(span, draft.host_count[op.hosts]))]
    if not op.is_fixed:
        first, last = window(draft, number, tile)
        slack = 1 if uniform(run) < 0.3 else 0
        first, last = lesser(first, last) - slack, greater(first, last) + slack
        time = greater(first + below(run, last - first + 1), run.earliest)
    slot = draft.slots[unit(run, tile, time)]
    if tile == op.tile and time == op.time:
        return NONE, 0, NONE, 0, 0
    if slot.use == 0 or slot.user == NONE or slot.user == number or uniform(run) < 0.1:
        return tile, time, NONE, 0, 0
    other_tile, other_time = _displaced(draft, slot.user, op.tile, op.time)
    return (tile, time, NONE, 0, 0) if other_tile == NONE else (tile, time, slot.user, other_tile, other_time)


@inlined
def _displaced(draft: Draft, number: int, tile: int, time: int) -> tuple[int, int]:
    """Find a place for an op that is displaced: the slot that is given up, or a free one nearby on its own tile.

    The tile is NONE if there is no such place.
    """
    run, op = draft.run[0], draft.ops[number]
    if op.is_fixed:
        return NONE, 0
    if draft.tile_cost[op.hosts, tile] >= NEVER or uniform(run) < 0.3:
        step = (1 + below(run, 2)) * (1 if uniform(run) < 0.5 else -1)
        if draft.slots[unit(run, op.tile, op.time + step)].use == 0 and op.time + step >= run.earliest:
            return op.tile, op.time + step
    # This is the time nearest to the op's own that falls in the slot which is given up. It may be earlier.
    new_time = op.time + slot_of(run, 0, time - op.time + run.period // 2) - run.period // 2
    if draft.tile_cost[op.hosts, tile] >= NEVER or new_time < run.earliest:
        return NONE, 0
    return tile, new_time


@inlined
def straggling(run: Table, time: int) -> float:
    """Give what an op pays for running before or after nearly all others, which lengthens the iteration."""
    cycles = greater(greater(run.opening - time, time - run.closing), 0)
    cost: float = run.straggling * cycles * (1 + 0.2 * cycles)  # The furthest op sets the length, so it pays most.
    return cost


@inlined
def relocate(draft: Draft, number: int, tile: int, time: int) -> float:
    """Move an op, and give the change in the cost of its tile and of the slots that hold several ops."""
    run, op = draft.run[0], draft.ops[number]
    change: float = draft.tile_cost[op.hosts, tile] - draft.tile_cost[op.hosts, op.tile]
    change += straggling(run, time) - straggling(run, op.time)
    old, new = draft.tiles[op.tile], draft.tiles[tile]
    for offset in range(op.busy):
        old.load -= 1
        change -= old.toll + draft.filling[old.load]
        slot = draft.slots[unit(run, op.tile, op.time + offset)]
        slot.use -= 1
        if slot.use > 0:
            change -= run.overlap + slot.history
        if slot.user == number:
            slot.user = NONE
    if op.is_access:
        change += reserve(draft, number, -1)
    op.tile = tile
    set_time(run, op, time)
    if op.is_access:
        change += reserve(draft, number, 1)
    for offset in range(op.busy):
        change += new.toll + draft.filling[new.load]
        new.load += 1
        slot = draft.slots[unit(run, tile, time + offset)]
        if slot.use > 0:
            change += run.overlap + slot.history
        if slot.user == NONE:
            slot.user = number
        slot.use += 1
    return change
