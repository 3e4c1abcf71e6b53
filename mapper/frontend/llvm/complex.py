"""The product of two complex numbers, as Annex G of the C standard has it."""

from mapper.frontend.llvm.mathematics import magnitude_bits, number_like
from mapper.ir.ops import Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import bits


def complex_product(emit: Builder, a: Operand, b: Operand, c: Operand, d: Operand) -> tuple[Operand, Operand]:
    """Give the parts of (a + bi)(c + di).

    The usual formula can give two NaNs although a factor is infinite or a product overflows. The result is then
    an infinity, in the direction of the product of the factors' directions.
    """
    infinity = number_like(a, float("inf"))
    usual = _usual_product(emit, a, b, c, d)
    is_first_infinite, first = _direction(emit, a, b)
    is_second_infinite, second = _direction(emit, c, d)
    direction = _usual_product(emit, *first, *second)
    overflows = emit("or", *(emit("icmp_ult", infinity.value - 1, magnitude_bits(emit, x)) for x in direction))
    is_infinite = emit("or", emit("or", is_first_infinite, is_second_infinite), overflows)
    is_lost = emit("and", *(emit("icmp_ult", infinity.value, magnitude_bits(emit, x)) for x in usual))
    recovers = emit("and", is_lost, is_infinite)
    real, imaginary = (emit("sel", recovers, emit("fmul", direction[n], infinity), usual[n]) for n in (0, 1))
    return real, imaginary


def _usual_product(emit: Builder, a: Operand, b: Operand, c: Operand, d: Operand) -> tuple[Operand, Operand]:
    return emit("fsub", emit("fmul", a, c), emit("fmul", b, d)), emit("fadd", emit("fmul", a, d), emit("fmul", b, c))


def _direction(emit: Builder, *parts: Operand) -> tuple[Operand, list[Operand]]:
    """Say whether the number is infinite. Give its parts with ±1 for an infinity, and 0 beside one or for a NaN."""
    type = parts[0].type
    infinity, minus_one = (number_like(parts[0], number).value for number in (float("inf"), -1.0))
    magnitudes = [magnitude_bits(emit, part) for part in parts]
    are_infinite = [emit("icmp_eq", magnitude, infinity) for magnitude in magnitudes]
    is_infinite = emit("or", *are_infinite)
    limit = emit("sel", is_infinite, 0, infinity, type=f"i{bits(type)}")
    direction = []
    for part, magnitude, test in zip(parts, magnitudes, are_infinite, strict=True):
        mask = emit("sel", test, minus_one, emit("sel", emit("icmp_ult", magnitude, limit), -1, 0, type=limit.type))
        direction.append(emit.convert(emit("and", emit.convert(part, limit.type), mask), type))
    return is_infinite, direction
