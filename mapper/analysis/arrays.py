"""Which arrays a pointer can lead into.

An array is named by its argument, such as `%arg1`, by its table, or by an `in_array` mark, such as `layer->weight`.
"""

from collections.abc import Iterable
from functools import cached_property

from mapper.ir.marks import array_name, promised
from mapper.ir.opcodes import COPIES, OPCODES, PHIS, address_terms
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.rewrite import Rewritable
from mapper.ir.types import is_pointer
from mapper.support.deadline import checkpoint

ANYWHERE = "?"  # stands for a pointer that was made from an integer, or was loaded and has no mark
_ARGUMENTS = "%arguments"  # stands for all the arguments that may overlap


class Arrays:
    """The arrays that each access of some code may touch.

    Different arrays share no word, by the requirement `apart`. Without it, an argument can point anywhere, and a mark
    says nothing. Only the arrays that `restrict` vouches for then stay apart.
    """

    def __init__(self, code: Rewritable) -> None:
        self.ops = code.by_id
        self._arguments_are_apart = "apart" not in code.signature.relaxed
        self._promised = promised(code.signature)
        self._are_noted = any(op.arrays for op in self.ops.values())  # the marks are gone, so pointers would mislead
        self._found: dict[Operand, frozenset[str]] = {}

    def of(self, access: Op) -> frozenset[str]:
        if self._are_noted:
            return access.arrays or frozenset({ANYWHERE})
        pointer = address_terms(access)[0][0]
        if pointer not in self._found:
            self._found[pointer] = frozenset(self._origins(pointer))
        return self._found[pointer] or frozenset({ANYWHERE})

    def of_all(self, accesses: Iterable[Op]) -> frozenset[str]:
        return frozenset[str]().union(*map(self.of, accesses))

    def written_by(self, ops: Iterable[Op]) -> frozenset[str]:
        return self.of_all(op for op in ops if OPCODES[op.opcode].writes)

    def can_touch(self, access: Op, arrays: frozenset[str]) -> bool:
        ours = self.of(access)
        return bool(arrays) and (ANYWHERE in ours or ANYWHERE in arrays or not ours.isdisjoint(arrays))

    def may_share(self, first: Op, second: Op) -> bool:
        """Say whether two accesses may be in the same array."""
        return self.can_touch(first, self.of(second))

    def _origins(self, pointer: Operand) -> set[str]:
        checkpoint()
        origins, waiting, seen = set[str](), [pointer], set()
        while waiting:
            operand = waiting.pop()
            if operand in self._found:
                origins |= self._found[operand]
            elif not isinstance(operand, Ref):
                origins |= self._names(operand)
            elif operand.id not in seen:
                seen.add(operand.id)
                op = self.ops[operand.id]
                if op.opcode == "in_array" and self._is_apart(array_name(op)):
                    origins.add(array_name(op))
                elif (sources := _pointers_behind(op)) is not None:
                    waiting += sources
                else:
                    origins.add(f"alloca {op.id}" if op.opcode == "alloca" else ANYWHERE)
        return origins

    def _is_apart(self, name: str) -> bool:
        return self._arguments_are_apart or name in self._promised

    def _names(self, pointer: Arg | Const) -> set[str]:
        name = f"%arg{pointer.index}" if isinstance(pointer, Arg) else pointer.symbol
        if name.startswith("%arg") and not self._is_apart(name):
            return self._unpromised if self._promised else {ANYWHERE}
        return {name or ANYWHERE}

    @cached_property
    def _unpromised(self) -> set[str]:
        """All that an argument can point into if it may overlap: the other such arguments, and every table."""
        operands = (operand for op in self.ops.values() for operand in op.operands)
        tables = {each.symbol for each in operands if isinstance(each, Const) and each.symbol}
        return {_ARGUMENTS, *tables} - self._promised


def _pointers_behind(op: Op) -> list[Operand] | None:
    """Give the pointers from which an op derives its own, or None if it makes a new one. Null leads nowhere."""
    if op.opcode in PHIS:
        passed = op.operands
    elif op.opcode == "sel":
        passed = op.operands[1:]
    elif op.opcode not in (*COPIES, "gep", "byte_address", "in_array") or not is_pointer(op.operands[0].type):
        return None
    elif op.opcode in COPIES:
        passed = op.operands[:1]
    else:
        return [op.operands[0]]
    return [pointer for pointer in passed if pointer != Const(0, pointer.type)]
