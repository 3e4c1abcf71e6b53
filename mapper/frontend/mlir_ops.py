"""From one op of Neura IR to ours: its type, its opcode, and its operands with folded constants put back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from operator import mul

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Operation

from mapper.frontend.neura_dialect import DataType
from mapper.ir.opcodes import OPCODES, TERMINATORS
from mapper.ir.ops import Arg, Const, Op, Operand, const
from mapper.ir.types import F32, F64, I64, POINTER, VOID, Type, from_float, is_float, is_integer, is_pointer
from mapper.support.errors import InputError, suggestion

_KINDS = {"icmp": "cmpType", "fcmp": "cmpType", "cast": "cast_type"}
_CASTS = {
    "i2f": "sitofp",
    "f2i": "fptosi",
    "bool2i": "extui",
    "bool_to_int": "extui",
    "extsi": "i32_to_i64",
    "trunci": "trunc",
}
_RIGID = ("add", "sub", "mul", "div", "rem", "udiv", "urem", "and", "or", "xor", "icmp", "f")


def name_of(op: Operation) -> str:
    return op.op_name.data if isinstance(op, builtin.UnregisteredOp) else op.name


def attributes_of(op: Operation) -> dict[str, Attribute]:
    return {**op.attributes, **op.properties}


def text_of(attribute: Attribute | None) -> str:
    return attribute.data if isinstance(attribute, builtin.StringAttr) else ""


def type_of(attribute: Attribute) -> Type:
    spelt = str(attribute.payload if isinstance(attribute, DataType) else attribute)
    if spelt.startswith("vector"):
        raise InputError(f"a vector ({spelt}) cannot be mapped")
    if found := re.fullmatch(r"[su]?(i[1-9][0-9]{0,2})", spelt):
        return found[1]
    if spelt.startswith("memref") and re.search("strided|affine_map", spelt):
        raise InputError(f"a memref with a layout of its own ({spelt}) cannot be mapped")
    if spelt in (F32, F64) or spelt.startswith("memref"):
        return spelt
    if known := {"index": I64, POINTER: POINTER}.get(spelt.split("<")[0]):
        return known
    if spelt == "!llvm.void":
        return VOID
    raise InputError(f"the type {spelt} cannot be mapped")


class OpReader:
    def __init__(self, parameters: Sequence[Type], address_of: Callable[[str], Const]) -> None:
        self.parameters, self.address_of = parameters, address_of

    def read(self, source: Operation, id: int, routed: list[Operand], line: int) -> Op:
        attributes = attributes_of(source)
        opcode = _opcode(name_of(source), attributes)
        if len(source.results) != OPCODES[opcode].yields:
            raise InputError(f"{name_of(source)} has {int(OPCODES[opcode].yields)} results, not {len(source.results)}")
        type = type_of(source.results[0].type) if source.results else VOID
        operands = self._unfolded(opcode, attributes, routed, type)
        _check(opcode, operands, type)
        op = Op(id, opcode, tuple(operands), type, line)
        if opcode.endswith("_indexed"):
            base, *indices = operands[opcode == "store_indexed" :]
            return replace(op, strides=_strides(base.type, len(indices)))
        return op

    def constant(self, attribute: Attribute | None, type: Type) -> Const | Arg:
        """`type` is the type that its user wants, if that is known."""
        match attribute:
            case builtin.IntegerAttr() if not is_float(type):
                own = POINTER if str(attribute.type) == "ui32" else type_of(attribute.type)
                return const(attribute.value.data, type or own)
            case builtin.FloatAttr() | builtin.IntegerAttr() if not type or is_float(type):
                type = type or type_of(attribute.type)
                return Const(from_float(attribute.value.data, type), type)
            case builtin.SymbolRefAttr():
                return self.address_of(attribute.string_value())
        found = re.fullmatch(r"%arg([0-9]{1,6})", text_of(attribute))
        if not found or int(found[1]) >= len(self.parameters):
            raise InputError(f"{attribute} is neither a number of the right type nor one of the function's arguments")
        return Arg(int(found[1]), self.parameters[int(found[1])])

    def _unfolded(
        self, opcode: str, attributes: dict[str, Attribute], routed: list[Operand], type: Type
    ) -> list[Operand]:
        folded = {}
        for key, value in attributes.items():
            if found := re.fullmatch(r"(?:(lhs_|constant_|)|(rhs_)|operand_([0-9]{1,2})_)value", key):
                folded[int(found[3] or bool(found[2]))] = value
        operands = list(routed)
        rigid = routed[0].type if routed and opcode.startswith(_RIGID) else VOID
        for position, value in sorted(folded.items()):
            operands.insert(
                position, self.constant(value, type if opcode in ("constant", "grant_once", "grant_always") else rigid)
            )
        return operands


def _opcode(name: str, attributes: dict[str, Attribute]) -> str:
    short = name.removeprefix("neura.")
    if short == name:
        raise InputError(f"'{name}' is not a Neura op; lower it to the neura dialect, or give the C or LLVM IR")
    if short in _KINDS:
        kind = text_of(attributes.get(_KINDS[short]))
        short = "cast" if kind == "indexCast" else f"{short}_{_CASTS.get(kind, kind)}"
    if short.startswith("v"):
        raise InputError(f"a vector op ({name}) cannot be mapped")
    if text_of(attributes.get("nan_semantic")).endswith("imum"):
        raise InputError(f"{name} is supported as maxnum and minnum only")
    if short not in OPCODES or short in TERMINATORS:
        raise InputError(f"the op 'neura.{short}' is not supported{suggestion(short, OPCODES)}")
    return short


def _check(opcode: str, operands: list[Operand], type: Type) -> None:
    arity = OPCODES[opcode].arity
    least = 2 if opcode == "store_indexed" else 1
    if len(operands) < least if arity is None else len(operands) != arity:
        raise InputError(f"{opcode} takes {arity or f'at least {least}'} operands, but has {len(operands)}")
    types = [operand.type for operand in operands]
    if VOID in types or (OPCODES[opcode].yields and not type):
        raise InputError(f"{opcode} cannot have a void operand or result")
    floats_in = opcode.startswith(("f", "cast_fpto", "cast_extf", "cast_truncf"))
    floats_out = (opcode.startswith("f") and "cmp" not in opcode) or opcode.endswith(("tofp", "extf", "truncf"))
    if (floats_in and not all(map(is_float, types))) or (floats_out and not is_float(type)):
        raise InputError(f"{opcode} cannot take ({', '.join(types)}) to {type}")
    if opcode.startswith(_RIGID) and len(set(types)) > 1 and all(is_integer(t) or is_float(t) for t in types):
        raise InputError(f"the operands of {opcode} differ in type: {', '.join(types)}")


def _strides(base: Type, indices: int) -> tuple[int, ...]:
    """From a memref's shape, if it gives every dimension but the first."""
    sizes = re.findall(r"([0-9]+|\?)x", base)[1:] if is_pointer(base) else []
    if indices < 2 or len(sizes) != indices - 1 or "?" in sizes:
        return ()
    return tuple(accumulate(map(int, reversed(sizes)), mul, initial=1))[::-1]
