"""The least and the greatest value of each wide integer, as signed. One that fits a word needs no pair.

They follow from how a value is made and tested, and from two requirements:
- under `no_overflow`, a run has at most `MOST_STEPS` steps, which bounds a counter, and a subscript at which memory is
  accessed lies within `SUBSCRIPTS`, since the memory is no larger;
- under `fits_word`, an argument or a loaded word that serves as a size lies within `SIZES`.
"""

import operator
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mapper.analysis.indices import CHOICES, Indices, is_wide, values_of
from mapper.ir.cfg import Function
from mapper.ir.opcodes import OPCODES, PHIS
from mapper.ir.ops import Arg, Const, Op, Operand
from mapper.ir.requirements import MOST_STEPS, WORD_RANGE
from mapper.ir.rewrite import Rewritable
from mapper.ir.types import I64, Type, bits, is_integer, is_pointer
from mapper.support.deadline import checkpoint

if TYPE_CHECKING:
    from mapper.analysis.guards import Guards

SIGN_EXTENSIONS = ("sext", "cast_i32_to_i64", "cast_int_to_index")


class Span(NamedTuple):
    least: int
    most: int

    def within(self, other: "Span") -> bool:
        return other.least <= self.least and self.most <= other.most

    def meet(self, other: "Span") -> "Span":
        """If they have nothing in common, the code cannot be reached."""
        common = Span(max(self.least, other.least), min(self.most, other.most))
        return common if common.least <= common.most else self


def every(type: Type) -> Span:
    return Span(-(1 << bits(type) - 1), (1 << bits(type) - 1) - 1)


def _hull(*spans: Sequence[int]) -> Span:
    return Span(min(map(min, spans)), max(map(max, spans)))


SIGNED, UNSIGNED = every("i32"), Span(0, 2**32 - 1)
SUBSCRIPTS = Span(-(2**30), 2**30)
SIZES = Span(WORD_RANGE[0], WORD_RANGE[-1])
# A span that keeps growing round a loop jumps to the next of these.
_LANDINGS = sorted({0, -(2**30 + 2**16), 2**30 + 2**16, *SIZES, SIGNED.least + 1, SIGNED.most - 1, *SIGNED, *UNSIGNED})


class Spans:
    def __init__(self, code: Rewritable) -> None:
        self.ops, self.indices = code.by_id, Indices(code)
        self.relaxed = code.signature.relaxed
        self.subscripts = every(I64) if "no_overflow" in self.relaxed else SUBSCRIPTS
        self.guards: Guards | None = None
        if isinstance(code, Function):
            from mapper.analysis import guards  # with networkx, which a given graph need not wait for

            self.guards = guards.Guards(code)
        wide = [op for op in self.ops.values() if is_wide(op.type)]
        self._spans: dict[int, Span] = {}
        growths = Counter[int]()
        before = None
        while before != self._spans:
            checkpoint()
            before = dict(self._spans)
            for op in wide:
                if (span := self._derived(op)) and not (op.id in before and span.within(before[op.id])):
                    growths[op.id] += 1
                    closes_loop = op.opcode in PHIS or any(ref.distance for ref in op.refs)
                    span = _hull(span, before.get(op.id, span))
                    self._spans[op.id] = self._widened(op, span) if closes_loop and growths[op.id] > 3 else span

    def of(self, value: Operand, user: Op | None = None) -> Span:
        return self._so_far(value, user) or every(value.type)

    def _so_far(self, value: Operand, user: Op | None = None) -> Span | None:
        if not is_wide(value.type):
            return Span(value.value, value.value) if isinstance(value, Const) else Span(0, (1 << bits(value.type)) - 1)
        if isinstance(value, Const):
            return Span(value.signed, value.signed)
        span = self._of_word(value) if isinstance(value, Arg) else self._spans.get(value.id)
        return self._guarded(span, value, user) if span and user else span

    def _guarded(self, span: Span, value: Operand, user: Op) -> Span:
        if self.guards is None:
            return span.meet(self.subscripts) if self.indices.counts_elements(value) else span
        for opcode, other in self.guards.tests(value, user):
            bound, is_strict = self.of(other), opcode.endswith("t")
            if opcode in ("icmp_slt", "icmp_sle"):
                span = span.meet(Span(span.least, bound.most - is_strict))
            elif opcode in ("icmp_sgt", "icmp_sge"):
                span = span.meet(Span(bound.least + is_strict, span.most))
            elif opcode in ("icmp_ult", "icmp_ule") and bound.least >= 0:
                span = span.meet(Span(0, bound.most - is_strict))
        return span.meet(self.subscripts) if self.guards.is_subscript(value, user) else span

    def _widened(self, op: Op, span: Span) -> Span:
        limit = _hull(self._counted(op), span)
        least = max(end for end in (limit.least, *_LANDINGS) if end <= span.least)
        return Span(least, min(end for end in (limit.most, *_LANDINGS) if end >= span.most))

    def _of_word(self, value: Operand) -> Span:
        return SIZES if self.indices.is_size(value) and "fits_word" not in self.relaxed else every(value.type)

    def _counted(self, op: Op) -> Span:
        """What a counter can reach. Its starts may still grow, which `_derived` then sees."""
        counter = self.indices.counters.get(op.id)
        starts = [span for start in counter.starts if (span := self._so_far(start))] if counter else []
        if not counter or not starts or "no_overflow" in self.relaxed:
            return every(op.type)
        start, fall = _hull(*starts), sum(step for step in counter.steps if step < 0)
        span = Span(start.least + fall * MOST_STEPS, start.most + (sum(counter.steps) - fall) * MOST_STEPS)
        return span if span.within(every(op.type)) else every(op.type)

    def _derived(self, op: Op) -> Span | None:
        if OPCODES[op.opcode].reads:
            return self._of_word(op.ref)
        inputs = [span for value in values_of(op) if (span := self._so_far(value, op))]
        if op.opcode in CHOICES and inputs:
            return _hull(*inputs).meet(self._counted(op))
        if len(inputs) < len(values_of(op)):
            return None
        span = self._resized(op, *inputs) if OPCODES[op.opcode].unit == "type_conv" else _computed(op, *inputs)
        return span if span and span.within(every(op.type)) else every(op.type)

    def _resized(self, op: Op, span: Span) -> Span | None:
        source = op.operands[0].type
        if not (is_integer(source) or is_pointer(source)):
            return None
        if op.opcode in SIGN_EXTENSIONS and not is_wide(source):
            return every(source)
        keeps = op.opcode in SIGN_EXTENSIONS or span.least >= 0 or bits(op.type) <= bits(source)
        return span if keeps else Span(0, (1 << bits(source)) - 1)


def _computed(op: Op, *inputs: Span) -> Span | None:
    if len(inputs) != 2:
        return None
    a, b = inputs
    shifts = b if b.within(Span(0, bits(op.type))) else Span(0, bits(op.type))
    top = 1 << max(max(end, ~end) for end in (*a, *b)).bit_length()
    match op.opcode:
        case "add" | "sub" | "mul":
            return _hull([getattr(operator, op.opcode)(x, y) for x in a for y in b])
        case "shl":
            return _hull([x << y for x in a for y in shifts])
        case "ashr" | "lshr":
            shifted = a if op.opcode == "ashr" or a.least >= 0 else Span(0, (1 << bits(op.type)) - 1)
            return _hull([x >> y for x in shifted for y in shifts])
        case "and" if a.least >= 0 or b.least >= 0:
            return Span(0, min(span.most for span in inputs if span.least >= 0))
        case "and" | "or" | "xor":
            return Span(0 if min(a.least, b.least) >= 0 else -top, top - 1)
        case "div":
            return _hull(a, [0], [-end for end in a] if b.least < 0 else a)
        case "urem" if b.least >= 0:
            return Span(0, min(b.most, a.most) if a.least >= 0 else b.most)
        case "udiv" | "urem" if a.least >= 0:
            return Span(0, a.most)
        case "rem":
            size = max(map(abs, b))
            return _hull(a, [0]).meet(Span(-size, size))
    return None
