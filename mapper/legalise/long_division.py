"""Division of pairs of words, in digits of 16 bits. The less is known of the divisor, the more ops it takes."""

from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.legalise import pairs
from mapper.legalise.pairs import ZERO, Pair, count


def divide(emit: Builder, a: Pair, b: Pair) -> Pair:
    """Emit the unsigned quotient of two pairs."""
    if isinstance(b.low, Const) and isinstance(b.high, Const):
        divisor = b.high.value << 32 | b.low.value
        if divisor.bit_count() == 1:
            return pairs.shift(emit, "lshr", a, Const(divisor.bit_length() - 1, ZERO.type))
    if b.high == ZERO:
        return _by_word(emit, a, b.low)
    # Dividing half of `a` by the top word of a large divisor gives the quotient, or one more.
    is_large, spare = emit("icmp_ne", b.high, 0), pairs.leading_zeros(emit, b.high)
    top = emit("sel", is_large, pairs.shift(emit, "shl", b, spare).high, b.low)
    quotient = _by_word(emit, pairs.shift(emit, "lshr", a, count(emit, is_large)), top)
    over = emit("lshr", quotient.low, emit("sub", 31, spare))
    under = Pair(emit("sub", over, count(emit, emit("icmp_ne", over, 0))), ZERO)
    is_short = pairs.compare(emit, "icmp_uge", pairs.subtract(emit, a, pairs.multiply(emit, under, b)), b)
    return pairs.select(emit, is_large, Pair(emit("add", under.low, count(emit, is_short)), ZERO), quotient)


def _by_word(emit: Builder, a: Pair, divisor: Operand) -> Pair:
    """Divide a pair by one word. Unless that is small, it is first shifted until its top bit is set."""
    high = emit("udiv", a.high, divisor)
    remainder, low, digit = emit("sub", a.high, emit("mul", high, divisor)), a.low, _small_digit
    if not (isinstance(divisor, Const) and divisor.value <= 2**15):
        spare = pairs.leading_zeros(emit, divisor)
        low, remainder = pairs.shift(emit, "shl", Pair(low, remainder), spare)
        divisor, digit = emit("shl", divisor, spare), _digit
    first, remainder = digit(emit, remainder, emit("lshr", low, 16), divisor)
    second, _ = digit(emit, remainder, emit("and", low, 0xFFFF), divisor)
    return Pair(emit("add", emit("mul", first, 1 << 16), second), high)


def _small_digit(emit: Builder, remainder: Operand, following: Operand, divisor: Operand) -> tuple[Operand, Operand]:
    """Give a digit and the new remainder, for a divisor of at most 2**15."""
    whole = emit("add", emit("mul", remainder, 1 << 16), following)
    digit = emit("div", whole, divisor)
    return digit, emit("sub", whole, emit("mul", digit, divisor))


def _digit(emit: Builder, remainder: Operand, following: Operand, divisor: Operand) -> tuple[Operand, Operand]:
    """Give a digit and the new remainder.

    The divisor's top bit is set, so its upper half gives a guess that is at most 2 too large. The guess leaves
    `have`, from which its product with the lower half is still `owed`. For each divisor of `debt`, it is one too large.
    """
    upper = emit("lshr", divisor, 16)
    guess = emit("udiv", remainder, upper)
    have = emit("add", emit("mul", emit("sub", remainder, emit("mul", guess, upper)), 1 << 16), following)
    owed = emit("mul", guess, emit("and", divisor, 0xFFFF))
    debt = emit("sub", owed, have)
    surplus = emit("shl", count(emit, emit("icmp_ult", have, owed)), count(emit, emit("icmp_ult", divisor, debt)))
    return emit("sub", guess, surplus), emit("sub", emit("mul", surplus, divisor), debt)
