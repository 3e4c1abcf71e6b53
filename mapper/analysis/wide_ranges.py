"""The range of each integer that is wider than a word. One that is known to fit a word needs no pair of words.

The rules of `ir/ranges.py` are applied until nothing changes. They are sharpened by the tests that a value has passed,
and by two requirements:
- under `no_overflow`, a run has at most `MOST_STEPS` steps, which bounds a counter. A subscript at which memory is
  accessed is then no larger than the memory;
- under `fits_word`, an argument or a loaded word that serves as a size lies within `_SIZES`.
"""

from collections import Counter
from typing import TYPE_CHECKING

from mapper.analysis.indices import CHOICES, Indices, is_wide, values_of
from mapper.ir.cfg import Function
from mapper.ir.opcodes import OPCODES, PHIS
from mapper.ir.ops import Arg, Const, Op, Operand
from mapper.ir.ranges import (
    SIGN_EXTENSIONS,
    SIGNED_WORD,
    UNSIGNED_WORD,
    Range,
    every,
    every_unsigned,
    hull,
    result_range,
)
from mapper.ir.requirements import MOST_STEPS, WORD_RANGE
from mapper.ir.rewrite import Rewritable
from mapper.support.deadline import checkpoint

if TYPE_CHECKING:
    from mapper.analysis.guards import Guards

_SUBSCRIPTS = Range(-(2**30), 2**30)
_SIZES = Range(WORD_RANGE[0], WORD_RANGE[-1])
_NEAR_SUBSCRIPTS = _SUBSCRIPTS.plus(Range(-(2**16), 2**16))
# A range that still grows after a few rounds of a loop is widened to the next of these ends, so that the search ends.
_ENDS = sorted({0, *_NEAR_SUBSCRIPTS, *_SIZES, *SIGNED_WORD.plus(Range(1, -1)), *SIGNED_WORD, *UNSIGNED_WORD})
_ROUNDS = 3


class WideRanges:
    def __init__(self, code: Rewritable) -> None:
        self.indices, self.relaxed = Indices(code), code.signature.relaxed
        self.guards: Guards | None = None
        if isinstance(code, Function):
            from mapper.analysis import guards  # a given graph has no guards, and need not wait for this

            self.guards = guards.Guards(code)
        self._ranges: dict[int, Range] = {}
        wide, growths = [op for op in code.by_id.values() if is_wide(op.type)], Counter[int]()
        before = None
        while before != self._ranges:
            checkpoint()
            before = dict(self._ranges)
            for op in wide:
                found = self._derived(op)
                if found is None or (op.id in before and found.within(before[op.id])):
                    continue
                growths[op.id] += 1
                found = hull(found, before.get(op.id, found))
                closes_loop = op.opcode in PHIS or any(ref.distance for ref in op.refs)
                self._ranges[op.id] = self._widened(op, found) if closes_loop and growths[op.id] > _ROUNDS else found

    def of(self, value: Operand, user: Op | None = None) -> Range:
        """Give a value's range where `user` reads it. A value of at most 32 bits is read as unsigned."""
        return self._so_far(value, user) or every(value.type)

    def _so_far(self, value: Operand, user: Op | None = None) -> Range | None:
        if not is_wide(value.type):
            return Range(value.value, value.value) if isinstance(value, Const) else every_unsigned(value.type)
        if isinstance(value, Const):
            return Range(value.signed, value.signed)
        found = self._of_input(value) if isinstance(value, Arg) else self._ranges.get(value.id)
        return self._where_read(found, value, user) if found and user else found

    def _where_read(self, found: Range, value: Operand, user: Op) -> Range:
        if self.guards is None:
            is_subscript = self.indices.counts_elements(value)
        else:
            is_subscript = self.guards.is_subscript(value, user)
            for opcode, other in self.guards.tests(value, user):
                found = _after_test(found, opcode, self.of(other))
        return found.meet(_SUBSCRIPTS) if is_subscript and "no_overflow" not in self.relaxed else found

    def _of_input(self, value: Operand) -> Range:
        return _SIZES if self.indices.is_size(value) and "fits_word" not in self.relaxed else every(value.type)

    def _derived(self, op: Op) -> Range | None:
        """Give the range that follows from what is known of the operands so far, if that is enough."""
        if OPCODES[op.opcode].reads:
            return self._of_input(op.ref)
        inputs = [found for value in values_of(op) if (found := self._so_far(value, op))]
        if op.opcode in CHOICES and inputs:
            return hull(*inputs).meet(self._reach(op))
        if len(inputs) < len(values_of(op)):
            return None
        if op.opcode in SIGN_EXTENSIONS and not is_wide(op.operands[0].type):
            return every(op.operands[0].type)
        return result_range(op, inputs)

    def _reach(self, op: Op) -> Range:
        """Give what a counter can reach in a whole run. Its first values may still grow, which a later round sees."""
        counter = self.indices.counters.get(op.id)
        starts = [found for start in counter.starts if (found := self._so_far(start))] if counter else []
        if not counter or not starts or "no_overflow" in self.relaxed:
            return every(op.type)
        steps = Range(sum(min(step, 0) for step in counter.steps), sum(max(step, 0) for step in counter.steps))
        reach = hull(*starts).plus(steps.times(MOST_STEPS))
        return reach if reach.within(every(op.type)) else every(op.type)

    def _widened(self, op: Op, found: Range) -> Range:
        limit = hull(self._reach(op), found)
        least = max(end for end in (limit.least, *_ENDS) if end <= found.least)
        return Range(least, min(end for end in (limit.most, *_ENDS) if end >= found.most))


def _after_test(value: Range, opcode: str, bound: Range) -> Range:
    """Narrow a value's range, given that the comparison `opcode` of the value with `bound` holds."""
    is_strict = opcode.endswith("t")
    margin = 1 if is_strict else 0
    if opcode in ("icmp_slt", "icmp_sle"):
        return value.meet(Range(value.least, bound.most - margin))
    if opcode in ("icmp_sgt", "icmp_sge"):
        return value.meet(Range(bound.least + margin, value.most))
    if opcode in ("icmp_ult", "icmp_ule") and bound.least >= 0:
        return value.meet(Range(0, bound.most - margin))
    return value
