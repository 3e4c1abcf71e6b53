"""Every integer becomes one 32-bit word, or is refused. Truth values stay as they are.

A narrow integer's upper bits may hold anything, and are set right only for an op that looks at them.
"""

from dataclasses import replace

from mapper.ir.opcodes import OPCODES, address_terms, is_access
from mapper.ir.ops import Arg, Const, Op, Operand, const
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import F64, I1, I32, Type, bits, is_float, is_integer
from mapper.machine.targets.wide import Fits, Ranges, is_wide
from mapper.support.errors import InputError

_SIGNED = ("div", "rem", "ashr", "sext", "cast_sitofp", "cast_i32_to_i64", "cast_int_to_index")
_UNSIGNED = ("udiv", "urem", "lshr", "zext", "cast_uitofp", "cast_extui", "not", "store", "return", "return_value")
_UNSIGNED_TWIN = {"div": "udiv", "rem": "urem", "ashr": "lshr", "cast_sitofp": "cast_uitofp"}


def narrow(code: Code) -> Code:
    originals = code.by_id
    ranges = Ranges(originals)
    return code.rewritten(lambda op, emit: _Narrower(originals[op.id], emit, ranges).narrowed(op))


def _word(type: Type) -> Type:
    return I32 if is_integer(type) and type != I1 else type


class _Narrower:
    def __init__(self, original: Op, emit: Builder, ranges: Ranges) -> None:
        self.original, self.emit, self.ranges = original, emit, ranges
        self.types = [operand.type for operand in original.operands]

    def narrowed(self, op: Op) -> Op | Operand:
        if F64 in (op.type, *self.types):
            raise self._refusal("a double; use float, and write constants as 1.0f")
        op = replace(op, type=_word(op.type)).reading(map(self._as_word, op.operands))
        if op.opcode.startswith("icmp_s") and (mixed := self._mixed_comparison(op)):
            return mixed
        if any(map(is_wide, self.types)) or is_wide(self.original.type):
            op = self._without_high_half(op)
        if OPCODES[op.opcode].unit == "type_conv" and not any(map(is_float, (op.type, *self.types))):
            return self._resized(op)
        if op.type == I1 and op.opcode.startswith(("load", "cast_fpto")):
            return self._truth(self.emit.add(replace(op, id=self.emit.fresh_id(), type=I32)))
        if op.type == I1 and op.opcode in ("add", "sub", "mul"):
            return replace(op, opcode="and" if op.opcode == "mul" else "xor")
        return op.reading(self._as_read(op, position) for position in range(len(op.operands)))

    def _as_word(self, operand: Operand) -> Operand:
        if isinstance(operand, Arg) and operand.type == I1:
            return self._truth(Arg(operand.index, I32))
        if isinstance(operand, Const) and is_integer(operand.type):
            return const(operand.value, _word(operand.type))
        return replace(operand, type=_word(operand.type))

    def _as_read(self, op: Op, position: int) -> Operand:
        """The operand with the upper bits that this op expects."""
        value, type = op.operands[position], self.types[position]
        if not is_integer(type) or bits(type) >= 32:
            return value
        is_index = (op.opcode == "gep" or is_access(op)) and position >= len(op.operands) - len(address_terms(op))
        is_amount = op.opcode in ("shl", "lshr", "ashr") and position == 1
        if is_index or ((op.opcode.startswith("icmp_s") or op.opcode in _SIGNED) and not is_amount):
            return self._sign_extended(value, type)
        is_condition = (op.opcode, position) in (("grant_predicate", 1), ("sel", 0), ("not", 0))
        if type == I1 and (is_condition or op.opcode in ("icmp_eq", "icmp_ne", "return", "return_value")):
            return value
        if is_amount or is_condition or op.opcode.startswith(("icmp", "store")) or op.opcode in _UNSIGNED:
            return self._zero_extended(value, type)
        return value

    def _resized(self, op: Op) -> Operand:
        value, source = op.operands[0], self.types[0]
        if op.type == I1:
            return value if source == I1 else self._truth(value)
        if bits(source) < min(bits(self.original.type), 32):
            return (self._sign_extended if op.opcode in _SIGNED else self._zero_extended)(value, source)
        return value if value.type == op.type else self.emit("cast_bitcast", value, type=op.type)

    def _truth(self, value: Operand) -> Operand:
        return self.emit("icmp_ne", self.emit("and", value, 1), 0)

    def _zero_extended(self, value: Operand, type: Type) -> Operand:
        return self.emit("zext", value, type=I32) if type == I1 else self.emit("and", value, (1 << bits(type)) - 1)

    def _sign_extended(self, value: Operand, type: Type) -> Operand:
        top, value = 1 << bits(type) - 1, self._zero_extended(value, type)
        return self.emit("sub", 0, value) if type == I1 else self.emit("sub", self.emit("xor", value, top), top)

    def _mixed_comparison(self, op: Op) -> Operand | None:
        """A signed test between a value that fits as signed and one that fits only as unsigned."""
        fits = [self.ranges.fits(x) if is_wide(x.type) else Fits.NEITHER for x in self.original.operands]
        if fits.count(Fits.UNSIGNED) != 1 or Fits.NEITHER in fits:
            return None
        side = 1 - fits.index(Fits.UNSIGNED)
        unsigned = self.emit(op.opcode.replace("icmp_s", "icmp_u"), *op.operands)
        if ("l" in op.opcode) == (side == 0):
            return self.emit("or", unsigned, self.emit("icmp_slt", op.operands[side], 0))
        return self.emit("and", unsigned, self.emit("icmp_sge", op.operands[side], 0))

    def _without_high_half(self, op: Op) -> Op:
        """The op that does the same on low halves. Only those that look at the high half can fail to have one."""
        opcode = op.opcode
        wide = [self.ranges.fits(x) for x in self.original.operands if is_wide(x.type)]
        if opcode in ("shl", "lshr", "ashr"):
            wide = wide[:1] if opcode != "shl" else []
        elif opcode.startswith("store"):
            wide = wide[:1] if is_wide(self.types[0]) else []
        elif opcode.startswith("cast_fpto"):
            wide = [Fits.NEITHER]
        elif not (opcode.startswith("icmp") or opcode in _SIGNED + _UNSIGNED):
            return op
        signed, unsigned = (all(kind in fits for fits in wide) for kind in (Fits.SIGNED, Fits.UNSIGNED))
        if opcode.startswith("icmp") and (signed or unsigned):
            return op if signed else replace(op, opcode=opcode.replace("icmp_s", "icmp_u"))
        if signed and (opcode in _SIGNED or opcode.startswith(("return", "not"))):
            return op
        if unsigned and not opcode.startswith("return"):
            return replace(op, opcode=_UNSIGNED_TWIN.get(opcode, opcode))
        width = max(bits(type) for type in (self.original.type, *self.types) if is_wide(type))
        raise self._refusal(f"true {width}-bit data (i{width}); use 32-bit types, or give the C if clang made this")

    def _refusal(self, what: str) -> InputError:
        cause = f"the target has 32-bit words only, and this {self.original.opcode} needs {what}"
        return InputError(cause, line=self.original.line)
