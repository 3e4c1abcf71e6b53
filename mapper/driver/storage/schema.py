"""The newest version of `mapping.json`. A change here is a change of format: see `versions`.

It names no class of `ir`, so those can change freely. The options and the architecture are stored as users give
them, in forms that are public and only ever grow.
"""

from typing import Any, Literal

from pydantic import BaseModel, Field

from mapper.driver.options import Options

Tile = tuple[int, int]


class Ref(BaseModel):
    id: int
    type: str
    distance: int = 0


class Const(BaseModel):
    value: int
    type: str
    symbol: str = ""


class Arg(BaseModel):
    index: int
    type: str


class Op(BaseModel):
    id: int
    opcode: str
    operands: tuple[Ref | Const | Arg, ...]
    type: str
    line: int = 0
    strides: tuple[int, ...] = ()
    stage: int = 0


class Image(BaseModel):
    base: int
    words: tuple[int, ...]


class Signature(BaseModel):
    name: str
    parameters: tuple[str, ...]
    result: str
    image: Image


class Block(BaseModel):
    label: int
    ops: tuple[Op, ...]
    predecessors: tuple[int, ...]
    successors: tuple[int, ...]


class Function(BaseModel):
    signature: Signature
    blocks: tuple[Block, ...]


class Order(BaseModel):
    before: int
    after: int
    distance: int


class Graph(BaseModel):
    signature: Signature
    ops: tuple[Op, ...]
    orders: tuple[Order, ...]
    bare: bool
    names: dict[str, int] = {}


class Place(BaseModel):
    tile: Tile
    time: int


class Hop(BaseModel):
    source: Tile
    target: Tile
    time: int
    arrival: int


class Stay(BaseModel):
    tile: Tile
    time: int
    until: int


class Route(BaseModel):
    source: int
    target: int
    operand: int | None
    steps: tuple[Hop | Stay, ...]


class Lifetime(BaseModel):
    value: int
    tile: Tile
    written: int
    reads: tuple[int, ...]
    register_: int = Field(alias="register")  # pydantic's models have a `register` of their own


class Mapping(BaseModel):
    ii: int
    places: dict[int, Place]
    routes: tuple[Route, ...]
    lifetimes: tuple[Lifetime, ...]


class CycleOp(BaseModel):
    id: int
    opcode: str
    line: int


class Resource(BaseModel):
    classes: tuple[str, ...]
    ops: int
    slots: int
    tiles: int


class Verdict(BaseModel):
    first: int
    last: int
    proved: bool
    reason: str
    ops: tuple[int, ...] = ()
    resources: tuple[str, ...] = ()


class Explanation(BaseModel):
    bound: str
    rec_mii: int | None
    res_mii: int | None
    cycle: tuple[CycleOp, ...]
    resource: Resource | None
    smaller: tuple[Verdict, ...]
    obstacles: tuple[str, ...]
    engine: str
    method: str
    proof: str


class Document(BaseModel):
    """`kernel`, `ii` and `ops_beyond_neura` follow from the rest, and are there for other readers."""

    format_version: int
    kernel: str
    status: Literal["optimal", "feasible", "infeasible", "timed_out"]
    ii: int | None
    lower_bound: int
    explanation: Explanation
    notes: tuple[str, ...]
    recipe: str
    options: Options
    arch_name: str
    architecture: dict[str, Any]
    source: Function | Graph
    graph: Graph
    mapping: Mapping | None
    ops_beyond_neura: tuple[str, ...]
