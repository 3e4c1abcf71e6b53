"""Reading an instruction YAML, whoever wrote it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from mapper.ir.mapping import Tile
from mapper.ir.ops import Arg, Const
from mapper.ir.program import Group, Instruction, Program
from mapper.ir.requirements import Kind, Requirement
from mapper.ir.symbols import FurtherSymbol, Part
from mapper.ir.types import F32, Type, from_float, is_float, wrap
from mapper.machine.array import across
from mapper.support import limits
from mapper.support.errors import InputError, first_problem, spelt
from mapper.support.files import parse_yaml, yaml_line

_MOST_YAML_NODES = 5_000_000


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)  # only `_File` is ever built


class _Operand(_Part):
    operand: str = Field(min_length=1)
    color: str | None = None


class _Operation(_Part):
    opcode: str
    id: int = 0
    time_step: int = Field(0, ge=0, le=1_000_000)
    invalid_iterations: int = Field(0, ge=0, le=1_000_000)
    src_operands: list[_Operand] | None = None
    dst_operands: list[_Operand] | None = None


class _Group(_Part):
    index_per_ii: int = 0
    operations: list[_Operation] | None = None


class _Entry(_Part):
    instructions: list[_Group]


class _Core(_Part):
    column: int = 0
    row: int = 0
    entries: list[_Entry] = Field(min_length=1)


class _Config(_Part):
    columns: int = 0
    rows: int = 0
    compiled_ii: int = Field(0, ge=0, le=limits.CONTROL_MEMORY)
    cores: list[_Core]


class _Requirement(_Part):
    kind: Kind
    arguments: tuple[NonNegativeInt, ...] = ()
    line: NonNegativeInt = 0
    arrays: tuple[str, ...] = ()


class _FurtherSymbol(_Part):
    index: NonNegativeInt
    argument: NonNegativeInt
    part: Part


class _File(_Part):
    array_config: _Config
    requirements: list[_Requirement] | None = None
    further_symbols: list[_FurtherSymbol] | None = None


def read_program(text: str, needs_ii: bool = True) -> Program:
    """Parse a program. One without a schedule is refused if `needs_ii`, and otherwise gets the II 0."""
    try:
        file = _File.model_validate(parse_yaml(text, _MOST_YAML_NODES))
    except ValidationError as error:
        key, cause = first_problem(error)
        raise InputError(f"{spelt(key) or 'not a program'}: {cause}", line=yaml_line(text, key)) from None
    config = file.array_config
    if needs_ii and not config.compiled_ii:
        place: tuple[str | int, ...] = ("array_config", "compiled_ii")
        raise InputError(f"{spelt(place)}: is missing or 0, so there is no schedule", line=yaml_line(text, place))
    tiles = {}
    colours: dict[tuple[Tile, Tile], str] = {}
    for number, core in enumerate(config.cores):
        tile, place = Tile(core.column, core.row), ("array_config", "cores", number)
        if tile in tiles:
            raise InputError(f"tile {tile} is listed twice", line=yaml_line(text, place))
        if len(core.entries) > 1:
            cause = f"tile {tile} has {len(core.entries)} entries, but only the first would run"
            raise InputError(cause, line=yaml_line(text, (*place, "entries", 1)))
        for (source, target), colour in _colours(tile, core.entries[0]):
            if colours.setdefault((source, target), colour) != colour:
                cause = f"the link from {source} to {target} is used in two colors, but it is one queue"
                raise InputError(cause, line=yaml_line(text, place))
        groups = core.entries[0].instructions
        tiles[tile] = tuple(Group(g.index_per_ii, tuple(map(_instruction, g.operations or ()))) for g in groups)
    requirements = tuple(Requirement(x.kind, x.arguments, x.line, x.arrays) for x in file.requirements or ())
    symbols = tuple(FurtherSymbol(each.index, each.argument, each.part) for each in file.further_symbols or ())
    return Program(config.columns, config.rows, config.compiled_ii, tiles, requirements, symbols)


def _colours(tile: Tile, entry: _Entry) -> Iterator[tuple[tuple[Tile, Tile], str]]:
    """Yield each use of a link, with the initial of its colour. Only a reader of the same colour sees a token."""
    for op in (op for group in entry.instructions for op in group.operations or ()):
        for sends, operands in ((False, op.src_operands), (True, op.dst_operands)):
            for each in operands or ():
                if other := across(tile, each.operand.upper()):
                    yield (tile, other) if sends else (other, tile), (each.color or "RED")[0].upper()


def _instruction(op: _Operation) -> Instruction:
    sources, targets = (
        tuple(each.operand.upper() if each.operand.isalpha() else each.operand for each in side or ())
        for side in (op.src_operands, op.dst_operands)
    )
    return Instruction(op.opcode, op.id, op.time_step, op.invalid_iterations, sources, targets)


@lru_cache(maxsize=4 * limits.REGISTERS)
def register_of(operand: str) -> int | None:
    """Give the number of a register operand such as `$3`, or None for any other operand."""
    return int(operand[1:]) if re.fullmatch(r"\$(0|[1-9][0-9]{0,5})", operand) else None


def immediate_of(operand: str, type: Type, floats_as_bits: bool) -> Const | Arg | None:
    """Give what an immediate operand stands for, or None if it is not one that the target reads."""
    if found := re.fullmatch(r"arg([0-9]{1,6})", operand):
        return Arg(int(found[1]), type)
    text = operand.removeprefix("#")
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,30})|0x[0-9a-fA-F]{1,32}", text):
        return Const(wrap(int(text, 0), type), type)
    if not floats_as_bits and re.fullmatch(r"-?[0-9]+\.[0-9]+(e[-+]?[0-9]+)?", text):
        return Const(from_float(float(text), type if is_float(type) else F32), type)
    return None
