"""The syntax of arithmetic, and of the ops on memrefs and tensors."""

from collections.abc import Callable

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, MemRefType, StringAttr, TensorType, i1, i64
from xdsl.ir import Attribute, TypedAttribute
from xdsl.parser import UnresolvedOperand

from mapper.frontend.mlir.arithmetic import CASTS, OPERATIONS
from mapper.frontend.mlir.syntax import INDEX, Syntax, by_name, sink, source

_ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def element_type(s: Syntax, type: Attribute) -> Attribute:
    if not isinstance(type, MemRefType | TensorType):
        s.parser.raise_error(f"a memref of known rank is expected, not {type}")
    element: Attribute = type.element_type
    return element


def _operands(s: Syntax) -> tuple[list[UnresolvedOperand], Attribute]:
    """%a, %b fastmath<fast> {..} : T. The flags only allow what is not done."""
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


def _mixed(s: Syntax) -> None:
    """%a, %b : T, T"""
    s.typed(s.names())
    s.results += [value.type for value in s.operands[:1]]


def _halves(s: Syntax) -> None:
    """%a, %b : T, with two results of that type"""
    _alike(s)
    s.results *= 2


def _carrying(s: Syntax) -> None:
    """%a, %b : T, i1"""
    _alike(s)
    s.result(",")


def _compare(s: Syntax) -> None:
    """slt, %a, %b : T"""
    s.attributes["predicate"] = StringAttr(s.parser.parse_identifier_or_str_literal())
    s.has(",")
    _alike(s)
    s.results = [i1]


def _select(s: Syntax) -> None:
    """%c, %a, %b : T, where the type of %c may come first"""
    names, type = _operands(s)
    condition, type = (type, s.type()) if s.has(",") else (i1, type)
    s.resolve(names, [condition, type, type])
    s.results.append(type)


def _cast(s: Syntax) -> None:
    """%a : T to T"""
    names, type = _operands(s)
    s.resolve(names, [type])
    s.result("to")


def _constant(s: Syntax) -> None:
    s.dictionary()
    s.attributes["value"] = value = s.parser.parse_attribute()
    if not isinstance(value, TypedAttribute):
        s.parser.raise_error("a number or a dense attribute is expected here")
    s.results.append(value.get_type())


def _llvm_constant(s: Syntax) -> None:
    with s.parser.in_parens():
        s.attributes["value"] = s.parser.parse_attribute()
    s.result(":")


def _symbol(key: str) -> Callable[[Syntax], None]:
    def reading(s: Syntax) -> None:
        s.attributes[key] = s.parser.parse_attribute()
        s.result(":")
        s.dictionary()

    return reading


def _global(s: Syntax) -> None:
    """ "private" constant @name : memref<..> = dense<..> {..}"""
    s.parser.parse_optional_str_literal()
    if s.has("constant"):
        s.attributes["constant"] = builtin.UnitAttr()
    s.attributes["sym_name"] = s.parser.parse_symbol_name()
    s.then(":")
    s.attributes["type"] = type = s.type()
    element = element_type(s, type)
    assert isinstance(type, builtin.ShapedType)
    tensor = TensorType(element, type.get_shape())
    if s.has("=") and not s.has("uninitialized"):
        if s.has("dense_resource"):
            with s.parser.in_angle_brackets():
                handle = s.parser.parse_identifier_or_str_literal()
            s.attributes["initial_value"] = builtin.DenseResourceAttr.from_params(handle, tensor)
        else:
            s.then("dense")
            s.attributes["initial_value"] = s.parser.parse_dense_int_or_fp_elements_attr(tensor)  # type: ignore[arg-type]
    s.dictionary()


def _alloc(s: Syntax) -> None:
    """(%n) {..} : memref<..>"""
    s.indices(s.listed("()", s.name))
    s.result(":")


def _element(s: Syntax) -> Attribute:
    """%m[%i, %j] {..} : memref<..>"""
    memref, indices = s.name(), s.listed("[]", s.name)
    s.typed([memref])
    s.indices(indices)
    return element_type(s, s.operands[0].type)


def _load(s: Syntax) -> None:
    s.results.append(_element(s))


def _store(s: Syntax) -> None:
    value = s.name()
    s.then(",")
    element = _element(s)
    s.operands.insert(0, s.parser.resolve_operand(value, element))


def _dim(s: Syntax) -> None:
    s.dictionary()
    names, type = _operands(s)
    s.resolve(names, [type, INDEX])
    s.results.append(INDEX)


def _copy(s: Syntax) -> None:
    """%a, %b : T to T"""
    names, type = _operands(s)
    s.then("to")
    s.resolve(names, [type, s.type()])


def _numbers_or_values(s: Syntax, key: str, names: list[UnresolvedOperand]) -> None:
    """[%i, 4]"""

    def item() -> int:
        name = s.parser.parse_optional_unresolved_operand()
        names.extend([name] if name else [])
        return DYNAMIC_INDEX if name else s.parser.parse_integer()

    s.attributes[key] = DenseArrayBase.from_list(i64, s.listed("[]", item))


def _viewed(s: Syntax, names: list[UnresolvedOperand], word: str) -> None:
    s.typed(names[:1])
    s.indices(names[1:])
    s.result(word)


def _subview(s: Syntax) -> None:
    """%m[%i, 0] [4, 4] [1, 1] : T to T, or with `to offset:`, `, sizes:` and `, strides:` before the lists"""
    names = [s.name()]
    is_labelled = s.has("to")
    for key, label in (("offsets", "offset :"), ("sizes", ", sizes :"), ("strides", ", strides :")):
        s.then(*label.split() * is_labelled)
        _numbers_or_values(s, f"static_{key}", names)
    _viewed(s, names, "to")


def _reshape(s: Syntax) -> None:
    """%m [[0, 1], [2]] output_shape [2, %n, 4] : T into T"""
    names = [s.name()]
    s.attributes["reassociation"] = s.parser.parse_attribute()
    if s.has("output_shape"):
        _numbers_or_values(s, "static_output_shape", names)
    _viewed(s, names, "into")


def _bufferization(s: Syntax, gives_tensor: bool) -> None:
    """%a restrict writable : T to T, or in the older syntax with the memref's type alone"""
    name = s.name()
    while s.has("restrict") or s.has("writable") or s.has("read_only"):
        pass
    s.then(":")
    types = [s.type()]
    if s.has("to"):
        types.append(s.type())
    else:
        element = element_type(s, types[0])
        assert isinstance(types[0], builtin.ShapedType)
        types.insert(gives_tensor, TensorType(element, types[0].get_shape()))
    s.resolve([name], types[:1])
    s.results.append(types[1])


SYNTAX = {
    **dict.fromkeys(OPERATIONS, _alike),
    **dict.fromkeys(CASTS, _cast),
    **by_name("arith", {_constant: "constant", _compare: "cmpi cmpf", _select: "select"}),
    **by_name("arith", {_halves: "mulsi_extended mului_extended", _carrying: "addui_extended"}),
    **by_name("math", {_mixed: "fpowi"}),
    **by_name("llvm", {_llvm_constant: "mlir.constant", _compare: "icmp fcmp", _select: "select"}),
    **by_name("llvm", {source: "mlir.undef mlir.poison mlir.zero", _symbol("global_name"): "mlir.addressof"}),
    **by_name("ub", {source: "poison"}),
    **by_name("memref", {_global: "global", _symbol("name"): "get_global", _alloc: "alloc alloca", sink: "dealloc"}),
    **by_name("memref", {_load: "load", _store: "store", _dim: "dim", _copy: "copy", _cast: "cast"}),
    **by_name("memref", {_subview: "subview reinterpret_cast", _reshape: "collapse_shape expand_shape"}),
    **by_name("tensor", {_load: "extract", _dim: "dim", _cast: "cast", _subview: "extract_slice"}),
    **by_name("tensor", {_reshape: "collapse_shape expand_shape"}),
    **by_name("bufferization", {lambda s: _bufferization(s, False): "to_memref to_buffer"}),
    **by_name("bufferization", {lambda s: _bufferization(s, True): "to_tensor"}),
}
