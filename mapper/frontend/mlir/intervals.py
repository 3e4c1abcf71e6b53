"""Bound the signed value of an integer, as far as constants tell. This spares assertions that cannot fail."""

import operator
from typing import NamedTuple

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import Type, bits

_DEPTH = 6
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


class Interval(NamedTuple):
    least: int
    most: int


def whole_type(type: Type) -> Interval:
    half = 1 << bits(type) - 1
    return Interval(-half, half - 1)


class Intervals:
    def __init__(self, emit: Builder) -> None:
        self.emit = emit
        self.given: dict[Operand, Interval] = {}  # of loop indices and remainders

    def of(self, value: Operand, depth: int = _DEPTH) -> Interval:
        if isinstance(value, Const):
            return Interval(value.signed, value.signed)
        if value in self.given:
            return self.given[value]
        whole, op = whole_type(value.type), self.emit.source(value, *_ARITHMETIC)
        if op is None or not depth:
            return whole
        a, b = (self.of(operand, depth - 1) for operand in op.operands)
        ends = [_ARITHMETIC[op.opcode](x, y) for x in a for y in b]
        may_wrap = min(ends) < whole.least or max(ends) > whole.most
        return whole if may_wrap else Interval(min(ends), max(ends))
