"""Stall simulation: the cycles of a mapping on banked memory, found by running its first iterations without any data.

A *group* is all that a tile does in one slot. Each tile runs its groups in order, each as soon as what it takes from
links has come. An access waits for its bank and then takes the memory's latency. Where the arrays lie in memory is not
known, so the result is the mean over a few choices.
"""

import heapq
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from mapper.ir.graph import Use
from mapper.ir.mapping import Hop, Mapping, Tile
from mapper.machine.array import Memory
from mapper.support.deadline import checkpoint

_ITERATIONS = 16  # So many are simulated. The pace has mostly settled by then.
_CHOICES = 3  # So many choices of the arrays' addresses are simulated.


class SimulatedPace(NamedTuple):
    pace: float  # An iteration starts every so many cycles.
    length: float  # The last iteration takes so many.


@dataclass
class _Group:
    slot: int
    senders: set[tuple[Tile, int]] = field(default_factory=set)  # Each pair is a tile and its link's latency.
    cycles: int = 1  # A slow op holds the tile for so many.
    access: Use | None = None
    stage: int = 0  # Its access first runs in this round of the tile's groups.
    is_late: bool = False  # What it sends must wait until its access is done.


def simulate_stalls(
    mapping: Mapping, uses: tuple[Use, ...], holds: dict[int, int], memory: Memory, iterations: float
) -> SimulatedPace:
    """Simulate the accesses in `uses`. `holds` has the cycles for which each slow op holds its tile, by the op's id."""
    groups, played = _groups(mapping, uses, holds), max(min(round(iterations), _ITERATIONS), 1)
    runs = [_ends(groups, mapping, memory, bases, played) for bases in _base_addresses(uses, memory)]
    first, last = min(mapping.length // mapping.ii, played // 2), played - 1
    pace = fmean((ends[last] - ends[first]) / (last - first) for ends in runs) if last > first else mapping.ii
    return SimulatedPace(pace, fmean(ends[-1] for ends in runs) - last * pace)


def _base_addresses(uses: tuple[Use, ...], memory: Memory) -> Iterator[dict[int, int]]:
    """Choose the first word of each stream: all in one bank, as arrays often are, and then anywhere."""
    streams = sorted({use.reservation.stream for use in uses})
    for seed in range(_CHOICES):
        draw = random.Random(seed)
        yield {stream: draw.randrange(memory.period) if seed else 0 for stream in streams}


def _groups(mapping: Mapping, uses: tuple[Use, ...], holds: dict[int, int]) -> dict[Tile, list[_Group]]:
    """Give each tile's groups, in the order of their slots."""
    found: dict[Tile, dict[int, _Group]] = defaultdict(dict)

    def at(tile: Tile, time: int) -> _Group:
        return found[tile].setdefault(time % mapping.ii, _Group(time % mapping.ii))

    for id, place in mapping.places.items():
        at(place.tile, place.time).cycles = holds.get(id, 1)
    for use in uses:
        place = mapping.places[use.reservation.op]
        group = at(place.tile, place.time)
        group.access, group.stage = use, place.time // mapping.ii
    accesses = {use.reservation.op for use in uses}
    for route in mapping.routes:
        for step in route.steps:
            if isinstance(step, Hop):
                is_result = step is route.steps[0] and route.operand is not None and route.source in accesses
                at(step.source, step.time).is_late |= is_result
                at(step.target, step.arrival).senders.add((step.source, step.arrival - step.time))
            else:
                at(step.tile, step.until)
    return {tile: [own[slot] for slot in sorted(own)] for tile, own in found.items()}


def _ends(
    groups: dict[Tile, list[_Group]], mapping: Mapping, memory: Memory, bases: dict[int, int], iterations: int
) -> list[int]:
    """Give the cycle by which all tiles have been through each round of their groups, up to the end of the run."""
    ii, end = mapping.ii, (iterations - 1) * mapping.ii + mapping.length
    ends = [0] * -(-end // ii)
    free_from: dict[int, int] = defaultdict(int)  # It has the cycle from which each bank is free.
    sent: dict[tuple[Tile, int], int] = {}  # It has the cycle in which a group sent, by its tile and scheduled time.
    # These entries of `ready` are put aside until the group with this key in `sent` has run.
    waiting: dict[tuple[Tile, int], list[tuple[int, Tile, int]]] = defaultdict(list)
    ready = sorted((0, tile, 0) for tile in groups)  # Each has a cycle, a tile, and how many groups that has run.
    while ready:
        cycle, tile, count = turn = heapq.heappop(ready)
        rounds, index = divmod(count, len(groups[tile]))
        group = groups[tile][index]
        time = rounds * ii + group.slot
        if time >= end:
            checkpoint()
            continue
        tokens = [((sender, time - cycles), cycles) for sender, cycles in group.senders if time >= cycles]
        if missing := [token for token, _ in tokens if token not in sent]:
            waiting[missing[0]].append(turn)
            continue
        arrival = max((sent[token] + cycles for token, cycles in tokens), default=0)
        if arrival > cycle:
            heapq.heappush(ready, (arrival, tile, count))
            continue
        done, leaves = cycle + group.cycles, cycle + group.cycles - 1
        number = rounds - group.stage
        if group.access and _runs(group.access, number, iterations):
            bank = memory.bank(_word(group.access, number, bases))
            done = free_from[bank] = max(cycle, free_from[bank]) + memory.latency
            leaves = done if group.is_late else cycle
            if index == len(groups[tile]) - 1:  # Going back to the first group takes a cycle more.
                done += 1
        sent[tile, time], ends[rounds] = leaves, max(ends[rounds], done)
        for each in ((done, tile, count + 1), *waiting.pop((tile, time), ())):
            heapq.heappush(ready, each)
    return ends


def _runs(use: Use, number: int, iterations: int) -> bool:
    """Say whether an access runs in the iteration of this number, if its runs are spread evenly."""
    return 0 <= number < iterations and math.ceil((number + 1) * use.rate) > math.ceil(number * use.rate)


def _word(use: Use, number: int, bases: dict[int, int]) -> int:
    """Give the word that an access touches in an iteration. A stream without a known step jumps about."""
    reservation = use.reservation
    moved = hash((reservation.stream, number)) >> 8 if reservation.step is None else reservation.step * number
    return bases[reservation.stream] + reservation.offset + moved
