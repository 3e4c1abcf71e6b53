"""Which words an access can touch: the array that its address points into, and the address as a sum."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from mapper.ir.opcodes import COPIES, PHIS, RESIZES, address_terms, is_pure
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.rewrite import Rewritable
from mapper.ir.types import WORD_BYTES, bits, is_pointer
from mapper.support.deadline import checkpoint

_MOST_TERMS = 16  # a longer sum is one unknown, so that a chain of additions takes linear time
ANYWHERE = "?"
WORDS = 2**32  # addresses wrap here, and no op says that it cannot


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


ZERO = Sum(0, {})


class Addresses:
    def __init__(self, code: Rewritable) -> None:
        self.ops = ops = code.by_id
        self.may_overlap = "apart" in code.signature.relaxed
        self._sums: dict[int, Sum] = {}
        self._same: dict[Hashable, int] = {}
        self._arrays: dict[Operand, frozenset[str]] = {}
        self._addresses: dict[int, Sum] = {}
        for op in ops.values():
            checkpoint()
            total = self._derive(op)
            self._sums[op.id] = total if total and len(total.terms) <= _MOST_TERMS else self._unknown(op)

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

    def bytes(self, access: Op) -> list[Sum]:
        """Give the byte address of each byte that the access touches."""
        first = self.address(access) if access.size else ZERO.plus(self.address(access), WORD_BYTES)
        return [first.plus(Sum(offset, {})) for offset in range(access.size or WORD_BYTES)]

    def arrays(self, access: Op) -> frozenset[str]:
        """The arguments and tables that the access's address can come from."""
        pointer = address_terms(access)[0][0]
        if pointer not in self._arrays:
            self._arrays[pointer] = frozenset(self._origins(pointer))
        return self._arrays[pointer] or frozenset({ANYWHERE})

    def arrays_of(self, accesses: Iterable[Op]) -> frozenset[str]:
        return frozenset[str]().union(*map(self.arrays, accesses))

    def can_touch(self, access: Op, arrays: frozenset[str]) -> bool:
        ours = self.arrays(access)
        return bool(arrays) and (ANYWHERE in ours or ANYWHERE in arrays or not ours.isdisjoint(arrays))

    def _origins(self, pointer: Operand) -> set[str]:
        checkpoint()
        origins, waiting, seen = set[str](), [pointer], set()
        while waiting:
            operand = waiting.pop()
            if operand in self._arrays:
                origins |= self._arrays[operand]
            elif not isinstance(operand, Ref):
                name = f"%arg{operand.index}" if isinstance(operand, Arg) else operand.symbol
                origins.add(ANYWHERE if not name or (self.may_overlap and name.startswith("%arg")) else name)
            elif operand.id not in seen:
                seen.add(operand.id)
                op = self.ops[operand.id]
                if op.opcode in PHIS or op.opcode == "sel":
                    waiting += [x for x in op.operands[op.opcode == "sel" :] if x != Const(0, x.type)]
                elif op.opcode in (*COPIES, "gep", "byte_address") and is_pointer(op.operands[0].type):
                    waiting += [x for x in op.operands[:1] if op.opcode not in COPIES or x != Const(0, x.type)]
                else:
                    origins.add(f"alloca {op.id}" if op.opcode == "alloca" else ANYWHERE)
        return origins

    def _derive(self, op: Op) -> Sum | None:
        inputs = [self.value(operand) for operand in op.operands]
        if op.opcode in COPIES:
            return inputs[0]
        if op.type and bits(op.type) >= 32:  # a narrower value wraps too early to be a sum
            match op.opcode, inputs:
                case "gep", _ if _has_strides(op) and all(bits(x.type) >= 32 for x in op.operands):
                    return self.address(op)
                case "byte_address", [word, offset]:
                    return offset.plus(word, WORD_BYTES)
                case "add" | "sub", [a, b]:
                    return a.plus(b, 1 if op.opcode == "add" else -1)
                case "shl", [a, _] if isinstance(op.operands[1], Const):
                    return ZERO.plus(a, 1 << min(op.operands[1].value, 32))
                case "mul" | "mul_add", [a, b, *rest] if not a.terms or not b.terms:
                    return (rest or [ZERO])[0].plus(*((b, a.constant) if b.terms else (a, b.constant)))
                case opcode, [a] if opcode in RESIZES and bits(op.operands[0].type) >= 32:
                    return a
        return None

    def _unknown(self, op: Op) -> Sum:
        return Sum(0, {Ref(self._first_like(op), op.type): 1})

    def _first_like(self, op: Op) -> int:
        """The id of the first op that computes the same word, whatever its predicate."""
        if not is_pure(op):
            return op.id
        key = op.opcode, op.type, op.strides, tuple(map(self._identity, op.operands))
        return self._same.setdefault(key, op.id)

    def _identity(self, operand: Operand) -> Hashable:
        while isinstance(operand, Ref) and not operand.distance and self.ops[operand.id].opcode in COPIES:
            operand = self.ops[operand.id].operands[0]
        return operand


def _has_strides(op: Op) -> bool:
    return bool(op.strides) or len(address_terms(op)) <= 2


def _word(number: int) -> int:
    return number % WORDS
