"""Translate MLIR's types, and read what the type of a memref tells of its layout."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineBinaryOpExpr, AffineConstantExpr, AffineExpr, AffineMap

from mapper.frontend.mlir.neura_syntax import DataType
from mapper.frontend.mlir.operations import arguments
from mapper.ir.declared import Declared, Pointer, scalar
from mapper.ir.printer import PRINTED_BYTE_POINTER
from mapper.ir.types import BYTE_POINTER, F32, F64, I32, I64, POINTER, VOID, Type
from mapper.support.errors import InputError

Numbers = tuple[int | None, ...]  # None for what is known only at run time
_WRAPPERS = ("neura.kernel", "neura.counter", "neura.yield")
_WIDEST_ELEMENT = 16  # bytes


@dataclass(frozen=True)
class MemrefLayout:
    """How a memref or a tensor lies in memory. All numbers count elements."""

    element: Attribute
    sizes: Numbers
    strides: Numbers
    offset: int | None
    is_plain: bool  # row after row, with no gaps


def payload(type: Attribute) -> Attribute:
    return type.payload if isinstance(type, DataType) else type


def layout_of(attribute: Attribute) -> MemrefLayout | None:
    """Give the layout of a memref or a tensor, or None for any other type."""
    type: Any = payload(attribute)
    if not isinstance(type, builtin.MemRefType | builtin.TensorType):
        return None
    sizes = tuple(None if size < 0 else size for size in type.get_shape())
    own = getattr(type, "layout", builtin.NoneAttr())
    if isinstance(own, builtin.StridedLayoutAttr) and len(own.get_strides()) == len(sizes):
        return MemrefLayout(type.element_type, sizes, tuple(own.get_strides()), own.get_offset(), False)
    if not isinstance(own, builtin.NoneAttr) and own != builtin.AffineMapAttr(AffineMap.identity(len(sizes))):
        raise InputError(f"the layout of {type} cannot be mapped; give a stride for each dimension, or no layout")
    strides: list[int | None] = [1]
    for size in reversed(sizes):
        strides.insert(0, None if size is None or strides[0] is None else size * strides[0])
    return MemrefLayout(type.element_type, sizes, tuple(strides[1:]), 0, True)


def array_layout(type: Attribute) -> MemrefLayout:
    if (layout := layout_of(type)) is None:
        raise InputError(f"a memref of known rank is expected, not {type}")
    return layout


def resource_numbers(digits: str, width: int) -> Iterator[int]:
    """Give the signed numbers of `width` bytes in a resource. Its first four bytes give its alignment."""
    blob = bytes.fromhex(digits[8 : len(digits) & ~1])
    for start in range(0, len(blob), width):
        yield int.from_bytes(blob[start : start + width], "little", signed=True)


def _index_constants(value: Any, resources: Mapping[str, str]) -> Iterator[int]:
    """Give the constants of the type index that an attribute holds."""
    match value:
        case builtin.IntegerAttr(type=builtin.IndexType()):
            yield value.value.data
        case builtin.DenseIntOrFPElementsAttr() if value.get_element_type() == builtin.IndexType():
            yield from (each for each in value.iter_values() if isinstance(each, int))
        case builtin.DenseResourceAttr() if getattr(value.type, "element_type", None) == builtin.IndexType():
            yield from resource_numbers(resources.get(value.resource_handle.data, ""), 8)
        case builtin.AffineMapAttr():
            yield from _affine_constants(list(value.data.results))
        case builtin.AffineSetAttr():
            yield from _affine_constants([each.lhs for each in value.data.constraints])


def _affine_constants(waiting: list[AffineExpr]) -> Iterator[int]:
    while waiting:  # xDSL's own walk is recursive, and a long sum is deep
        form = waiting.pop()
        if isinstance(form, AffineBinaryOpExpr):
            waiting += [form.lhs, form.rhs]
        elif isinstance(form, AffineConstantExpr):
            yield form.value


def _counts_words(op: Operation) -> bool:
    """Say whether the op belongs to a graph, or has one of LLVM's pointers, through which only Neura's ops read."""
    if op.name == "neura.kernel" and "dataflow_mode" in (*op.attributes, *op.properties):
        return True
    values = [*op.results, *arguments(op)]
    return any(isinstance(value.type, DataType) or POINTER in str(value.type) for value in values)


@dataclass(frozen=True)
class Types:
    index: Type
    counts_bytes: bool  # if not, each element of an array takes one word, as in Neura
    double: Type = F64  # what an `f64` is computed and stored as

    @classmethod
    def within(cls, root: Operation, resources: Mapping[str, str]) -> "Types":
        """Choose the types once for all the code that is read, so that all its ops agree on where an element lies.

        An index is as wide as an address. It has 64 bits where Neura has made it so, or a constant needs them.
        """
        ops = list(root.walk())
        if any(op.name.startswith("neura.") and op.name not in _WRAPPERS for op in ops):
            return cls(I64, counts_bytes=False)
        attributes = (value for op in ops for value in (*op.properties.values(), *op.attributes.values()))
        fits = all(-(2**31) <= number < 2**31 for value in attributes for number in _index_constants(value, resources))
        return cls(I32 if fits else I64, counts_bytes=not any(map(_counts_words, ops)))

    @property
    def pointer(self) -> Type:
        return BYTE_POINTER if self.counts_bytes else POINTER

    def size(self, type: Type) -> int:
        """Give the bytes that a value takes in memory, or 0 where each takes a word."""
        if not self.counts_bytes:
            return 0
        size = scalar(type).size
        if size > _WIDEST_ELEMENT:
            raise InputError(f"a number in memory has at most {8 * _WIDEST_ELEMENT} bits, so {type} cannot be mapped")
        return size

    def element_size(self, array: Attribute) -> int:
        return self.size(self.of(array_layout(array).element))

    def declared(self, type: Attribute) -> Declared:
        """Give the type by which a user spells an argument. An `i8` has no sign, so both -1 and 255 fit it."""
        if layout := layout_of(type):
            return Pointer(self.declared(layout.element))
        if type == builtin.IndexType():
            return scalar(self.index, signed=True)
        return scalar(self.of(type), {"si": True, "ui": False}.get(str(type)[:2]))

    def of(self, attribute: Attribute) -> Type:
        if layout := layout_of(attribute):
            if self.counts_bytes:
                return BYTE_POINTER
            sizes = "".join(f"{'?' if size is None else size}x" for size in layout.sizes)
            return f"memref<{sizes}{layout.element}>" if layout.is_plain else POINTER
        spelt = str(payload(attribute))
        if found := re.fullmatch(r"[su]?(i[1-9][0-9]{0,2})", spelt):
            return found[1]
        if spelt in (F32, F64):
            return self.double if spelt == F64 else F32
        if spelt.startswith("memref"):  # of unknown rank
            return BYTE_POINTER if self.counts_bytes else spelt
        known = {"index": self.index, POINTER: POINTER, PRINTED_BYTE_POINTER: BYTE_POINTER, "!llvm.void": VOID}
        if (name := spelt.split("<")[0]) not in known:
            raise InputError(f"the type {spelt} cannot be mapped")
        return known[name]
