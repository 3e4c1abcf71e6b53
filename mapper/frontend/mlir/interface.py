"""MLIR's types as the declared types by which a user spells an argument."""

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Attribute

from mapper.frontend.mlir.types import Types, layout_of
from mapper.ir.declared import Declared, Pointer, scalar


def declared_type(types: Types, type: Attribute) -> Declared:
    """An array is a pointer to its first element. An `i8` has no sign, so both -1 and 255 fit it."""
    if layout := layout_of(type):
        return Pointer(declared_type(types, layout.element))
    if type == IndexType():
        return scalar(types.index, signed=True)
    return scalar(types.of(type), {"si": True, "ui": False}.get(str(type)[:2]))
