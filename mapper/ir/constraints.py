"""What a user may ask of a mapping, beyond its being right."""

from dataclasses import dataclass, field

from mapper.ir.mapping import Tile


@dataclass(frozen=True)
class Constraints:
    pins: dict[int, Tile] = field(default_factory=dict)  # by op id
    free: frozenset[Tile] = frozenset()  # these get no instruction at all
    ii: int | None = None
    times: dict[int, int] = field(default_factory=dict)  # by op id: its cycle in the first iteration
