"""Which words an access can touch: the array that its address points into, and the address as a sum."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from mapper.ir.opcodes import PHIS, address_terms, is_pure
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.types import bits, is_pointer

ANYWHERE = "?"

_COPIES = ("constant", "mov", "grant_once", "grant_always", "grant_predicate")
_RESIZES = (
    "sext",
    "zext",
    "cast_trunc",
    "cast_extui",
    "cast_i64_to_i32",
    "cast_i32_to_i64",
    "cast_index_to_int",
    "cast_int_to_index",
)


@dataclass(frozen=True)
class Sum:
    """A constant plus multiples of unknowns, modulo 2**32."""

    constant: int
    terms: Mapping[Hashable, int]

    def plus(self, other: "Sum", times: int = 1) -> "Sum":
        terms = dict(self.terms)
        for unknown, factor in other.terms.items():
            terms[unknown] = _word(terms.get(unknown, 0) + times * factor)
        return Sum(_word(self.constant + times * other.constant), {u: f for u, f in terms.items() if f})

    def minus(self, other: "Sum") -> "Sum":
        return Sum(_word(self.constant - other.constant), {}) if self.terms == other.terms else self.plus(other, -1)

    @property
    def can_be_zero(self) -> bool:
        """By the GCD test."""
        divisor = math.gcd(*self.terms.values())
        return self.constant % divisor == 0 if divisor else self.constant == 0


ZERO = Sum(0, {})


class Addresses:
    def __init__(self, ops: Mapping[int, Op], may_alias: bool) -> None:
        """`ops` come after their operands. With `may_alias`, a pointer argument can point anywhere."""
        self.ops, self.may_alias = ops, may_alias
        self._sums: dict[int, Sum] = {}
        self._same: dict[Hashable, int] = {}
        self._arrays: dict[int, frozenset[str]] = {}
        self._addresses: dict[int, Sum] = {}
        for op in ops.values():
            self._sums[op.id] = self._derive(op)

    def value(self, operand: Operand) -> Sum:
        if isinstance(operand, Const):
            return Sum(_word(operand.signed), {})
        if isinstance(operand, Ref) and not operand.distance and operand.id in self._sums:
            return self._sums[operand.id]
        return Sum(0, {operand: 1})

    def address(self, access: Op) -> Sum:
        if access.id not in self._addresses:
            total = ZERO if access.opcode != "memset" and _has_strides(access) else Sum(0, {access.ref: 1})
            for operand, stride in address_terms(access):
                total = total.plus(self.value(operand), stride)
            self._addresses[access.id] = total
        return self._addresses[access.id]

    def arrays(self, access: Op) -> frozenset[str]:
        """The arguments and tables that the access's address can come from."""
        if access.id not in self._arrays:
            self._arrays[access.id] = frozenset(self._origins(address_terms(access)[0][0]))
        return self._arrays[access.id]

    def share_an_array(self, first: Op, second: Op) -> bool:
        ours, theirs = self.arrays(first), self.arrays(second)
        return ANYWHERE in ours or ANYWHERE in theirs or not ours.isdisjoint(theirs)

    def can_meet_now(self, first: Op, second: Op) -> bool:
        """Whether they can touch one word while every unknown keeps its value."""
        return self.share_an_array(first, second) and self.address(first).minus(self.address(second)).can_be_zero

    def _origins(self, pointer: Operand) -> set[str]:
        origins, waiting, seen = set(), [pointer], set()
        while waiting:
            operand = waiting.pop()
            if not isinstance(operand, Ref):
                name = f"%arg{operand.index}" if isinstance(operand, Arg) else operand.symbol
                origins.add(ANYWHERE if not name or (self.may_alias and name.startswith("%arg")) else name)
            elif operand.id not in seen:
                seen.add(operand.id)
                op = self.ops[operand.id]
                if op.opcode in PHIS or op.opcode == "sel":
                    waiting += [x for x in op.operands[op.opcode == "sel" :] if x != Const(0, x.type)]
                elif op.opcode in (*_COPIES, "gep") and is_pointer(op.operands[0].type):
                    waiting += [x for x in op.operands[:1] if op.opcode == "gep" or x != Const(0, x.type)]
                else:
                    origins.add(f"alloca {op.id}" if op.opcode == "alloca" else ANYWHERE)
        return origins or {ANYWHERE}

    def _derive(self, op: Op) -> Sum:
        inputs = [self.value(operand) for operand in op.operands]
        if op.opcode in _COPIES:
            return inputs[0]
        if op.type and bits(op.type) >= 32:  # a narrower value wraps too early to be a sum
            match op.opcode, inputs:
                case "gep", _ if _has_strides(op) and all(bits(x.type) >= 32 for x in op.operands):
                    return self.address(op)
                case "add" | "sub", [a, b]:
                    return a.plus(b, 1 if op.opcode == "add" else -1)
                case "shl", [a, b] if not b.terms and 0 <= b.constant < 32 and isinstance(op.operands[1], Const):
                    return ZERO.plus(a, 1 << b.constant)
                case "mul" | "mul_add", [a, b, *rest] if not a.terms or not b.terms:
                    return (rest or [ZERO])[0].plus(*((b, a.constant) if b.terms else (a, b.constant)))
                case opcode, [a] if opcode in _RESIZES and bits(op.operands[0].type) >= 32:
                    return a
        return Sum(0, {Ref(self._first_like(op), op.type): 1})

    def _first_like(self, op: Op) -> int:
        """The id of the first op that computes the same word, whatever its predicate."""
        if not is_pure(op):
            return op.id
        return self._same.setdefault((op.opcode, op.type, tuple(map(self._identity, op.operands))), op.id)

    def _identity(self, operand: Operand) -> Hashable:
        while isinstance(operand, Ref) and not operand.distance and self.ops[operand.id].opcode in _COPIES:
            operand = self.ops[operand.id].operands[0]
        return operand


def _has_strides(op: Op) -> bool:
    return bool(op.strides) or len(address_terms(op)) <= 2


def _word(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31
