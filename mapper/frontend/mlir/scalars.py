"""The handlers of ops on numbers: those of arith and math, Neura's own, and calls."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects import builtin
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from mapper.frontend.llvm.mathematics import MATHEMATICS
from mapper.frontend.mlir import arithmetic
from mapper.frontend.mlir.flow import Flow, Values
from mapper.frontend.mlir.neura_ops import added
from mapper.frontend.mlir.neura_syntax import DataType
from mapper.frontend.mlir.operations import attributes_of, counted, integer_of, only_result, text_of
from mapper.frontend.mlir.reader import Handler, Reader
from mapper.frontend.mlir.shapes import address
from mapper.frontend.mlir.types import Types, layout_of
from mapper.ir.opcodes import CALL, is_opcode
from mapper.ir.ops import TRUE, Const, Op, Operand
from mapper.ir.printer import OWN_WORDS
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, I1, is_float, is_integer
from mapper.support.errors import InputError

_CONSTANTS = ("arith.constant", "llvm.mlir.constant")
_COMPARISONS = ("arith.cmpi", "arith.cmpf", "llvm.icmp", "llvm.fcmp")
_SELECTS = ("arith.select", "llvm.select")
_UNDEFINED = ("llvm.mlir.undef", "llvm.mlir.poison", "llvm.mlir.zero", "ub.poison")
SCALARS = frozenset(
    {*arithmetic.OPERATIONS, *arithmetic.CASTS, *_CONSTANTS, *_COMPARISONS, *_SELECTS, *_UNDEFINED, "math.fpowi"}
)
# The names of the ops that belong in the dataflow form begin with these.
DATAFLOW_ONLY = tuple(f"neura.{x}" for x in ("phi", "grant_", "return_", "reserve", "ctrl_mov", "extract_predicate"))


def scalar(emit: Builder, types: Types, op: Operation, operands: Sequence[Operand]) -> Operand:
    """Emit one of the `SCALARS`, and give its value."""
    type = types.of(only_result(op).type)
    if layout_of(op.results[0].type):
        raise InputError(f"{op.name} on a whole array cannot be mapped; bufferize the module and lower it to loops")
    if integer_of(op, "roundingmode"):
        raise InputError(f"{op.name} can be mapped only if it rounds to the nearest even")
    if op.name in arithmetic.OPERATIONS:
        return arithmetic.operation(emit, op.name, operands, type)
    if op.name in arithmetic.CASTS:
        return arithmetic.cast(emit, op.name, counted(op, operands, 1)[0], type)
    if op.name in _COMPARISONS:
        predicate = text_of(op, "predicate").lstrip("_") or integer_of(op, "predicate")
        return arithmetic.comparison(emit, op.name, predicate, *counted(op, operands, 2))
    if op.name in _SELECTS:
        if [each.type for each in operands] != [I1, type, type]:
            raise arithmetic.mismatch(op.name, operands, type)
        return emit("sel", *operands)
    if op.name in _CONSTANTS:
        value = attributes_of(op).get("value")
        if not isinstance(value, builtin.IntegerAttr | builtin.FloatAttr) or not (is_integer(type) or is_float(type)):
            raise InputError(f"{value} is not a number of the type {type}")
        return arithmetic.number(value.value.data, type)
    return Const(0, type) if op.name in _UNDEFINED else arithmetic.float_power(emit, *counted(op, operands, 2))


def with_strides(emit: Flow, op: Op) -> Op:
    """Give an indexed access the strides of its base's shape, where the base's type does not tell them."""
    first = 1 if op.opcode == "store_indexed" else 0  # the position of the base
    shape = emit.shapes.known.get(op.operands[first]) if op.opcode.endswith("_indexed") and not op.strides else None
    if shape is None or len(shape.strides) != len(op.operands) - first - 1 or shape.strides == (emit.shapes.number(1),):
        return op
    place = address(emit, op.operands[first], op.operands[first + 1 :], shape.strides, 0)
    return replace(op, opcode=op.opcode.removesuffix("_indexed")).reading((*op.operands[:first], place))


def _scalar(reader: Reader, op: Operation) -> Values:
    operands, type = reader.operands(op), only_result(op).type
    if layout_of(type) and op.name == "arith.constant":
        value = attributes_of(op).get("value", builtin.NoneAttr())
        array = reader.statics.array(f"the constant of line {reader.emit.line}", type, value)
        return [reader.shapes.given(reader.emit, array, type, "")]
    if layout_of(type) and op.name == "arith.select":
        condition, taken, otherwise = counted(op, operands, 3)
        return reader.emit.choose(condition, [type], lambda: [taken], [otherwise])
    return [scalar(reader.emit, reader.types, op, operands)]


def _address_of(reader: Reader, op: Operation) -> Values:
    return [reader.statics.address_of(text_of(op, "global_name"))]


def _neura(reader: Reader, source: Operation) -> Values:
    operands = reader.operands(source)
    if source.name == "neura.data_mov":
        return list(counted(source, operands, len(source.results)))
    for operand in operands:
        reader.shapes.refuse_gaps(operand)
    is_predicated = any(isinstance(value.type, DataType) for value in source.results)
    is_copy = source.name == "neura.constant" or (is_predicated and source.name.endswith(("_once", "_always")))
    if source.name.startswith(DATAFLOW_ONLY) and not is_copy:
        name = source.name.removeprefix("neura.")
        raise InputError(f"{name} belongs in the dataflow form, which has one block and values of the type !neura.data")
    op = reader.ops.read(source, reader.emit.fresh_id(), operands, reader.emit.line)
    if not is_copy and op.operands:
        op = with_strides(reader.emit, reader.ops.with_global_shape(op, op.operands[0]))
    value = op.operands[0] if is_copy else added(reader.emit, source, op)
    return [value] if source.results else []


def _call(reader: Reader, op: Operation) -> Values:
    """Inline a function of the module. Any other is one of <math.h>, or an op of the array's own."""
    name, operands = text_of(op, "callee"), reader.operands(op)
    if function := reader.module.functions.get(name):
        return _inlined(reader, function, operands)
    takes_numbers = bool(operands) and not any(layout_of(x.type) for x in op.operands)
    if len(op.results) != 1 or not takes_numbers or not is_opcode(CALL + name):
        raise InputError(f"the function @{name} has no body here, so the call cannot be mapped")
    type = reader.types.of(op.results[0].type)
    known = MATHEMATICS.get(name.removesuffix("f") if type == F32 else name) if is_float(type) else None
    if known and len(operands) == known[0] and all(each.type == type for each in operands):
        return [known[1](reader.emit, *operands)]
    if name == "abs" and len(operands) == 1:
        return [arithmetic.operation(reader.emit, "math.absi", operands, type)]
    return [reader.emit.add(Op(reader.emit.fresh_id(), CALL + name, tuple(operands), type, reader.emit.line))]


def _inlined(reader: Reader, function: FuncOp, operands: Values) -> Values:
    name = function.sym_name.data
    if name in reader.calls:
        raise InputError(f"@{name} calls itself, and recursion cannot be mapped")
    if OWN_WORDS in attributes_of(function):
        raise InputError(f"@{name} has {OWN_WORDS}, so it can be mapped only by itself")
    reader.module.refuse_twin(function)
    outer, reader.values = reader.values, {}
    reader.calls.append(name)
    with reader.naming({f"%arg{n}": value for n, value in enumerate(operands)}):
        results = reader.region(function.body, operands)
    reader.calls.pop()
    reader.values = outer
    return results


def _extended(reader: Reader, op: Operation) -> Values:
    return list(arithmetic.extended(reader.emit, op.name, *counted(op, reader.operands(op), 2)))


def _assert(reader: Reader, op: Operation) -> None:
    (condition,) = counted(op, reader.operands(op), 1)
    if condition.type != I1:
        raise InputError(f"a condition is an i1, not {condition.type}")
    if condition != TRUE:
        reader.assertions.add(reader.emit.line)
        reader.emit("assert", condition)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(SCALARS, _scalar),
    **dict.fromkeys(arithmetic.EXTENDED, _extended),
    "llvm.mlir.addressof": _address_of,
    "neura": _neura,
    "func.call": _call,
    "cf.assert": _assert,
}
