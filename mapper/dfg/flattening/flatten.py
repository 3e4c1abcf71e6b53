"""A loop nest becomes one loop, whose counters run freely and wrap through selects.

One trip of a *scope* (a loop's body, or the function) runs its inner loops in turn, one *phase* each. A phase
takes a pass per trip of its loop, and one pass if the loop is skipped. The ops before the first loop belong to
the trip's first pass, and those after a loop to the last pass of its phase: these passes are the *moments*.
Pure ops are computed in every pass, from phis that keep their value for the whole trip. Only a value that is
there at one moment alone has to be held for later.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from mapper.analysis.arrays import Arrays
from mapper.analysis.context import analyses_of
from mapper.analysis.invariants import invariants
from mapper.dfg.flattening.gates import NONE, Conditions, Gates
from mapper.ir.graph import Graph
from mapper.ir.nest import UNSET, Guarded, Item, Loop, Nest, ops_of
from mapper.ir.opcodes import OPCODES, is_access, is_pure
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref
from mapper.ir.types import I1

_UNKNOWN: Conditions = frozenset({Ref(-1, I1)})  # a need that nothing is known to meet


def flatten(nest: Nest, reloads: bool = True) -> Graph:
    """What a state needs is known only after its back edge is built, so building repeats until nothing is learnt.

    With `reloads`, a word that a loop leaves alone is loaded in each of its passes: that takes fewer ops.
    """
    fixed = invariants(nest.by_id.values(), are_safe=True)
    shared = _Shared(analyses_of(nest).arrays, fixed, _branching(nest), reloads)
    while True:
        known = shared.learnt
        gates = Gates()
        _Scope(gates, shared, nest.body, None, (), ()).function()
        if known == shared.learnt:
            return Graph(nest.signature, tuple(gates.ops())).without_dead_ops()


def _branching(nest: Nest) -> set[int]:
    """The geps that come from a pointer which more accesses use than use them. A gate on that serves them all."""
    geps = {op.id: op for op in nest.by_id.values() if op.opcode == "gep"}
    uses = Counter(op.operands[-1] for op in nest.by_id.values() if is_access(op))
    for op in reversed(geps.values()):
        uses[op.operands[0]] += uses[op.ref]
    found: set[int] = set()
    for op in geps.values():
        if isinstance(pointer := op.operands[0], Ref) and (uses[pointer] > uses[op.ref] + 1 or pointer.id in found):
            found.add(op.id)
    return found


@dataclass
class _Shared:
    arrays: Arrays
    invariants: set[int]
    branching: set[int]
    reloads: bool
    gated: set[object] = field(default_factory=set)  # states that are true only under their lasting conditions
    partial: set[object] = field(default_factory=set)  # phis whose next value needs more than those
    # By phi: conditions from outside its loop without which it is false, as in a jammed copy that a last trip lacks.
    wanting: defaultdict[int, set[Operand]] = field(default_factory=lambda: defaultdict(set))

    @property
    def learnt(self) -> int:
        return len(self.gated) + len(self.partial) + sum(map(len, self.wanting.values()))


class _Scope:
    def __init__(
        self,
        gates: Gates,
        shared: _Shared,
        items: tuple[Item, ...],
        outer: "tuple[_Scope, int] | None",
        active: tuple[Operand, ...],
        lasting: tuple[Operand, ...],
    ) -> None:
        """The scope runs while `active` hold. If one of the `lasting` ones among them fails, it never runs again."""
        self.gates, self.shared, self.items, self.outer = gates, shared, items, outer
        self.active, self.lasting = active, frozenset(lasting)
        self.key = id(items)
        self.loops = [item for item in items if isinstance(item, Loop)]
        self.values: dict[int, Operand] = {}
        self.moment_of: dict[int, int] = {}  # for the values that are there at one moment alone
        self.inner: dict[int, _Scope] = {}  # for the values of inner loops
        self.moments: dict[int, tuple[Operand, ...]] = {}
        self.held: dict[int, tuple[Operand, Operand]] = {}
        self.busy: Operand = FALSE  # whether the trip goes on in the next pass

    def function(self) -> None:
        *_, last = self.items
        assert isinstance(last, Guarded)
        gates = self.gates
        self.build()
        gates.emit.line = last.op.line
        returned = [self.lookup(operand, self.end) for operand in last.op.operands]
        finished = gates.only_if(gates.live, [gates.negation(self.busy)])
        if returned:
            gates.op("return_value", gates.op("grant_predicate", returned[0], finished, type=returned[0].type), type="")
        else:
            gates.op("return_void", finished, type="")
        is_single = len(self.loops) == 1 and gates.needs(*self.going_on)  # then grants are quicker than `busy`
        gates.close(gates.live, gates.only_if(gates.live, self.going_on if is_single else [self.busy]))

    @property
    def end(self) -> int:
        """Moment k has the position 2k, and phase k, which leads up to it, 2k - 1."""
        return 2 * len(self.loops)

    @cached_property
    def running(self) -> Operand:
        """Whether the scope runs in this pass, given that it may ever again."""
        return self.gates.all_of([c for c in self.active if c not in self.lasting], self.lasting)

    def build(self) -> None:
        gates, given = self.gates, frozenset(self.active)
        first = self._flag("first", True) if self.loops else None
        self.moments[0] = (first,) if first else ()
        phases = [self._flag(k, k == 0) for k in range(len(self.loops))] if self.loops[1:] else []
        busy: list[Operand] = []
        for index, item in enumerate(self.items):
            if isinstance(item, Guarded):
                self._op(item, len(busy), index)
                continue
            gates.emit.stage += self.outer is None
            phase = tuple(phases[len(busy) : len(busy) + 1])
            busy.append(self._loop(item, len(busy) + 1, phase))
            self.moments[len(busy)] = (*phase, gates.negation(busy[-1]))
            gates.emit.stage += self.outer is None
        if first is None:
            return
        ended = [gates.all_of(self.moments[k + 1], given) for k in range(len(busy))]
        self.busy = gates.negation(ended[-1])
        restarts = self.outer is not None
        self._close("first", first, gates.choose(self.running, ended[-1], TRUE, self.lasting) if restarts else FALSE)
        for k, phase_flag in enumerate(phases):
            following = gates.choose(phase_flag, busy[k], ended[k - 1] if k or restarts else FALSE, given)
            self._close(k, phase_flag, gates.choose(self.running, following, FALSE if k else TRUE, self.lasting))

    def lookup(self, operand: Operand, position: int) -> Operand:
        if not isinstance(operand, Ref):
            return operand
        if operand.id in self.inner and operand.id not in self.values:
            scope = self.inner[operand.id]
            self.values[operand.id] = scope.lookup(operand, scope.end)
        if operand.id not in self.values:
            assert self.outer is not None
            return self.outer[0].lookup(operand, self.outer[1])
        moment = self.moment_of.get(operand.id)
        if moment is None or position == 2 * moment:
            return self.values[operand.id]
        if operand.id not in self.held:
            self.held[operand.id] = self._hold(self.values[operand.id], moment)
        return self.held[operand.id][moment > 0]  # only moment 0 can share a pass with what follows it

    def _hold(self, value: Operand, moment: int) -> tuple[Operand, Operand]:
        """The value from its moment on, and from the pass after."""
        gates = self.gates
        now = gates.all_of([self.running, *self.moments[moment]], self.lasting)
        needs = gates.needs(now) | (gates.needs(value) - gates.following([now]))
        if self.outer is None and not moment and gates.emit.source(value, "load"):  # it is true in the first pass only
            state = gates.state(value, needs)
            gates.close(state, state)
            return state, state
        state = gates.state(gates.once(Const(0, value.type)), needs if needs <= self.lasting else _UNKNOWN)
        held = gates.choose(now, value, state, self.lasting)
        gates.close(state, held)
        return held, state

    def _op(self, item: Guarded, moment: int, index: int) -> None:
        gates, op = self.gates, item.op
        if op.opcode == "return":
            return
        reads = (*op.operands, *(() if is_pure(op) else item.guard))
        is_steady = not any(isinstance(x, Ref) and x.id in self.moment_of for x in reads) and (
            is_pure(op) or not self.loops or (moment == 0 and self._can_repeat(op, index))
        )
        operands = [self.lookup(operand, 2 * moment) for operand in op.operands]
        guard = [self.lookup(c, 2 * moment) for c in item.guard if self._is_known(c, is_steady and is_pure(op))]
        conditions = [*self.active, *(() if is_steady else self.moments[moment]), *guard]
        gates.emit.follow(op.line, op.also)
        if op.opcode == "sel":
            self.values[op.id] = gates.choose(operands[0], operands[1], operands[2], frozenset(conditions))
        elif is_pure(op):
            self.values[op.id] = gates.like(op, operands)
            gates.branching.update([self.values[op.id]] * (op.id in self.shared.branching))
        else:
            self.values[op.id] = gates.like(replace(op, origin=op.id), self._gated(op, operands, conditions))
        if not is_steady:
            self.moment_of[op.id] = moment

    def _is_known(self, condition: Operand, must_be_steady: bool) -> bool:
        return not (must_be_steady and isinstance(condition, Ref) and condition.id in self.moment_of)

    def _gated(self, op: Op, operands: list[Operand], conditions: list[Operand]) -> list[Operand]:
        """An access needs one operand that is false unless it should run. Invariant conditions are combined first."""
        gates = self.gates
        fixed = [c for c in conditions if c in self.lasting]
        conditions = [*fixed, gates.live, *(c for c in conditions if c not in fixed)]
        if op.opcode == "store" and gates.only_if(operands[0], conditions) == operands[0]:
            return [operands[0], gates.gated_already(operands[1], conditions)]
        return [*operands[:-1], gates.address_if(operands[-1], conditions)]

    def _can_repeat(self, op: Op, index: int) -> bool:
        """Whether a load gives the same word in every pass of the trip, so that it need not be held."""
        is_load = OPCODES[op.opcode].reads and self.shared.reloads
        return is_load and not self.shared.arrays.can_touch(op, self._stored_from[index])

    @cached_property
    def _stored_from(self) -> dict[int, frozenset[str]]:
        """The arrays that are written from each item on, to the end of the last loop."""
        last = max(index for index, item in enumerate(self.items) if isinstance(item, Loop))
        stored = {last + 1: frozenset[str]()}
        for index in range(last, -1, -1):
            stored[index] = stored[index + 1] | self.shared.arrays.written_by(ops_of([self.items[index]]))
        return stored

    def _loop(self, loop: Loop, number: int, phase: tuple[Operand, ...]) -> Operand:
        """Whether the loop goes on in the next pass, given that its phase is on."""
        gates, position = self.gates, 2 * number - 1
        gates.emit.line = loop.line
        guard = [self.lookup(condition, position) for condition in loop.guard]
        is_first = self.outer is None and number == 1
        fixed = [c for c, source in zip(guard, loop.guard, strict=True) if self._is_invariant(source)]
        active = (*self.active, *phase, *guard)
        lasting = active if is_first else (*self.lasting, *fixed)
        body = _Scope(gates, self.shared, loop.body, (self, position), active, lasting)
        self.inner.update(dict.fromkeys(loop.defined, body))
        self.moment_of.update(dict.fromkeys(loop.defined, number))
        entry = body._flag("entry", True)
        starts = [self.lookup(phi.operands[0], 0 if number == 1 else position) for phi in loop.phis]
        starts = [Const(0, x.type) if x == Const(0, x.type, UNSET) else x for x in starts]
        states = [body._open(phi, start, entry, is_first) for phi, start in zip(loop.phis, starts, strict=True)]
        body.build()
        gates.emit.line = loop.line
        again = [body.lookup(condition, body.end) for condition in loop.again]
        inside = frozenset(active)
        more = [gates.choose(body.busy, TRUE, gates.all_of(again, inside), inside)] if body.loops else again
        # A loop that is never entered again may run on after its end.
        goes_on = gates.all_of([body.running, *(more if self.outer else ())], body.lasting)
        body._close("entry", entry, gates.negation(goes_on))
        for phi, start, state in zip(loop.phis, starts, states, strict=True):
            body._advance(phi, start, state, goes_on, is_first)
        self.going_on = [*guard, *more]
        return gates.all_of(self.going_on, frozenset((*self.active, *phase)))

    def _open(self, phi: Op, start: Operand, entry: Operand, runs_once: bool) -> Ref:
        gates = self.gates
        gates.emit.line = phi.line
        wanted = frozenset(c if c in _UNKNOWN else self.lookup(c, 0) for c in self.shared.wanting[phi.id])
        needs = (self.lasting if phi.id in self.shared.gated else NONE) | wanted
        if runs_once or self._resets(phi):
            self.values[phi.id] = state = gates.state(gates.once(start), needs)
        elif phi.id in self.shared.partial:
            self.values[phi.id] = state = gates.state(gates.only_if(start, [entry]), wanted.union(self.active))
        else:
            state = gates.state(gates.once(Const(0, phi.type)), needs)
            self.values[phi.id] = gates.choose(entry, start, state, self.lasting)
        return state

    def _advance(self, phi: Op, start: Operand, state: Ref, goes_on: Operand, runs_once: bool) -> None:
        gates = self.gates
        following = self.lookup(phi.operands[1], self.end)
        gates.emit.line = phi.line
        needs = gates.needs(following, self.busy, goes_on, start) - self.gates.needs(state)
        if needs:
            self.shared.gated.add(phi.id)
        if not runs_once and not needs <= gates.following(self.lasting):
            self.shared.partial.add(phi.id)
        self.shared.wanting[phi.id].update(self._from_outside(needs - gates.following(self.active)))
        following = gates.choose(self.busy, self.values[phi.id], following, frozenset(self.active))
        if phi.id in self.shared.partial:
            following = gates.only_if(following, [goes_on])
        elif not runs_once and self._resets(phi) and phi.operands[0] != Const(0, phi.type, UNSET):
            following = gates.choose(goes_on, following, start, self.lasting)
        gates.close(state, following)

    def _from_outside(self, needs: Conditions) -> Iterator[Operand]:
        """The nest's names for those of these conditions that the scopes around this one have made."""
        yield from needs & _UNKNOWN
        scope = self
        while needs and scope.outer:
            scope = scope.outer[0]
            forms = ((id, (value, *scope.held.get(id, ()))) for id, value in scope.values.items())
            yield from (Ref(id, I1) for id, values in forms if not needs.isdisjoint(values))

    def _resets(self, phi: Op) -> bool:
        """Whether the phi can be given its first value in the pass before the loop starts."""
        return self._is_invariant(phi.operands[0]) and phi.id not in self.shared.partial

    def _is_invariant(self, operand: Operand) -> bool:
        return not isinstance(operand, Ref) or operand.id in self.shared.invariants

    def _flag(self, name: object, start: bool) -> Ref:
        needs = self.lasting if (self.key, name) in self.shared.gated else NONE
        return self.gates.state(self.gates.once(TRUE if start else FALSE), needs)

    def _close(self, name: object, flag: Ref, following: Operand) -> None:
        if self.gates.needs(following):
            self.shared.gated.add((self.key, name))
        self.gates.close(flag, following)
