"""The checks in order, and those that compare the program's instructions with the graph's ops.

1. The program keeps the array's rules (`rules.py`), makes only moves that its tiles have (`moves.py`), has
   each op of the graph once, and obeys the user's constraints.
2. Each op reads the right values (`flow.py`), and memory accesses keep their order (`ordering.py`).
3. The schedule leaves room for the ops that the graph has reservations for (`stalls.py`).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mapper.ir.constraints import Constraints
from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.opcodes import spelling
from mapper.ir.ops import Arg, Const, Op, Ref
from mapper.ir.program import Instruction, Program
from mapper.ir.requirements import Requirement
from mapper.ir.symbols import FurtherSymbol
from mapper.ir.types import I32
from mapper.machine.array import DIRECTIONS, Array, across
from mapper.machine.target import Target
from mapper.verify.flow import Flow, is_move
from mapper.verify.moves import missing_moves
from mapper.verify.ordering import overtakings
from mapper.verify.reader import immediate_of, register_of
from mapper.verify.rules import IDLE, broken_rules
from mapper.verify.stalls import stalls


def violations(program: Program, graph: Graph, array: Array, target: Target, constraints: Constraints) -> list[str]:
    """List what is wrong with the program. A later check relies on the earlier ones, so it runs only if they pass."""
    faults = [
        *broken_rules(program, array),
        *missing_moves(program, graph, array),
        *_unfaithful(program, graph, target),
        *_ignored(program, graph, constraints),
    ]
    return faults or misdeliveries(program, array, graph) or list(stalls(program, graph, array))


def misdeliveries(program: Program, array: Array, graph: Graph) -> list[str]:
    """List the faults of the first cycle that has any, since those of later cycles may only be their effects.

    The program must keep the array's rules, and have each of the graph's ops once.
    """
    flow = Flow(program, array, graph)
    faults = [*flow.unmatched_tokens(), *flow.wrong_operands(), *overtakings(flow, array, graph)]
    first = min((fault.cycle for fault in faults), default=None)
    return [f"cycle {cycle}, {text}" for cycle, text in faults if cycle == first]


def omissions(program: Program, requirements: Sequence[Requirement], symbols: Sequence[FurtherSymbol]) -> Iterator[str]:
    """Yield what the program fails to tell whoever binds its arguments."""
    for requirement in requirements:
        if requirement not in program.requirements:
            yield f"`requirements` does not say that {requirement}"
    for symbol in symbols:
        if symbol not in program.further_symbols:
            yield f"`further_symbols` does not say that {symbol}"
    for symbol in program.further_symbols:
        if symbol not in symbols:
            yield f"`further_symbols` says that {symbol}, but the graph has no such symbol"


def _unfaithful(program: Program, graph: Graph, target: Target) -> Iterator[str]:
    """The program has each op of the graph once, with its constants, and nothing else but moves."""
    found: dict[int, list[tuple[Tile, Instruction]]] = defaultdict(list)
    for tile, each in program.instructions():
        if each.opcode not in IDLE and not is_move(graph, each):
            found[each.id].append((tile, each))
        else:
            unreadable = (x for x in each.sources if not _can_be_read(x, tile, graph, target))
            yield from (f"tile {tile}: {each.opcode} {each.id} reads {x}, which has no value" for x in unreadable)
        far = [x for x in each.sources + each.targets if across(tile, x) and x not in DIRECTIONS]
        if far and not target.far_links:
            yield f"tile {tile}: {target.name} has no port {far[0]}"
    for id in sorted(found.keys() - graph.by_id.keys()):
        yield f"tile {found[id][0][0]}: {found[id][0][1].opcode} {id} is not in the graph"
    for op in graph.ops:
        if len(found[op.id]) != 1:
            yield f"{op} stands {len(found[op.id])} times in the program"
            continue
        tile, instruction = found[op.id][0]
        yield from (f"tile {tile}: {op} {fault}" for fault in _differences(op, tile, instruction, target))
        if not graph.bare and not target.executes(op):
            yield f"tile {tile}: {target.name} cannot execute {op}"


def _can_be_read(source: str, tile: Tile, graph: Graph, target: Target) -> bool:
    """Say whether an operand is a port, a register, a constant or an argument that the kernel has."""
    immediate = immediate_of(source, I32, target.floats_as_bits)
    if isinstance(immediate, Arg):
        return immediate.index < len(graph.signature.parameters)
    return bool(immediate or across(tile, source)) or register_of(source) is not None


def _differences(op: Op, tile: Tile, instruction: Instruction, target: Target) -> Iterator[str]:
    """Yield the ways in which an instruction's opcode or operands differ from its op's."""
    if instruction.opcode != spelling(op.opcode):
        yield f"is spelt {instruction.opcode}"
    if len(instruction.sources) != len(op.operands):
        yield f"has {len(instruction.sources)} sources instead of {len(op.operands)}"
    for position, (operand, source) in enumerate(zip(op.operands, instruction.sources, strict=False)):
        if isinstance(operand, Ref):
            right = register_of(source) is not None or across(tile, source) is not None
        else:
            plain = Const(operand.value, operand.type) if isinstance(operand, Const) else operand
            read = immediate_of(source, target.word or operand.type, target.floats_as_bits)
            right = read is not None and read._replace(type=operand.type) == plain
        if not right:
            yield f"has {source} as operand {position}, which is not what the graph says"


def _ignored(program: Program, graph: Graph, constraints: Constraints) -> Iterator[str]:
    """Yield each of the user's constraints that the program breaks: free tiles, pins and a fixed II."""
    yield from (f"tile {tile} was to be kept free" for tile in program.tiles if tile in constraints.free)
    for tile, each in program.instructions():
        if not is_move(graph, each) and constraints.pins.get(each.id, tile) != tile:
            yield f"op {each.id} is on tile {tile}, but was pinned to {constraints.pins[each.id]}"
        if not is_move(graph, each) and constraints.times.get(each.id, each.time) != each.time:
            yield f"op {each.id} runs in cycle {each.time}, but was pinned to cycle {constraints.times[each.id]}"
    if constraints.ii not in (None, program.ii):
        yield f"II is {program.ii}, but {constraints.ii} was asked for"
