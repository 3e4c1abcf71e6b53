"""Does the program leave room for the ops that the graph books? Without it, tiles would stall."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from mapper.ir.graph import Graph, Reservation
from mapper.ir.mapping import Tile
from mapper.ir.opcodes import is_access
from mapper.ir.program import Instruction, Program
from mapper.ir.types import WORD_BYTES
from mapper.machine.array import Array, Memory
from mapper.verify.flow import is_move
from mapper.verify.reader import register_of

Timed = tuple[Reservation, int]  # with its cycle in the first pass


def stalls(program: Program, graph: Graph, array: Array) -> Iterator[str]:
    """For a program that has each of the graph's ops once."""
    array = array.with_room(graph.scheduled_latency)
    reservations, accesses = {reservation.op: reservation for reservation in graph.reservations}, []
    for tile, each in program.instructions():
        if each.id in reservations and not is_move(graph, each):
            op = graph.by_id[each.id]
            memory = array.memory if is_access(op) else None
            faults = _held(program, tile, each, array.timing(op.opcode).cycles, memory)
            yield from (f"tile {tile}: {op} {fault}" for fault in faults)
            accesses += [(reservations[op.id], each.time)] if memory else []
    if array.memory:
        yield from _too_many(accesses, program.ii, array.memory)
        yield from _collisions(accesses, program.ii, array.memory)


def _held(program: Program, tile: Tile, each: Instruction, cycles: int, memory: Memory | None) -> Iterator[str]:
    """The next group fires as an access ends, unless the tile must first go back to its first group.

    The rest of an access's group goes ahead at once; that of a slow op ends with it.
    """
    groups, slot = {group.slot: group for group in program.tiles[tile]}, each.time % program.ii
    gap = min((other - slot - 1) % program.ii + 1 for other in groups)
    if gap < (cycles := max(cycles, memory.latency if memory else 0)):
        yield f"holds the tile for {cycles} cycles, but the next group comes after {gap}"
    elif memory and slot == max(groups) and gap == memory.latency:
        yield "is in the tile's last group, which delays the first"
    targets = (target for late in ([each] if memory else groups[slot].instructions) for target in late.targets)
    yield from (f"makes a value leave for {target} too late" for target in targets if register_of(target) is None)


def _too_many(accesses: list[Timed], ii: int, memory: Memory) -> Iterator[str]:
    under_way = Counter((time + n) % ii for _, time in accesses for n in range(memory.latency))
    for slot, count in sorted(under_way.items()):
        if count > memory.banks:
            yield f"{count} accesses are under way in slot {slot}, which is more than the memory has banks"


def _collisions(accesses: list[Timed], ii: int, memory: Memory) -> Iterator[str]:
    """In cycle `slot` of the steady state, each access is that of some pass at or before pass 0."""
    together: dict[tuple[int, int], list[tuple[Reservation, int]]] = defaultdict(list)
    for reservation, time in accesses:
        for back, slot in (divmod(time + n, ii) for n in range(memory.latency)):
            together[reservation.stream, slot].append((reservation, back))
    span = memory.banks * memory.interleave
    for (_, slot), group in together.items():
        for (first, back), (second, further) in combinations(group, 2):
            apart = WORD_BYTES * (first.offset - second.offset + (first.step or 0) * (further - back))
            is_known = first.step is not None or back == further
            if is_known and 2 * min(apart % span, -apart % span) < memory.interleave:
                yield f"ops {first.op} and {second.op} need one bank in slot {slot}"
