"""Emit the ops that evaluate affine maps and sets."""

from collections.abc import Sequence
from functools import reduce

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr
from xdsl.ir import Operation
from xdsl.ir.affine import AffineBinaryOpExpr, AffineConstantExpr, AffineDimExpr, AffineExpr, AffineMap, AffineSymExpr
from xdsl.ir.affine import AffineBinaryOpKind as Kind
from xdsl.ir.affine.affine_set import AffineConstraintKind

from mapper.frontend.llvm.intrinsics import extreme
from mapper.frontend.mlir.flow import Flow, Values
from mapper.frontend.mlir.operations import attributes_of, counted
from mapper.frontend.mlir.shapes import times
from mapper.ir.ops import TRUE, Const, Operand
from mapper.ir.ranges import Range, every
from mapper.support.errors import InputError


def map_of(op: Operation, key: str) -> AffineMap:
    if not isinstance(attribute := attributes_of(op).get(key), AffineMapAttr):
        raise InputError(f"{op.name} needs an affine map as its '{key}'")
    return attribute.data


def inputs_of(op: Operation, key: str) -> int:
    return map_of(op, key).num_dims + map_of(op, key).num_symbols


def applied(emit: Flow, op: Operation, key: str, operands: Sequence[Operand]) -> Values:
    """Give the results of the op's affine map for these operands."""
    form, inputs = map_of(op, key), _indices(emit, op, operands, inputs_of(op, key))
    return [_value(emit, each, inputs[: form.num_dims], inputs[form.num_dims :]) for each in form.results]


def holds(emit: Flow, op: Operation, operands: Sequence[Operand]) -> Operand:
    """Give the condition that these operands lie in the op's affine set."""
    if not isinstance(attribute := attributes_of(op).get("condition"), AffineSetAttr):
        raise InputError(f"{op.name} needs an affine set as its 'condition'")
    form = attribute.data
    inputs, tests = _indices(emit, op, operands, form.num_dims + form.num_symbols), []
    for each in form.constraints:
        excess = _value(emit, each.lhs, inputs[: form.num_dims], inputs[form.num_dims :])
        tests.append(emit("icmp_eq" if each.kind == AffineConstraintKind.eq else "icmp_sge", excess, 0))
    return reduce(lambda a, b: emit("and", a, b), tests or [TRUE])


def largest(emit: Flow, values: Sequence[Operand], test: str = "icmp_sgt") -> Operand:
    if not values:
        raise InputError("this map has no result")
    result = reduce(lambda a, b: extreme(test, emit, a, b), values)
    if (any if test == "icmp_sgt" else all)(map(emit.is_natural, values)):
        emit.naturals.add(result)
    return result


def smallest(emit: Flow, values: Sequence[Operand]) -> Operand:
    return largest(emit, values, "icmp_slt")


def _indices(emit: Flow, op: Operation, operands: Sequence[Operand], count: int) -> Sequence[Operand]:
    if any(each.type != emit.shapes.types.index for each in operands):
        raise InputError(f"{op.name} takes values of the type index")
    return counted(op, operands, count, "indices")


def _value(emit: Flow, form: AffineExpr, dimensions: Sequence[Operand], symbols: Sequence[Operand]) -> Operand:
    terms = []
    while isinstance(form, AffineBinaryOpExpr):  # a long sum is deep on its left
        terms.append(form)
        form = form.lhs
    if isinstance(form, AffineConstantExpr):
        value: Operand = emit.shapes.number(form.value)
    else:
        assert isinstance(form, AffineDimExpr | AffineSymExpr)
        value = (dimensions if isinstance(form, AffineDimExpr) else symbols)[form.position]
    for term in reversed(terms):
        value = _combined(emit, term.kind, value, _value(emit, term.rhs, dimensions, symbols))
    return value


def _combined(emit: Flow, kind: Kind, a: Operand, b: Operand) -> Operand:
    if kind == Kind.Add:
        negation = emit.source(b, "mul")
        if negation and negation.operands[1] == emit.shapes.number(-1):
            return emit("sub", a, negation.operands[0])
        result = a if b == Const(0, b.type) else emit("add", a, b)
    elif kind == Kind.Mul:
        result = times(emit, *((b, a) if isinstance(a, Const) else (a, b)))
    else:
        result = _divided(emit, kind, a, b)
    if kind == Kind.Mod and isinstance(b, Const):
        emit.ranges[result] = Range(0, b.value - 1)
    if kind == Kind.Mod or (emit.is_natural(a) and (emit.is_natural(b) or kind not in (Kind.Add, Kind.Mul))):
        emit.naturals.add(result)
    return result


def _divided(emit: Flow, kind: Kind, a: Operand, b: Operand) -> Operand:
    """Divide by a positive number. A quotient is rounded down or up, and a remainder is never negative."""
    if isinstance(b, Const) and b.signed < 1:
        raise InputError(f"an affine expression divides by positive numbers only, not by {b.signed}")
    zero, is_natural = Const(0, a.type), emit.is_natural(a)
    emit.require("icmp_slt", zero, b)
    if is_natural:
        emit.require("icmp_sle", zero, a)
    if kind == Kind.CeilDiv:
        rounding = emit("sub", b, 1)
        emit.require("icmp_sle", a, emit("sub", every(a.type).most, rounding))
        a = emit("add", a, rounding)
    if isinstance(b, Const) and b.value.bit_count() == 1:
        shift = "lshr" if is_natural else "ashr"
        return emit("and", a, b.value - 1) if kind == Kind.Mod else emit(shift, a, b.value.bit_length() - 1)
    result = emit("rem" if kind == Kind.Mod else "div", a, b)
    if is_natural:
        return result
    if kind == Kind.Mod:
        return emit("sel", emit("icmp_slt", result, 0), emit("add", result, b), result)
    return emit("sel", emit("icmp_slt", a, emit("mul", result, b)), emit("sub", result, 1), result)
