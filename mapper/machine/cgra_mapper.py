"""CGRA-Mapper's `param.json`, put into the keys of an architecture file. Its tiles are numbered row by row."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from mapper.ir.mapping import Tile
from mapper.ir.opcodes import LIBRARY, UNIT_CLASSES
from mapper.machine.array import LOADS, STORES
from mapper.machine.spec import Architecture, Coordinate, Cycles, Depth, Key, Registers, Section, Side, opcodes_named

_TOOL = "CGRA-Mapper"
_MEMORY = {"mem", "mem_indexed"}
_DIVIDER = {"div", "fdiv"}
_ON_EVERY_TILE = {"type_conv", "constant", "alloca"}  # CGRA-Mapper has no unit for these.
_STANDARD = set(UNIT_CLASSES) - _MEMORY - set(LIBRARY)
_UNITS = {
    "Add": {"add", "fadd", "fadd_fadd"},
    "Br": {"grant"},
    "Cmp": {"cmp"},
    "Div": _DIVIDER,
    "Ld": {LOADS},
    "Logic": {"logic"},
    "MAC": {"fmul_fadd"},
    "Mul": {"mul", "fmul"},
    "Phi": {"phi"},
    "Ret": {"return"},
    "Sel": {"sel"},
    "Shift": {"shift"},
    "St": {STORES},
}
# These are the keys of `additionalFunc` that mapper has unit classes for.
_FUNCTIONS = {"load": {LOADS}, "store": {STORES}, "div": _DIVIDER} | {f"call-{name}": {name} for name in LIBRARY}
# These are the ops that LLVM, and so `optLatency`, calls otherwise.
_OPCODES = {"getelementptr": "gep", "sdiv": "div", "srem": "rem", "select": "sel", "br": "grant_predicate"}


class _Tile(Section):
    disabled: bool = False
    supportAllFUs: bool = False
    supportedFUs: list[str] = Field([])
    accessMem: bool = False


class _Link(Section):
    srcTile: Coordinate
    dstTile: Coordinate


class ParamFile(Section):
    """The keys that describe the array, with CGRA-Mapper's defaults."""

    row: Side
    column: Side
    ctrlMemConstraint: Depth = 200
    regConstraint: Registers = 8
    isStaticElasticCGRA: bool = False
    additionalFunc: dict[str, list[Coordinate]] = Field({})
    optLatency: dict[str, Cycles] = Field({})
    optPipelined: list[str] = Field([])
    multiCycleStrategy: Literal["exclusive", "distributed", "inclusive"] = "exclusive"
    parameterizableCGRA: bool = False  # If so, `tiles` and `links` describe the array.
    tiles: dict[int, _Tile] = Field({})
    links: list[_Link] = Field([])

    @property
    def numbers(self) -> range:
        return range(self.row * self.column)

    def tile(self, number: int) -> Tile:
        return Tile(number % self.column, number // self.column)


def is_param_json(data: Mapping[str, Any]) -> bool:
    has_grid = "per_cgra_defaults" in data or "cgra_defaults" in data
    return not has_grid and ("row" in data or "column" in data)


def is_origin_of(spec: Architecture) -> bool:
    """Say whether the architecture was made of a `param.json`."""
    return spec.architecture.get("origin") == _TOOL


def faults(file: ParamFile) -> Iterator[tuple[Key, str]]:
    """Give each fault in the tiles and the links of a parameterizable array, after its key."""
    if not file.parameterizableCGRA:
        return
    for number in file.numbers:
        if number not in file.tiles:
            yield ("tiles",), f"tile {number} is missing; with parameterizableCGRA, every tile must be described"
    for n, link in enumerate(file.links):
        if link.srcTile == link.dstTile or link.srcTile not in file.numbers or link.dstTile not in file.numbers:
            yield ("links", n), f"a link joins two different tiles, with numbers from 0 to {file.numbers[-1]}"


def as_architecture(file: ParamFile) -> dict[str, Any]:
    """Give the keys of an architecture file. What has no effect keeps its own name, so that a note lists it."""
    grid = {
        "rows": file.row,
        "columns": file.column,
        "ctrl_mem_items": file.ctrlMemConstraint,
        "mapping_mode": "spatial-only" if file.isStaticElasticCGRA else "spatial-temporal",
    }
    return {
        **dict.fromkeys(_idle_keys(file), True),
        "architecture": {"origin": _TOOL},
        "per_cgra_defaults": grid,
        "tile_defaults": {"num_registers": file.regConstraint, "fu_types": sorted(_STANDARD)},
        "tile_overrides": list(_tile_overrides(file)),
        "link_overrides": list(_link_overrides(file)),
        "op_latency": _latencies(file),
    }


def _tile_overrides(file: ParamFile) -> Iterator[dict[str, Any]]:
    for number in file.numbers:
        tile = file.tile(number)
        place = {"tile_x": tile.x, "tile_y": tile.y}
        if file.parameterizableCGRA and file.tiles[number].disabled:
            yield place | {"existence": False}
            continue
        classes = _listed_units(file.tiles[number]) if file.parameterizableCGRA else _stock_units(file, number)
        if {LOADS, STORES} <= classes:
            classes = classes - {LOADS, STORES} | _MEMORY
        if classes != _STANDARD:
            yield place | {"fu_types": sorted(classes)}


def _listed_units(tile: _Tile) -> set[str]:
    if tile.supportAllFUs:
        return _STANDARD | {LOADS, STORES}
    units = [*tile.supportedFUs, "Ld", "St"] if tile.accessMem else tile.supportedFUs
    return _ON_EVERY_TILE.union(*(_UNITS.get(unit, ()) for unit in units))


def _stock_units(file: ParamFile, number: int) -> set[str]:
    """Unless `additionalFunc` names tiles for them, the west column loads and stores, and every tile divides."""
    west = file.numbers[:: file.column]
    usual: dict[str, Container[int]] = {"load": west, "store": west, "div": file.numbers}
    classes = _STANDARD - _DIVIDER
    for name, units in _FUNCTIONS.items():
        named = [each for each in file.additionalFunc.get(name, []) if each in file.numbers]
        hosts = named if named else usual.get(name, [])
        if number in hosts:
            classes |= units
    return classes


def _link_overrides(file: ParamFile) -> Iterator[dict[str, Any]]:
    """Give the differences between a mesh and the links that the file lists."""
    if not file.parameterizableCGRA:
        return
    listed = {(file.tile(link.srcTile), file.tile(link.dstTile)) for link in file.links}
    tiles = {file.tile(number) for number in file.numbers if not file.tiles[number].disabled}
    mesh = {(a, b) for a in tiles for b in tiles if abs(a.x - b.x) + abs(a.y - b.y) == 1}
    for source, target in sorted(listed ^ mesh):
        if source in tiles and target in tiles:
            ends = {"src_tile_x": source.x, "src_tile_y": source.y, "dst_tile_x": target.x, "dst_tile_y": target.y}
            yield ends | {"existence": (source, target) in listed}


def _latencies(file: ParamFile) -> dict[str, Any]:
    """Only the inclusive strategy lets a tile start an op while another is under way."""
    pipelined = set()
    if file.multiCycleStrategy == "inclusive":
        pipelined = {_opcode(name) for name in file.optPipelined}
    cycles = {_opcode(name): count for name, count in file.optLatency.items()}
    return {op: {"cycles": count, "pipelined": op in pipelined} for op, count in cycles.items() if opcodes_named(op)}


def _opcode(name: str) -> str:
    return _OPCODES.get(name.lower(), name.lower())


def _idle_keys(file: ParamFile) -> Iterator[str]:
    yield from (key for key in file.model_extra or () if key not in Architecture.model_fields)
    for name in file.additionalFunc:
        if file.parameterizableCGRA or name not in _FUNCTIONS:
            yield f"additionalFunc.{name}"
    yield from (f"optLatency.{name}" for name in file.optLatency if not opcodes_named(_opcode(name)))
    if file.multiCycleStrategy == "distributed":
        yield "multiCycleStrategy"
    if not file.parameterizableCGRA:
        yield from sorted(file.model_fields_set & {"tiles", "links"})
