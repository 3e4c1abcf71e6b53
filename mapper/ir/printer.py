"""The branching form and the dataflow graph as Neura IR.

Neura IR cannot spell all of a kernel, so mapper adds three things and reads them back: the attribute `own_words` of a
function, the type `!mapper.byte_ptr`, and the attributes `size` and `align` of an access through such a pointer.
The ops of `marks.py` are left out.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from mapper.ir.cfg import Block, Function
from mapper.ir.graph import Graph
from mapper.ir.marks import unmarked
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Arg, Const, Image, Op, Operand, Ref
from mapper.ir.types import BYTE_POINTER, I1, I32, Type, bits, is_float, is_integer, is_pointer, to_float

Named = tuple[str, str]  # a value's name and its type, as printed

OWN_WORDS = "own_words"
PRINTED_BYTE_POINTER = "!mapper.byte_ptr"  # older Neura IR has `!llvm.ptr<i8>`, and there it counts words


def _spelt(type: Type) -> str:
    return PRINTED_BYTE_POINTER if type == BYTE_POINTER else type


def literal(value: Const | Arg) -> str:
    if isinstance(value, Arg):
        return f'"%arg{value.index}"'
    if value.type == I1:
        return "true" if value.value else "false"
    if is_float(value.type):
        number = to_float(value.value, value.type)
        text = f"{number:.{8 if bits(value.type) == 32 else 16}e}" if math.isfinite(number) else f"0x{value.value:X}"
        return f"{text} : {value.type}"
    return f"{value.value} : ui32" if is_pointer(value.type) else f"{value.signed} : {value.type}"


def statement(op: Op, result: Named, inputs: Sequence[Named], attributes: Sequence[str] = ()) -> str:
    """Print one op. `inputs` are its routed operands, and its folded constants become attributes."""
    if op.opcode == "counter":
        return _counter(op, result, inputs, attributes)
    name, properties = _name_and_properties(op)
    extra = [*attributes, *_folded(op, properties)]
    if op.strides:
        extra.append(f"strides = array<i64: {', '.join(map(str, op.strides))}>")
    if op.size:
        extra += [f"size = {op.size} : i32", f"align = {op.align} : i32"]
    dictionary = f" {{{', '.join(sorted(extra))}}}" if extra else ""
    names, types = (", ".join(column) for column in zip(*inputs, strict=True)) if inputs else ("", "")
    head = f"{result[0]} = " if OPCODES[op.opcode].yields else ""
    all_routed = len(inputs) == len(op.operands)
    match op.opcode:
        case "phi_start" | "grant_predicate" | "sext" | "zext" | "alloca" | "extract_predicate" if all_routed:
            return f"{head}neura.{name} {names}{dictionary} : {types} -> {result[1]}"
        case "return_value" | "return_void":
            return f"neura.{name} {names} : {types}{dictionary}"
        case "fmax" | "fmin" if isinstance(op.operands[0], Ref):
            second = f", {inputs[1][0]} : {inputs[1][1]}" if len(inputs) > 1 else ""
            call = f'neura.{name}<"{name[1:]}num">({inputs[0][0]}{second})'
            return f"{head}{call}{dictionary} : {inputs[0][1]} -> {result[1]}"
        case "load_indexed" | "store_indexed" if text := _indexed(op, result, list(inputs), dictionary):
            return head + text
    inherent = f" <{{{', '.join(properties)}}}>" if properties else ""
    return f'{head}"neura.{name}"({names}){inherent}{dictionary} : ({types}) -> {result[1] if head else "()"}'


def _counter(op: Op, result: Named, inputs: Sequence[Named], attributes: Sequence[str]) -> str:
    """Print a counter, which names the bounds of its own level only."""
    level = op.operands[0].value if isinstance(op.operands[0], Const) else 0
    outer_kind = "relay" if level else "root"
    kind = "leaf" if len(op.operands) == 3 * level + 4 else outer_kind
    routed = dict(zip(op.refs, inputs, strict=True))
    text, extra = "", [*attributes, f"counter_id = {level} : i32", f'counter_type = "{kind}"']
    words = {"from": "lower_bound", "to": "upper_bound", "step": "step"}
    for (word, key), bound in zip(words.items(), op.operands[3 * level + 1 :], strict=False):
        if isinstance(bound, Ref):
            text += f" {word} {' : '.join(routed[bound])}"
        else:
            extra.append(f"{key}_value = {literal(bound)}")
    return f"{result[0]} = neura.counter{text} attributes {{{', '.join(sorted(extra))}}} -> {result[1]}"


def _name_and_properties(op: Op) -> tuple[str, list[str]]:
    family, _, kind = op.opcode.partition("_")
    if family in ("icmp", "fcmp"):
        return family, [f'cmpType = "{kind}"']
    if family == "call":
        return family, [f'callee = "{kind}"']
    if family == "cast":
        return family, [f'cast_type = "{kind}"']
    if op.opcode == "gep":
        has_base = int(isinstance(op.operands[0], Ref))
        return "gep", [f"operandSegmentSizes = array<i32: {has_base}, {len(op.refs) - has_base}>"]
    return op.opcode, ["is_volatile = false"] if op.opcode == "memset" else []


def _folded(op: Op, properties: list[str]) -> Iterator[str]:
    """Give an attribute for each folded constant. The value of a constant op is added to `properties` instead."""
    has_rhs = op.opcode == "store_indexed" or (len(op.operands) == 2 and op.opcode not in ("gep", "load_indexed"))
    for position, operand in enumerate(op.operands):
        if isinstance(operand, Ref):
            continue
        if op.opcode in ("constant", "grant_once", "grant_always"):
            properties.append(f"{'value' if op.opcode == 'constant' else 'constant_value'} = {literal(operand)}")
        elif position == 0:
            yield f"lhs_value = {literal(operand)}"
        elif position == 1 and has_rhs:
            yield f"rhs_value = {literal(operand)}"
        else:
            yield f"operand_{position}_value = {literal(operand)}"


def _indexed(op: Op, result: Named, inputs: list[Named], dictionary: str) -> str | None:
    """Print an indexed access in Neura's own syntax, if that has a place for every operand."""
    stores = op.opcode == "store_indexed"
    base_position = 1 if stores else 0
    if not all(isinstance(x, Ref) for n, x in enumerate(op.operands) if n != base_position):
        return None
    value = inputs.pop(0) if stores else result
    base = inputs.pop(0) if isinstance(op.operands[base_position], Ref) else ("", "")
    indices = f"{', '.join(name for name, _ in inputs)} : {', '.join(type for _, type in inputs)}" if inputs else ""
    stored = f"{value[0]} to " if stores else ""
    return f"neura.{op.opcode} {stored}{base[0]}[{indices}] {base[1]}{dictionary} : {value[1]}"


def predicated(type: Type) -> str:
    return f"!neura.data<{_spelt(type)}, i1>"


def _parameters(code: Function | Graph) -> list[Type]:
    """Give the arguments' types as the ops read them. A target with only words reads a narrow integer as a word."""
    read: dict[int, set[Type]] = defaultdict(set)
    for op in code.ops:
        for operand in op.operands:
            if isinstance(operand, Arg):
                read[operand.index].add(operand.type)
    declared = list(code.signature.parameters)
    if max(read, default=-1) >= len(declared):  # it reads the second word of an argument; see `symbols.py`
        declared += [I32] * len(declared)
    return [I32 if is_integer(type) and read[index] == {I32} else type for index, type in enumerate(declared)]


def module(code: Function | Graph, attributes: Sequence[str], body: Sequence[str]) -> str:
    signature = code.signature
    name = signature.name if re.fullmatch(r"[A-Za-z_][\w$.]*", signature.name, re.ASCII) else json.dumps(signature.name)
    parameters = ", ".join(f"%arg{index}: {_spelt(type)}" for index, type in enumerate(_parameters(code)))
    result = f" -> {_spelt(signature.result)}" if signature.result else ""
    listed = ", ".join(['accelerator = "neura"', *attributes, *_own_words(signature.image)])
    lines = [f"  {line}" if line.startswith("^") else f"    {line}" for line in body]
    return "\n".join(
        ["module {", f"  func.func @{name}({parameters}){result} attributes {{{listed}}} {{", *lines, "  }", "}", ""]
    )


def _own_words(image: Image) -> list[str]:
    """Give the attribute that holds the kernel's tables and arrays, without the zeros at their end."""
    if not image.words:
        return []
    end = max((n for n, word in enumerate(image.words, 1) if word), default=0)
    values = " ".join(map(str, image.words[:end]))
    return [f'{OWN_WORDS} = {{base = {image.base} : i64, count = {len(image.words)} : i64, values = "{values}"}}']


def order_attributes(graph: Graph) -> dict[int, list[str]]:
    """Neura IR cannot spell an ordering, so each is listed on the later op as `ordered_after`."""
    awaited: dict[int, list[str]] = {op.id: [] for op in graph.ops}
    for order in graph.orders:
        awaited[order.after].append(f"{{dfg_id = {order.before} : i32, distance = {order.distance} : i32}}")
    return {id: [f"ordered_after = [{', '.join(listed)}]"] if listed else [] for id, listed in awaited.items()}


def print_graph(graph: Graph) -> str:
    graph = unmarked(graph)
    lines: list[str] = []
    back_edges: list[str] = []
    orders = order_attributes(graph)
    for op in graph.ops:
        inputs = []
        for ref in op.refs:
            name, type = f"%{ref.id}", predicated(ref.type)
            for _ in range(ref.distance):
                name, source = f"%r{len(back_edges)}", name
                lines.append(f"{name} = neura.reserve : {type}")
                back_edges.append(f"neura.ctrl_mov {source} -> {name} : {type} {type}")
            inputs.append((name, type))
        attributes = [f"dfg_id = {op.id} : i32", *orders[op.id]] if graph.orders else []
        lines.append(statement(op, (f"%{op.id}", predicated(op.type)), inputs, attributes))
    return module(graph, ['dataflow_mode = "predicate"'], [*lines, *back_edges, "neura.yield"])


def print_function(function: Function) -> str:
    function = unmarked(function)
    lines: list[str] = []

    def named(operand: Operand) -> Named:
        if isinstance(operand, Ref):
            return f"%{operand.id}", _spelt(operand.type)
        constant = f"%c{len(lines)}", _spelt(operand.type)
        lines.append(statement(Op(0, "constant", (operand,), operand.type), constant, []))
        return constant

    def printed(op: Op) -> str:
        if op.opcode == "assert":
            return f'cf.assert {named(op.operands[0])[0]}, "line {op.line}"'
        if op.opcode == "constant":
            return statement(op, named(op.ref), [named(ref) for ref in op.refs])
        # A folded number would lose that it is an address in bytes, so it gets an op of its own.
        is_routed = [isinstance(x, Ref) or (isinstance(x, Const) and x.type == BYTE_POINTER) for x in op.operands]
        pairs = list(zip(op.operands, is_routed, strict=True))
        shown = op.reading(Ref(0, x.type) if routed else x for x, routed in pairs)
        return statement(shown, named(op.ref), [named(x) for x, routed in pairs if routed])

    for block in function.blocks:
        if block.predecessors:
            parameters = ", ".join(": ".join(named(phi.ref)) for phi in block.phis)
            lines.append(f"^bb{block.label}({parameters}):" if parameters else f"^bb{block.label}:")
        for op in block.body:
            lines.append(printed(op))
        lines.append(_terminator(function, block, named))
    return module(function, [], lines)


def _terminator(function: Function, block: Block, named: Callable[[Operand], Named]) -> str:
    def jump(label: int) -> str:
        successor = function.by_label[label]
        passed = [named(phi.operands[successor.predecessors.index(block.label)]) for phi in successor.phis]
        listed = f"{', '.join(name for name, _ in passed)} : {', '.join(type for _, type in passed)} " if passed else ""
        return f"{listed}to ^bb{label}"

    operands = [named(operand) for operand in block.terminator.operands]
    match [jump(label) for label in block.successors]:
        case [only]:
            return f"neura.br {only}"
        case [taken, otherwise]:
            return f"neura.cond_br {operands[0][0]} : i1 then {taken} else {otherwise}"
    return f'"neura.return"({"".join(n for n, _ in operands)}) : ({"".join(t for _, t in operands)}) -> ()'
