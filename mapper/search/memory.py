"""Lower bounds on II from the accesses for which a schedule must leave room."""

from collections import defaultdict
from collections.abc import Iterator
from math import gcd
from typing import NamedTuple

from mapper.machine.problem import Problem


class Traffic(NamedTuple):
    ii: int
    reason: str
    ids: tuple[int, ...]
    is_of_banks: bool = True


def heaviest_traffic(problem: Problem) -> Traffic | None:
    return max(_traffic(problem), key=lambda each: each.ii, default=None)


def _traffic(problem: Problem) -> Iterator[Traffic]:
    memory, accesses = problem.resources.array.memory, problem.accesses
    if not memory or not accesses:
        return
    each, ids = f"of {_counted(memory.latency, 'cycle')}", tuple(problem.graph.ops[op].id for op in accesses)
    what = f"{_counted(len(ids), 'access', 'es')} {each}"
    yield Traffic(-(-len(ids) * memory.latency // memory.banks), f"{what} on {_counted(memory.banks, 'bank')}", ids)
    tiles = len({tile for op in accesses for tile in problem.hosts[op]})
    reason = f"{what} on {_counted(tiles, 'tile')}, and a cycle for a tile to go back to its first group"
    yield Traffic(-(-len(ids) // tiles) * memory.latency + 1, reason, ids, is_of_banks=False)
    rounds: dict[tuple[int, int, int], list[int]] = defaultdict(list)  # those that go round the same banks
    for reservation in (problem.reservations[op] for op in accesses):
        if reservation.step is not None:
            grain = gcd(reservation.step, memory.period)
            rounds[reservation.stream, reservation.offset % grain, memory.period // grain].append(reservation.op)
    for (_, _, banks), own in rounds.items():
        reason = f"{_counted(len(own), 'access', 'es')} {each} whose addresses keep to {_counted(banks, 'bank')}"
        yield Traffic(-(-len(own) * memory.latency // banks), reason, tuple(own))


def _counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count} {noun}{ending * (count != 1)}"
