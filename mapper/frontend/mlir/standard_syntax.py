"""Parse the ops on numbers, memrefs and tensors that are not left to xDSL. `{..}` stands for attributes."""

from collections.abc import Sequence
from functools import partial

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, MemRefType, StringAttr, TensorType, i1, i64
from xdsl.dialects.utils import parse_dynamic_index_list_without_types
from xdsl.ir import Attribute, TypedAttribute
from xdsl.parser import UnresolvedOperand

from mapper.frontend.mlir.arithmetic import CASTS, OPERATIONS
from mapper.frontend.mlir.syntax import INDEX, Syntax, by_name, sink, source

_ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def tensor_like(s: Syntax, type: Attribute) -> TensorType[Attribute]:
    """Give the type of a tensor that has this memref's shape and elements."""
    if not isinstance(type, MemRefType | TensorType):
        s.parser.raise_error(f"a memref of known rank is expected, not {type}")
    return TensorType(type.element_type, type.get_shape())


def _operands(s: Syntax) -> tuple[list[UnresolvedOperand], Attribute]:
    """Parse `%a, %b fastmath<fast> {..} : T`. The flags only allow what mapper never does, so they are dropped."""
    names = s.names()
    s.has("exact")
    for number, mode in enumerate(_ROUNDINGS):
        if s.has(mode):
            s.attributes["roundingmode"] = builtin.IntegerAttr(number, i64)
    if s.has("fastmath") or s.has("overflow"):
        with s.parser.in_angle_brackets():
            s.listed("", s.parser.parse_identifier)
    s.then(":")
    return names, s.type()


def _alike(s: Syntax) -> None:
    names, type = _operands(s)
    s.resolve(names, [type] * len(names))
    s.results.append(type)


def _compare(s: Syntax) -> None:
    """Parse `slt, %a, %b : T`."""
    s.attributes["predicate"] = StringAttr(s.parser.parse_identifier_or_str_literal())
    s.has(",")
    _alike(s)
    s.results = [i1]


def _select(s: Syntax) -> None:
    """Parse `%c, %a, %b : T`, where the type of %c may come first."""
    names, type = _operands(s)
    condition, type = (type, s.type()) if s.has(",") else (i1, type)
    s.resolve(names, [condition, type, type])
    s.results.append(type)


def _cast(s: Syntax) -> None:
    """Parse `%a : T to T`."""
    names, type = _operands(s)
    s.resolve(names, [type])
    s.result("to")


def _constant(s: Syntax) -> None:
    s.dictionary()
    s.attributes["value"] = value = s.parser.parse_attribute()
    if not isinstance(value, TypedAttribute):
        s.parser.raise_error("a number or a dense attribute is expected here")
    s.results.append(value.get_type())


def _symbol(key: str, s: Syntax) -> None:
    """Parse `@name : T {..}`."""
    s.attributes[key] = s.parser.parse_attribute()
    s.result(":")
    s.dictionary()


def _global(s: Syntax) -> None:
    """Parse `"private" constant @name : memref<..> = dense<..> {..}`."""
    s.parser.parse_optional_str_literal()
    if s.has("constant"):
        s.attributes["constant"] = builtin.UnitAttr()
    s.attributes["sym_name"] = s.parser.parse_symbol_name()
    s.then(":")
    s.attributes["type"] = type = s.type()
    tensor = tensor_like(s, type)
    if s.has("=") and not s.has("uninitialized"):
        if s.has("dense_resource"):
            with s.parser.in_angle_brackets():
                handle = s.parser.parse_identifier_or_str_literal()
            s.attributes["initial_value"] = builtin.DenseResourceAttr.from_params(handle, tensor)
        else:
            s.then("dense")
            s.attributes["initial_value"] = s.parser.parse_dense_int_or_fp_elements_attr(tensor)  # type: ignore[arg-type]
    s.dictionary()


def _dim(s: Syntax) -> None:
    s.dictionary()
    names, type = _operands(s)
    s.resolve(names, [type, INDEX])
    s.results.append(INDEX)


def _copy(s: Syntax) -> None:
    """Parse `%a, %b : T to T`."""
    names, type = _operands(s)
    s.then("to")
    s.resolve(names, [type, s.type()])


def _reshape(s: Syntax) -> None:
    """Parse `%m [[0, 1], [2]] output_shape [2, %n, 4] : T into T`. The older syntax has no output shape."""
    memref = s.name()
    s.attributes["reassociation"] = s.parser.parse_attribute()
    routed: Sequence[UnresolvedOperand] = []
    if s.has("output_shape"):
        routed, sizes = parse_dynamic_index_list_without_types(s.parser, dynamic_index=DYNAMIC_INDEX)
        s.attributes["static_output_shape"] = DenseArrayBase.from_list(i64, sizes)
    s.typed([memref])
    s.indices(routed)
    s.result("into")


def _bufferization(gives_tensor: bool, s: Syntax) -> None:
    """Parse `%a restrict writable : T to T`. The older syntax gives only the memref's type."""
    name = s.name()
    while s.has("restrict") or s.has("writable") or s.has("read_only"):
        pass
    s.then(":")
    first = s.type()
    if s.has("to"):
        taken, given = first, s.type()
    elif gives_tensor:
        taken, given = first, tensor_like(s, first)
    else:
        taken, given = tensor_like(s, first), first
    s.resolve([name], [taken])
    s.results.append(given)


SYNTAX = {
    **dict.fromkeys(OPERATIONS, _alike),
    **dict.fromkeys(CASTS, _cast),
    **by_name("arith", {_constant: "constant", _compare: "cmpi cmpf", _select: "select"}),
    **by_name("llvm", {_compare: "icmp fcmp", _select: "select", source: "mlir.undef mlir.poison mlir.zero"}),
    **by_name("memref", {_dim: "dim", _cast: "cast", _reshape: "collapse_shape expand_shape"}),
    **by_name("tensor", {_dim: "dim", _cast: "cast", _reshape: "collapse_shape expand_shape"}),
    **by_name("memref", {_global: "global", partial(_symbol, "name"): "get_global", _copy: "copy", sink: "dealloc"}),
    **by_name("bufferization", {partial(_bufferization, False): "to_memref to_buffer"}),
    "bufferization.to_tensor": partial(_bufferization, True),
    "llvm.mlir.addressof": partial(_symbol, "global_name"),
    "ub.poison": source,
}
