"""A user's arguments, as the words that a kernel gets."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from mapper.dfg.analysis.addresses import Addresses
from mapper.driver.result import Result
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Image
from mapper.ir.types import F32, I32, POINTER, Type, bits, is_pointer
from mapper.sim.layout import Layout, Words, as_mapping, is_array
from mapper.support.errors import InputError


def typed_layout(result: Result, args: Sequence[Any], memory: Words | None) -> Layout:
    types, image = result.source.signature.parameters, result.graph.signature.image
    return Layout(_with_bound(result, args), types, _elements(result), memory, image)


def bare_layout(args: Sequence[Any], memory: Words | None, image: Image) -> Layout:
    """No kernel has its own words at word 0, so an image from there is the user's memory."""
    types = [POINTER if is_array(arg) else I32 if isinstance(arg, Integral) else F32 for arg in args]
    if image.base == 0:
        memory, image = {**as_mapping(image.words), **as_mapping(memory)}, Image()
    return Layout(args, types, {}, memory, image)


def _with_bound(result: Result, args: Sequence[Any]) -> list[Any]:
    """Arguments that were bound when mapping may be left out."""
    bound, count = result.options.args, len(result.source.signature.parameters)
    if bound and len(args) == count - len(bound):
        rest = iter(args)
        return [bound[index] if index in bound else next(rest) for index in range(count)]
    if len(args) != count:
        kinds = ", ".join("array" if is_pointer(type) else type for type in result.source.signature.parameters)
        raise InputError(f"it takes {count} arguments ({kinds}), but {len(args)} were given")
    for index, value in bound.items():
        if is_array(args[index]) or args[index] != value:
            raise InputError(f"argument {index} was bound to {value} when it was mapped")
    return list(args)


def _elements(result: Result) -> dict[int, Type]:
    """The type of each pointer argument's elements, where the kernel treats them all alike."""
    addresses = Addresses(result.source.by_id, may_alias=False)
    types: dict[str, set[Type]] = {}
    for op in filter(is_access, result.source.ops):
        for array in addresses.arrays(op):
            types.setdefault(array, set()).add(op.type or op.operands[0].type)
    kinds = {n: types.get(f"%arg{n}", set()) for n in range(len(result.source.signature.parameters))}
    return {
        n: min(kind)
        for n, kind in kinds.items()
        if len({bits(t) for t in kind}) == 1 and (len(kind) == 1 or F32 not in kind)
    }
