"""Parse the ops on numbers, memrefs and tensors that are not left to xDSL. `{..}` stands for attributes."""

from collections.abc import Sequence
from functools import partial

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, MemRefType, StringAttr, TensorType, i1, i64
from xdsl.dialects.utils import parse_dynamic_index_list_without_types
from xdsl.ir import Attribute, TypedAttribute
from xdsl.parser import UnresolvedOperand

from mapper.frontend.mlir.arithmetic import CASTS, OPERATIONS
from mapper.frontend.mlir.syntax import INDEX, Rule, Syntax, by_name, sink, source

_ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def tensor_like(syntax: Syntax, type: Attribute) -> TensorType[Attribute]:
    """Give the type of a tensor that has this memref's shape and elements."""
    if not isinstance(type, MemRefType | TensorType):
        syntax.parser.raise_error(f"a memref of known rank is expected, not {type}")
    return TensorType(type.element_type, type.get_shape())


def _operands(syntax: Syntax) -> tuple[list[UnresolvedOperand], Attribute]:
    """Parse `%a, %b fastmath<fast> {..} : T`. The flags only allow what mapper never does, so they are dropped."""
    names = syntax.names()
    syntax.has("exact")
    for number, mode in enumerate(_ROUNDINGS):
        if syntax.has(mode):
            syntax.attributes["roundingmode"] = builtin.IntegerAttr(number, i64)
    if syntax.has("fastmath") or syntax.has("overflow"):
        with syntax.parser.in_angle_brackets():
            syntax.listed("", syntax.parser.parse_identifier)
    syntax.then(":")
    return names, syntax.type()


def _alike(syntax: Syntax) -> None:
    names, type = _operands(syntax)
    syntax.resolve(names, [type] * len(names))
    syntax.results.append(type)


def _compare(syntax: Syntax) -> None:
    """Parse `slt, %a, %b : T`."""
    syntax.attributes["predicate"] = StringAttr(syntax.parser.parse_identifier_or_str_literal())
    syntax.has(",")
    _alike(syntax)
    syntax.results = [i1]


def _select(syntax: Syntax) -> None:
    """Parse `%c, %a, %b : T`, where the type of %c may come first."""
    names, type = _operands(syntax)
    condition, type = (type, syntax.type()) if syntax.has(",") else (i1, type)
    syntax.resolve(names, [condition, type, type])
    syntax.results.append(type)


def _cast(syntax: Syntax) -> None:
    """Parse `%a : T to T`."""
    names, type = _operands(syntax)
    syntax.resolve(names, [type])
    syntax.result("to")


def _constant(syntax: Syntax) -> None:
    syntax.dictionary()
    syntax.attributes["value"] = value = syntax.parser.parse_attribute()
    if not isinstance(value, TypedAttribute):
        syntax.parser.raise_error("a number or a dense attribute is expected here")
    syntax.results.append(value.get_type())


def _symbol(key: str, syntax: Syntax) -> None:
    """Parse `@name : T {..}`."""
    syntax.attributes[key] = syntax.parser.parse_attribute()
    syntax.result(":")
    syntax.dictionary()


def _global(syntax: Syntax) -> None:
    """Parse `"private" constant @name : memref<..> = dense<..> {..}`."""
    syntax.parser.parse_optional_str_literal()
    if syntax.has("constant"):
        syntax.attributes["constant"] = builtin.UnitAttr()
    syntax.attributes["sym_name"] = syntax.parser.parse_symbol_name()
    syntax.then(":")
    syntax.attributes["type"] = type = syntax.type()
    tensor = tensor_like(syntax, type)
    if syntax.has("=") and not syntax.has("uninitialized"):
        if syntax.has("dense_resource"):
            with syntax.parser.in_angle_brackets():
                handle = syntax.parser.parse_identifier_or_str_literal()
            syntax.attributes["initial_value"] = builtin.DenseResourceAttr.from_params(handle, tensor)
        else:
            syntax.then("dense")
            syntax.attributes["initial_value"] = syntax.parser.parse_dense_int_or_fp_elements_attr(tensor)  # type: ignore[arg-type]
    syntax.dictionary()


def _dim(syntax: Syntax) -> None:
    syntax.dictionary()
    names, type = _operands(syntax)
    syntax.resolve(names, [type, INDEX])
    syntax.results.append(INDEX)


def _copy(syntax: Syntax) -> None:
    """Parse `%a, %b : T to T`."""
    names, type = _operands(syntax)
    syntax.then("to")
    syntax.resolve(names, [type, syntax.type()])


def _reshape(syntax: Syntax) -> None:
    """Parse `%m [[0, 1], [2]] output_shape [2, %n, 4] : T into T`. The older syntax has no output shape."""
    memref = syntax.name()
    syntax.attributes["reassociation"] = syntax.parser.parse_attribute()
    routed: Sequence[UnresolvedOperand] = []
    if syntax.has("output_shape"):
        routed, sizes = parse_dynamic_index_list_without_types(syntax.parser, dynamic_index=DYNAMIC_INDEX)
        syntax.attributes["static_output_shape"] = DenseArrayBase.from_list(i64, sizes)
    syntax.typed([memref])
    syntax.indices(routed)
    syntax.result("into")


def _bufferization(gives_tensor: bool, syntax: Syntax) -> None:
    """Parse `%a restrict writable : T to T`. The older syntax gives only the memref's type."""
    name = syntax.name()
    while syntax.has("restrict") or syntax.has("writable") or syntax.has("read_only"):
        pass
    syntax.then(":")
    first = syntax.type()
    if syntax.has("to"):
        taken, given = first, syntax.type()
    elif gives_tensor:
        taken, given = first, tensor_like(syntax, first)
    else:
        taken, given = tensor_like(syntax, first), first
    syntax.resolve([name], [taken])
    syntax.results.append(given)


SYNTAX: dict[str, Rule] = {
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
