"""What an op of Neura IR means on its types, and the types on which it means nothing."""

from collections.abc import Sequence

from mapper.ir.opcodes import LIBRARY, OPCODES, callee
from mapper.ir.ops import Operand
from mapper.ir.types import VOID, Type, bits, is_float, is_integer
from mapper.support.errors import InputError

_ON_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "mul_add": "fmul_fadd"}
_ON_UNSIGNED = {"div": "udiv", "rem": "urem"}
_ALIKE = ("add", "sub", "mul", "div", "rem", "udiv", "urem", "and", "or", "xor", "icmp", "f", *LIBRARY)
_MOVES = ("constant", "mov", "phi", "grant_", "return_", "sel", "load", "store", "memset", "cast_bitcast")


def typed_opcode(opcode: str, operands: Sequence[Operand], type: Type, is_unsigned: bool) -> str:
    """Neura's arithmetic takes any type, where each opcode here has one kind."""
    if is_float(type):
        return _ON_FLOATS.get(opcode, opcode)
    if opcode == "cast" and operands and bits(operands[0].type) < bits(type):
        return "cast_int_to_index"  # an index cast extends the sign
    return _ON_UNSIGNED.get(opcode, opcode) if is_unsigned else opcode


def check_types(opcode: str, operands: Sequence[Operand], type: Type) -> None:
    arity = OPCODES[opcode].arity
    least = 2 if opcode == "store_indexed" else 1
    if len(operands) < least if arity is None else len(operands) != arity:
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


def _floats(opcode: str, types: list[Type], type: Type) -> list[bool]:
    """For each operand and then the result, whether it must be a float."""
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
    """The operands whose value an op passes on or stores, and does not look at."""
    if opcode.startswith(("load", "memset")):
        return range(0)
    return range(opcode == "sel", operands if opcode.startswith(("phi", "sel")) else 1)


def _resizes(opcode: str, types: list[Type], type: Type) -> bool:
    """Whether arithmetic gives a wider result than it takes, which leaves open how the operands are extended."""
    if not opcode.startswith(_ALIKE) or "cmp" in opcode:
        return False
    return type != types[0] if is_float(type) else is_integer(types[0]) and bits(types[0]) < bits(type)
