"""From routes and lifetimes to instructions. A move stands wherever a route passes from one resource to the next."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import count, pairwise

from mapper.ir.graph import Graph
from mapper.ir.mapping import Hop, Mapping, Route, Stay, Step, Tile
from mapper.ir.opcodes import spelling
from mapper.ir.ops import Arg, Const, Op, Ref
from mapper.ir.program import MOVES, Group, Instruction, Program
from mapper.machine.array import Array

_TOKEN = "token"  # stands for whichever register a tile can read for free in that slot


def emit(graph: Graph, array: Array, mapping: Mapping, immediate: Callable[[Const | Arg], str]) -> Program:
    wiring = _Wiring(graph, array, mapping)
    for route in mapping.routes:
        if route.operand is not None:
            wiring.add(route, route.operand)
    wiring.add_tokens([route for route in mapping.routes if route.operand is None])
    placed = [(mapping.places[op.id].tile, wiring.instruction(op, immediate)) for op in graph.ops]
    ids = count(max(op.id for op in graph.ops) + 1)
    for (tile, time, source), (opcode, targets) in sorted(wiring.moves.items()):
        placed.append((tile, Instruction(opcode, next(ids), time, time // mapping.ii, (source,), tuple(targets))))
    slots: dict[Tile, dict[int, list[Instruction]]] = defaultdict(lambda: defaultdict(list))
    for tile, instruction in placed:
        slots[tile][instruction.time % mapping.ii].append(instruction)
    tiles = {
        tile: tuple(_group(slot, slots[tile]) for slot in sorted(slots[tile]))
        for tile in sorted(slots, key=array.tile_id)
    }
    return Program(array.columns, array.rows, mapping.ii, tiles)


class _Wiring:
    def __init__(self, graph: Graph, array: Array, mapping: Mapping) -> None:
        self.graph, self.array, self.mapping = graph, array, mapping
        self.targets: dict[int, list[str]] = defaultdict(list)
        self.sources: dict[tuple[int, int], str] = {}
        self.moves: dict[tuple[Tile, int, str], tuple[str, list[str]]] = {}
        self._written: set[tuple[Tile, int, str]] = set()

    def add(self, route: Route, operand: int) -> None:
        first = route.steps[0]
        self._write(self.targets[route.source], first, self._entrance(route, first))
        ref = self.graph.by_id[route.target].operands[operand]
        opcode = "CTRL_MOV" if isinstance(ref, Ref) and ref.distance else "DATA_MOV"
        for before, after in pairwise(route.steps):
            move = self._move(_start(after), after.time, self._exit(route, before), opcode)
            self._write(move, after, self._entrance(route, after))
        self.sources[route.target, operand] = self._exit(route, route.steps[-1])

    def instruction(self, op: Op, immediate: Callable[[Const | Arg], str]) -> Instruction:
        sources = (self.sources[op.id, n] if isinstance(x, Ref) else immediate(x) for n, x in enumerate(op.operands))
        time = self.mapping.places[op.id].time
        skip = time // self.mapping.ii
        return Instruction(spelling(op.opcode), op.id, time, skip, tuple(sources), tuple(self.targets[op.id]))

    def add_tokens(self, routes: list[Route]) -> None:
        """A token is a move from any register to a link, and a move to nowhere at the other end.

        Those that cross one link in one slot are a single pair of moves, which starts with the earliest.
        A value that crosses the link in that slot anyway stands for them.
        """
        ii, values = self.mapping.ii, (route for route in self.mapping.routes if route.operand is not None)
        taken = {(s.source, s.target, s.time % ii) for route in values for s in route.steps if isinstance(s, Hop)}
        earliest: dict[tuple[Tile, Tile, int], Hop] = {}
        hops = (step for route in routes for step in route.steps if isinstance(step, Hop))
        for hop in sorted(hops, key=lambda hop: hop.time):
            earliest.setdefault((hop.source, hop.target, hop.time % ii), hop)
        for hop in (hop for slot, hop in earliest.items() if slot not in taken):
            self._move(hop.source, hop.time, _TOKEN, "DATA_MOV").append(self.array.port(hop.source, hop.target))
            self._move(hop.target, hop.arrival, self.array.port(hop.target, hop.source), "DATA_MOV")

    def _move(self, tile: Tile, time: int, source: str, opcode: str) -> list[str]:
        return self.moves.setdefault((tile, time, source), (opcode, []))[1]

    def _write(self, targets: list[str], step: Step, target: str) -> None:
        """Routes that share a step have it written once."""
        if (key := (_start(step), step.time, target)) not in self._written:
            self._written.add(key)
            targets.append(target)

    def _entrance(self, route: Route, step: Step) -> str:
        if isinstance(step, Stay):
            return f"${self.mapping.register(route.source, step)}"
        return self.array.port(step.source, step.target)

    def _exit(self, route: Route, step: Step) -> str:
        return self._entrance(route, step) if isinstance(step, Stay) else self.array.port(step.target, step.source)


def _start(step: Step) -> Tile:
    return step.tile if isinstance(step, Stay) else step.source


def _group(slot: int, slots: dict[int, list[Instruction]]) -> Group:
    """Readers of a register are listed before its writer, so a simulator may also run them one by one."""

    def rank(instruction: Instruction) -> int:
        return 1 if instruction.opcode not in MOVES else 0 if instruction.sources[0].startswith("$") else 2

    instructions = slots[slot]
    read = (source for group in (instructions, *slots.values()) for each in group for source in each.sources)
    spare = (next((source for source in read if source.startswith("$")), "$0"),)
    filled = (
        replace(i, sources=spare) if i.sources == (_TOKEN,) else i
        for i in instructions
        if i.targets or i.opcode not in MOVES or not i.sources[0].startswith(("$", _TOKEN))
    )
    return Group(slot, tuple(sorted(filled, key=rank)))
