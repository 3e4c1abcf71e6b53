"""From routes and lifetimes to instructions. A move stands wherever a route goes from one resource to the next."""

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
    """Make the program of a mapping. `immediate` spells a constant or an argument as the target writes it."""
    connections = _Connections(graph, array, mapping)
    for route in mapping.routes:
        if route.operand is not None:
            connections.add(route, route.operand)
    connections.add_tokens([route for route in mapping.routes if route.operand is None])
    placed = [(mapping.places[op.id].tile, connections.instruction(op, immediate)) for op in graph.ops]
    ids = count(max(op.id for op in graph.ops) + 1)
    for (tile, time, source), (opcode, targets) in sorted(connections.moves.items()):
        placed.append((tile, Instruction(opcode, next(ids), time, time // mapping.ii, (source,), tuple(targets))))
    slots: dict[Tile, dict[int, list[Instruction]]] = defaultdict(lambda: defaultdict(list))
    for tile, instruction in placed:
        slots[tile][instruction.time % mapping.ii].append(instruction)
    tiles = {
        tile: tuple(_group(slot, slots[tile]) for slot in sorted(slots[tile]))
        for tile in sorted(slots, key=array.tile_id)
    }
    return Program(array.columns, array.rows, mapping.ii, tiles)


class _Connections:
    """What each op reads and writes, and the moves that lie between, gathered route by route."""

    def __init__(self, graph: Graph, array: Array, mapping: Mapping) -> None:
        self.graph, self.array, self.mapping = graph, array, mapping
        self.targets: dict[int, list[str]] = defaultdict(list)  # by an op's id
        self.sources: dict[tuple[int, int], str] = {}  # by an op's id and the position of an operand
        # The opcode and the targets of each move, by its tile, its time and its source.
        self.moves: dict[tuple[Tile, int, str], tuple[str, list[str]]] = {}
        self._written: set[tuple[Tile, int, str]] = set()

    def add(self, route: Route, operand: int) -> None:
        """Connect a value to one operand, with a move between each two steps of its route."""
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
        """Add the tokens that keep memory accesses in order.

        A token is a move from any register to a link, and a move to nowhere at the other end. Those that cross one
        link in one slot are a single pair of moves, which starts with the earliest. A value that crosses the link in
        that slot anyway stands for them.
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
        """Find or make the move that reads this source at this time, and give its list of targets."""
        return self.moves.setdefault((tile, time, source), (opcode, []))[1]

    def _write(self, targets: list[str], step: Step, target: str) -> None:
        """Add a target to an instruction, unless a route that shares this step has already added it."""
        key = _start(step), step.time, target
        if key not in self._written:
            self._written.add(key)
            targets.append(target)

    def _entrance(self, route: Route, step: Step) -> str:
        """Name the register or the port to which a value is written to begin this step."""
        if isinstance(step, Stay):
            return f"${self.mapping.register(route.source, step)}"
        return self.array.port(step.source, step.target)

    def _exit(self, route: Route, step: Step) -> str:
        """Name the register or the port from which a value is read after this step."""
        return self._entrance(route, step) if isinstance(step, Stay) else self.array.port(step.target, step.source)


def _start(step: Step) -> Tile:
    return step.tile if isinstance(step, Stay) else step.source


def _group(slot: int, slots: dict[int, list[Instruction]]) -> Group:
    """Make the group of one slot of a tile, where `slots` has all of that tile's instructions."""
    spare = _spare_register(slot, slots)
    instructions = []
    for instruction in slots[slot]:
        if _does_nothing(instruction):
            continue
        is_token = instruction.sources == (_TOKEN,)
        instructions.append(replace(instruction, sources=(spare,)) if is_token else instruction)
    return Group(slot, tuple(sorted(instructions, key=_rank)))


def _spare_register(slot: int, slots: dict[int, list[Instruction]]) -> str:
    """Choose the register that a token reads. One that the slot reads anyway takes no further port of its bank."""
    for instructions in (slots[slot], *slots.values()):
        for instruction in instructions:
            for source in instruction.sources:
                if _is_register(source):
                    return source
    return "$0"


def _does_nothing(instruction: Instruction) -> bool:
    """Say whether this is a move from a register to nowhere. One from a port still takes a token off its link."""
    if instruction.opcode not in MOVES or instruction.targets:
        return False
    return _is_register(instruction.sources[0]) or instruction.sources[0] == _TOKEN


def _rank(instruction: Instruction) -> int:
    """Order a group so that a register is read before it is written, even if its instructions run one by one.

    The moves from registers come first, then the op, and then the moves from ports.
    """
    if instruction.opcode not in MOVES:
        return 1
    return 0 if _is_register(instruction.sources[0]) else 2


def _is_register(operand: str) -> bool:
    return operand.startswith("$")
