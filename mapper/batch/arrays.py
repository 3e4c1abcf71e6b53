"""The arrays of a batch: each that was named, at each point of the sweep."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mapper.batch.names import distinct_names
from mapper.batch.sources import absolute
from mapper.batch.sweep import MEMORY_CLASSES, Point, sweep_points, variant
from mapper.machine.build import build_array
from mapper.machine.load import DEFAULT, load_architecture, preset_or_file
from mapper.machine.spec import Architecture
from mapper.support.errors import InputError
from mapper.support.files import shipped


@dataclass(frozen=True)
class Array:
    base: str
    point: Point
    text: str  # its architecture file, less comments and layout
    tiles: int
    topology: str
    registers: int  # of the tile that has most
    memory_tiles: int

    @property
    def name(self) -> str:
        return "_".join([self.base, *(f"{key}={value}" for key, value in self.point.items())])


def load_arrays(names: Sequence[str], sweep: Sequence[str]) -> list[Array]:
    bases = dict(map(_load, names or [DEFAULT]))
    labels = distinct_names(dict.fromkeys(bases, 1))
    points = sweep_points(sweep)
    return [_array(labels[path], spec, point) for path, spec in bases.items() for point in points]


def _load(given: str) -> tuple[Path, Architecture]:
    source = preset_or_file(given)
    name, spec = load_architecture(source)
    return absolute(source if isinstance(source, Path) else shipped("arch") / f"{name}.yaml"), spec


def _array(base: str, spec: Architecture, point: Point) -> Array:
    try:
        spec = load_architecture(variant(spec, point))[1] if point else spec
    except InputError as error:
        where = ", ".join(f"{key}={value}" for key, value in point.items())
        raise InputError(f"{base} at {where}: {error.cause}", "--sweep") from None
    kinds = build_array(base, spec).tiles.values()
    return Array(
        base,
        point,
        text=json.dumps(spec.model_dump(mode="json", exclude_unset=True), sort_keys=True, ensure_ascii=False),
        tiles=len(kinds),
        topology=spec.per_cgra_defaults.base_topology,
        registers=max((kind.registers for kind in kinds), default=0),
        memory_tiles=sum(bool(kind.classes & MEMORY_CLASSES) for kind in kinds),
    )
