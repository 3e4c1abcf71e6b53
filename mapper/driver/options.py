"""Everything that can be chosen about a mapping, under the names that Python and HTTP share."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from mapper.ir.constraints import Constraints
from mapper.ir.mapping import Tile
from mapper.machine.targets import TARGETS
from mapper.support import limits
from mapper.support.errors import InputError, first_problem, suggestion

Finite = Annotated[float, Field(allow_inf_nan=False)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    function: str | None = Field(None, description="The function to map, if there are several.")
    target: str = Field("neura", description="What will run the program.", json_schema_extra={"enum": [*TARGETS]})
    opt_level: Literal[0, 1] = Field(1, description="0 gives the plain transform.")
    unroll: int | None = Field(None, ge=1, le=limits.UNROLL, description="Unroll innermost loops by this factor.")
    keep_graph: bool = Field(False, description="Map a dataflow input exactly as given.")
    may_alias: bool = Field(False, description="Let distinct pointer arguments overlap.")
    args: dict[int, int | Finite] = Field({}, description="Values for arguments, by position.")
    memory_base: int = Field(512, ge=1, lt=2**31, description="The first word of the kernel's own tables.")
    latencies: dict[str, Any] = Field({}, description="Cycles per op, over those of the architecture.")
    spatial_only: bool = Field(False, description="One op per tile, and one value per link.")
    ii: int | None = Field(None, ge=1, description="Map at exactly this II.")
    pins: dict[int, tuple[int, int]] = Field({}, description="For an op's id, the tile (x, y) that must run it.")
    free_tiles: list[tuple[int, int]] = Field([], description="Tiles (x, y) that get no instruction.")
    time_limit: Finite = Field(60, gt=0, description="In seconds.")
    seed: int = Field(0, ge=0, description="Another seed gives another mapping.")
    workers: int | None = Field(None, ge=1, le=256, description="Solver threads. By default, up to 4 of the cores.")

    @field_validator("target")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in TARGETS:
            raise ValueError(
                f"unknown target '{name}'" + (suggestion(name, TARGETS) or f"; use {' or '.join(TARGETS)}")
            )
        return name

    @property
    def constraints(self) -> Constraints:
        pins = {id: Tile(*tile) for id, tile in self.pins.items()}
        return Constraints(pins, frozenset(Tile(*tile) for tile in self.free_tiles), self.ii)


def parse_options(values: Mapping[str, Any]) -> Options:
    try:
        return Options.model_validate(values)
    except ValidationError as error:
        (name, *_), cause = first_problem(error)
        if name not in Options.model_fields:
            cause = f"unknown option{suggestion(str(name), Options.model_fields)}"
        raise InputError(f"{name}: {cause}", "options") from None
