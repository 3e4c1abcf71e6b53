"""Parse the ops of affine, scf and cf that are not left to xDSL. `{..}` stands for attributes, and `T` for a type."""

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, ArrayAttr, DenseArrayBase, IntegerAttr, i1, i32, i64
from xdsl.ir import Attribute
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.parser import Parser, UnresolvedOperand

from mapper.frontend.mlir.affine_syntax import InlineMap
from mapper.frontend.mlir.standard_syntax import tensor_like
from mapper.frontend.mlir.syntax import INDEX, Rule, Syntax, by_name, sink


def _applied(syntax: Syntax, key: str, kind: type[AffineMapAttr | AffineSetAttr]) -> None:
    """Parse `#map(%i, %j)[%n]`."""
    syntax.attributes[key] = form = syntax.parser.parse_attribute()
    if not isinstance(form, AffineMapAttr | AffineSetAttr) or not isinstance(form, kind):
        syntax.parser.raise_error(f"an {kind.name} is expected here")
    dimensions = syntax.listed("()", syntax.name)
    symbols = syntax.parser.parse_optional_comma_separated_list(Parser.Delimiter.SQUARE, syntax.name) or []
    wanted = form.data.num_dims, form.data.num_symbols
    if (len(dimensions), len(symbols)) != wanted:
        syntax.parser.raise_error(f"this {kind.name} has {wanted[0]} dimensions and {wanted[1]} symbols")
    syntax.indices([*dimensions, *symbols])


def _bound(syntax: Syntax, key: str, extreme: str) -> None:
    """Parse a number, a value, or a map with the word `extreme` in front if it has several results."""
    syntax.has(extreme)
    if name := syntax.parser.parse_optional_unresolved_operand():
        syntax.attributes[key] = AffineMapAttr(AffineMap.identity(1))
        syntax.indices([name])
    elif (number := syntax.parser.parse_optional_integer()) is not None:
        syntax.attributes[key] = AffineMapAttr(AffineMap.constant_map(number))
    else:
        _applied(syntax, key, AffineMapAttr)


def _assignments(syntax: Syntax) -> tuple[list[Parser.UnresolvedArgument], list[UnresolvedOperand]]:
    """Parse `(%a = %x, %b = %y)`, if it is there."""

    def assignment() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        argument = syntax.argument()
        syntax.then("=")
        return argument, syntax.name()

    pairs = syntax.parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, assignment) or []
    return [argument for argument, _ in pairs], [value for _, value in pairs]


def _affine_for(syntax: Syntax) -> None:
    """Parse `%i = 0 to min #map(%n) step 2 iter_args(%a = %x) -> (T) { body } {..}`."""
    index = syntax.argument()
    syntax.then("=")
    _bound(syntax, "lowerBoundMap", "max")
    syntax.then("to")
    _bound(syntax, "upperBoundMap", "min")
    syntax.attributes["step"] = IntegerAttr(syntax.parser.parse_integer() if syntax.has("step") else 1, INDEX)
    carried, starts = _assignments(syntax) if syntax.has("iter_args") else ([], [])
    syntax.arrow()
    syntax.resolve(starts, syntax.results)
    syntax.region([index, *carried], [INDEX, *syntax.results])
    syntax.dictionary()


def _branches(syntax: Syntax) -> None:
    """Parse `-> T { body } else { body } {..}`."""
    syntax.arrow()
    syntax.region()
    if syntax.has("else"):
        syntax.region()
    syntax.dictionary()


def _affine_if(syntax: Syntax) -> None:
    _applied(syntax, "condition", AffineSetAttr)
    _branches(syntax)


def _affine_apply(syntax: Syntax) -> None:
    _applied(syntax, "map", AffineMapAttr)
    syntax.dictionary()
    syntax.results.append(INDEX)


def _affine_element(syntax: Syntax) -> Attribute:
    """Parse `%m[%i + 1, symbol(%n)] {..} : memref<..>`, and give the element's type."""
    memref, subscripts = syntax.name(), InlineMap(syntax)
    results = syntax.listed("[]", subscripts.expression)
    syntax.typed([memref])
    subscripts.finish("map", results)
    return tensor_like(syntax, syntax.operands[0].type).element_type


def _affine_load(syntax: Syntax) -> None:
    syntax.results.append(_affine_element(syntax))


def _affine_store(syntax: Syntax) -> None:
    value = syntax.name()
    syntax.then(",")
    element = _affine_element(syntax)
    syntax.operands.insert(0, syntax.parser.resolve_operand(value, element))


def _grouped_bounds(syntax: Syntax, key: str, extreme: str) -> None:
    """Parse `(0, max(%i, 4))`."""
    bounds = InlineMap(syntax)

    def group() -> list[AffineExpr]:
        return syntax.listed("()", bounds.expression) if syntax.has(extreme) else [bounds.expression()]

    groups = syntax.listed("()", group)
    bounds.finish(f"{key}Map", [each for group in groups for each in group])
    syntax.attributes[f"{key}Groups"] = DenseArrayBase.from_list(i32, [len(group) for group in groups])


def _affine_parallel(syntax: Syntax) -> None:
    """Parse `(%i, %j) = (0, 0) to (8, 8) step (1, 2) reduce ("addf") -> T { body } {..}`."""
    indices = syntax.listed("()", syntax.argument)
    syntax.then("=")
    _grouped_bounds(syntax, "lowerBounds", "max")
    syntax.then("to")
    _grouped_bounds(syntax, "upperBounds", "min")
    steps = syntax.listed("()", syntax.parser.parse_integer) if syntax.has("step") else [1] * len(indices)
    syntax.attributes["steps"] = DenseArrayBase.from_list(i64, steps)
    reductions = syntax.listed("()", syntax.parser.parse_attribute) if syntax.has("reduce") else []
    syntax.attributes["reductions"] = ArrayAttr(reductions)
    syntax.arrow()
    syntax.region(indices, [INDEX] * len(indices))
    syntax.dictionary()


def _for(syntax: Syntax) -> None:
    """Parse `unsigned %i = %a to %b step %c iter_args(%s = %x) -> (T) : T { body } {..}`."""
    if syntax.has("unsigned"):
        syntax.attributes["unsignedCmp"] = IntegerAttr(1, i1)
    index, bounds = syntax.argument(), []
    for word in ("=", "to", "step"):
        syntax.then(word)
        bounds.append(syntax.name())
    carried, starts = _assignments(syntax) if syntax.has("iter_args") else ([], [])
    syntax.arrow()
    type = syntax.type() if syntax.has(":") else INDEX
    syntax.resolve([*bounds, *starts], [type] * 3 + syntax.results)
    syntax.region([index, *carried], [type, *syntax.results])
    syntax.dictionary()


def _if(syntax: Syntax) -> None:
    syntax.resolve([syntax.name()], [i1])
    _branches(syntax)


def _while(syntax: Syntax) -> None:
    """Parse `(%a = %x) : (T) -> T { body } do { body } attributes {..}`."""
    carried, starts = _assignments(syntax)
    syntax.then(":")
    signature = syntax.parser.parse_function_type()
    syntax.resolve(starts, signature.inputs.data)
    syntax.results += signature.outputs.data
    syntax.region(carried, signature.inputs.data)
    syntax.then("do")
    syntax.region()
    syntax.dictionary()


def _parallel(syntax: Syntax) -> None:
    """Parse `(%i, %j) = (%a, %b) to (%c, %d) step (%e, %f) init (%x) -> T { body } {..}`."""
    indices = syntax.listed("()", syntax.argument)
    for word in ("=", "to", "step"):
        syntax.then(word)
        syntax.resolve(syntax.listed("()", syntax.name), [INDEX] * len(indices))
    starts = syntax.listed("()", syntax.name) if syntax.has("init") else []
    syntax.arrow()
    syntax.resolve(starts, syntax.results)
    syntax.region(indices, [INDEX] * len(indices))
    syntax.dictionary()


def _reduce(syntax: Syntax) -> None:
    """Parse `(%a, %b : T, T) { body }, { body }`, or in the older syntax `(%a) : T { body }`."""
    if syntax.has("("):
        names = syntax.names()
        is_closed = syntax.has(")")
        syntax.typed(names)
        if not is_closed:
            syntax.then(")")
        syntax.listed("", syntax.region)
    syntax.dictionary()


def _target(syntax: Syntax) -> int:
    """Parse `^bb(%a : T)`, and give the number of operands."""
    syntax.successors.append(syntax.parser.parse_successor())
    if not syntax.has("("):
        return 0
    count = syntax.typed(syntax.names())
    syntax.then(")")
    return count


def _switch(syntax: Syntax) -> None:
    """Parse `%a : T, [default: ^bb(%x : T), 4: ^bb]`."""
    name = syntax.name()
    syntax.then(":")
    syntax.resolve([name], [syntax.type()])  # `typed` would take the next comma for more types
    syntax.then(",", "[", "default", ":")
    default, cases, counts = _target(syntax), [], []
    while syntax.has(","):
        cases.append(syntax.parser.parse_integer())
        syntax.then(":")
        counts.append(_target(syntax))
    syntax.then("]")
    syntax.segments(1, default, sum(counts))
    syntax.attributes["case_values"] = DenseArrayBase.from_list(i64, cases)
    syntax.attributes["case_operand_segments"] = DenseArrayBase.from_list(i32, counts)


def _assert(syntax: Syntax) -> None:
    syntax.resolve([syntax.name()], [i1])
    syntax.then(",")
    syntax.attributes["msg"] = syntax.parser.parse_attribute()


SYNTAX: dict[str, Rule] = {
    **by_name("affine", {_affine_for: "for", _affine_if: "if", _affine_parallel: "parallel", sink: "yield"}),
    **by_name("affine", {_affine_apply: "apply min max", _affine_load: "load", _affine_store: "store"}),
    **by_name("scf", {_for: "for", _while: "while", _parallel: "parallel", _reduce: "reduce", _if: "if"}),
    **by_name("scf", {_branches: "execute_region", sink: "yield reduce.return"}),
    **by_name("memref", {_branches: "alloca_scope", sink: "alloca_scope.return"}),
    **by_name("cf", {_switch: "switch", _assert: "assert"}),
}
