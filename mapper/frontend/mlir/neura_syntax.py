"""Parse the ops of Neura and Taskflow. `{..}` stands for attributes, and `T` for a type."""

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition

from mapper.frontend.mlir.syntax import Rule, Syntax, by_name, conversion, sink, source

STEERING = "true_steer false_steer carry invariant merge"


@irdl_attr_definition
class DataType(ParametrizedAttribute, TypeAttribute):
    name = "neura.data"
    payload: Attribute
    predicate: Attribute


NEURA = Dialect("neura", [], [DataType])


def _ctrl_mov(syntax: Syntax) -> None:
    """Parse `%value -> %reserve {..} : T T`."""
    value = syntax.name()
    syntax.then("->")
    reserve = syntax.name()
    syntax.then(":")
    syntax.resolve([value, reserve], [syntax.type(), syntax.type()])


def _extreme(syntax: Syntax) -> None:
    """Parse `<"maxnum">(%a, %b : T) {..} : T -> T`, without %b if it is folded."""
    with syntax.parser.in_angle_brackets():
        syntax.attributes["nan_semantic"] = StringAttr(syntax.parser.parse_str_literal())
    syntax.then("(")
    first, *second = syntax.names() or syntax.parser.raise_error("Expected an operand")
    syntax.typed(second)
    syntax.then(")", ":")
    syntax.operands.insert(0, syntax.parser.resolve_operand(first, syntax.type()))
    syntax.result("->")


def _element(syntax: Syntax) -> bool:
    base = syntax.parser.parse_optional_unresolved_operand()
    syntax.then("[")
    syntax.typed(syntax.names())
    syntax.has(":")  # all that is left of the list without indices
    syntax.then("]")
    if base:
        syntax.operands.insert(0, syntax.parser.resolve_operand(base, syntax.type()))
    return base is not None


def _load_indexed(syntax: Syntax) -> None:
    """Parse `%base[%i, %j : T, T] T {..} : T`, without the base and its type if it is folded."""
    _element(syntax)
    syntax.result(":")


def _store_indexed(syntax: Syntax) -> None:
    """Parse `%value to %base[%i : T] T {..} : T`."""
    value = syntax.parser.parse_optional_unresolved_operand()
    syntax.then("to")
    has_base = _element(syntax)
    syntax.then(":")
    type = syntax.type()
    # With its value folded, Neura prints what is left one place too early.
    if value and ("lhs_value" not in syntax.attributes or (not has_base and "rhs_value" not in syntax.attributes)):
        syntax.operands.insert(0, syntax.parser.resolve_operand(value, type))


def _br(syntax: Syntax) -> None:
    """Parse `%a, %b : T, T to ^bb`."""
    syntax.typed(syntax.names())
    syntax.then("to")
    syntax.successors.append(syntax.parser.parse_successor())
    syntax.dictionary()


def _cond_br(syntax: Syntax) -> None:
    """Parse `%c : i1 then %a : T to ^bb else %b : T to ^bb`."""
    syntax.typed([syntax.name()])
    syntax.then("then")
    _br(syntax)
    taken = len(syntax.operands) - 1
    syntax.then("else")
    _br(syntax)
    syntax.segments(1, taken, len(syntax.operands) - 1 - taken)


def _kernel(syntax: Syntax) -> None:
    """Parse `inputs(%a : T) iter_args_init(%b : T) attributes {..} { body } : T`."""
    syntax.segments(syntax.group("inputs"), syntax.group("iter_args_init"))
    if syntax.has("attributes"):  # without this word, a brace opens the body
        syntax.dictionary()
    syntax.region()
    if syntax.has(":"):
        syntax.results += syntax.types()


def _yield(syntax: Syntax) -> None:
    """Parse `iter_args_next(%a : T) results(%b : T) {..}`, or in the older syntax `%b : T`."""
    syntax.segments(syntax.group("iter_args_next"), syntax.group("results") or syntax.typed(syntax.names()))
    syntax.dictionary()


def _counter(syntax: Syntax) -> None:
    """Parse `from %a : T to %b : T step %c : T attributes {..} -> T`, without the bounds that are folded."""
    for word in ("from", "to", "step"):
        if syntax.has(word):
            syntax.typed([syntax.name()])
    syntax.result("->")


def _task(syntax: Syntax) -> None:
    """Parse `@name dependency_read_in(..) dependency_write_in(..) value_inputs(..) [..] {..} : (T) -> (T) { body }`."""
    name = syntax.parser.parse_optional_symbol_name() or StringAttr(syntax.parser.parse_str_literal())
    syntax.attributes["task_name"] = name
    for word in ("dependency_read_in", "dependency_write_in", "value_inputs"):
        syntax.group(word)
    if syntax.has("["):
        syntax.group("original_read_memrefs")
        syntax.has(",")
        syntax.group("original_write_memrefs")
        syntax.then("]")
    syntax.then(":")
    syntax.results += syntax.parser.parse_function_type().outputs.data
    syntax.region()


def _task_yield(syntax: Syntax) -> None:
    """Parse `reads(%a : T) writes(%b : T) values(%c : T)`."""
    syntax.segments(syntax.group("reads"), syntax.group("writes"), syntax.group("values"))


def _task_counter(syntax: Syntax) -> None:
    """Parse `parent(%i : T) from %a to %b step %c attributes {..} : T`."""
    syntax.group("parent")
    for word in ("from", "to", "step"):
        syntax.then(word)
        syntax.indices([syntax.name()])
    syntax.result(":")


SYNTAX: dict[str, Rule] = {
    **by_name("neura", {conversion: f"phi_start grant_predicate sext zext alloca extract_predicate {STEERING}"}),
    **by_name("neura", {source: "reserve", _ctrl_mov: "ctrl_mov", _extreme: "fmax fmin"}),
    **by_name("neura", {_load_indexed: "load_indexed", _store_indexed: "store_indexed"}),
    **by_name("neura", {_br: "br", _cond_br: "cond_br", sink: "return_value return_void"}),
    **by_name("neura", {_kernel: "kernel", _yield: "yield", _counter: "counter"}),
    **by_name("taskflow", {_task: "task", _task_yield: "yield", _task_counter: "counter"}),
    **by_name("taskflow", {_yield: "hyperblock.yield", conversion: "channel"}),
}
