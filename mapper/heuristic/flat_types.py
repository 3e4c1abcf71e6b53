"""How numba compiles the use of a `Flat`.

numba hands a tuple of arrays on as over a hundred words, and spends much code on each index. That slows both the
compiler and the calls. Here an index is never negative, and is tested only under NUMBA_BOUNDSCHECK=1.
"""

# mypy: allow-untyped-calls, allow-untyped-decorators, disable-error-code="override"

import operator
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.core.typing.typeof import typeof_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from mapper.heuristic.flat import HEADER, Flat

_WORD = ir.IntType(64)


class _Set(types.Type):
    """The numba type of a `Flat`."""

    def __init__(self, name: str, tables: dict[str, "_Table"]) -> None:
        self.tables = tables
        super().__init__(name)


class _Table(types.Type):
    """The numba type of one of its arrays."""

    def __init__(self, item: Any, axes: int) -> None:
        self.item, self.axes = item, axes
        super().__init__(f"Table({item}, {axes})")


@register_model(_Set)
@register_model(_Table)
class _PointsToHeaders(models.PrimitiveModel):
    """Both types are held as a pointer to an array's header."""

    def __init__(self, manager: Any, type: Any) -> None:
        super().__init__(manager, type, _WORD.as_pointer())


@typeof_impl.register(Flat)
def _type_of(flat: Flat, context: Any) -> _Set:
    tables = {name: _Table(from_dtype(table.dtype), table.ndim) for name, table in flat.tables.items()}
    return _Set(type(flat).__name__, tables)


@infer_getattr
class _TypeOfField(AttributeTemplate):
    key = _Set

    def generic_resolve(self, flat: _Set, name: str) -> Any:
        return flat.tables.get(name)


@lower_getattr_generic(_Set)
def _field(context: Any, builder: Any, flat: _Set, headers: Any, name: str) -> Any:
    return builder.gep(headers, [_WORD(HEADER * list(flat.tables).index(name))], inbounds=True)


@type_callable(len)
def _type_of_length(context: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, _Table) else None


@type_callable(operator.getitem)
def _type_of_item(context: Any) -> Any:
    return lambda table, index: table.item if isinstance(table, _Table) else None


@type_callable(operator.setitem)
def _type_of_assignment(context: Any) -> Any:
    return lambda table, index, value: types.none if isinstance(table, _Table) else None


@lower_builtin(len, _Table)
def _length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _word(builder, args[0], 1)


@lower_builtin(operator.getitem, _Table, types.Any)
def _item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.unpack_value(builder, signature.return_type, _place(context, builder, signature, args))


@lower_builtin(operator.setitem, _Table, types.Any, types.Any)
def _assign(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    item = signature.args[0].item
    value = context.cast(builder, args[2], signature.args[2], item)
    context.pack_value(builder, item, value, _place(context, builder, signature, args))
    return context.get_dummy_value()


def _place(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit the code that computes the address of an item."""
    (table, kind), (header, index) = signature.args[:2], args[:2]
    indices = zip(cgutils.unpack_tuple(builder, index), kind, strict=True) if table.axes > 1 else [(index, kind)]
    offset = None
    for axis, (value, type) in enumerate(indices):
        value = context.cast(builder, value, type, types.int64)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, value, _word(builder, header, 1 + axis), axis)
        offset = builder.add(builder.mul(offset, _word(builder, header, 1 + axis)), value) if axis else value
    first = builder.inttoptr(_word(builder, header, 0), context.get_data_type(table.item).as_pointer())
    return builder.gep(first, [offset], inbounds=True)


def _word(builder: Any, header: Any, number: int) -> Any:
    """Emit a load of one word of a header, marked as constant so that LLVM hoists it out of loops."""
    word = builder.load(builder.gep(header, [_WORD(number)], inbounds=True))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word
