"""The cycles of a mapping on banked memory, by playing its first passes through without any data.

Each tile runs its groups in order, each as soon as its tokens have come; an access waits for its bank and then takes
the latency. Where the arrays lie is not known, so it is the mean of a few layouts.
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
from mapper.support.tuning import TUNING


class Rehearsal(NamedTuple):
    pace: float  # the cycles from pass to pass
    length: float  # and what the last pass takes


@dataclass
class _Group:
    slot: int
    senders: set[tuple[Tile, int]] = field(default_factory=set)  # each with the cycles that its link takes
    cycles: int = 1  # for which a slow op holds the tile
    access: Use | None = None
    stage: int = 0  # the round in which its access first runs
    is_late: bool = False  # whether what it sends must wait until it is done


def rehearse(
    mapping: Mapping, uses: tuple[Use, ...], holds: dict[int, int], memory: Memory, passes: float
) -> Rehearsal:
    """`holds` are the cycles of the slow ops, by id."""
    groups, played = _groups(mapping, uses, holds), max(min(round(passes), TUNING.rehearsed_passes), 1)
    runs = [_ends(groups, mapping, memory, bases, played) for bases in _layouts(uses, memory)]
    first, last = min(mapping.length // mapping.ii, played // 2), played - 1
    pace = fmean((ends[last] - ends[first]) / (last - first) for ends in runs) if last > first else mapping.ii
    return Rehearsal(pace, fmean(ends[-1] for ends in runs) - last * pace)


def _layouts(uses: tuple[Use, ...], memory: Memory) -> Iterator[dict[int, int]]:
    """The first word of each stream: all in one bank, as arrays often are, and then anywhere."""
    streams = sorted({use.reservation.stream for use in uses})
    for seed in range(TUNING.layouts):
        draw = random.Random(seed)
        yield {stream: draw.randrange(memory.period) if seed else 0 for stream in streams}


def _groups(mapping: Mapping, uses: tuple[Use, ...], holds: dict[int, int]) -> dict[Tile, list[_Group]]:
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
    groups: dict[Tile, list[_Group]], mapping: Mapping, memory: Memory, bases: dict[int, int], passes: int
) -> list[int]:
    """The cycle by which every tile has been through each round of its groups, up to the end of the last pass."""
    ii, end = mapping.ii, (passes - 1) * mapping.ii + mapping.length
    ends, free = [0] * -(-end // ii), defaultdict[int, int](int)
    sent: dict[tuple[Tile, int], int] = {}  # the cycle of each group, by its tile and its time in the schedule
    waiting: dict[tuple[Tile, int], list[tuple[int, Tile, int]]] = defaultdict(list)
    ready = sorted((0, tile, 0) for tile in groups)  # a cycle, a tile, and the groups that it has run
    while ready:
        cycle, tile, count = turn = heapq.heappop(ready)
        rounds, index = divmod(count, len(groups[tile]))
        group = groups[tile][index]
        if (time := rounds * ii + group.slot) >= end:
            checkpoint()
            continue
        tokens = [((sender, time - cycles), cycles) for sender, cycles in group.senders if time >= cycles]
        if missing := [token for token, _ in tokens if token not in sent]:
            waiting[missing[0]].append(turn)
            continue
        if (arrival := max((sent[token] + cycles for token, cycles in tokens), default=0)) > cycle:
            heapq.heappush(ready, (arrival, tile, count))
            continue
        done, leaves = cycle + group.cycles, cycle + group.cycles - 1
        if group.access and _runs(group.access, number := rounds - group.stage, passes):
            bank = memory.bank(_word(group.access, number, bases))
            done = free[bank] = max(cycle, free[bank]) + memory.latency
            leaves = done if group.is_late else cycle
            done += index == len(groups[tile]) - 1
        sent[tile, time], ends[rounds] = leaves, max(ends[rounds], done)
        for each in ((done, tile, count + 1), *waiting.pop((tile, time), ())):
            heapq.heappush(ready, each)
    return ends


def _runs(use: Use, number: int, passes: int) -> bool:
    return 0 <= number < passes and math.ceil((number + 1) * use.rate) > math.ceil(number * use.rate)


def _word(use: Use, number: int, bases: dict[int, int]) -> int:
    """In that pass. A stream without a known step is somewhere else in each."""
    reservation = use.reservation
    moved = hash((reservation.stream, number)) >> 8 if reservation.step is None else reservation.step * number
    return bases[reservation.stream] + reservation.offset + moved
