"""The phi of a source loop becomes a state of the flattened loop.

The state must have the phi's first value each time that the loop is entered. There are four ways, the cheapest first:

- A loop that runs once starts the state with that value.
- An invariant first value is put back by a select on the back edge, in the iteration in which the loop ends.
- Any other first value is chosen by a select after the state, in the iteration in which the loop is entered.
- A *partial* phi, whose next value can be false, is false between the loop's runs, and a grant starts it again.
"""

from mapper.dfg.flattening.gates import NO_CONDITIONS, UNKNOWN_NEED
from mapper.dfg.flattening.scope import Scope
from mapper.ir.nest import UNSET
from mapper.ir.ops import Const, Op, Operand, Ref


class LoopPhi:
    """Making one emits the state, before the loop's body is built. `close` emits the back edge after the body."""

    def __init__(self, body: Scope, phi: Op, start: Operand, entry: Operand, runs_once: bool) -> None:
        """Emit the state. `start` is the first value, and `entry` holds when the loop is about to be entered."""
        self.body, self.phi, self.runs_once = body, phi, runs_once
        self.start = Const(0, start.type) if start == Const(0, start.type, UNSET) else start
        self.state = self._open(entry)

    def close(self, goes_on: Operand) -> None:
        """Emit the back edge. `goes_on` holds if the loop runs in the next iteration too."""
        body, phi, gates = self.body, self.phi, self.body.gates
        next_value = body.lookup(phi.operands[1], body.end)
        gates.emit.line = phi.line
        self._learn_needs(next_value, goes_on)
        # While inner loops keep the body busy, the phi keeps its value.
        next_value = gates.choose(body.busy, body.values[phi.id], next_value, frozenset(body.active))
        if self._is_partial():
            next_value = gates.only_if(next_value, [goes_on])
        elif not self.runs_once and self._resets_on_exit() and phi.operands[0] != Const(0, phi.type, UNSET):
            next_value = gates.choose(goes_on, next_value, self.start, body.lasting)
        gates.close(self.state, next_value)

    def _open(self, entry: Operand) -> Ref:
        body, phi, gates, learnt = self.body, self.phi, self.body.gates, self.body.facts.learnt
        gates.emit.line = phi.line
        outer = frozenset(c if c in UNKNOWN_NEED else body.lookup(c, 0) for c in learnt.outer_conditions[phi.id])
        needs = (body.lasting if phi.id in learnt.gated else NO_CONDITIONS) | outer
        if self.runs_once or self._resets_on_exit():
            state = gates.state(gates.once(self.start), needs, phi.id)
            body.values[phi.id] = state
        elif self._is_partial():
            state = gates.state(gates.only_if(self.start, [entry]), outer.union(body.active), phi.id)
            body.values[phi.id] = state
        else:
            state = gates.state(gates.once(Const(0, phi.type)), needs, phi.id)
            body.values[phi.id] = gates.choose(entry, self.start, state, body.lasting)
        return state

    def _learn_needs(self, next_value: Operand, goes_on: Operand) -> None:
        """Note what the back edge needs beyond what the state was taken to need, for the next build."""
        body, gates, learnt = self.body, self.body.gates, self.body.facts.learnt
        unforeseen = gates.needs(next_value, body.busy, goes_on, self.start) - gates.needs(self.state)
        if unforeseen:
            learnt.gated.add(self.phi.id)
        if not self.runs_once and not unforeseen <= gates.consequences(body.lasting):
            learnt.partial.add(self.phi.id)
        learnt.outer_conditions[self.phi.id].update(body.made_outside(unforeseen - gates.consequences(body.active)))

    def _is_partial(self) -> bool:
        return self.phi.id in self.body.facts.learnt.partial

    def _resets_on_exit(self) -> bool:
        """Say whether the phi can be given its first value in an iteration before the loop starts."""
        return self.body.facts.is_invariant(self.phi.operands[0]) and not self._is_partial()
