"""Instructions in the form that the simulator runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.opcodes import BY_SPELLING, OPCODES
from mapper.ir.ops import Arg, Const, Op
from mapper.ir.program import MOVES, Instruction, Program
from mapper.ir.types import I32, wrap
from mapper.machine.array import Array, across
from mapper.machine.target import Target
from mapper.support.errors import InputError, SimulationError
from mapper.verify.reader import immediate_of, register_of
from mapper.verify.rules import IDLE, timing_of

Link = tuple[Tile, Tile]


@dataclass(frozen=True)
class Action:
    op: Op | None  # None for a move
    skip: int
    cycles: int
    sources: tuple[Link | int | Const, ...]  # a link, a register or an immediate
    writes: tuple[int, ...]
    sends: tuple[Link, ...]
    offset: int = 0  # of an access to the tile's private memory
    is_const_phi: bool = False  # a move of its first source the first time, and then of its second
    is_blind: bool = False  # it takes all its sources for true

    @property
    def has_back_edge(self) -> bool:
        """Whether it reads only its first source the first time."""
        return self.is_const_phi or (self.op is not None and self.op.opcode == "phi_start")

    def awaited(self) -> list[tuple[Link, int]]:
        """Each link that it reads, and from which round."""
        sources = enumerate(self.sources)
        return [(x, self.skip + (n > 0 and self.has_back_edge)) for n, x in sources if isinstance(x, tuple)]


def decode(
    program: Program, target: Target, arguments: Sequence[int], array: Array | None, graph: Graph | None
) -> dict[Tile, list[list[Action]]]:
    """Each tile's actions, by slot."""
    tiles: dict[Tile, list[list[Action]]] = {tile: [[] for _ in range(program.ii)] for tile in program.tiles}
    for tile, groups in program.tiles.items():
        for group in groups:
            for each in group.instructions:
                with blaming(tile, each):
                    tiles[tile][group.slot % program.ii].append(action_of(tile, each, target, arguments, array, graph))
    return tiles


@contextmanager
def blaming(tile: Tile, instruction: Instruction) -> Iterator[None]:
    try:
        yield
    except SimulationError as error:
        raise SimulationError(f"tile {tile}, {instruction.opcode} {instruction.id}: {error}") from None


def action_of(
    tile: Tile, each: Instruction, target: Target, arguments: Sequence[int], array: Array | None, graph: Graph | None
) -> Action:
    op = None if each.opcode in MOVES | IDLE else _op(each, None if target.word else graph)
    sources: list[Link | int | Const] = []
    for position, source in enumerate(each.sources):
        type = op.operands[position].type if op else I32
        other, register = across(tile, source), register_of(source)
        immediate = immediate_of(source, type, target.floats_as_bits)
        if isinstance(immediate, Arg):
            if immediate.index >= len(arguments):
                raise InputError(f"the program reads {source}, but {len(arguments)} arguments were given", "arguments")
            immediate = Const(wrap(arguments[immediate.index], type), type)
        found = (other, tile) if other else immediate if register is None else register
        if found is None:
            raise SimulationError(f"{target.name} cannot read the operand {source}")
        sources.append(found)
    writes = tuple(register for x in each.targets if (register := register_of(x)) is not None)
    sends = tuple((tile, other) for x in each.targets if (other := across(tile, x)))
    if len(writes) + len(sends) < len(each.targets):
        raise SimulationError("a destination is neither a register nor a port")
    return Action(op, each.skip, timing_of(array, each).cycles, tuple(sources), writes, tuple(dict.fromkeys(sends)))


def _op(each: Instruction, graph: Graph | None) -> Op:
    """The program does not spell types. They come from the graph, if it has this op."""
    opcode = BY_SPELLING.get(each.opcode)
    if opcode is None:
        raise SimulationError("this opcode cannot be simulated")
    if opcode == "memset":
        raise SimulationError("its length counts bytes, and the size of an element is lost")
    if len(each.sources) != (OPCODES[opcode].arity or max(len(each.sources), 1 + OPCODES[opcode].writes)):
        raise SimulationError(f"it cannot have {len(each.sources)} sources")
    known = graph.by_id.get(each.id) if graph else None
    if known and (known.opcode, len(known.operands)) == (opcode, len(each.sources)):
        return known
    return Op(each.id, opcode, (Const(0, I32),) * len(each.sources), I32)
