"""Tests of the form `k <= n` with a constant k, which guard the copies in an unrolled loop."""

from typing import NamedTuple

from mapper.ir.ops import Const, Op, Operand


class Threshold(NamedTuple):
    least: int
    value: Operand

    def implies(self, other: "Threshold") -> bool:
        return self.least >= other.least and self.value == other.value


def threshold(op: Op) -> Threshold | None:
    if op.opcode == "icmp_ule" and isinstance(op.operands[0], Const):
        return Threshold(op.operands[0].value, op.operands[1])
    return None
