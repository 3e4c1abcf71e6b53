"""Everything that can be chosen about a mapping, under the names that Python and HTTP share."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from mapper.ir.constraints import Constraints
from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.requirements import Fact
from mapper.support import limits
from mapper.support.errors import InputError, first_problem, suggestion
from mapper.targets import DEFAULT_TARGET, TARGETS

Pinned = TypeVar("Pinned")
Finite = Annotated[float, Field(allow_inf_nan=False)]
Factor = Annotated[int, Field(ge=1, le=limits.UNROLL)]
Time = Annotated[int, Field(ge=0, le=limits.TIME)]
GivenArguments = str | list[Any] | dict[str, Any]  # as text, in order, or by name


def _id_or_name(key: object) -> object:
    """Take a key for an op's id if it is a plain number. One such as `007` or `1_2` may be a name, and stays text."""
    return int(key) if isinstance(key, str) and re.fullmatch(r"0|[1-9][0-9]{0,9}", key) else key


OpName = Annotated[int | str, BeforeValidator(_id_or_name)]


class Options(BaseModel):
    """The options of `mapper.map_kernel`, of `mapper map` and of the service."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    function: str | None = Field(None, description="The function to map, or a pattern such as 'kernel_*'.")
    target: str = Field(
        DEFAULT_TARGET, description="What will run the program.", json_schema_extra={"enum": [*TARGETS]}
    )
    opt_level: Literal[0, 1] = Field(1, description="0 gives plain if-conversion, with no loop optimisation.")
    unroll: int | None = Field(None, ge=1, le=limits.UNROLL, description="Unroll innermost loops by this factor.")
    factors: dict[int, Factor] = Field({}, description="By a loop's line: unroll it, or unroll and jam it, by this.")
    schedule: str | None = Field(
        None, description="The primitives to apply to the loops, in place of the optimiser's choice."
    )
    split: bool = Field(False, description="Let the kernel become several configurations.")
    loop: int | None = Field(None, ge=1, description="Map only the loop that begins on this line.")
    fast_math: bool = Field(
        False, description="Let sums and products of floats be regrouped, and functions without a unit be polynomials."
    )
    single_precision: bool = Field(False, description="Make every double of the source a float, in memory too.")
    typical: dict[int, int] = Field({}, description="Usual values of arguments, by position, which stay unbound.")
    profile: GivenArguments | None = Field(
        None, description="Arguments to run the source on, as for a run. Its loops' lengths then steer the optimiser."
    )
    keep_graph: bool = Field(False, description="Map a dataflow input exactly as given.")
    may_alias: bool = Field(False, description="Let distinct pointer arguments overlap.")
    relax: list[Fact] = Field([], description="Facts about the arguments that the program may not require.")
    args: dict[int, int | Finite] = Field({}, description="Values for arguments, by position.")
    memory_base: int = Field(512, ge=1, lt=2**31, description="The first word of the kernel's own tables.")
    latencies: dict[str, Any] = Field({}, description="Cycles per op, over those of the architecture.")
    spatial_only: bool = Field(False, description="One op per tile, and one value per link.")
    ii: int | None = Field(None, ge=1, description="Map at exactly this II.")
    pins: dict[OpName, tuple[int, int]] = Field({}, description="By an op's id or name, the tile (x, y) that runs it.")
    pin_times: dict[OpName, Time] = Field({}, description="By an op's id or name, its cycle in the first iteration.")
    free_tiles: list[tuple[int, int]] = Field([], description="Tiles (x, y) that get no instruction.")
    engine: Literal["auto", "cpsat", "heuristic"] = Field("auto", description="What places and routes.")
    time_limit: Finite = Field(60, gt=0, description="In seconds.")
    seed: int = Field(0, ge=0, description="Another seed gives another mapping.")
    workers: int | None = Field(None, ge=1, le=256, description="Attempts at once. By default, up to 4 of the cores.")

    @field_validator("target")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in TARGETS:
            hint = suggestion(name, TARGETS) or f"; use {' or '.join(TARGETS)}"
            raise ValueError(f"unknown target '{name}'{hint}")
        return name

    @field_validator("schedule")
    @classmethod
    def _is_a_schedule(cls, text: str | None) -> str | None:
        """Parse a schedule, and keep it in the spelling in which mapper prints it."""
        if text is None:
            return None
        from mapper.loops.notation import parsed
        from mapper.loops.schedule import spelt

        return spelt(parsed(text))

    @field_validator("profile", mode="before")
    @classmethod
    def _is_arguments(cls, given: object) -> object:
        if given is not None and not isinstance(given, str | list | tuple | dict):
            raise ValueError("it is the kernel's arguments: as text such as '4 int[4]', a list, or a map by name")
        return given

    @property
    def unpinned(self) -> Constraints:
        """The constraints that name no op, and so hold for any graph: the free tiles and the II."""
        return Constraints({}, frozenset(Tile(*tile) for tile in self.free_tiles), self.ii)

    def constraints(self, graph: Graph) -> Constraints:
        """Give all the constraints, with the pins on the ops of this graph."""
        pins = {id: Tile(*tile) for id, tile in _by_id(self.pins, graph, "pins").items()}
        return replace(self.unpinned, pins=pins, times=_by_id(self.pin_times, graph, "pin_times"))


def _by_id(pins: Mapping[int | str, Pinned], graph: Graph, option: str) -> dict[int, Pinned]:
    """Key pins by the ids of their ops. A key that is both a name and an id counts as the name."""
    found: dict[int, Pinned] = {}
    for name, place in pins.items():
        id = graph.names.get(str(name))
        if id is None and re.fullmatch(r"[0-9]{1,10}", str(name)):
            id = int(name)
        if id is None or id not in graph.by_id:
            hint = suggestion(str(name), graph.names) or "; map once without pins, and take the ids from dfg.yaml"
            raise InputError(f"{option}: there is no op {name}{hint}", "options")
        if found.setdefault(id, place) != place:
            raise InputError(f"{option}: op {id} is pinned twice, by its id and by its name", "options")
    return found


def parse_options(values: Mapping[str, Any]) -> Options:
    """Validate a user's options, and raise an `InputError` that names the first bad one."""
    try:
        options = Options.model_validate(values)
    except ValidationError as error:
        (name, *_), cause = first_problem(error)
        if name not in Options.model_fields:
            cause = f"unknown option{suggestion(str(name), Options.model_fields)}"
        raise InputError(f"{name}: {cause}", "options") from None
    if options.schedule is not None and (options.unroll or options.factors or options.split):
        raise InputError("a schedule cannot be combined with unroll, factors or split; leave those out", "schedule")
    return options
