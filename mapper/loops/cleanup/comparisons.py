"""A comparison of counters that comes out the same in every iteration becomes a constant.

A guard then loses that condition if it is true. If it is false, the accesses and loops that it guards are removed.
"""

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Nest
from mapper.ir.ops import FALSE, TRUE, Op, Operand
from mapper.ir.ranges import SIGNED_WORD, Range
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32

_MARGINS = {"icmp_slt": 1, "icmp_sle": 0}  # by how much the second operand must exceed the first


def fold_comparisons(nest: Nest) -> Nest:
    def range_of(operand: Operand, reader: Op) -> Range | None:
        values = analyses_of(nest).closed_forms
        found = values.range_of(values.value(operand, values.loops_around(reader)))
        return found if found and found.within(SIGNED_WORD) else None

    def rule(op: Op, _: Builder) -> Operand | None:
        if op.opcode not in _MARGINS or op.operands[0].type != I32:
            return None
        first, second = (range_of(operand, op) for operand in nest.by_id[op.id].operands)
        if first is None or second is None:
            return None
        if first.most + _MARGINS[op.opcode] <= second.least:
            return TRUE
        if first.least + _MARGINS[op.opcode] > second.most:
            return FALSE
        return None

    return nest.rewritten(rule)
