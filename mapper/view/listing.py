"""The program as lines of assembly, and each op's routes in words, tied to the ops that they serve."""

from collections import defaultdict
from dataclasses import dataclass

from mapper.codegen.text import assembly, name_comment
from mapper.ir.mapping import Hop, Route, Tile
from mapper.ir.ops import Op
from mapper.ir.program import Instruction
from mapper.view.usage import Usage

Access = tuple[Tile, int, str]  # to a port or a register, at a time


@dataclass(frozen=True)
class Line:
    slot: int
    text: str
    op: int | None  # None for a move
    ends: list[int]  # for a move: the ops at either end of its routes


@dataclass(frozen=True)
class Connection:
    direction: str
    other: Op
    way: str


@dataclass(frozen=True)
class Card:
    """What the report says about the chosen op's place in the program."""

    tile: Tile
    slot: int
    instruction: str
    routes: list[Connection]


def listing(usage: Usage) -> dict[Tile, list[Line]]:
    """Give each tile's instructions as lines."""
    writes, token_reads = _accesses(usage)

    def line(tile: Tile, slot: int, each: Instruction) -> Line:
        if each.id in usage.graph.by_id:
            return Line(slot, assembly(each) + name_comment(each, usage.graph), each.id, [])
        ends = {id for target in each.targets for id in writes[tile, each.time, target]}
        return Line(slot, assembly(each), None, sorted(ends | token_reads[tile, each.time, each.sources[0]]))

    return {
        tile: [line(tile, group.slot, each) for group in groups for each in group.instructions]
        for tile, groups in usage.program.tiles.items()
    }


def cards(usage: Usage) -> dict[int, Card]:
    """Give the card of each op, by its id."""
    instructions = {each.id: assembly(each) for _, each in usage.program.instructions()}
    incoming, outgoing = defaultdict(list), defaultdict(list)
    for route in usage.mapping.routes:
        token = "token " if route.operand is None else ""
        way = _way(usage, route)
        incoming[route.target].append(Connection(f"{token}from", usage.graph.by_id[route.source], way))
        outgoing[route.source].append(Connection(f"{token}to", usage.graph.by_id[route.target], way))
    return {
        id: Card(at.tile, at.time % usage.ii, instructions[id], incoming[id] + outgoing[id])
        for id, at in usage.mapping.places.items()
    }


def _way(usage: Usage, route: Route) -> str:
    """Describe a route by the tiles and the registers that it passes through."""
    steps = (
        f" → {step.target}" if isinstance(step, Hop) else f" ${usage.register(route, step)}" for step in route.steps
    )
    return f"{usage.mapping.places[route.source].tile}{''.join(steps) or ' by program order'}"


def _accesses(usage: Usage) -> tuple[dict[Access, set[int]], dict[Access, set[int]]]:
    """Find the ops that each access serves, which are those at the ends of its routes.

    The first dict has them for each write, and the second for each read that takes an ordering token off a link.
    """
    writes: dict[Access, set[int]] = defaultdict(set)
    token_reads: dict[Access, set[int]] = defaultdict(set)
    port = usage.array.port
    for route, step in usage.steps():
        ends = {route.source, route.target}
        if not isinstance(step, Hop):
            writes[step.tile, step.time, f"${usage.register(route, step)}"] |= ends
            continue
        writes[step.source, step.time, port(step.source, step.target)] |= ends
        if route.operand is None:
            token_reads[step.target, step.arrival, port(step.target, step.source)] |= ends
    return writes, token_reads
