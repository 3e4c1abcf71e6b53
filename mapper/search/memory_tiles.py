"""Keeping the accesses to as many memory tiles as there are banks, on slow memory. No proof rests on this.

A tile that sits out a wave of accesses runs ahead, and takes a bank from one that the array is waiting for. If each
tile also keeps to one bank of a stream, the tiles do not meet even when they drift apart.
"""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from enum import Enum

from mapper.machine.array import Memory
from mapper.machine.problem import Problem
from mapper.search.bounds import scarcest


class _Rule(Enum):
    BY_BANK = "each access keeps to the memory tile of its bank"
    ANY = "each access keeps to the memory tiles"
    FREE = "each access may run on any of its hosts"


# The attempts at one II take these by turns, so that the stricter rules, which stall less, are tried more often.
_TURNS = (_Rule.BY_BANK, _Rule.BY_BANK, _Rule.ANY, _Rule.BY_BANK, _Rule.ANY, _Rule.FREE)


def on_memory_tiles(problem: Problem, ii: int, turn: int) -> Problem:
    """Give the problem with its accesses kept to a few tiles, or unchanged if they would not fit there at this II."""
    memory, rule = problem.resources.array.memory, _TURNS[turn % len(_TURNS)]
    hosts = sorted({tile for op in problem.accesses for tile in problem.hosts[op]})
    if memory is None or rule is _Rule.FREE or memory.banks > len(hosts):
        return problem
    if memory.latency == 1 and not problem.graph.scheduled_latency:
        return problem
    memory_tiles = _choose_tiles(problem, hosts, memory.banks)
    wanted = dict.fromkeys(problem.accesses, tuple(sorted(memory_tiles)))
    if rule is _Rule.BY_BANK:
        wanted |= _tiles_by_bank(problem, memory_tiles, memory)
    allowed = {op: tuple(tile for tile in tiles if tile in problem.hosts[op]) for op, tiles in wanted.items()}
    narrowed = replace(problem, allowed_tiles={op: tiles for op, tiles in allowed.items() if tiles})
    slots = math.ceil(len(wanted) / len(memory_tiles)) * memory.latency
    return narrowed if slots < ii and scarcest(narrowed).ii <= ii else problem


def _choose_tiles(problem: Problem, hosts: list[int], count: int) -> list[int]:
    """Choose the hosts with the most links to the other tiles, and among equals those that lie closest together."""
    resources, chosen = problem.resources, list[int]()

    def merit(tile: int) -> tuple[int, int]:
        links = sum(-1 if wire.target in chosen else 1 for wire in resources.exits[tile])
        return links, -sum(resources.distance[tile][other] for other in chosen)

    for _ in range(count):
        chosen.append(max((tile for tile in hosts if tile not in chosen), key=merit))
    return chosen


def _tiles_by_bank(problem: Problem, memory_tiles: list[int], memory: Memory) -> dict[int, tuple[int, ...]]:
    """Give each access that has others in its stream the tile of its bank, until that tile has its share.

    Which tile stands for which bank is rotated for each stream, so as to load the tiles evenly.
    """
    streams = defaultdict(list)
    for op, stream in problem.accesses.items():
        streams[stream].append(op)
    taken: Counter[int] = Counter()
    allowed: dict[int, tuple[int, ...]] = {}
    for ops in sorted((each for each in streams.values() if len(each) > 1), key=len, reverse=True):
        banks = [memory.bank(problem.reservations[op].offset) for op in ops]
        rotations = ([memory_tiles[bank - shift] for bank in banks] for shift in range(len(memory_tiles)))
        least_loaded = min(rotations, key=lambda tiles: sum(taken[tile] for tile in tiles))
        for op, tile in zip(ops, least_loaded, strict=True):
            if taken[tile] * len(memory_tiles) < len(problem.accesses):
                taken[tile] += 1
                allowed[op] = (tile,)
    return allowed
