"""Why a result is what it is, in words and as data."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["optimal", "feasible", "infeasible", "timed_out"]


@dataclass(frozen=True)
class CycleOp:
    id: int
    opcode: str
    line: int  # in the source; 0 if it has none


@dataclass(frozen=True)
class Resource:
    """The scarcest: `ops` ops need `slots` slots on `tiles` tiles. No classes means all the graph's ops."""

    classes: tuple[str, ...]
    ops: int
    slots: int
    tiles: int


@dataclass(frozen=True)
class Verdict:
    """On the IIs from `first` to `last`."""

    first: int
    last: int
    proved: bool  # impossible, as against merely not found
    reason: str
    ops: tuple[int, ...] = ()  # the ids of those that conflict
    resources: tuple[str, ...] = ()  # what they conflict over

    def __str__(self) -> str:
        return f"II {self.first}{f' to {self.last}' * (self.last > self.first)}: {self.reason}"


@dataclass(frozen=True)
class Explanation:
    bound: str = ""  # what sets the lower bound
    rec_mii: int | None = None
    res_mii: int | None = None
    cycle: tuple[CycleOp, ...] = ()  # the recurrence that sets RecMII
    resource: Resource | None = None  # the resource that sets ResMII
    smaller: tuple[Verdict, ...] = ()
    obstacles: tuple[str, ...] = ()  # why nothing maps
    engine: str = ""  # the one that placed and routed the mapping; empty if there is none, or it was not recorded
    method: str = ""  # what did each part of that work
    proof: str = ""  # what proved the lower bound
    blocked: tuple[int, ...] = ()  # the ids of the ops that the obstacles are about
    remedies: tuple[str, ...] = ()  # what to change, where there is no mapping
