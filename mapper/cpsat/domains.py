"""The tiles and times among which a step of the decomposition may choose. Small domains make a model quick to build."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mapper.machine.problem import Problem
from mapper.machine.solution import Placement
from mapper.machine.timing import earliest_times, least_lags

_FILL = 0.7  # The tiles of a first placement are so many that its ops take at most this share of their slots.


@dataclass(frozen=True)
class Domain:
    """The tiles and the times among which the model may choose for one op. The solver tries the last tile first."""

    tiles: Sequence[int]
    times: range


def allowed_times(problem: Problem, op: int, wanted: range) -> range:
    """Give the wanted times of an op, as far as the pinned times allow them."""
    if op in problem.pinned_times:
        return range(problem.pinned_times[op], problem.pinned_times[op] + 1)
    return range(max(wanted.start, 0), max(wanted.stop, 1)) if problem.pinned_times else wanted


def domains_near(problem: Problem, placement: Placement, ops: list[int], hops: int, steps: int) -> dict[int, Domain]:
    """Give every op a domain. Those in `ops` may go so many hops and steps from their places; the rest stay put."""
    free, domains = set(ops), {}
    for op, (tile, time) in enumerate(zip(placement.tile, placement.time, strict=True)):
        if op in free:
            near = [host for host in problem.hosts[op] if problem.resources.distance[tile][host] <= hops]
            domains[op] = Domain(near, allowed_times(problem, op, range(time - steps, time + steps + 1)))
        else:
            domains[op] = Domain([tile], range(time, time + 1))
    return domains


def windows_around(problem: Problem, ii: int, nominal: list[int], width: int) -> list[range]:
    """Give each op the times within `width` of its nominal one, less those at which its inputs cannot be there."""
    earliest = earliest_times(problem, least_lags(problem, ii))
    # If pinned times have made the whole schedule later, the ops may use some of the cycles before it.
    spare = max(min(ii, *(time - earliest[op] for op, time in enumerate(nominal))), 0)
    windows = []
    for op, time in enumerate(nominal):
        first = min(max(earliest[op], time - width - spare), time)
        windows.append(allowed_times(problem, op, range(first, time + width + 1)))
    return windows


def central_hosts(problem: Problem, ii: int, least: int) -> list[Sequence[int]]:
    """Give each op its hosts that lie around one centre: enough for the ops, and about `least` tiles in all."""
    resources, slots = problem.resources, Counter[tuple[int, ...]]()
    for hosts, busy in zip(problem.hosts, problem.busy, strict=True):
        slots[hosts] += busy

    def remoteness(tile: int) -> tuple[int, int, int]:
        distance = resources.distance[tile]
        to_hosts = sum(count * min(distance[host] for host in hosts) for hosts, count in slots.items())
        return -len(resources.exits[tile]), to_hosts, sum(distance)

    from_centre = resources.distance[min(problem.tiles, key=remoteness)]
    nearest = {}
    for hosts in slots:
        confined = sum(count for others, count in slots.items() if set(others) <= set(hosts))
        count = max(confined / (_FILL * resources.period(ii)), least * len(hosts) / len(problem.tiles), 2)
        nearest[hosts] = sorted(hosts, key=from_centre.__getitem__)[: math.ceil(count)][::-1]
    return [nearest[hosts] for hosts in problem.hosts]
