"""Where Neura would make another array of the same architecture file."""

from collections.abc import Iterator

from mapper.ir.mapping import Tile
from mapper.machine.array import BANK_SIZE
from mapper.machine.spec import Architecture, Grid

_LISTED = 4  # A note names at most so many tiles.


def differences(spec: Architecture, registers: dict[Tile, int]) -> Iterator[str]:
    """Give a note for each difference. `registers` are those that mapper gives each tile."""
    yield from _register_differences(spec, registers)
    yield from _ring_differences(spec.per_cgra_defaults)


def _register_differences(spec: Architecture, registers: dict[Tile, int]) -> Iterator[str]:
    uneven = sorted({count for count in registers.values() if count % BANK_SIZE})
    if uneven:
        rounded = ", ".join(f"{count} to {count - count % BANK_SIZE}" for count in uneven)
        yield f"Neura rounds num_registers down to a multiple of {BANK_SIZE} ({rounded}); mapper uses all of them."
    last = {change.tile: change.num_registers for change in spec.tile_overrides if change.tile in registers}
    inheriting = [tile for tile, count in last.items() if count is None and registers[tile] >= BANK_SIZE]
    if inheriting:
        yield (
            f"The overrides of {_tiles(inheriting)} leave out num_registers. mapper keeps the registers there, "
            "but Neura would give none."
        )
    emptied = [tile for tile, count in last.items() if count == 0]
    if emptied and spec.tile_defaults.num_registers >= BANK_SIZE:
        yield f"Neura would ignore 'num_registers: 0' in the overrides of {_tiles(emptied)}."


def _ring_differences(grid: Grid) -> Iterator[str]:
    """Neura tests x against the number of rows, and y against the number of columns."""
    if grid.base_topology != "ring":
        return
    inner = [Tile(x, y) for x in range(1, grid.columns) for y in range(1, grid.rows)]
    changed = [
        tile
        for tile in inner
        if (tile.x == grid.columns - 1 or tile.y == grid.rows - 1)
        != (tile.x == grid.rows - 1 or tile.y == grid.columns - 1)
    ]
    if changed:
        yield (
            "Neura swaps the rows and the columns of a ring when it looks for the border, "
            f"so there the links out of {_tiles(changed)} would differ."
        )


def _tiles(tiles: list[Tile]) -> str:
    if len(tiles) == 1:
        return f"tile {tiles[0]}"
    named = ", ".join(map(str, tiles[:_LISTED]))
    return f"tiles {named} and {len(tiles) - _LISTED} more" if len(tiles) > _LISTED else f"tiles {named}"
