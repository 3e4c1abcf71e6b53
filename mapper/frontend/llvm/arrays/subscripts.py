"""Follow the subscripts that lead to each address, and mark those that a declared length is likely to bound.

C demands that every subscript stays within its array, but people do walk through a whole matrix as `a[0][i]`. So a
subscript is marked only if it runs along a row that a variable has chosen, or if it is computed from a loaded value.
A row keeps its length when it is passed on as a pointer, as in `float *row = a[i]`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mapper.frontend.llvm.types import ArrayShape, Shape, member
from mapper.ir.declared import Array, Declared, Interface, Pointer
from mapper.ir.ops import Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, VOID, bits

_DEPTH = 12  # the ops through which a subscript is followed back to a load


class Subscript(NamedTuple):
    number: Operand
    length: Operand
    stride: int  # in bytes


class _Start(NamedTuple):
    """Says that a pointer leads to the first element of an array."""

    length: Operand
    stride: int | None  # None if any will do
    is_row: bool  # whether a variable has chosen the array


@dataclass(frozen=True)
class _Designator:
    """What is known of a pointer from the way that it is spelt."""

    subscripts: tuple[Subscript, ...] = ()
    moves: bool = False  # whether its last subscript is a variable
    is_fixed_row: bool = False  # whether that is a constant which has chosen a row
    start: _Start | None = None
    variable_levels: int = 0  # of an array whose rows have a variable length: the subscripts that choose such a row


class Subscripts:
    """Pointers are known by the names of LLVM's values."""

    def __init__(
        self, emit: Builder, parameters: Sequence[str], interface: Interface, lengths: Mapping[str, int]
    ) -> None:
        """`lengths` are those that parameters are declared with, as in `int bins[32]`, by their names in the source."""
        self.emit = emit
        self._known: dict[str, _Designator] = {}
        for value, name, type in zip(parameters, interface.names, interface.parameters, strict=True):
            levels = _variable_levels(type.target) if isinstance(type, Pointer) else 0
            start = _Start(const(lengths[name], I32), None, False) if lengths.get(name, 0) > 1 and not levels else None
            self._known[value] = _Designator(start=start, variable_levels=levels)

    def has_moved(self, pointer: str) -> bool:
        return pointer in self._known and self._known[pointer].moves

    def note(self, result: str, pointer: str, shape: Shape, indices: Sequence[Operand]) -> None:
        """Note a getelementptr, whose first index steps over whole objects of this shape."""
        known = self._known.get(pointer, _Designator())
        if len(indices) == 1 or (indices and indices[0] != Const(0, indices[0].type)):
            known = self._stepped(known, shape, indices[0])
        for index in indices[1:]:
            whole, shape = shape, member(shape, index.signed if isinstance(index, Const) else 0)[1]
            known = self._chosen(known, whole, index) if isinstance(whole, ArrayShape) else replace(known, start=None)
        if isinstance(shape, ArrayShape) and known.moves and not known.start:
            known = replace(known, start=_row(shape))
        self._known[result] = known

    def mark(self, pointer: str) -> None:
        """Emit the marks that go before an access through this pointer."""
        for index, length, stride in self._known.get(pointer, _Designator()).subscripts:
            self.emit("subscript", self._as_word(index), self._as_word(length), const(stride, I32), type=VOID)

    def _stepped(self, known: _Designator, shape: Shape, index: Operand) -> _Designator:
        """Follow `pointer[index]`."""
        if isinstance(index, Const):
            return _Designator(is_fixed_row=isinstance(shape, ArrayShape))
        start = known.start
        subscripts: tuple[Subscript, ...] = ()
        if start and start.stride in (None, shape.size) and (start.is_row or self._is_loaded(index)):
            subscripts = (*known.subscripts, Subscript(index, start.length, shape.size))
        if known.variable_levels and (product := self.emit.source(index, "mul")):  # the row's number times its length
            row = _Start(product.operands[1], shape.size, True)
            return _Designator(subscripts, True, start=row, variable_levels=known.variable_levels - 1)
        return _Designator(subscripts, True)

    def _chosen(self, known: _Designator, array: ArrayShape, index: Operand) -> _Designator:
        """Follow the choice of an array's element."""
        if isinstance(index, Const):
            is_row = isinstance(array.element, ArrayShape)
            start = _row(array) if known.moves and index.value == 0 else None
            return _Designator(known.subscripts, is_fixed_row=is_row, start=start)
        is_bounded = array.count > 1 and (known.moves or (not known.is_fixed_row and self._is_loaded(index)))
        own = [Subscript(index, const(array.count, I32), array.element.size)] if is_bounded else []
        return _Designator((*known.subscripts, *own), moves=True)

    def _is_loaded(self, value: Operand) -> bool:
        ops = {value}
        for _ in range(_DEPTH):
            made = [op for each in ops if (op := self.emit.source(each))]
            if any(op.opcode == "load" for op in made):
                return True
            ops = {operand for op in made for operand in op.refs}
        return False

    def _as_word(self, value: Operand) -> Operand:
        if bits(value.type) < 32:
            return self.emit("sext", value, type=I32)
        return self.emit.convert(value, I32)


def _row(array: ArrayShape) -> _Start | None:
    """An array of one element or none may stand for any number, at the end of a struct."""
    return _Start(const(array.count, I32), array.element.size, True) if array.count > 1 else None


def _variable_levels(type: Declared | None) -> int:
    if not isinstance(type, Array):
        return 0
    inner = _variable_levels(type.element)
    return inner + 1 if inner or type.count is None else 0
