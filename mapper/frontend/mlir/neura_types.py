"""What an op of Neura IR means on its types, and the types on which it means nothing."""

import re
from collections.abc import Sequence

from mapper.ir.opcodes import LIBRARY, OPCODES, callee
from mapper.ir.ops import Operand
from mapper.ir.types import VOID, Type, bits, is_float, is_integer
from mapper.support.errors import InputError

_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "mul_add": "fmul_fadd"}
_FROM_UNSIGNED = {
    "div": "udiv",
    "rem": "urem",
    "cast_sitofp": "cast_uitofp",
    "cast_int_to_index": "cast_extui",
    "cast_i32_to_i64": "cast_extui",
}
_TO_UNSIGNED = {"div": "udiv", "rem": "urem", "cast_fptosi": "cast_fptoui"}
_SHIFTS = ("shl", "lshr", "ashr")
_ALIKE = ("add", "sub", "mul", "div", "rem", "udiv", "urem", "and", "or", "xor", "icmp", "f", *LIBRARY)
_COPIES = ("constant", "mov", "phi", "grant_", "sel")
_MOVES = (*_COPIES, "return_", "load", "store", "memset", "cast_bitcast")


def is_unsigned(type: object) -> bool:
    return bool(re.match(r"(!neura\.data<)?ui[0-9]", str(type)))


def typed_opcode(opcode: str, operands: Sequence[Operand], type: Type, from_unsigned: bool, to_unsigned: bool) -> str:
    """Choose the opcode for these types. Neura's arithmetic takes any type, but each of mapper's ops takes one kind."""
    if is_float(type):
        opcode = _ON_FLOATS.get(opcode, opcode)
    if opcode == "cast" and operands and bits(operands[0].type) < bits(type):
        opcode = "cast_int_to_index"  # an index cast extends the sign
    opcode = _FROM_UNSIGNED.get(opcode, opcode) if from_unsigned else opcode
    return _TO_UNSIGNED.get(opcode, opcode) if to_unsigned else opcode


def wanted_type(opcode: str, position: int, types: Sequence[Type], result: Type) -> Type:
    """Give the type that a folded number takes, or void if it keeps its own. In `types`, such numbers are void."""
    if opcode in ("constant", "grant_once", "grant_always"):
        return result
    if opcode.startswith(_ALIKE):
        return next(filter(None, types), result if is_float(result) else VOID)
    if opcode.startswith("store"):
        return VOID if position else _element(opcode, types)
    is_passed_on = opcode.startswith(_COPIES) and position in _moved(opcode, len(types))
    is_shifted = opcode in _SHIFTS and not position
    return result if (is_passed_on or is_shifted) and (is_integer(result) or is_float(result)) else VOID


def check_types(opcode: str, operands: Sequence[Operand], type: Type) -> None:
    arity = OPCODES[opcode].arity
    least = 2 if opcode == "store_indexed" else 1
    if (len(operands) < least) if arity is None else (len(operands) != arity):
        raise InputError(f"{opcode} takes {arity or f'at least {least}'} operands, but has {len(operands)}")
    types = [operand.type for operand in operands]
    if VOID in types or (OPCODES[opcode].yields and not type):
        raise InputError(f"{opcode} cannot have a void operand or result")
    if callee(opcode):
        return
    if opcode.startswith(_ALIKE) and len(set(types)) > 1 and all(is_integer(t) or is_float(t) for t in types):
        raise InputError(f"the operands of {opcode} differ in type: {', '.join(types)}")
    if [*map(is_float, types), is_float(type)] != _floats(opcode, types, type) or _resizes(opcode, types, type):
        raise InputError(f"{opcode} cannot take ({', '.join(types)}) to {type or '()'}")
    element, value = _element(opcode, types), (type or types[0]) if types else VOID
    if element and element != value and (is_float(element) or is_float(value)):
        raise InputError(f"{opcode} takes an element of a memref of {element} for {value}")


def _element(opcode: str, types: Sequence[Type]) -> Type:
    """Give the element type of the memref of a load or a store, if that is known."""
    if not opcode.startswith(("load", "store")):
        return VOID
    bases = types[1:] if opcode.startswith("store") else types
    found = re.match(r"memref<(?:[0-9?*]+x)*[su]?(i[1-9][0-9]{0,2}|f32|f64)[,>]", bases[0]) if bases else None
    return found[1] if found else VOID


def _floats(opcode: str, types: list[Type], type: Type) -> list[bool]:
    """Say for each operand, and then for the result, whether it must be a float."""
    if opcode in LIBRARY:
        return [True] * (len(types) + 1)
    if not opcode.startswith(_MOVES):
        takes = opcode.startswith(("f", "cast_fpto", "cast_extf", "cast_truncf"))
        gives = (opcode.startswith("f") and "cmp" not in opcode) or opcode.endswith(("tofp", "extf", "truncf"))
        return [takes] * len(types) + [gives]
    if opcode == "cast_bitcast" or opcode.startswith("return"):
        return [is_float(types[0]), is_float(type)]
    moved = _moved(opcode, len(types))
    return [n in moved and is_float(type or types[n]) for n in range(len(types))] + [is_float(type)]


def _moved(opcode: str, operands: int) -> range:
    """Give the operands whose value an op passes on or stores, and does not look at."""
    if opcode.startswith(("load", "memset")):
        return range(0)
    return range(1 if opcode == "sel" else 0, operands if opcode.startswith(("phi", "sel")) else 1)


def _resizes(opcode: str, types: list[Type], type: Type) -> bool:
    """Say whether a float changes its width, or arithmetic widens an integer without saying how it is extended."""
    if opcode.startswith(_COPIES):
        return is_float(type) and any(types[n] != type for n in _moved(opcode, len(types)))
    if not opcode.startswith(_ALIKE) or "cmp" in opcode:
        return False
    return type != types[0] if is_float(type) else is_integer(types[0]) and bits(types[0]) < bits(type)
