"""Which phis of a dataflow graph can have two true inputs in one iteration, whatever the arguments and the memory.

The graph is run on abstract values. A word is a known truth value or an unknown, and the run forks wherever it needs to
know whether an unknown is zero. What the back edges carry is a state, and all states that can be reached are visited.
"""

from collections.abc import Hashable
from enum import Enum
from typing import NamedTuple

from mapper.ir.graph import Graph
from mapper.ir.opcodes import COPIES, NEGATED, PHIS, RETURNS
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.types import I1
from mapper.support.deadline import checkpoint

_MOST_STEPS = 500_000  # running this many ops takes about a second; after that no phi counts as safe


class _Unknown(NamedTuple):
    """A word of which it is not known whether it is zero. Unknowns with the same name are decided together."""

    name: Hashable
    is_negated: bool = False


class _Absent(Enum):
    """A value whose predicate is false."""

    ABSENT = "absent"


class _Undecided(Enum):
    """The word of a true value, where the run has not had to decide whether it is zero."""

    UNDECIDED = "undecided"


_ABSENT, _UNDECIDED = _Absent.ABSENT, _Undecided.UNDECIDED

_Word = bool | _Unknown  # whether a true value's word is not zero, or an unknown that stands for that
_Value = _Word | _Absent
_State = frozenset[tuple[Ref, bool | _Undecided]]  # the true values on back edges


def ambiguous_phis(graph: Graph) -> set[int]:
    """Give the ids of the phis that are not proved to have at most one true input."""
    carried = {Ref(x.id, x.type, n) for op in graph.ops for x in op.refs for n in range(1, x.distance + 1)}
    found, steps = set[int](), 0
    waiting: list[tuple[_State | None, list[bool]]] = [(None, [])]
    seen = set[_State]()
    while waiting:
        checkpoint()
        steps += len(graph.ops)
        if steps > _MOST_STEPS:
            return {op.id for op in graph.ops if op.opcode in PHIS}
        state, choices = waiting.pop()
        run = _Iteration(graph, state, choices)
        found |= run.ambiguous
        # Each unknown that this run took to be zero of its own accord is tried the other way too.
        taken = list(run.decided.values())
        waiting += [(state, [*taken[:depth], True]) for depth in range(len(choices), len(taken))]
        if not run.has_returned and (following := run.state(carried)) not in seen:
            seen.add(following)
            waiting.append((following, []))
    return found


class _Iteration:
    """One abstract run of the graph."""

    def __init__(self, graph: Graph, state: _State | None, choices: list[bool]) -> None:
        """Run the graph. The first iteration has no state. Unknowns are decided by `choices`, and then as zero."""
        self.is_first, self.choices = state is None, choices
        self.values: dict[Operand, _Value] = {
            ref: _Unknown(ref) if isinstance(word, _Undecided) else word for ref, word in state or ()
        }
        self.decided: dict[Hashable, bool] = {}
        self.ambiguous: set[int] = set()
        for op in graph.ops:
            self.values[op.ref] = self._fire(op, [self._read(operand) for operand in op.operands])
        self.has_returned = any(self.values[op.ref] is not _ABSENT for op in graph.ops if op.opcode in RETURNS)

    def state(self, carried: set[Ref]) -> _State:
        """Give what the back edges carry into the next iteration."""
        values = ((ref, self.values.get(Ref(ref.id, ref.type, ref.distance - 1), _ABSENT)) for ref in carried)
        return frozenset((ref, self._known(value)) for ref, value in values if not isinstance(value, _Absent))

    def _read(self, operand: Operand) -> _Value:
        if isinstance(operand, Ref):
            return self.values.get(operand, _ABSENT)
        return bool(operand.value) if isinstance(operand, Const) else _Unknown(operand)

    def _known(self, value: _Word) -> bool | _Undecided:
        if isinstance(value, bool):
            return value
        return self.decided[value.name] != value.is_negated if value.name in self.decided else _UNDECIDED

    def _holds(self, value: _Word) -> bool:
        """Say whether a word is not zero. An unknown is decided now if it has not been."""
        if isinstance(value, _Unknown) and value.name not in self.decided:
            depth = len(self.decided)
            self.decided[value.name] = depth < len(self.choices) and self.choices[depth]
        return self._known(value) is True

    def _fire(self, op: Op, inputs: list[_Value]) -> _Value:
        true = [value for value in inputs if not isinstance(value, _Absent)]
        if op.opcode in PHIS:
            if len(true) > 1:
                self.ambiguous.add(op.id)
            return true[0] if true else _ABSENT
        if op.opcode == "sel":
            condition, taken, other = inputs
            if isinstance(condition, _Absent):
                return _ABSENT
            return taken if self._holds(condition) else other
        if op.opcode == "grant_always":
            return true[0] if true else _Unknown(op.id)
        if len(true) < len(inputs) or (op.opcode == "grant_once" and not self.is_first):
            return _ABSENT
        if op.opcode == "grant_predicate" and not self._holds(true[1]):
            return _ABSENT
        return true[0] if op.opcode in COPIES else self._word(op, true)

    def _word(self, op: Op, inputs: list[_Word]) -> _Word:
        """Give the word of an op whose inputs are all true. A comparison and its negation share an unknown."""
        first = inputs[0]
        if op.opcode == "not":
            return not first if isinstance(first, bool) else first._replace(is_negated=not first.is_negated)
        if op.type == I1 and op.opcode == "and":
            return inputs[1] if self._holds(first) else False
        if op.type == I1 and op.opcode == "or":
            return True if self._holds(first) else inputs[1]
        if op.opcode in NEGATED:
            test = min(op.opcode, NEGATED[op.opcode])
            return _Unknown((test, op.operands), is_negated=test != op.opcode)
        return _Unknown(op.id)
