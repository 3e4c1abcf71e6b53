"""Parse the ops of affine, scf and cf that are not left to xDSL. `{..}` stands for attributes, and `T` for a type."""

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr, ArrayAttr, DenseArrayBase, IntegerAttr, i1, i32, i64
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.parser import Parser, UnresolvedOperand

from mapper.frontend.mlir.affine_syntax import InlineMap
from mapper.frontend.mlir.standard_syntax import tensor_like
from mapper.frontend.mlir.syntax import INDEX, Syntax, by_name, sink


def _applied(s: Syntax, key: str, kind: type[AffineMapAttr | AffineSetAttr]) -> None:
    """Parse `#map(%i, %j)[%n]`."""
    s.attributes[key] = form = s.parser.parse_attribute()
    if not isinstance(form, AffineMapAttr | AffineSetAttr) or not isinstance(form, kind):
        s.parser.raise_error(f"an {kind.name} is expected here")
    dimensions = s.listed("()", s.name)
    symbols = s.parser.parse_optional_comma_separated_list(Parser.Delimiter.SQUARE, s.name) or []
    wanted = form.data.num_dims, form.data.num_symbols
    if (len(dimensions), len(symbols)) != wanted:
        s.parser.raise_error(f"this {kind.name} has {wanted[0]} dimensions and {wanted[1]} symbols")
    s.indices([*dimensions, *symbols])


def _bound(s: Syntax, key: str, extreme: str) -> None:
    """Parse a number, a value, or a map with the word `extreme` in front if it has several results."""
    s.has(extreme)
    if name := s.parser.parse_optional_unresolved_operand():
        s.attributes[key] = AffineMapAttr(AffineMap.identity(1))
        s.indices([name])
    elif (number := s.parser.parse_optional_integer()) is not None:
        s.attributes[key] = AffineMapAttr(AffineMap.constant_map(number))
    else:
        _applied(s, key, AffineMapAttr)


def _assignments(s: Syntax) -> tuple[list[Parser.UnresolvedArgument], list[UnresolvedOperand]]:
    """Parse `(%a = %x, %b = %y)`, if it is there."""

    def assignment() -> tuple[Parser.UnresolvedArgument, UnresolvedOperand]:
        argument = s.argument()
        s.then("=")
        return argument, s.name()

    pairs = s.parser.parse_optional_comma_separated_list(Parser.Delimiter.PAREN, assignment) or []
    return [argument for argument, _ in pairs], [value for _, value in pairs]


def _affine_for(s: Syntax) -> None:
    """Parse `%i = 0 to min #map(%n) step 2 iter_args(%a = %x) -> (T) { body } {..}`."""
    index = s.argument()
    s.then("=")
    _bound(s, "lowerBoundMap", "max")
    s.then("to")
    _bound(s, "upperBoundMap", "min")
    s.attributes["step"] = IntegerAttr(s.parser.parse_integer() if s.has("step") else 1, INDEX)
    carried, starts = _assignments(s) if s.has("iter_args") else ([], [])
    s.arrow()
    s.resolve(starts, s.results)
    s.region([index, *carried], [INDEX, *s.results])
    s.dictionary()


def _branches(s: Syntax) -> None:
    """Parse `-> T { body } else { body } {..}`."""
    s.arrow()
    s.region()
    if s.has("else"):
        s.region()
    s.dictionary()


def _affine_if(s: Syntax) -> None:
    _applied(s, "condition", AffineSetAttr)
    _branches(s)


def _affine_apply(s: Syntax) -> None:
    _applied(s, "map", AffineMapAttr)
    s.dictionary()
    s.results.append(INDEX)


def _affine_element(s: Syntax) -> None:
    """Parse `%m[%i + 1, symbol(%n)] {..} : memref<..>`."""
    memref, subscripts = s.name(), InlineMap(s)
    results = s.listed("[]", subscripts.expression)
    s.typed([memref])
    subscripts.finish("map", results)


def _affine_load(s: Syntax) -> None:
    _affine_element(s)
    s.results.append(tensor_like(s, s.operands[0].type).element_type)


def _affine_store(s: Syntax) -> None:
    value = s.name()
    s.then(",")
    _affine_element(s)
    s.operands.insert(0, s.parser.resolve_operand(value, tensor_like(s, s.operands[0].type).element_type))


def _grouped_bounds(s: Syntax, key: str, extreme: str) -> None:
    """Parse `(0, max(%i, 4))`."""
    bounds = InlineMap(s)

    def group() -> list[AffineExpr]:
        return s.listed("()", bounds.expression) if s.has(extreme) else [bounds.expression()]

    groups = s.listed("()", group)
    bounds.finish(f"{key}Map", [each for group in groups for each in group])
    s.attributes[f"{key}Groups"] = DenseArrayBase.from_list(i32, [len(group) for group in groups])


def _affine_parallel(s: Syntax) -> None:
    """Parse `(%i, %j) = (0, 0) to (8, 8) step (1, 2) reduce ("addf") -> T { body } {..}`."""
    indices = s.listed("()", s.argument)
    s.then("=")
    _grouped_bounds(s, "lowerBounds", "max")
    s.then("to")
    _grouped_bounds(s, "upperBounds", "min")
    steps = s.listed("()", s.parser.parse_integer) if s.has("step") else [1] * len(indices)
    s.attributes["steps"] = DenseArrayBase.from_list(i64, steps)
    s.attributes["reductions"] = ArrayAttr(s.listed("()", s.parser.parse_attribute) if s.has("reduce") else [])
    s.arrow()
    s.region(indices, [INDEX] * len(indices))
    s.dictionary()


def _for(s: Syntax) -> None:
    """Parse `unsigned %i = %a to %b step %c iter_args(%s = %x) -> (T) : T { body } {..}`."""
    if s.has("unsigned"):
        s.attributes["unsignedCmp"] = IntegerAttr(1, i1)
    index, bounds = s.argument(), []
    for word in ("=", "to", "step"):
        s.then(word)
        bounds.append(s.name())
    carried, starts = _assignments(s) if s.has("iter_args") else ([], [])
    s.arrow()
    type = s.type() if s.has(":") else INDEX
    s.resolve([*bounds, *starts], [type] * 3 + s.results)
    s.region([index, *carried], [type, *s.results])
    s.dictionary()


def _if(s: Syntax) -> None:
    s.resolve([s.name()], [i1])
    _branches(s)


def _while(s: Syntax) -> None:
    """Parse `(%a = %x) : (T) -> T { body } do { body } attributes {..}`."""
    carried, starts = _assignments(s)
    s.then(":")
    signature = s.parser.parse_function_type()
    s.resolve(starts, signature.inputs.data)
    s.results += signature.outputs.data
    s.region(carried, signature.inputs.data)
    s.then("do")
    s.region()
    s.dictionary()


def _parallel(s: Syntax) -> None:
    """Parse `(%i, %j) = (%a, %b) to (%c, %d) step (%e, %f) init (%x) -> T { body } {..}`."""
    indices = s.listed("()", s.argument)
    for word in ("=", "to", "step"):
        s.then(word)
        s.resolve(s.listed("()", s.name), [INDEX] * len(indices))
    starts = s.listed("()", s.name) if s.has("init") else []
    s.arrow()
    s.resolve(starts, s.results)
    s.region(indices, [INDEX] * len(indices))
    s.dictionary()


def _reduce(s: Syntax) -> None:
    """Parse `(%a, %b : T, T) { body }, { body }`, or in the older syntax `(%a) : T { body }`."""
    if s.has("("):
        names = s.names()
        is_closed = s.has(")")
        s.typed(names)
        if not is_closed:
            s.then(")")
        s.listed("", s.region)
    s.dictionary()


def _index_switch(s: Syntax) -> None:
    """Parse `%i -> T case 2 { body } default { body }`. In the op, the default region comes first."""
    s.indices([s.name()])
    s.dictionary()
    s.arrow()
    cases = []
    while s.has("case"):
        cases.append(s.parser.parse_integer())
        s.region()
    s.then("default")
    s.region()
    s.regions.insert(0, s.regions.pop())
    s.attributes["cases"] = DenseArrayBase.from_list(i64, cases)


def _target(s: Syntax) -> int:
    """Parse `^bb(%a : T)`, and give the number of operands."""
    s.successors.append(s.parser.parse_successor())
    if not s.has("("):
        return 0
    count = s.typed(s.names())
    s.then(")")
    return count


def _switch(s: Syntax) -> None:
    """Parse `%a : T, [default: ^bb(%x : T), 4: ^bb]`."""
    name = s.name()
    s.then(":")
    s.resolve([name], [s.type()])
    s.then(",", "[", "default", ":")
    default, cases, counts = _target(s), [], []
    while s.has(","):
        cases.append(s.parser.parse_integer())
        s.then(":")
        counts.append(_target(s))
    s.then("]")
    s.segments(1, default, sum(counts))
    s.attributes["case_values"] = DenseArrayBase.from_list(i64, cases)
    s.attributes["case_operand_segments"] = DenseArrayBase.from_list(i32, counts)


def _assert(s: Syntax) -> None:
    s.resolve([s.name()], [i1])
    s.then(",")
    s.attributes["msg"] = s.parser.parse_attribute()


SYNTAX = {
    **by_name("affine", {_affine_for: "for", _affine_if: "if", _affine_parallel: "parallel", sink: "yield"}),
    **by_name("affine", {_affine_apply: "apply min max", _affine_load: "load", _affine_store: "store"}),
    **by_name("scf", {_for: "for", _while: "while", _parallel: "parallel", _reduce: "reduce", _if: "if"}),
    **by_name("scf", {_index_switch: "index_switch", _branches: "execute_region", sink: "yield reduce.return"}),
    **by_name("memref", {_branches: "alloca_scope", sink: "alloca_scope.return"}),
    **by_name("cf", {_switch: "switch", _assert: "assert"}),
}
