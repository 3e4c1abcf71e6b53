"""Work out when each value of a dataflow graph is valid, as a set of gates that must all be open."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mapper.ir.opcodes import COPIES, PHIS
from mapper.ir.ops import Op, Operand, Ref
from mapper.support.deadline import checkpoint


class Gate(NamedTuple):
    """A condition within one iteration. It is of one of these kinds.

    first: it is the first iteration.
    counting: the counters have not ended.
    carried: op `id` was valid `n` iterations ago, or for an `n` of 0 is a seeded phi that is valid now.
    is: the word of op `id` has the truth `n`.
    own: op `id` is valid, which has no simpler form.
    """

    kind: str
    id: int = 0
    n: int = 0

    @property
    def opposite(self) -> "Gate | None":
        return self._replace(n=1 - self.n) if self.kind == "is" else None


Gates = frozenset[Gate]
FIRST, COUNTING = Gate("first"), Gate("counting")


class Validity:
    def __init__(self, ops: Sequence[Op], seeded: Mapping[int, Ref], returns: Sequence[int], is_counted: bool) -> None:
        """Find each op's gates. A `seeded` phi takes an invariant at first, and its back edge from then on."""
        self.ops, self.seeded = {op.id: op for op in ops}, seeded
        self.sure = set(seeded)  # optimistic: such a phi is valid in every iteration until it is seen not to be
        while True:
            checkpoint()
            self.gates: dict[int, Gates] = {}
            for op in ops:
                self.gates[op.id] = self._own(op)
            ends = [self.gates[id] for id in returns]
            go_on = {COUNTING} if is_counted else {gate.opposite for end in ends if len(end) == 1 for gate in end}
            if not (doubtful := {id for id in self.sure if not self.gates[seeded[id].id] <= go_on}):
                break
            self.sure -= doubtful

    def of(self, operand: Operand) -> Gates:
        if not isinstance(operand, Ref):
            return Gates()
        return Gates({Gate("carried", operand.id, operand.distance)}) if operand.distance else self.gates[operand.id]

    def _own(self, op: Op) -> Gates:
        if op.id in self.seeded:
            return Gates() if op.id in self.sure else Gates({Gate("carried", op.id)})
        inputs, own = [self.of(operand) for operand in op.operands], Gates({Gate("own", op.id)})
        every = Gates().union(*inputs)
        match op.opcode:
            case "counter":
                return Gates({COUNTING})
            case "grant_always" | "extract_predicate":
                return Gates()
            case "grant_once":
                return every | {FIRST}
            case "grant_predicate":
                return every | ({gate} if (gate := self._truth(op.operands[1])) else own)
            case "sel":
                return every if inputs[0] | inputs[1] == inputs[0] | inputs[2] else own
            case opcode if opcode in PHIS:
                shared = Gates.intersection(*inputs)
                alone = {gate for each in inputs if len(each - shared) == 1 for gate in each - shared}
                return shared if shared in inputs or any(gate.opposite in alone for gate in alone) else own
        return every

    def _truth(self, condition: Operand) -> Gate | None:
        """Give the gate that is open when this condition holds, looking through copies and negations."""
        wanted, gate = 1, None
        while isinstance(condition, Ref) and not condition.distance:
            gate, op = Gate("is", condition.id, wanted), self.ops[condition.id]
            if op.opcode != "not" and op.opcode not in COPIES:
                break
            condition, wanted = op.operands[0], 1 - wanted if op.opcode == "not" else wanted
        return gate
