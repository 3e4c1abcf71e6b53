"""A comparison of counters that comes out the same in every iteration becomes a constant.

A guard then loses that condition if it is true. If it is false, the accesses and loops that it guards are removed.
"""

from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import Polynomial
from mapper.ir.nest import Loop, Nest
from mapper.ir.ops import FALSE, TRUE, Op, Operand
from mapper.ir.ranges import SIGNED_WORD
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32

_MARGINS = {"icmp_slt": 1, "icmp_sle": 0}  # by how much the second operand must exceed the first
_SMALL = 2**16  # a counter that starts and ends within so much of a run's length is far from wrapping


def fold_comparisons(nest: Nest) -> Nest:
    def rule(op: Op, _: Builder) -> Operand | None:
        if op.opcode not in _MARGINS or op.operands[0].type != I32:
            return None
        values = analyses_of(nest).closed_forms
        loops = values.loops_around(op)
        first, second = (values.value(operand, loops) for operand in nest.by_id[op.id].operands)
        spare = second - first - _MARGINS[op.opcode]  # the comparison holds if this is not negative
        ranges = [values.range_of(each) for each in (first, second)]
        if all(each and each.within(SIGNED_WORD) for each in ranges) and (found := values.range_of(spare)):
            if found.least >= 0:
                return TRUE
            if found.most < 0:
                return FALSE
        return TRUE if any(_is_before_its_end(first, spare, loop, values) for loop in loops) else None

    return nest.rewritten(rule)


def _is_before_its_end(counter: Polynomial, spare: Polynomial, loop: Loop, values: NestValues) -> bool:
    """Recognise `i < n` inside a loop in which i runs up to n - 1.

    Under `no_overflow` the loop is far shorter than 2**31, so neither side can have wrapped.
    """
    extent, start = values.extent(loop), counter.without(values.atom(loop)).as_number
    counts_up = start is not None and abs(start) < _SMALL and counter.slope(values.atom(loop)).as_number == 1
    if extent is None or extent.stride != 1 or not counts_up or not values.assumes_no_overflow:
        return False
    beyond = (spare - extent.left).as_number
    return beyond is not None and 0 <= beyond < _SMALL
