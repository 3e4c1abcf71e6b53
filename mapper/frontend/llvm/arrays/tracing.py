"""Follow each pointer of a function back to its root: an argument, an address in a table, or a load."""

from collections.abc import Collection
from typing import NamedTuple

from mapper.ir.cfg import Function
from mapper.ir.opcodes import address_terms, is_access
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.types import BYTE_POINTER, I32, I64
from mapper.support.deadline import checkpoint


class Source(NamedTuple):
    """One root of a pointer, and the way from there."""

    root: Operand
    offset: int = 0  # the sum of the constant steps, in bytes
    moves: bool = False  # whether a subscript or a loop takes further steps
    advances: bool = False  # whether some step may lead forwards
    retreats: bool = False  # whether some step is sure to lead backwards


class Tracer:
    def __init__(self, function: Function, stops: Collection[int] = ()) -> None:
        """`stops` are the ids of the `in_array` marks that are to be roots too."""
        self.ops, self.stops = function.by_id, stops
        self.accesses = list(filter(is_access, function.ops))
        self._found: dict[Operand, list[Source]] = {}

    def made(self, value: Operand, *opcodes: str) -> Op | None:
        op = self.ops[value.id] if isinstance(value, Ref) else None
        return op if op and op.opcode in opcodes else None

    def sources(self, pointer: Operand) -> list[Source]:
        """Give a pointer's roots, but for null. Of several ways to a root, the first that is found stands for all."""
        if pointer not in self._found:
            self._found[pointer] = self._traced(pointer)
        return self._found[pointer]

    def load_of(self, pointer: Operand) -> Op | None:
        """Give the load that makes this pointer. One of 64 bits is loaded as an integer, and then cut short."""
        if pointer.type != BYTE_POINTER:
            return None
        cast = self.made(pointer, "cast_bitcast")
        cut = self.made(cast.operands[0], "cast_trunc") if cast else None
        return self.made(cut.operands[0] if cut else pointer, "load")

    def pointer_in(self, value: Operand) -> Operand | None:
        """Give the pointer that a value is, or that it was converted from."""
        if value.type == I64 and (widened := self.made(value, "zext")):
            value = widened.operands[0]
        if value.type == I32 and (cast := self.made(value, "cast_bitcast")):
            value = cast.operands[0]
        return value if value.type == BYTE_POINTER else None

    def _traced(self, pointer: Operand) -> list[Source]:
        checkpoint()
        roots, seen, waiting = [], set(), [Source(pointer)]
        moves = advances = retreats = False
        while waiting:
            way = waiting.pop()
            if way.root in seen:
                moves = True
                continue
            seen.add(way.root)
            op = self.made(way.root, "gep", "phi", "sel", "mov", "in_array")
            if op is None or op.id in self.stops:
                if way.root != Const(0, way.root.type):
                    roots.append(way)
            elif op.opcode in ("phi", "sel"):
                waiting += [way._replace(root=each) for each in op.operands if each.type == BYTE_POINTER]
            else:
                offset = way.offset
                for index, stride in address_terms(op)[1:] if op.opcode == "gep" else ():
                    if isinstance(index, Const):
                        offset += index.signed * stride
                    else:
                        moves = True
                    if self._is_negative(index):
                        retreats = True
                    else:
                        advances = True
                waiting.append(Source(op.operands[0], offset))
        return [Source(way.root, way.offset, moves, advances, retreats) for way in roots]

    def _is_negative(self, index: Operand) -> bool:
        """Say whether a subscript is like `-1`, `-i` or `-1 - i`."""
        if widened := self.made(index, "sext"):
            index = widened.operands[0]
        if difference := self.made(index, "sub"):
            return isinstance(difference.operands[0], Const) and difference.operands[0].signed <= 0
        return isinstance(index, Const) and index.signed < 0
