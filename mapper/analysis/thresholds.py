"""Tests of the form `k <= n` with a constant k, which guard the copies in an unrolled loop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mapper.ir.ops import Const, Op, Operand, Ref


class Threshold(NamedTuple):
    least: int
    value: Operand

    def implies(self, other: "Threshold") -> bool:
        return self.least >= other.least and self.value == other.value


def threshold(op: Op | None) -> Threshold | None:
    if op and op.opcode == "icmp_ule" and isinstance(op.operands[0], Const):
        return Threshold(op.operands[0].value, op.operands[1])
    return None


def implies(ops: Mapping[int, Op], given: Sequence[Operand], wanted: Sequence[Operand]) -> bool:
    """Say whether the wanted conditions are known to hold whenever the given ones do."""

    def test_of(condition: Operand) -> Threshold | None:
        return threshold(ops.get(condition.id)) if isinstance(condition, Ref) else None

    known = [test for condition in given if (test := test_of(condition))]
    tests = (test_of(condition) for condition in wanted if condition not in given)
    return all(test and any(each.implies(test) for each in known) for test in tests)
