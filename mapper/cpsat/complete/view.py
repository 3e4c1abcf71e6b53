"""The complete model as users see it."""

from collections.abc import Callable, Mapping
from functools import cached_property

from ortools.sat.python.cp_model import CpModel, IntVar, LinearExpr

from mapper.cpsat.complete.variables import Choices
from mapper.support.errors import InputError, suggestion


class ModelView:
    """The model and its variables, for a user's constraints. An op is given by its id, or its name in a bare graph."""

    def __init__(self, variables: Choices, names: Mapping[str, int]) -> None:
        self._v, self._names = variables, names
        self._number = {op.id: number for number, op in enumerate(variables.problem.graph.ops)}
        self.model: CpModel = variables.model
        self.ii = variables.ii
        self.hops: IntVar = variables.hops  # This counts the slots of links that values take.
        self.ops = {op.id: op.opcode for op in variables.problem.graph.ops}
        self.tiles = [(tile.x, tile.y) for tile in variables.problem.resources.tiles]

    def on(self, op: int | str, tile: tuple[int, int]) -> IntVar:
        """Give the variable that says whether the op runs on the tile."""
        hosts, place = self._v.on[self._op(op)], tuple(tile)
        found = hosts.get(self.tiles.index(place)) if place in self.tiles else None
        return self.model.new_constant(0) if found is None else found

    def time(self, op: int | str) -> LinearExpr:
        """Give the cycle in which the op runs in the first iteration."""
        return self._v.time[self._op(op)] - self._start

    @cached_property
    def length(self) -> IntVar:
        """The cycles from the start of an iteration to its last op."""
        length = self.model.new_int_var(1, 2 * self._v.middle + 1, "length")
        self.model.add_max_equality(length, [self.time(op) + 1 for op in self.ops])
        return length

    @cached_property
    def _start(self) -> IntVar | int:
        if self._v.problem.pinned_times:
            return 0
        start = self.model.new_int_var(0, 2 * self._v.middle, "start")
        self.model.add_min_equality(start, self._v.time)
        return start

    def _op(self, op: int | str) -> int:
        id = self._names.get(op) if isinstance(op, str) else op
        if id is None or id not in self._number:
            raise InputError(f"there is no op {op!r}{suggestion(str(op), self._names)}", "customise")
        return self._number[id]


Customiser = Callable[[ModelView], object]
