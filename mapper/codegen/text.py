"""A program in Neura's three text formats, and the files that go with it to a simulator."""

import json
from collections.abc import Iterator
from itertools import pairwise

from mapper.ir.graph import Graph
from mapper.ir.mapping import Mapping, Stay, Tile
from mapper.ir.ops import Image
from mapper.ir.program import MOVES, Instruction, Program
from mapper.machine.array import across

PROGRAM = "instructions.yaml"


def program_names(count: int, is_plan: bool) -> list[str]:
    """Name the instruction file of each of so many programs. Those of a plan lie in folders that have their numbers."""
    return [f"{number}/{PROGRAM}" for number in range(count)] if is_plan else [PROGRAM]


def instructions_yaml(program: Program, graph: Graph | None = None) -> str:
    """Write `instructions.yaml`. Neura's format has no key for the names of ops, so they stand in comments."""
    lines = ["array_config:", f"  columns: {program.columns}", f"  rows: {program.rows}"]
    lines += [f"  compiled_ii: {program.ii}", "  cores:"]
    for tile, groups in program.tiles.items():
        lines += [f"    - column: {tile.x}", f"      row: {tile.y}"]
        lines += [f'      core_id: "{tile.y * program.columns + tile.x}"', "      entries:"]
        lines += ['        - entry_id: "entry0"', "          instructions:"]
        for group in groups:
            lines += [f"            - index_per_ii: {group.slot}", "              operations:"]
            lines += [" " * 16 + line for each in group.instructions for line in _operation(each, graph)]
    return "\n".join([*lines, *_requirements(program), *_further_symbols(program)]) + "\n"


def _requirements(program: Program) -> Iterator[str]:
    if program.requirements:
        yield "requirements:"
    for requirement in program.requirements:
        yield f'  - kind: "{requirement.kind}"'
        if requirement.arguments:
            yield f"    arguments: {list(requirement.arguments)}"
        if requirement.arrays:
            yield f"    arrays: {json.dumps(requirement.arrays)}"
        if requirement.line:
            yield f"    line: {requirement.line}"
        yield f"    meaning: {json.dumps(str(requirement))}"


def _further_symbols(program: Program) -> Iterator[str]:
    if program.further_symbols:
        yield "further_symbols:"
    for symbol in program.further_symbols:
        yield f"  - index: {symbol.index}"
        yield f"    argument: {symbol.argument}"
        yield f'    part: "{symbol.part}"'
        yield f'    meaning: "{symbol}"'


def _name(instruction: Instruction, graph: Graph | None) -> str:
    op = graph.by_id.get(instruction.id) if graph else None
    return op.name if op else ""


def name_comment(instruction: Instruction, graph: Graph | None) -> str:
    """Give the comment that names an instruction's op, or "" if the op has no name."""
    return f"  # {name}" if (name := _name(instruction, graph)) else ""


def _operation(instruction: Instruction, graph: Graph | None) -> Iterator[str]:
    yield f'- opcode: "{instruction.opcode}"'
    yield f"  id: {instruction.id}{name_comment(instruction, graph)}"
    yield f"  time_step: {instruction.time}"
    yield f"  invalid_iterations: {instruction.skip}"
    for key, operands in (("src_operands", instruction.sources), ("dst_operands", instruction.targets)):
        if operands:
            yield f"  {key}:"
        for operand in operands:
            yield f'    - operand: "{operand}"'
            yield '      color: "RED"'


def instructions_asm(program: Program, graph: Graph | None = None) -> str:
    """Write `instructions.asm`."""
    lines = [f"# Compiled II: {program.ii}", ""]
    for tile, groups in program.tiles.items():
        lines.append(f"PE({tile.x},{tile.y}):")
        for group in groups:
            written = (f"  {assembly(each)}{name_comment(each, graph)}" for each in group.instructions)
            lines += ["{", *written, f"}} (idx_per_ii={group.slot})"]
        lines.append("")
    return "\n".join(lines) + "\n"


def assembly(instruction: Instruction) -> str:
    """Write one instruction as a line of assembly. A port, whose name is in capitals, also gets a colour."""

    def listed(operands: tuple[str, ...]) -> list[str]:
        return [f"[{operand}, RED]" if operand[0].isupper() else f"[{operand}]" for operand in operands]

    text = ", ".join([instruction.opcode, *listed(instruction.sources)])
    if instruction.targets:
        text += " -> " + ", ".join(listed(instruction.targets))
    return f"{text} (t={instruction.time}, inv_iters={instruction.skip})"


def dfg_yaml(program: Program, mapping: Mapping, graph: Graph | None = None) -> str:
    """Write `dfg.yaml`: the instructions as nodes, with edges from each link's or register's writer to its readers."""
    placed = sorted(program.instructions(), key=lambda pair: pair[1].id)
    lines = ["nodes:"]
    for tile, each in placed:
        lines.append(f"  - id: {each.id}")
        if name := _name(each, graph):
            lines.append(f"    name: {json.dumps(name, ensure_ascii=False)}")
        lines += [f'    opcode: "{each.opcode}"', f"    tile_x: {tile.x}"]
        lines += [f"    tile_y: {tile.y}", f"    time_step: {each.time}"]
    edges = sorted(_dependences(program, mapping))
    lines.append("edges:" if edges else "edges: []")
    lines += [f"  - from: {writer}\n    to: {reader}" for writer, reader in edges]
    return "\n".join(lines) + "\n"


def _dependences(program: Program, mapping: Mapping) -> set[tuple[int, int]]:
    """Follow each route from its op through its moves to its user, and give the pairs of ids along the way."""
    # The id of each move, by its tile, its time, and the neighbour or the register that it writes to.
    movers: dict[tuple[Tile, int, Tile | str], int] = {
        (tile, each.time, across(tile, target) or target): each.id
        for tile, each in program.instructions()
        if each.opcode in MOVES
        for target in each.targets
    }
    edges = set()
    for route in mapping.routes:
        if route.operand is None:  # an ordering
            edges.add((route.source, route.target))
            continue
        keys = (
            (step.tile, step.time, f"${mapping.register(route.source, step)}")
            if isinstance(step, Stay)
            else (step.source, step.time, step.target)
            for step in route.steps
        )
        chain = [route.source, *(movers[key] for key in keys if key in movers), route.target]
        edges |= set(pairwise(chain))
    return edges


def memory_json(image: Image) -> str:
    return json.dumps({"base": image.base, "words": image.words}) + "\n"


def launches_json(programs: list[str], result_word: int | None) -> str:
    return json.dumps({"format_version": 1, "programs": programs, "result_word": result_word}) + "\n"
