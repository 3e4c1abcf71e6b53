"""The bodies of requests and answers. Scripts rely on these names, and the store holds them as JSON."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, field_validator

from mapper.driver.explain import Status
from mapper.driver.options import Options, parse_options
from mapper.driver.running import MAX_CYCLES
from mapper.machine.load import DEFAULT

State = Literal["queued", "running", "done", "failed", "cancelled"]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class MapRequest(_Request):
    source: str = Field(description="The kernel's text or, with the format `example`, the name of a shipped kernel.")
    format: Literal["mlir", "dot", "ll", "c", "example"] = Field(description="`c` needs `mapper serve --allow-c`.")
    arch: str | dict[str, Any] = Field(
        default=DEFAULT, description="A preset's name, YAML text or an object; never a path."
    )
    options: Options = Options.model_validate({})

    @field_validator("options", mode="before")
    @classmethod
    def _with_the_librarys_messages(cls, options: object) -> object:
        return parse_options(options) if isinstance(options, dict) else options


class CheckRequest(_Request):
    files: dict[str, str] = Field(description="A result's files. `mapping.json` and `instructions.yaml` are read.")


class SimulateRequest(_Request):
    files: dict[str, str] = Field(
        description="`instructions.yaml`, and `mapping.json` to compare the run with the source kernel."
    )
    args: list[Any] | str = Field(default=[], description="Numbers and arrays in order, or text such as `4 int[4]`.")
    memory: list[StrictInt] | dict[int, StrictInt] = Field(
        default=[], description="Words from address 0, or by address."
    )
    stalls: int | None = Field(
        default=None, ge=0, description="A seed for random stalls. Without it, tiles run in lock-step."
    )
    max_cycles: int = Field(default=MAX_CYCLES, ge=1, le=MAX_CYCLES)
    target: str = Field(default="neura", description="Whose rules apply if there is no `mapping.json`.")


class Problem(BaseModel):
    """Why a request or a job failed."""

    detail: str = Field(description="The place and the cause, for a person to read.")
    cause: str
    file: str | None = Field(
        default=None, description="The part of the request that is at fault, such as `source` or `arch`."
    )
    line: int | None = None
    column: int | None = None


class Answer(BaseModel):
    job: str = Field(description="The id under which the files and the report are kept.")
    kernel: str
    status: Status
    ii: int | None
    lower_bound: int
    summary: str
    explanation: dict[str, Any] = Field(description="As in `mapping.json`.")
    notes: list[str]
    mapping: dict[str, Any] | None = Field(description="Places, routes and lifetimes, as in `mapping.json`.")
    files: dict[str, str] = Field(description="The text of each output file, by name.")


class Job(BaseModel):
    id: str
    state: State
    message: str = Field(default="", description="What the search is doing.")
    best_ii: int | None = None
    lower_bound: int | None = None
    result: Answer | None = Field(default=None, description="Once the state is `done`.")
    error: Problem | None = Field(default=None, description="If the state is `failed`.")


class Checked(BaseModel):
    ok: bool
    violations: list[str]


class Simulated(BaseModel):
    """A float that JSON cannot spell is the string `NaN`, `Infinity` or `-Infinity`."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    value: int | float | str | None
    cycles: int
    arrays: dict[int, Any] = Field(description="Each array argument as it is afterwards, by position.")
    memory: dict[int, int]
    matches: bool | None = Field(description="Whether the source kernel gives the same; null if there is none.")
    differences: list[str]
    compared_with: Literal["reference"] | None = Field(description="`reference` is mapper's own reading of the source.")
    notes: list[str] = Field(description="On the comparison.")


class Preset(BaseModel):
    name: str
    description: str
    text: str


class Health(BaseModel):
    status: Literal["ok"]
    running: int = Field(description="Solves that have a worker.")
    queued: int = Field(description="Solves that wait for one.")
