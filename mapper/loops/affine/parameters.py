"""Which values from before some loops can serve as their parameters.

New bounds may read a parameter earlier and more often than the source did. So it must be defined whenever the loops are
reached, which a value that was loaded under a guard need not be.
"""

from mapper.analysis.nest_values import NestValues
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Operand, Ref

_DEEPEST = 24  # a value is followed back through this many ops


class Availability:
    def __init__(self, values: NestValues) -> None:
        self.values = values
        self._answers: dict[tuple[Operand, frozenset[Operand]], bool] = {}

    def is_defined(self, operand: Operand, given: frozenset[Operand], depth: int = 0) -> bool:
        """Say whether a value is sure to be there if the given conditions hold."""
        if not isinstance(operand, Ref):
            return True
        if depth > _DEEPEST:
            return False
        if (operand, given) not in self._answers:
            op, position = self.values.nest.by_id[operand.id], self.values.positions[operand.id]
            guards, needs = [loop.guard for loop in position.loops], []
            if is_pure(op):
                needs = [(each, given) for each in op.operands]
            else:
                guards.append(position.guard)
            if op.opcode == "sel":  # it needs its first value only if it chooses that
                needs[1] = op.operands[1], given | {op.operands[0]}
            has_run = all(map(given.issuperset, guards))
            self._answers[operand, given] = has_run and all(self.is_defined(*each, depth + 1) for each in needs)
        return self._answers[operand, given]
