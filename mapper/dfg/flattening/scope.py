"""A scope is the function or the body of a loop. It knows the graph's value for each of the nest's values in it.

`flatten.py` explains phases and moments. A *position* orders them within a scope: moment k has the position 2k, and
phase k, which leads up to that moment, has the position 2k - 1.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from mapper.dfg.flattening.facts import NestFacts
from mapper.dfg.flattening.gates import NO_CONDITIONS, UNKNOWN_NEED, Conditions, Gates
from mapper.ir.nest import Item, Loop, ops_of, phases_of
from mapper.ir.ops import FALSE, TRUE, Const, Operand, Ref
from mapper.ir.types import I1


class Enclosure(NamedTuple):
    """The scope around a loop, and the position of the loop's phase in it."""

    scope: "Scope"
    position: int


class _Held(NamedTuple):
    """A value of one moment that is kept for the rest of the source iteration."""

    from_its_moment: Operand
    from_next_iteration: Operand


class Scope:
    """A scope runs while its `active` conditions hold. If a `lasting` one among them fails, it never runs again."""

    def __init__(
        self,
        gates: Gates,
        facts: NestFacts,
        items: tuple[Item, ...],
        outer: Enclosure | None = None,
        active: tuple[Operand, ...] = (),
        lasting: Iterable[Operand] = (),
    ) -> None:
        self.gates, self.facts, self.items, self.outer = gates, facts, items, outer
        self.active, self.lasting = active, frozenset(lasting)
        self.phases = phases_of(items)
        self.values: dict[int, Operand] = {}  # by their ids in the nest
        self.moment_of: dict[int, int] = {}  # for the values that are there at one moment alone
        self.inner_scope_of: dict[int, Scope] = {}  # for the values of inner loops
        self.in_lanes: set[int] = set()  # those of them whose loops are lanes
        self.moments: dict[int, tuple[Operand, ...]] = {}  # the conditions that tell each moment
        self.busy: Operand = FALSE  # whether the source iteration goes on in the next iteration
        self.last_loop_goes_on: list[Operand] = []  # the conditions under which the loop that was built last does so
        self._held: dict[int, _Held] = {}

    @property
    def end(self) -> int:
        """The position of the last moment."""
        return 2 * len(self.phases)

    @cached_property
    def running(self) -> Operand:
        """A condition that holds if the scope runs in this iteration, given that the lasting conditions hold."""
        return self.gates.all_of([c for c in self.active if c not in self.lasting], self.lasting)

    @cached_property
    def arrays_written_from(self) -> dict[int, frozenset[str]]:
        """The arrays that are written from each item on, up to the end of the last loop."""
        last = max(index for index, item in enumerate(self.items) if isinstance(item, Loop))
        written = {last + 1: frozenset[str]()}
        for index in range(last, -1, -1):
            written[index] = written[index + 1] | self.facts.arrays.written_by(ops_of([self.items[index]]))
        return written

    def is_momentary(self, operand: Operand) -> bool:
        """Say whether one of the nest's values is there at one moment of this scope alone."""
        return isinstance(operand, Ref) and operand.id in self.moment_of

    def lookup(self, operand: Operand, position: int) -> Operand:
        """Give the graph's value for one of the nest's operands, as a reader at this position sees it."""
        if not isinstance(operand, Ref):
            return operand
        if operand.id in self.inner_scope_of and operand.id not in self.values:
            inner = self.inner_scope_of[operand.id]
            value = inner.lookup(operand, inner.end)
            self.values[operand.id] = self._after_lane(value, inner) if operand.id in self.in_lanes else value
        if operand.id not in self.values:
            assert self.outer is not None
            return self.outer.scope.lookup(operand, self.outer.position)
        moment = self.moment_of.get(operand.id)
        if moment is None or position == 2 * moment:
            return self.values[operand.id]
        if operand.id not in self._held:
            self._held[operand.id] = self._hold(self.values[operand.id], moment)
        held = self._held[operand.id]
        # Only moment 0 can share an iteration with what follows it.
        return held.from_its_moment if moment == 0 else held.from_next_iteration

    def open_flag(self, name: Hashable, starts_set: bool) -> Ref:
        """Emit a state of one bit that steers this scope. `close_flag` gives it its next value."""
        needs = self.lasting if self._flag_key(name) in self.facts.learnt.gated else NO_CONDITIONS
        return self.gates.state(self.gates.once(TRUE if starts_set else FALSE), needs)

    def close_flag(self, name: Hashable, flag: Ref, next_value: Operand) -> None:
        if self.gates.needs(next_value):
            self.facts.learnt.gated.add(self._flag_key(name))
        self.gates.close(flag, next_value)

    def made_outside(self, conditions: Conditions) -> Iterator[Operand]:
        """Give the nest's names for those of the graph's conditions that the scopes around this one have made."""
        yield from conditions & UNKNOWN_NEED
        scope = self
        while conditions and scope.outer:
            scope = scope.outer.scope
            for id, value in scope.values.items():
                if not conditions.isdisjoint((value, *scope._held.get(id, ()))):
                    yield Ref(id, I1)

    def _flag_key(self, name: Hashable) -> Hashable:
        """Give a key that is the same each time that the nest is built."""
        return id(self.items), name

    def _after_lane(self, value: Operand, lane: "Scope") -> Operand:
        """Keep a value of a lane's last source iteration until the other lanes have ended too."""
        conditions = [c for c in lane.active if c not in self.lasting]
        now = self.gates.all_of([*conditions, self.gates.negation(lane.busy)], self.lasting)
        return self._hold_from(value, now).from_next_iteration

    def _hold(self, value: Operand, moment: int) -> _Held:
        """Emit a state that takes the value at its moment, and keeps it until that moment comes again."""
        gates = self.gates
        now = gates.all_of([self.running, *self.moments[moment]], self.lasting)
        if self.outer is None and moment == 0 and gates.emit.source(value, "load"):
            # Such a load is true in the first iteration only, so it can start the state itself.
            state = gates.state(value, self._needs_when(value, now))
            gates.close(state, state)
            return _Held(state, state)
        return self._hold_from(value, now)

    def _hold_from(self, value: Operand, now: Operand) -> _Held:
        """Emit a state that takes the value whenever `now` holds."""
        gates, needs = self.gates, self._needs_when(value, now)
        state = gates.state(gates.once(Const(0, value.type)), needs if needs <= self.lasting else UNKNOWN_NEED)
        held = gates.choose(now, value, state, self.lasting)
        gates.close(state, held)
        return _Held(held, state)

    def _needs_when(self, value: Operand, now: Operand) -> Conditions:
        """Give what a state needs in order to be true, if it takes the value when `now` holds."""
        return self.gates.needs(now) | (self.gates.needs(value) - self.gates.consequences([now]))
