"""Which integers wider than a word can do with their low half.

Sums, products and left shifts always can, since their low half depends on low halves only. An op that looks at
the high half needs operands that fit in a word: by their making, or because they are indices.
"""

from collections.abc import Mapping
from enum import Flag, auto

from mapper.ir.opcodes import PHIS, address_terms, is_access
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.types import bits, is_integer, is_pointer

_CHOICES = (*PHIS, "sel", "constant", "mov", "grant_once", "grant_always", "grant_predicate")
_ADJUSTMENTS = ("add", "sub", "and", "lshr", "ashr", "div", "udiv")
_SIGNED_EXTENSIONS = ("sext", "cast_i32_to_i64", "cast_int_to_index")


class Fits(Flag):
    NEITHER = 0
    SIGNED = auto()
    UNSIGNED = auto()
    BOTH = SIGNED | UNSIGNED


def is_wide(type: str) -> bool:
    return is_integer(type) and bits(type) > 32


class Ranges:
    def __init__(self, ops: Mapping[int, Op]) -> None:
        self.ops = ops
        self.wide = [op for op in ops.values() if is_wide(op.type)]
        self.indices: set[Operand] = set()
        self._find_indices()
        self._fits = {op.id: Fits.BOTH for op in self.wide}
        changed = True
        while changed:
            before = dict(self._fits)
            for op in self.wide:
                self._fits[op.id] &= self._derive(op)
            changed = before != self._fits

    def fits(self, operand: Operand) -> Fits:
        if isinstance(operand, Const):
            signed = Fits.SIGNED if -(2**31) <= operand.signed < 2**31 else Fits.NEITHER
            return signed | (Fits.UNSIGNED if operand.value < 2**32 else Fits.NEITHER)
        if _plain(operand) in self.indices:
            return Fits.BOTH
        return self._fits[operand.id] if isinstance(operand, Ref) else Fits.NEITHER

    def _derive(self, op: Op) -> Fits:
        first = op.operands[0]
        if len(op.operands) == 1 and is_integer(first.type) and not is_wide(first.type):
            if op.opcode in _SIGNED_EXTENSIONS:
                return Fits.SIGNED
            return Fits.BOTH if bits(first.type) < 32 else Fits.UNSIGNED
        inputs = [self.fits(operand) for operand in _values(op) if is_wide(operand.type)]
        common = Fits.BOTH
        for fits in inputs:
            common &= fits
        if op.opcode == "and":
            return Fits.BOTH if Fits.BOTH in inputs else common | ((inputs[0] | inputs[1]) & Fits.UNSIGNED)
        if op.opcode in ("lshr", "udiv", "urem"):
            return inputs[0] if Fits.UNSIGNED in inputs[0] else Fits.NEITHER
        if op.opcode in ("ashr", "div", "rem"):
            return common & Fits.SIGNED
        return common if op.opcode in (*_CHOICES, "or", "xor") else Fits.NEITHER

    def _find_indices(self) -> None:
        """Subscripts and what they are summed from; loop counters; and the bounds that those are compared with."""
        for op in self.ops.values():
            if op.opcode == "gep" or is_access(op):
                self._mark([operand for operand, _ in address_terms(op)], ("add", "sub", "mul", "shl"))
            elif op.opcode in PHIS and is_wide(op.type) and self._counts(op):
                self._mark([op.ref], ("add", "sub"))
            elif op.opcode == "sext" and self._is_byte_address(op.operands[0]):
                self.indices.add(op.ref)
        known = -1
        while known < len(self.indices):
            known = len(self.indices)
            for op in self.ops.values():
                values = [_plain(operand) for operand in _values(op)]
                indices = [value in self.indices for value in values]
                if op.opcode.startswith("icmp") and any(indices):
                    self.indices.update(each for value in values for each in self._as_bound(value, set()) or ())
                elif op.opcode in (*_CHOICES, "add", "sub") and is_wide(op.type) and any(indices):
                    is_near = all(value in self.indices or _is_small(value) for value in values)
                    self.indices.update([op.ref] if is_near else ())

    def _mark(self, operands: list[Operand], through: tuple[str, ...]) -> None:
        while operands:
            operand = _plain(operands.pop())
            if isinstance(operand, Const) or not is_wide(operand.type) or operand in self.indices:
                continue
            op = self.ops[operand.id] if isinstance(operand, Ref) else None
            if op is None or (op.opcode in (*_CHOICES, *through) and not _has_large_constant(op)):
                self.indices.add(operand)
                operands += _values(op) if op else []
            elif op.opcode in ("zext", "sext") or (op.opcode == "load" and "mul" in through):
                self.indices.add(operand)

    def _as_bound(self, value: Operand, seen: set[Operand]) -> list[Operand] | None:
        """The steps to a loop's bound, if it is one: an argument or a word, changed only by small constants."""
        value = _plain(value)
        if not is_wide(value.type) or value in seen or value in self.indices or _is_small(value):
            return []
        if not isinstance(value, Ref):
            return [value] if isinstance(value, Arg) else None
        op = self.ops[value.id]
        if op.opcode in ("zext", "sext"):  # it fits by its making; but a loaded one is data, to be left as it is
            source = op.operands[0]
            return None if isinstance(source, Ref) and self.ops[source.id].opcode.startswith("load") else []
        unknowns = [x for x in _values(op) if not _is_small(x) and _plain(x) not in self.indices]
        if op.opcode not in _CHOICES and (op.opcode not in _ADJUSTMENTS or unknowns[1:]):
            return None
        seen.add(value)
        steps = [self._as_bound(unknown, seen) for unknown in unknowns]
        if None in steps:
            return None
        is_plain_choice = op.opcode in _CHOICES and not any(steps)
        return [*([] if is_plain_choice else [value]), *(step for each in steps for step in each or ())]

    def _is_byte_address(self, value: Operand) -> bool:
        op = self.ops[value.id] if isinstance(value, Ref) else None
        if op and op.opcode == "mul":
            return self._is_byte_address(op.operands[0])
        return op is not None and op.opcode == "cast_bitcast" and is_pointer(op.operands[0].type)

    def _counts(self, phi: Op) -> bool:
        """Whether the phi only ever starts at a word-sized value and steps by a small constant."""
        waiting, seen, steps = list(phi.operands), {phi.ref}, False
        while waiting:
            operand = _plain(waiting.pop())
            if isinstance(operand, Ref) and operand not in seen:
                seen.add(operand)
                op = self.ops[operand.id]
                is_step = op.opcode in ("add", "sub") and _is_small(op.operands[1])
                steps |= is_step
                if is_step or op.opcode in _CHOICES:
                    waiting += _values(op)
                elif op.opcode not in ("zext", "sext"):
                    return False
            elif isinstance(operand, Arg) or (isinstance(operand, Const) and not _is_small(operand)):
                return False
        return steps


def _values(op: Op) -> list[Operand]:
    """The operands that are data, not conditions."""
    return list(op.operands[:1] if op.opcode == "grant_predicate" else op.operands[op.opcode == "sel" :])


def _plain(operand: Operand) -> Operand:
    return Ref(operand.id, operand.type) if isinstance(operand, Ref) else operand


def _is_small(operand: Operand) -> bool:
    return isinstance(operand, Const) and abs(operand.signed) <= 2**16


def _has_large_constant(op: Op) -> bool:
    return any(isinstance(x, Const) and not -(2**31) <= x.signed < 2**32 for x in op.operands)
