"""Every integer of 65 to 128 bits becomes two halves of 64 bits, which a later step splits into words.

The halves hold the value with its sign extended to 128 bits. A high half that nothing reads goes again.
"""

from dataclasses import replace
from typing import cast

from mapper.analysis.wide_ranges import WideRanges
from mapper.ir.cfg import Function
from mapper.ir.opcodes import COPIES, RESIZES, is_access
from mapper.ir.ops import Arg, Const, Op, Operand, Ref, const
from mapper.ir.ranges import SIGN_EXTENSIONS, Range, every
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import F32, I64, Type, bits, from_float, is_integer
from mapper.legalise import pairs
from mapper.legalise.pairs import Pair
from mapper.support.errors import InputError

_ZERO = Const(0, I64)
_MISSING = Arg(-1, I64)  # stands for the high half of an argument or of a loaded value, which does not exist
_SIGNED_HALF, _UNSIGNED_HALF = every(I64), Range(0, 2**64 - 1)
_SMALL_DIVISORS = Range(-(2**32) + 1, 2**32 - 1)


def in_halves(code: Code) -> Code:
    """Halve a function's double words. A dataflow graph stays as it is, so only its lowest 64 bits can be used."""
    if not isinstance(code, Function) or not any(map(_has_double_words, code.ops)):
        return code
    splitter = _Splitter(code)
    halved = code.rewritten(splitter.split).rewritten(splitter.with_phi_operands).without_dead_ops()
    if reader := next((op for op in halved.ops if _MISSING in op.operands), None):
        cause = "this line needs more than the lowest 64 bits of an argument or a loaded value"
        raise InputError(f"{cause}, which the target lacks; pass its halves one by one", line=reader.line)
    return cast(Code, halved)


def _is_double(type: Type) -> bool:
    return is_integer(type) and bits(type) > 64


def _has_double_words(op: Op) -> bool:
    return any(_is_double(x.type) for x in (op, *op.operands))


class _Splitter:
    def __init__(self, function: Function) -> None:
        self.originals = function.by_id
        self.halves: dict[int, Pair] = {}  # by the id of the original op
        self.phis: dict[int, tuple[Op, int]] = {}  # by the id of a new phi: the original, and which half this is
        # What is assumed of a value that comes from outside cannot be tested on its high half.
        outside = [x for op in function.ops for x in op.operands if isinstance(x, Arg)]
        outside_types = [x.type for x in outside] + [op.type for op in function.ops if is_access(op)]
        self.ranges = None if any(map(_is_double, outside_types)) else WideRanges(function)

    def split(self, op: Op, emit: Builder) -> Operand | None:
        """Emit an op's two halves, and give the low one.

        `op` has the new operands, but only the original tells which of them were double words.
        """
        self.emit, self.original = emit, self.originals[op.id]
        if not _has_double_words(self.original):
            return None
        if op.opcode == "phi":
            phis = [Op(emit.fresh_id(), "phi", (), I64, op.line, also=op.also) for _ in range(2)]
            self.phis |= {phi.id: (self.original, half) for half, phi in enumerate(phis)}
            self.halves[op.id] = Pair(*map(emit.add, phis))
            return self.halves[op.id].low
        result = self._computed(op)
        if not isinstance(result, Pair):
            return result
        if spare := 128 - bits(op.type):
            result = Pair(result.low, emit("ashr", emit("shl", result.high, spare), spare))
        self.halves[op.id] = self._shortened(result, self.original.ref)
        return result.low

    def with_phi_operands(self, op: Op, _: Builder) -> Op | None:
        """Give a new phi its operands. The halves that come over a back edge are made only after the phi."""
        if op.id not in self.phis:
            return None
        original, half = self.phis[op.id]
        return op.reading(self._pair(operand)[half] for operand in original.operands)

    def _pair(self, value: Operand) -> Pair:
        if isinstance(value, Ref):
            return self.halves[value.id]
        if isinstance(value, Arg):
            return Pair(Arg(value.index, I64), _MISSING)
        return Pair(const(value.value, I64), const(value.signed >> 64, I64))

    def _range(self, value: Operand) -> Range:
        if isinstance(value, Const):
            return Range(value.signed, value.signed)
        return self.ranges.of(value, self.original) if self.ranges else every(value.type)

    def _fit(self, bounds: Range, *values: Operand) -> bool:
        return all(self._range(value).within(bounds) for value in values)

    def _shortened(self, pair: Pair, value: Operand) -> Pair:
        """Make the high half from the low one, if the value fits in that."""
        if self._fit(_UNSIGNED_HALF, value):
            return Pair(pair.low, _ZERO)
        return Pair(pair.low, pairs.sign_of(self.emit, pair.low)) if self._fit(_SIGNED_HALF, value) else pair

    def _read(self, value: Operand, is_signed: bool = True) -> Pair:
        """Give the halves of an original operand, extended to 128 bits with its sign or with zeros."""
        low, high = self._shortened(self._pair(value), value)
        if is_signed or bits(value.type) == 128:
            return Pair(low, high)
        return Pair(low, self.emit("and", high, (1 << bits(value.type) - 64) - 1))

    def _computed(self, op: Op) -> Pair | Operand:
        emit, opcode, operands = self.emit, op.opcode, self.original.operands
        a, b = operands[0], operands[-1]
        if opcode in RESIZES or opcode in COPIES or opcode == "cast_bitcast":
            return self._resized(op)
        if opcode.startswith("icmp") and not self._fit(_SIGNED_HALF, a, b):
            return pairs.compare(emit, opcode, self._read(a), self._read(b))
        match opcode:
            case "sel" if not _is_double(a.type):
                return pairs.select(emit, op.operands[0], self._read(operands[1]), self._read(b))
            case "and" | "or" | "xor":
                return pairs.bitwise(emit, opcode, self._read(a), self._read(b))
            case "add":
                return pairs.add(emit, self._read(a), self._read(b))
            case "sub":
                return pairs.subtract(emit, self._read(a), self._read(b))
            case "mul":
                return self._product(a, b)
            case "shl" | "lshr" | "ashr":
                return self._shifted(opcode, a, self._read(b).low)
            case "div" | "rem" | "udiv" | "urem":
                return self._divided(opcode, a, b)
            case "cast_fptosi" | "cast_fptoui" if a.type == F32:
                return pairs.from_float(emit, op.operands[0], I64)
            case "cast_sitofp" | "cast_uitofp" if op.type == F32:
                return self._as_float(opcode == "cast_sitofp", a)
        return self._on_low_halves(op)

    def _on_low_halves(self, op: Op) -> Pair | Operand:
        """Keep an op if its operands fit in 64 bits. An index always does, since addresses wrap."""
        doubles = [x for x in self.original.operands if _is_double(x.type)]
        if op.opcode != "gep" and not self._fit(_SIGNED_HALF, *doubles):
            raise self._refusal(doubles[0].type, "cast it to a narrower type, or pass its halves one by one")
        both = zip(self.original.operands, op.operands, strict=True)
        op = op.reading(self._pair(old).low if _is_double(old.type) else new for old, new in both)
        if not _is_double(op.type):
            return self.emit.add(replace(op, id=self.emit.fresh_id()))
        if not is_access(op):
            raise self._refusal(op.type, "use a narrower type")
        return Pair(self.emit.add(replace(op, id=self.emit.fresh_id(), type=I64)), _MISSING)

    def _refusal(self, type: Type, advice: str) -> InputError:
        what = "division" if self.original.opcode in ("div", "rem", "udiv", "urem") else self.original.opcode
        cause = f"this {what} needs true {bits(type)}-bit data ({type}), which the target cannot give it"
        lines = [self.original.line, *(self.originals[ref.id].line for ref in self.original.refs)]  # a return has none
        return InputError(f"{cause}; {advice}", line=next(filter(None, lines), 0))

    def _resized(self, op: Op) -> Pair | Operand:
        """Emit a cast or a copy to or from a double word.

        A cast stays even from i64 to i64. Without it, `wide.py` would take more values for subscripts and loop bounds,
        and assume that they are small. The requirement that states this lists only those seen before the split.
        """
        emit, source, is_signed = self.emit, self.original.operands[0], op.opcode in SIGN_EXTENSIONS
        if not _is_double(op.type):
            return emit("cast_trunc", self._pair(source).low, type=op.type)
        if _is_double(source.type):
            return self._read(source, is_signed)
        low = emit("sext" if is_signed else "zext", op.operands[0], type=I64)
        return Pair(low, pairs.sign_of(emit, low) if is_signed else _ZERO)

    def _product(self, a: Operand, b: Operand) -> Pair:
        """Multiply two double words. Where a high half is only a sign, a select does the work of a product with it."""
        emit, x, y = self.emit, self._read(a), self._read(b)
        if not self._fit(_SIGNED_HALF, a, b):
            return pairs.multiply(emit, x, y)
        low, high = pairs.multiply(emit, Pair(x.low, _ZERO), Pair(y.low, _ZERO))
        for factor, other in ((x, y), (y, x)):
            if factor.high != _ZERO:
                high = emit("sub", high, emit("sel", emit("icmp_slt", factor.low, 0), other.low, 0))
        return Pair(low, high)

    def _shifted(self, opcode: str, a: Operand, amount: Operand) -> Pair:
        pair = self._read(a, is_signed=opcode != "lshr")
        if opcode != "shl" and self._fit(_SIGNED_HALF if opcode == "ashr" else _UNSIGNED_HALF, a):
            return Pair(self.emit(opcode, pair.low, amount), pair.high)
        return pairs.shift(self.emit, opcode, pair, amount)

    def _magnitude_and_sign(self, value: Operand, is_signed: bool) -> tuple[Pair, Operand]:
        """Give the absolute value, and -1 for a negative value or else 0."""
        pair = self._read(value, is_signed)
        if not is_signed or self._range(value).least >= 0:
            return pair, _ZERO
        sign = pairs.sign_of(self.emit, pair.high)
        magnitude = pairs.with_sign(self.emit, pair, sign)
        return Pair(magnitude.low, _ZERO) if self._fit(_SIGNED_HALF, value) else magnitude, sign

    def _divided(self, opcode: str, a: Operand, b: Operand) -> Pair:
        emit, is_signed = self.emit, opcode in ("div", "rem")
        if self._fit(_SIGNED_HALF if is_signed else _UNSIGNED_HALF, a, b):
            x, y = self._read(a).low, self._read(b).low
            low = emit(opcode, x, y)
            signs = emit("and", low, emit("xor", x, y)) if opcode == "div" else low  # -2**63 / -1 is positive
            return Pair(low, pairs.sign_of(emit, signs) if is_signed else _ZERO)
        (dividend, sign), (divisor, divisor_sign) = (self._magnitude_and_sign(x, is_signed) for x in (a, b))
        constant = 0
        if isinstance(b, Const):
            constant = abs(b.signed) if is_signed else b.value
        if constant.bit_count() == 1:
            quotient = pairs.shift(emit, "lshr", dividend, Const(constant.bit_length() - 1, I64))
            rest = pairs.bitwise(emit, "and", dividend, self._pair(Const(constant - 1, "i128")))
        elif self._fit(_SMALL_DIVISORS, b) and (is_signed or self._range(b).least >= 0):
            quotient, rest = _by_word(emit, dividend, divisor.low)
        else:
            raise self._refusal(a.type, "divide by a power of two, or by a value of at most 32 bits")
        if opcode.endswith("div"):
            sign = emit("xor", sign, divisor_sign)
        result = quotient if opcode.endswith("div") else rest
        return result if sign == _ZERO else pairs.with_sign(emit, result, sign)

    def _as_float(self, is_signed: bool, value: Operand) -> Operand:
        """Convert to a float.

        While the high half is not 0, 32 bits are cut off. A set lowest bit stands for them, and rounds alike.
        """
        emit = self.emit
        if self._fit(_SIGNED_HALF if is_signed else _UNSIGNED_HALF, value):
            return emit(self.original.opcode, self._pair(value).low, type=F32)
        magnitude, sign = self._magnitude_and_sign(value, is_signed)
        scale = emit("or", emit("shl", emit.convert(sign, "i32"), 31), from_float(1.0, F32))
        for _ in range(2):
            is_long, cut = emit("icmp_ne", magnitude.high, 0), pairs.shift(emit, "lshr", magnitude, Const(32, I64))
            sticky = pairs.count(emit, emit("icmp_ne", emit.convert(magnitude.low, "i32"), 0), I64)
            magnitude = pairs.select(emit, is_long, Pair(emit("or", cut.low, sticky), cut.high), magnitude)
            scale = emit("sel", is_long, emit("add", scale, 32 << 23), scale)
        return emit("fmul", emit("cast_uitofp", magnitude.low, type=F32), emit.convert(scale, F32))


def _by_word(emit: Builder, a: Pair, divisor: Operand) -> tuple[Pair, Pair]:
    """Give the quotient and the remainder for a divisor below 2**32, by long division in digits of 32 bits."""
    divisor = emit("and", divisor, 0xFFFFFFFF)
    high = emit("udiv", a.high, divisor)
    rest, digits = emit("sub", a.high, emit("mul", high, divisor)), []
    for following in (emit("lshr", a.low, 32), emit("and", a.low, 0xFFFFFFFF)):
        whole = emit("or", emit("shl", rest, 32), following)
        digits.append(emit("udiv", whole, divisor))
        rest = emit("sub", whole, emit("mul", digits[-1], divisor))
    return Pair(emit("or", emit("shl", digits[0], 32), digits[1]), high), Pair(emit("and", rest, 0xFFFFFFFF), _ZERO)
