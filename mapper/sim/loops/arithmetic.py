"""The meanings of `ir.opcodes`, on words of up to 64 bits. Each word is held in a signed integer."""

import math
from typing import Any

import numpy as np

from mapper.sim.loops.kinds import Code
from mapper.support.jit import compiled, inlined

Word = Any

_SIGN = -(2**63)


@inlined
def wrapped(word: Word, width: int) -> Word:
    """Cut a word to its low `width` bits."""
    return word & ~(-2 << (width - 1))


@inlined
def extended(word: Word, width: int) -> Word:
    """Extend the sign of a word of `width` bits."""
    return word << (64 - width) >> (64 - width)


@inlined
def _real(word: Word, width: int) -> Any:
    return np.float64(np.int32(word).view(np.float32)) if width == 32 else np.int64(word).view(np.float64)


@inlined
def _pattern(number: Any, width: int) -> Word:
    return np.int64(np.float32(number).view(np.int32)) if width == 32 else np.float64(number).view(np.int64)


@inlined
def on_integers(code: int, outcomes: int, a: Word, b: Word, c: Word, width: int, to: int) -> Word:
    """Compute an integer op, whose divisor is not 0. The result is not yet cut to its width.

    The operands have `width` bits, and the result `to`. A comparison gives the bit of `outcomes` that its outcome
    selects: bit 0 for less, 1 for equal and 2 for greater.
    """
    if code == Code.ADD:
        return a + b
    if code == Code.COPY:
        return a
    if code == Code.SUB:
        return a - b
    if code == Code.MUL or code == Code.MUL_ADD:
        return a * b + c
    if code == Code.AND:
        return a & b
    if code == Code.OR:
        return a | b
    if code == Code.XOR:
        return a ^ b
    if code == Code.NOT:
        return np.int64(a == 0)
    if code == Code.SHL:
        return a << b if 0 <= b < width else 0
    if code == Code.LSHR:
        return wrapped(a >> b, 64 - b) if 0 <= b < 64 else 0
    if code == Code.UCMP:
        return outcomes >> (np.int64(a ^ _SIGN >= b ^ _SIGN) + np.int64(a ^ _SIGN > b ^ _SIGN)) & 1
    if code == Code.FNEG:
        return a ^ 1 << (width - 1)
    x, y = extended(a, width), extended(b, width)
    if code == Code.SCMP:
        return outcomes >> (np.int64(x >= y) + np.int64(x > y)) & 1
    if code == Code.SEXT:
        return x
    if code == Code.ASHR:
        return x >> (b if 0 <= b < 64 else 63)
    if code == Code.DIV or code == Code.REM:
        size = np.int64(np.uint64(abs(x)) // np.uint64(abs(y)))
        quotient = size if (x < 0) == (y < 0) else -size
        return quotient if code == Code.DIV else x - y * quotient
    if code == Code.UDIV or code == Code.UREM:
        quotient = np.int64(np.uint64(a) // np.uint64(b))
        return quotient if code == Code.UDIV else a - b * quotient
    if code == Code.SITOFP:  # straight to a float, so that it rounds once
        return _pattern(np.float64(np.float32(x)) if to == 32 else np.float64(x), to)
    return _pattern(np.float64(np.float32(np.uint64(a))) if to == 32 else np.float64(np.uint64(a)), to)


@compiled
def on_floats(code: int, outcomes: int, a: Word, b: Word, c: Word, width: int, to: int) -> Word:
    """Compute a float op on bit patterns. The arguments are as for `on_integers`, with bit 3 for unordered."""
    x, y = _real(a, width), _real(b, width)
    if code == Code.FCMP:
        if math.isnan(x) or math.isnan(y):
            return outcomes >> 3 & 1
        return outcomes >> (np.int64(x >= y) + np.int64(x > y)) & 1
    if code == Code.FPTOI:
        size = np.int64(np.uint64(np.fmod(abs(x), 2.0**64))) if math.isfinite(x) else 0
        return -size if x < 0 else size
    if code == Code.FADD or code == Code.FADD_FADD:
        x += y
    elif code == Code.FMUL or code == Code.FMUL_FADD:
        x *= y
    elif code == Code.FSUB:
        x -= y
    elif code == Code.FDIV:
        x /= y
    elif code == Code.FMAX or code == Code.FMIN:
        x = y if (y > x if code == Code.FMAX else y < x) or math.isnan(x) else x
    elif code == Code.SQRT:
        x = math.sqrt(x)
    elif code == Code.EXP:
        x = math.exp(x)
    elif code == Code.LOG:
        x = math.log(x)
    elif code == Code.POW:
        x = math.pow(x, y)
    elif code == Code.SIN:
        x = math.sin(x)
    elif code == Code.COS:
        x = math.cos(x)
    elif code == Code.TANH:
        x = math.tanh(x)
    if code == Code.FADD_FADD or code == Code.FMUL_FADD:
        x = _real(_pattern(x, to), width) + _real(c, width)
    return _pattern(x, to)
