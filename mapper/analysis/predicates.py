"""Which phis of a dataflow graph can have two true inputs in one pass, whatever the arguments and the memory.

The graph is run on abstract values. A word is a known truth value or an unknown, and the run forks wherever it needs to
know whether an unknown is zero. What the back edges carry is a state, and all states that can be reached are visited.
"""

from collections.abc import Hashable
from typing import NamedTuple

from mapper.ir.graph import Graph
from mapper.ir.opcodes import COPIES, NEGATED, PHIS, RETURNS
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.types import I1
from mapper.support.deadline import checkpoint

_MOST_STEPS = 500_000  # ops that are run, in about a second; after that no phi counts as safe


class _Unknown(NamedTuple):
    name: Hashable
    is_negated: bool = False


# None if its predicate is false; else whether its word is not zero, or an unknown that stands for that.
_Value = bool | _Unknown | None
_State = frozenset[tuple[Ref, bool | None]]  # the true values on back edges, with None for an unknown word


def ambiguous_phis(graph: Graph) -> set[int]:
    """Give the ids of the phis that are not proved to have at most one true input."""
    carried = {Ref(x.id, x.type, n) for op in graph.ops for x in op.refs for n in range(1, x.distance + 1)}
    found, steps = set[int](), 0
    waiting: list[tuple[_State | None, list[bool]]] = [(None, [])]
    seen = set[_State]()
    while waiting:
        checkpoint()
        if (steps := steps + len(graph.ops)) > _MOST_STEPS:
            return {op.id for op in graph.ops if op.opcode in PHIS}
        state, choices = waiting.pop()
        run = _Pass(graph, state, choices)
        found |= run.ambiguous
        taken = list(run.decided.values())
        waiting += [(state, [*taken[:depth], True]) for depth in range(len(choices), len(taken))]
        if not run.has_returned and (following := run.state(carried)) not in seen:
            seen.add(following)
            waiting.append((following, []))
    return found


class _Pass:
    def __init__(self, graph: Graph, state: _State | None, choices: list[bool]) -> None:
        """The first pass has no state. Unknowns are decided as `choices` say, and after those as zero."""
        self.is_first, self.choices = state is None, choices
        self.values: dict[Operand, _Value] = {ref: _Unknown(ref) if word is None else word for ref, word in state or ()}
        self.decided: dict[Hashable, bool] = {}
        self.ambiguous: set[int] = set()
        for op in graph.ops:
            self.values[op.ref] = self._fire(op, [self._read(operand) for operand in op.operands])
        self.has_returned = any(self.values[op.ref] is not None for op in graph.ops if op.opcode in RETURNS)

    def state(self, carried: set[Ref]) -> _State:
        values = ((ref, self.values.get(Ref(ref.id, ref.type, ref.distance - 1))) for ref in carried)
        return frozenset((ref, self._known(value)) for ref, value in values if value is not None)

    def _read(self, operand: Operand) -> _Value:
        if isinstance(operand, Ref):
            return self.values.get(operand)
        return bool(operand.value) if isinstance(operand, Const) else _Unknown(operand)

    def _known(self, value: bool | _Unknown) -> bool | None:
        if isinstance(value, bool):
            return value
        return self.decided[value.name] != value.is_negated if value.name in self.decided else None

    def _holds(self, value: bool | _Unknown) -> bool:
        if isinstance(value, _Unknown) and value.name not in self.decided:
            depth = len(self.decided)
            self.decided[value.name] = depth < len(self.choices) and self.choices[depth]
        return bool(self._known(value))

    def _fire(self, op: Op, inputs: list[_Value]) -> _Value:
        true = [value for value in inputs if value is not None]
        if op.opcode in PHIS:
            if len(true) > 1:
                self.ambiguous.add(op.id)
            return true[0] if true else None
        if op.opcode == "sel":
            return None if inputs[0] is None else inputs[1 if self._holds(inputs[0]) else 2]
        if op.opcode == "grant_always":
            return true[0] if true else _Unknown(op.id)
        if len(true) < len(inputs) or (op.opcode == "grant_once" and not self.is_first):
            return None
        if op.opcode == "grant_predicate" and not self._holds(true[1]):
            return None
        return true[0] if op.opcode in COPIES else self._word(op, true)

    def _word(self, op: Op, inputs: list[bool | _Unknown]) -> bool | _Unknown:
        first = inputs[0]
        if op.opcode == "not":
            return not first if isinstance(first, bool) else first._replace(is_negated=not first.is_negated)
        if op.type == I1 and op.opcode in ("and", "or"):
            return inputs[1] if self._holds(first) == (op.opcode == "and") else op.opcode == "or"
        if op.opcode in NEGATED:
            test = min(op.opcode, NEGATED[op.opcode])
            return _Unknown((test, op.operands), is_negated=test != op.opcode)
        return _Unknown(op.id)
