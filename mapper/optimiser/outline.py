"""The *outline* of some items is what they do, whatever their ids. Items with one outline take the same effort.

It tells a loop that several variants share, and a configuration that an earlier cut had too.
"""

from collections.abc import Hashable, Iterable

from mapper.ir.nest import Item, Loop
from mapper.ir.ops import Const, Op, Operand, Ref

Outline = tuple[Hashable, ...]

UNCUT: Outline = ()  # stands for the kernel as one configuration, in any of its variants


def outline(items: Iterable[Item]) -> Outline:
    return tuple(
        (item.label, item.trips, len(item.phis), outline(item.body)) if isinstance(item, Loop) else _of_op(item.op)
        for item in items
    )


def _of_op(op: Op) -> Hashable:
    if op.opcode in ("sel", "return"):  # these may hold the indices of configurations, which differ between cuts
        return op.opcode
    return op.opcode, op.line, *(_of_immediate(each) for each in op.operands if not isinstance(each, Ref))


def _of_immediate(operand: Operand) -> Hashable:
    """An address counts by its array, since the words that cross cuts differ between cuts too."""
    return operand.symbol if isinstance(operand, Const) and operand.symbol else operand
