"""Parse the ops of Neura and Taskflow. `{..}` stands for attributes, and `T` for a type."""

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition

from mapper.frontend.mlir.syntax import Syntax, by_name, conversion, sink, source

STEERING = "true_steer false_steer carry invariant merge"


@irdl_attr_definition
class DataType(ParametrizedAttribute, TypeAttribute):
    name = "neura.data"
    payload: Attribute
    predicate: Attribute


NEURA = Dialect("neura", [], [DataType])


def _ctrl_mov(s: Syntax) -> None:
    """Parse `%value -> %reserve {..} : T T`."""
    names = [s.name()]
    s.then("->")
    names.append(s.name())
    s.then(":")
    s.resolve(names, [s.type(), s.type()])


def _extreme(s: Syntax) -> None:
    """Parse `<"maxnum">(%a, %b : T) {..} : T -> T`, without %b if it is folded."""
    with s.parser.in_angle_brackets():
        s.attributes["nan_semantic"] = StringAttr(s.parser.parse_str_literal())
    s.then("(")
    first, *second = s.names() or s.parser.raise_error("Expected an operand")
    s.typed(second)
    s.then(")", ":")
    s.operands.insert(0, s.parser.resolve_operand(first, s.type()))
    s.result("->")


def _element(s: Syntax) -> bool:
    base = s.parser.parse_optional_unresolved_operand()
    s.then("[")
    s.typed(s.names())
    s.has(":")  # all that is left of the list without indices
    s.then("]")
    if base:
        s.operands.insert(0, s.parser.resolve_operand(base, s.type()))
    return base is not None


def _load_indexed(s: Syntax) -> None:
    """Parse `%base[%i, %j : T, T] T {..} : T`, without the base and its type if it is folded."""
    _element(s)
    s.result(":")


def _store_indexed(s: Syntax) -> None:
    """Parse `%value to %base[%i : T] T {..} : T`."""
    value = s.parser.parse_optional_unresolved_operand()
    s.then("to")
    has_base = _element(s)
    s.then(":")
    type = s.type()
    # With its value folded, Neura prints what is left one place too early.
    if value and ("lhs_value" not in s.attributes or (not has_base and "rhs_value" not in s.attributes)):
        s.operands.insert(0, s.parser.resolve_operand(value, type))


def _br(s: Syntax) -> None:
    """Parse `%a, %b : T, T to ^bb`."""
    s.typed(s.names())
    s.then("to")
    s.successors.append(s.parser.parse_successor())
    s.dictionary()


def _cond_br(s: Syntax) -> None:
    """Parse `%c : i1 then %a : T to ^bb else %b : T to ^bb`."""
    s.typed([s.name()])
    s.then("then")
    _br(s)
    taken = len(s.operands) - 1
    s.then("else")
    _br(s)
    s.segments(1, taken, len(s.operands) - 1 - taken)


def _kernel(s: Syntax) -> None:
    """Parse `inputs(%a : T) iter_args_init(%b : T) attributes {..} { body } : T`."""
    s.segments(s.group("inputs"), s.group("iter_args_init"))
    if s.has("attributes"):
        s.dictionary()
    s.region()
    if s.has(":"):
        s.results += s.types()


def _yield(s: Syntax) -> None:
    """Parse `iter_args_next(%a : T) results(%b : T) {..}`, or in the older syntax `%b : T`."""
    s.segments(s.group("iter_args_next"), s.group("results") or s.typed(s.names()))
    s.dictionary()


def _counter(s: Syntax) -> None:
    """Parse `from %a : T to %b : T step %c : T attributes {..} -> T`, without the bounds that are folded."""
    for word in ("from", "to", "step"):
        if s.has(word):
            s.typed([s.name()])
    s.result("->")


def _task(s: Syntax) -> None:
    """Parse `@name dependency_read_in(..) dependency_write_in(..) value_inputs(..) [..] {..} : (T) -> (T) { body }`."""
    name = s.parser.parse_optional_symbol_name() or StringAttr(s.parser.parse_str_literal())
    s.attributes["task_name"] = name
    for word in ("dependency_read_in", "dependency_write_in", "value_inputs"):
        s.group(word)
    if s.has("["):
        s.group("original_read_memrefs")
        s.has(",")
        s.group("original_write_memrefs")
        s.then("]")
    s.then(":")
    s.results += s.parser.parse_function_type().outputs.data
    s.region()


def _task_yield(s: Syntax) -> None:
    """Parse `reads(%a : T) writes(%b : T) values(%c : T)`."""
    s.segments(s.group("reads"), s.group("writes"), s.group("values"))


def _task_counter(s: Syntax) -> None:
    """Parse `parent(%i : T) from %a to %b step %c attributes {..} : T`."""
    s.group("parent")
    for word in ("from", "to", "step"):
        s.then(word)
        s.indices([s.name()])
    s.result(":")


SYNTAX = {
    **by_name("neura", {conversion: f"phi_start grant_predicate sext zext alloca extract_predicate {STEERING}"}),
    **by_name("neura", {source: "reserve", _ctrl_mov: "ctrl_mov", _extreme: "fmax fmin"}),
    **by_name("neura", {_load_indexed: "load_indexed", _store_indexed: "store_indexed"}),
    **by_name("neura", {_br: "br", _cond_br: "cond_br", sink: "return_value return_void"}),
    **by_name("neura", {_kernel: "kernel", _yield: "yield", _counter: "counter"}),
    **by_name("taskflow", {_task: "task", _task_yield: "yield", _task_counter: "counter"}),
    **by_name("taskflow", {_yield: "hyperblock.yield", conversion: "channel"}),
}
