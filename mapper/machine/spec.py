"""The architecture file: Neura's format, with a torus, op latencies and a spatial-only mode added."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mapper.ir.opcodes import OPCODES, UNIT_CLASSES
from mapper.support import limits
from mapper.support.errors import suggestion

TOPOLOGIES = ("mesh", "king_mesh", "ring", "torus")


def op_name(key: str) -> str:
    return key.lower().removeprefix("neura.")


def opcodes_named(name: str) -> list[str]:
    """The opcodes that a latency key stands for: `icmp` is every `icmp_*`."""
    name = op_name(name)
    family = name in ("icmp", "fcmp", "cast")
    return [opcode for opcode in OPCODES if opcode == name or (family and opcode.startswith(f"{name}_"))]


def _unit_class(name: str) -> str:
    if name not in UNIT_CLASSES:
        raise ValueError(f"unknown unit class '{name}'{suggestion(name, UNIT_CLASSES)}")
    return name


def _topology(name: object) -> str:
    spelt = str(name).strip().lower().replace(" ", "_")
    if spelt not in TOPOLOGIES:
        raise ValueError(f"unknown topology '{name}'" + (suggestion(spelt, TOPOLOGIES) or f"; use {TOPOLOGIES}"))
    return spelt


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("a number is expected here, not true or false")
    return value


_NUMBER = BeforeValidator(_not_boolean)

Side = Annotated[int, Field(ge=1, le=limits.ARRAY_SIDE), _NUMBER]
Registers = Annotated[int, Field(ge=0, le=limits.REGISTERS), _NUMBER]
Depth = Annotated[int, Field(ge=1, le=limits.CONTROL_MEMORY), _NUMBER]
Cycles = Annotated[int, Field(ge=1, le=limits.LATENCY), _NUMBER]
Coordinate = Annotated[int, _NUMBER]
UnitClass = Annotated[str, AfterValidator(_unit_class), Field(json_schema_extra={"enum": [*UNIT_CLASSES]})]
Topology = Annotated[Literal["mesh", "king_mesh", "ring", "torus"], BeforeValidator(_topology)]


class Section(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, data: object) -> object:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Grid(Section):
    rows: Side = 4
    columns: Side = 4
    ctrl_mem_items: Depth = Field(20, description="The largest II that a tile's control memory holds.")
    base_topology: Topology = "mesh"
    mapping_mode: Literal["spatial-temporal", "spatial-only"] = "spatial-temporal"
    memory: Any = Field(None, description="No effect.")


class MultiGrid(Section):
    rows: int = 1
    columns: int = 1
    base_topology: Any = Field(None, description="No effect.")
    memory: Any = Field(None, description="No effect.")


class TileDefaults(Section):
    num_registers: Registers = Field(64, description="In banks of 8, each with one read and one write port.")
    fu_types: list[UnitClass] = list(UNIT_CLASSES)


class TileOverride(Section):
    cgra_x: int = 0
    cgra_y: int = 0
    tile_x: Coordinate
    tile_y: Coordinate
    fu_types: list[UnitClass] | None = Field(None, description="Replaces the default list.")
    num_registers: Registers | None = None
    existence: bool = True


class LinkDefaults(Section):
    latency: Cycles = 1
    bandwidth: int = Field(32, description="No effect: a link carries one value per cycle.")


class LinkOverride(Section):
    """Adds, removes or slows the link in one direction."""

    src_cgra_x: int = 0
    src_cgra_y: int = 0
    dst_cgra_x: int = 0
    dst_cgra_y: int = 0
    src_tile_x: Coordinate
    src_tile_y: Coordinate
    dst_tile_x: Coordinate
    dst_tile_y: Coordinate
    existence: bool = True
    latency: Cycles | None = None
    bandwidth: int = Field(32, description="No effect: a link carries one value per cycle.")


class OpLatency(Section):
    cycles: Cycles
    pipelined: bool = Field(False, description="Whether the unit can start another op in the next cycle.")


def _known_ops(latencies: dict[str, Any]) -> dict[str, Any]:
    keys: dict[str, str] = {}
    for name in latencies:
        if keys.setdefault(op_name(name), name) != name:
            raise ValueError(f"'{keys[op_name(name)]}' and '{name}' name the same op")
        if not opcodes_named(name):
            raise ValueError(f"unknown op '{name}'{suggestion(name, [*OPCODES, 'icmp', 'fcmp'])}")
    return latencies


def _as_latency(value: object) -> object:
    return value if isinstance(value, dict) else {"cycles": value}


class Architecture(Section):
    """A CGRA."""

    architecture: dict[str, Any] = Field({}, description="A name and a version, for people.")
    multi_cgra_defaults: MultiGrid | None = Field(None, description="Several CGRAs are not supported.")
    per_cgra_defaults: Grid = Field(validation_alias=AliasChoices("per_cgra_defaults", "cgra_defaults"))
    tile_defaults: TileDefaults = Field(default_factory=lambda: TileDefaults.model_validate({}))
    tile_overrides: list[TileOverride] = []
    link_defaults: LinkDefaults = Field(default_factory=lambda: LinkDefaults.model_validate({}))
    link_overrides: list[LinkOverride] = []
    op_latency: Annotated[
        dict[str, Annotated[OpLatency, BeforeValidator(_as_latency, json_schema_input_type=int | OpLatency)]],
        AfterValidator(_known_ops),
    ] = Field({}, description="Cycles per op. An op that is not listed takes 1.")
    extensions: Any = Field(None, description="No effect.")
    simulator: Any = Field(None, description="No effect.")


def json_schema() -> dict[str, Any]:
    """The schema, with what the reader accepts beyond the model: a blank section, and the grid's older name."""
    schema = Architecture.model_json_schema()
    sections = {key: {"anyOf": [value, {"type": "null"}]} for key, value in schema["properties"].items()}
    sections["cgra_defaults"] = sections["per_cgra_defaults"]
    either = [{"required": ["per_cgra_defaults"]}, {"required": ["cgra_defaults"]}]
    del schema["required"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "properties": sections,
        "anyOf": either,
    }
