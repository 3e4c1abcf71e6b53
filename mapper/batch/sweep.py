"""Variants of an array, from flags such as `--sweep size=2x2,4x4`."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product
from math import prod
from statistics import mode
from typing import Any

from mapper.ir.mapping import Tile
from mapper.machine.array import Array, TileKind
from mapper.machine.build import build_array
from mapper.machine.spec import TOPOLOGIES, Architecture
from mapper.support import limits
from mapper.support.errors import InputError, suggestion

Point = Mapping[str, str]

MEMORY_CLASSES = frozenset({"mem", "mem_indexed"})

_POINTS = 10_000
_EDGES: dict[str, Callable[[Tile, int, int], bool]] = {
    "west": lambda tile, columns, rows: tile.x == 0,
    "south": lambda tile, columns, rows: tile.y == 0,
    "east": lambda tile, columns, rows: tile.x == columns - 1,
    "north": lambda tile, columns, rows: tile.y == rows - 1,
}
_EDGE = "|".join(_EDGES)
_FORMS = {
    "size": (r"[1-9][0-9]{0,5}(x[1-9][0-9]{0,5})?", "COLUMNSxROWS, such as 4x2, or the side of a square"),
    "topology": ("|".join(TOPOLOGIES), ", ".join(TOPOLOGIES)),
    "registers": (r"[0-9]{1,6}", "a number per tile"),
    "memory": (rf"all|[0-9]{{1,6}}|({_EDGE})(\+({_EDGE}))*", "all, edges such as west+south, or a number of tiles"),
}


def sweep_points(texts: Sequence[str]) -> list[Point]:
    """Every combination of the values. With no sweep that is one point, which changes nothing."""
    given = [_axis(text) for text in texts]
    axes = {name: dict.fromkeys(v for n, values in given if n == name for v in values) for name in _FORMS}
    axes = {name: values for name, values in axes.items() if values}
    limits.enforce("the number of points in the sweep", prod(map(len, axes.values())), _POINTS)
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def variant(base: Architecture, point: Point) -> dict[str, Any]:
    """The contents of the architecture file that this point stands for."""
    array = build_array("", base)
    columns, rows = _size(point["size"]) if "size" in point else (array.columns, array.rows)
    tiles = array.tiles
    if (columns, rows) != (array.columns, array.rows):
        kind = _common_kind(base, array)
        tiles = {Tile(x, y): kind for x in range(columns) for y in range(rows)}
        point = {**point, "memory": point.get("memory") or _memory_pattern(array)}
    if "memory" in point:
        tiles = _with_memory(tiles, _memory_tiles(point["memory"], sorted(tiles), columns, rows))
    if "registers" in point:
        tiles = {tile: TileKind(kind.classes, int(point["registers"])) for tile, kind in tiles.items()}
    data = base.model_dump(mode="json", exclude_unset=True)
    topology = point.get("topology", base.per_cgra_defaults.base_topology)
    data["per_cgra_defaults"] |= {"columns": columns, "rows": rows, "base_topology": topology}
    return data | _tile_sections(tiles, columns, rows)


def _axis(text: str) -> tuple[str, list[str]]:
    name, equals, listed = (part.strip() for part in text.lower().partition("="))
    if not equals:
        raise InputError(f"'{text}' is not of the form NAME=VALUE,VALUE, such as size=2x2,4x4", "--sweep")
    if name not in _FORMS:
        hint = suggestion(name, _FORMS) or f"; use {', '.join(_FORMS)}"
        raise InputError(f"unknown parameter '{name}'{hint}", "--sweep")
    pattern, wanted = _FORMS[name]
    values = [value.strip() for value in listed.split(",")]
    for value in values:
        if not re.fullmatch(pattern, value):
            raise InputError(f"{name} cannot be '{value}'; give {wanted}", "--sweep")
    return name, [f"{value}x{value}" if name == "size" and "x" not in value else value for value in values]


def _size(text: str) -> tuple[int, int]:
    columns, rows = map(int, text.split("x"))
    limits.enforce("the array's side", max(columns, rows), limits.ARRAY_SIDE)
    return columns, rows


def _common_kind(base: Architecture, array: Array) -> TileKind:
    kinds = {TileKind(kind.classes - MEMORY_CLASSES, kind.registers) for kind in array.tiles.values()}
    if len(kinds) != 1 or len(array.tiles) < array.columns * array.rows or base.link_overrides:
        raise InputError("only an array whose tiles are alike but for memory, with no link overrides, can be resized")
    return kinds.pop()


def _memory_pattern(array: Array) -> str:
    """Where this array has its memory, in words that hold at any size."""
    actual = {tile for tile, kind in array.tiles.items() if kind.classes & MEMORY_CLASSES}
    edges = ("+".join(names) for number in range(1, 5) for names in combinations(_EDGES, number))
    for pattern in ("0", "all", *edges):
        if _memory_tiles(pattern, list(array.tiles), array.columns, array.rows) == actual:
            return pattern
    raise InputError("its memory tiles are not whole edges, so say where they go with --sweep memory=...")


def _memory_tiles(pattern: str, tiles: Sequence[Tile], columns: int, rows: int) -> set[Tile]:
    if pattern == "all":
        return set(tiles)
    if not pattern.isdecimal():
        return {tile for tile in tiles if any(_EDGES[edge](tile, columns, rows) for edge in pattern.split("+"))}
    if int(pattern) > len(tiles):
        raise InputError(f"it has {len(tiles)} tiles, so {pattern} cannot have memory")
    return set(tiles[: int(pattern)])


def _with_memory(tiles: Mapping[Tile, TileKind], chosen: set[Tile]) -> dict[Tile, TileKind]:
    return {
        tile: TileKind(
            kind.classes | MEMORY_CLASSES if tile in chosen else kind.classes - MEMORY_CLASSES, kind.registers
        )
        for tile, kind in tiles.items()
    }


def _tile_sections(tiles: Mapping[Tile, TileKind], columns: int, rows: int) -> dict[str, Any]:
    def spelt(kind: TileKind | None) -> dict[str, Any]:
        return {"fu_types": sorted(kind.classes), "num_registers": kind.registers} if kind else {"existence": False}

    usual = mode(tiles.values()) if tiles else TileKind(frozenset(), 0)
    odd = [Tile(x, y) for y in range(rows) for x in range(columns) if tiles.get(Tile(x, y)) != usual]
    overrides = [{"tile_x": tile.x, "tile_y": tile.y, **spelt(tiles.get(tile))} for tile in odd]
    return {"tile_defaults": spelt(usual), "tile_overrides": overrides}
