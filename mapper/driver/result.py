"""What mapping a kernel gives: all that is needed to explain it, emit it, check it and run it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mapper.driver.explain import Explanation, Status
from mapper.driver.options import Options
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.mapping import Mapping
from mapper.machine.array import Array
from mapper.machine.build import build_array
from mapper.machine.load import load_architecture


@dataclass(frozen=True)
class Result:
    """It holds no program. Only `checking.checked_program` makes one of it."""

    status: Status
    lower_bound: int
    explanation: Explanation
    notes: tuple[str, ...]
    recipe: str  # how the graph was made
    options: Options
    arch_name: str
    architecture: dict[str, Any]
    source: Function | Graph = field(repr=False)
    graph: Graph = field(repr=False)
    mapping: Mapping | None = field(repr=False)

    @property
    def name(self) -> str:
        return self.graph.signature.name

    @property
    def ii(self) -> int | None:
        return self.mapping.ii if self.mapping else None

    @cached_property
    def array(self) -> Array:
        return build_array(self.arch_name, load_architecture(self.architecture)[1])
