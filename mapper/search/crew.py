"""On slow memory, as many tiles as there are banks make all the accesses. It narrows a search, and never a proof.

A tile that sits out a wave of accesses runs ahead, and takes a bank from one that the array is waiting for. If each
tile also keeps to one bank of a stream, they do not meet even when they drift apart.
"""

from collections import Counter, defaultdict
from dataclasses import replace

from mapper.machine.array import Memory
from mapper.machine.problem import Problem
from mapper.search.bounds import scarcest
from mapper.support.tuning import TUNING


def crewed(problem: Problem, ii: int, turn: int) -> Problem:
    """As it is, if a crew would have no room at this II."""
    memory, manner = problem.resources.array.memory, TUNING.crews[turn % len(TUNING.crews)]
    hosts = sorted({tile for op in problem.accesses for tile in problem.hosts[op]})
    if (
        not memory
        or manner == "none"
        or memory.banks > len(hosts)
        or not (memory.latency > 1 or problem.graph.scheduled_latency)
    ):
        return problem
    crew = _crew(problem, hosts, memory.banks)
    posts = dict.fromkeys(problem.accesses, tuple(sorted(crew)))
    posts |= _by_bank(problem, crew, memory) if manner == "by bank" else {}
    allowed = {op: tuple(tile for tile in tiles if tile in problem.hosts[op]) for op, tiles in posts.items()}
    narrowed = replace(problem, posts={op: tiles for op, tiles in allowed.items() if tiles})
    return narrowed if -(-len(posts) // len(crew)) * memory.latency < ii >= scarcest(narrowed).ii else problem


def _crew(problem: Problem, hosts: list[int], size: int) -> list[int]:
    """Those with the most links to the other tiles, and then those that lie closest together."""
    resources, crew = problem.resources, list[int]()

    def merit(tile: int) -> tuple[int, int]:
        links = sum(-1 if wire.target in crew else 1 for wire in resources.exits[tile])
        return links, -sum(resources.distance[tile][other] for other in crew)

    for _ in range(size):
        crew.append(max((tile for tile in hosts if tile not in crew), key=merit))
    return crew


def _by_bank(problem: Problem, crew: list[int], memory: Memory) -> dict[int, tuple[int, ...]]:
    """For the accesses that have others in their stream, up to a tile's share. A stream is turned to even that out."""
    streams, taken, posts = defaultdict(list), Counter[int](), dict[int, tuple[int, ...]]()
    for op, stream in problem.accesses.items():
        streams[stream].append(op)
    for ops in sorted((each for each in streams.values() if each[1:]), key=len, reverse=True):
        banks = [memory.bank(problem.reservations[op].offset) for op in ops]
        turns = ([crew[bank - turn] for bank in banks] for turn in range(len(crew)))
        for op, tile in zip(ops, min(turns, key=lambda tiles: sum(taken[tile] for tile in tiles)), strict=True):
            if taken[tile] * len(crew) < len(problem.accesses):
                taken[tile], posts[op] = taken[tile] + 1, (tile,)
    return posts
