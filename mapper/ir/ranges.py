"""Interval arithmetic: the least and the greatest value that an op's result can have, as a signed integer.

`result_range` is the one rule for each op. `local_range` applies it to the few ops behind a value, which is cheap
enough for any rewrite. `analysis/wide_ranges.py` applies it round loops, and `analysis/nest_values.py` adds the
counters.
"""

import operator
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from mapper.ir.opcodes import RESIZES
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, Type, bits

SIGN_EXTENSIONS = ("sext", "cast_i32_to_i64", "cast_int_to_index")

_DEPTH = 5  # the ops behind a value that a local question looks at
_COPIES = ("grant_predicate", "grant_once", "constant")
_ARITHMETIC = frozenset({"add", "sub", "mul", "div", "rem", "udiv", "urem", "shl", "lshr", "ashr", "and", "or", "xor"})
_FOLLOWED = frozenset({*_COPIES, "sel", *RESIZES, *_ARITHMETIC})


class Range(NamedTuple):
    """The integers from `least` to `most`, both included."""

    least: int
    most: int

    def within(self, other: "Range") -> bool:
        return other.least <= self.least and self.most <= other.most

    def meet(self, other: "Range") -> "Range":
        """Give what two ranges have in common. If that is nothing, the code cannot be reached, so `self` will do."""
        common = Range(max(self.least, other.least), min(self.most, other.most))
        return common if common.least <= common.most else self

    def plus(self, other: "Range") -> "Range":
        return Range(self.least + other.least, self.most + other.most)

    def times(self, factor: int) -> "Range":
        return hull([self.least * factor, self.most * factor])


def hull(*groups: Sequence[int]) -> Range:
    return Range(min(map(min, groups)), max(map(max, groups)))


@cache
def every(type: Type) -> Range:
    return Range(-(1 << bits(type) - 1), (1 << bits(type) - 1) - 1)


@cache
def every_unsigned(type: Type) -> Range:
    return Range(0, (1 << bits(type)) - 1)


SIGNED_WORD, UNSIGNED_WORD = every(I32), every_unsigned(I32)


def result_range(op: Op, inputs: Sequence[Range]) -> Range:
    """Give the range of an op's result from those of its operands. A result that may wrap can be anything."""
    found = None
    if op.opcode in RESIZES:
        found = _resized(op, inputs[0])
    elif op.opcode in _ARITHMETIC:
        found = _computed(op, *inputs)
    anything = every(op.type)
    return found if found and found.within(anything) else anything


def local_range(
    ops: Mapping[int, Op], value: Operand, given: Mapping[Operand, Range] | None = None, depth: int = _DEPTH
) -> Range:
    """Give a range that follows from the ops which make a value, and from those that are `given` for some values.

    It holds whatever the value's predicate.
    """
    if isinstance(value, Const):
        number = value.signed
        return Range(number, number)
    if given and value in given:
        return given[value]
    op = ops.get(value.id) if isinstance(value, Ref) and not value.distance and depth else None
    if op is None or op.opcode not in _FOLLOWED:
        return every(value.type)
    if op.opcode in _COPIES:
        return local_range(ops, op.operands[0], given, depth - 1)
    if op.opcode != "sel":
        return result_range(op, [local_range(ops, each, given, depth - 1) for each in op.operands])
    return _minimum_with_constant(ops, op) or hull(*(local_range(ops, x, given, depth - 1) for x in op.operands[1:]))


def largest(emit: Builder, value: Operand) -> int:
    """Give an upper bound on a value that is read as unsigned."""
    if isinstance(value, Const):
        return value.value
    found = local_range(emit.known, value)
    return found.most if found.least >= 0 else every_unsigned(value.type).most


def low_zeros(emit: Builder, value: Operand, depth: int = _DEPTH) -> int:
    """Count the lowest bits of a value that are known to be zero."""
    if isinstance(value, Const):
        return (value.value & -value.value).bit_length() - 1 if value.value else bits(value.type)
    op = emit.source(value, "zext", "sext", "cast_trunc", "add", "sub", "or", "and", "mul", "shl")
    if op is None or not depth:
        return 0
    zeros = [low_zeros(emit, operand, depth - 1) for operand in op.operands]
    match op.opcode:
        case "and":
            return max(zeros)
        case "mul":
            return sum(zeros)
        case "shl":
            return zeros[0] + (op.operands[1].value if isinstance(op.operands[1], Const) else 0)
    return min(zeros)


def _minimum_with_constant(ops: Mapping[int, Op], select: Op) -> Range | None:
    """Recognise `x < c ? x : c` on unsigned numbers."""
    condition, _, bound = select.operands
    test = ops.get(condition.id) if isinstance(condition, Ref) and not condition.distance else None
    is_minimum = test is not None and (test.opcode, test.operands) == ("icmp_ult", select.operands[1:])
    return Range(0, bound.value) if is_minimum and isinstance(bound, Const) and bound.signed >= 0 else None


def _resized(op: Op, value: Range) -> Range:
    source = op.operands[0].type
    keeps_its_value = op.opcode in SIGN_EXTENSIONS or value.least >= 0 or bits(op.type) <= bits(source)
    return value if keeps_its_value else every_unsigned(source)


def _shifts(op: Op, amounts: Range) -> Range:
    any_shift = Range(0, bits(op.type))
    return amounts if amounts.within(any_shift) else any_shift


def _computed(op: Op, a: Range, b: Range) -> Range | None:
    match op.opcode:
        case "add":
            return a.plus(b)
        case "sub" | "mul":
            return hull([getattr(operator, op.opcode)(x, y) for x in a for y in b])
        case "shl":
            return hull([x << y for x in a for y in _shifts(op, b)])
        case "ashr" | "lshr":
            shifted = a if op.opcode == "ashr" or a.least >= 0 else every_unsigned(op.type)
            return hull([x >> y for x in shifted for y in _shifts(op, b)])
        case "and" if a.least >= 0 or b.least >= 0:
            return Range(0, min(each.most for each in (a, b) if each.least >= 0))
        case "and" | "or" | "xor":
            top = 1 << max(max(end, ~end) for end in (*a, *b)).bit_length()
            return Range(0 if min(a.least, b.least) >= 0 else -top, top - 1)
        case "div" if b.least > 0:
            return hull([abs(x) // y * (1 if x > 0 else -1) for x in a for y in b])
        case "div":
            return hull(a, [0], [-end for end in a] if b.least < 0 else a)
        case "urem" if b.least >= 0:
            most = max(b.most - 1, 0)
            return Range(0, min(most, a.most) if a.least >= 0 else most)
        case "udiv" | "urem" if a.least >= 0:
            return Range(0, a.most)
        case "rem":
            size = max(map(abs, b))
            return hull(a, [0]).meet(Range(-size, size))
    return None
