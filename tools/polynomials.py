"""Derive the coefficients of `mapper/legalise/polynomials.py`, and measure the errors of the ops that it emits.

`python -m tools.polynomials [STEP]` tries every STEP-th float of each range, and by default every one.
"""

import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mapper.ir.ops import Arg, Const, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import F32, from_float
from mapper.legalise.polynomials import POLYNOMIALS

Numbers = NDArray[Any]
Curve = Callable[[Numbers], Numbers]

_CHUNK = 2**14  # floats at a time, which stay in the processor's cache
_TINY = 2.0**-30  # below this, a step of 1,021 floats will do, since only the first term of a polynomial counts
_ON_FLOATS = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply}
_ON_BITS: dict[str, Callable[..., Numbers]] = {
    "add": np.add,
    "sub": np.subtract,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "lshr": np.right_shift,
    "icmp_ult": np.less,
    "icmp_sge": lambda a, b: a.view(np.int32) >= b.view(np.int32),
    "sel": np.where,
    "cast_bitcast": lambda a: a,
}


class Claim(NamedTuple):
    """The largest error of a function between two arguments of one sign."""

    opcode: str
    nearest: float
    farthest: float
    error: float
    is_relative: bool = True


CLAIMS = [
    *(Claim("exp", sign * 0.0, sign, 3e-7) for sign in (1.0, -1.0)),
    Claim("exp", 1, 88.72, 5e-6),
    Claim("exp", -1, -86.9, 5e-6),
    Claim("log", 2.0**-126, float(np.finfo(np.float32).max), 4e-7),
    Claim("tanh", 0, 20, 1e-6),
    # These are odd or even to the bit, as is tanh, so one sign stands for both.
    *(Claim(name, 0, 1e4, 4e-7, is_relative=False) for name in ("sin", "cos")),
    *(Claim(name, 1e4, 2e5, 4e-6, is_relative=False) for name in ("sin", "cos")),
    *(Claim(name, 2e5, 2**22 - 1, 0.13, is_relative=False) for name in ("sin", "cos")),
]


def minimax(curve: Curve, weight: Curve, low: float, high: float, degree: int) -> tuple[float, ...]:
    """Fit a polynomial by Lawson's method: repeated least squares, with more weight where the error is large."""
    points = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)
    powers = np.vander(points, degree + 1, increasing=True) * weight(points)[:, None]
    wanted, shares = curve(points) * weight(points), np.ones(len(points))
    for _ in range(300):
        coefficients = np.linalg.lstsq(powers * np.sqrt(shares)[:, None], wanted * np.sqrt(shares), rcond=None)[0]
        shares *= np.abs(powers @ coefficients - wanted) + 1e-30
        shares /= shares.sum()
    return tuple(float(str(np.float32(each))) for each in coefficients)


def fits() -> dict[str, tuple[float, ...]]:
    def power(f: Numbers) -> Numbers:
        return np.expm1(f * math.log(2)) / f

    def sine(s: Numbers) -> Numbers:
        return np.sin(np.sqrt(s)) / np.sqrt(s)

    octave, quarter_turn = (math.sqrt(0.5) - 1, math.sqrt(2) - 1), (0, (math.pi / 2 + 0.005) ** 2)
    return {
        "POWER": minimax(power, lambda f: 1 / power(f), -0.5, 0.5, 4),
        "LOGARITHM": minimax(lambda f: (np.log1p(f) / f - 1) / f, lambda f: f * f / np.log1p(f), *octave, 6),
        # The last term pulls the peak down by an ulp, so that no rounding takes a sine above 1.
        "SINE": minimax(lambda s: (sine(s) - 1) / s - 2.2e-9 * s**3, lambda s: s / sine(s), *quarter_turn, 3),
        "COSINE": minimax(lambda s: (np.cos(np.sqrt(s)) - 1) / s, lambda s: s, *quarter_turn, 3),
        "INVERSE": minimax(lambda d: 1 / d, lambda d: d, 1, 2, 2),
    }


def emitted(opcode: str) -> Curve:
    """Give a function that runs the very ops of an expansion on an array of floats."""
    emit = Builder()
    result = POLYNOMIALS[opcode](emit, Arg(0, F32))

    def run(arguments: Numbers) -> Numbers:
        words: dict[int, Numbers] = {}

        def word(operand: Operand) -> Any:
            if isinstance(operand, Ref):
                return words[operand.id]
            return np.uint32(operand.value) if isinstance(operand, Const) else arguments.view(np.uint32)

        for op in emit.made:
            if op.opcode in _ON_FLOATS:
                words[op.id] = _ON_FLOATS[op.opcode](*(word(x).view(np.float32) for x in op.operands)).view(np.uint32)
            else:
                words[op.id] = _ON_BITS[op.opcode](*map(word, op.operands))
        floats: Numbers = word(result).view(np.float32)
        return floats

    return run


def measured(claim: Claim, step: int) -> tuple[float, float]:
    """Give the largest error over a claim's range, and the largest magnitude of a result."""
    approximate, exact, worst, largest = emitted(claim.opcode), getattr(np, claim.opcode), 0.0, 0.0
    for arguments in _floats(claim, step):
        got, wanted = approximate(arguments), exact(arguments.astype(np.float64))
        errors = np.abs(got - wanted)
        if claim.is_relative:
            errors /= np.maximum(np.abs(wanted), 2.0**-126)
        worst, largest = float(np.maximum(worst, errors.max())), max(largest, float(np.abs(got).max()))
    return worst, largest


def _floats(claim: Claim, step: int) -> Iterator[Numbers]:
    first, end = from_float(claim.nearest, F32), from_float(claim.farthest, F32) + 1
    spans = [range(first, end, step)]
    if claim.nearest == 0:
        tiny = from_float(math.copysign(_TINY, claim.nearest), F32)
        spans = [range(first, tiny, 1021 * step), range(tiny, end, step)]
    for span in spans:
        for start in range(0, len(span), _CHUNK):
            part = span[start : start + _CHUNK]
            yield np.arange(part.start, part.stop, part.step, dtype=np.uint32).view(np.float32)


def main() -> None:
    for name, coefficients in fits().items():
        print(f"{name} = {coefficients}")
    for claim in CLAIMS:
        error, largest = measured(claim, int(sys.argv[1]) if sys.argv[1:] else 1)
        kind = "relative" if claim.is_relative else "absolute"
        span = f"{claim.opcode} from {claim.nearest:g} to {claim.farthest:g}"
        print(f"{span}: {kind} error {error:.3g}, claimed {claim.error:g}; largest result {largest!r}")


if __name__ == "__main__":
    main()
