"""What an op does with predicated values and with memory, as Neura defines it."""

from collections.abc import Callable, Sequence
from math import prod

from mapper.ir.opcodes import OPCODES, address, callee, evaluate
from mapper.ir.ops import Op
from mapper.ir.types import I32, WORD_BYTES, signed, wrap
from mapper.support.errors import SimulationError

Value = tuple[int, bool]  # a word and its predicate
Memory = dict[int, int]  # the words that exist, by address
Firing = Callable[[Op, Sequence[Value], bool, Memory], Value]

FALSE_VALUE: Value = (0, False)


class FailedAssertion(SimulationError):
    """The condition of one of the source's `assert` ops is false."""

    def __init__(self, line: int, rule: str = "") -> None:
        super().__init__(line, rule)
        self.line, self.rule = line, rule  # a rule is given if the assertion is mapper's own

    def __str__(self) -> str:
        if self.rule:
            return f"line {self.line} breaks the rule that {self.rule}"
        return f"the check on line {self.line} fails" if self.line else "one of the source's checks fails"


def fire(op: Op, inputs: Sequence[Value], is_first: bool, memory: Memory) -> Value:
    """Run one op, and give its result.

    A return gives its operand back, for the caller to act on. A counter has one more input: its firings so far.
    """
    words, valid = [word for word, _ in inputs], all(flag for _, flag in inputs)
    match op.opcode:
        case "phi" | "phi_start":
            return next((value for value in inputs if value[1]), FALSE_VALUE)
        case "grant_predicate":
            return words[0], valid and words[1] != 0
        case "grant_once":
            return words[0], valid and is_first
        case "grant_always":
            return words[0], True
        case "extract_predicate":
            return int(valid), True
        case "counter":
            return _count(op, words)
        case "return_value" | "return_void":
            return inputs[0]
        case "sel":
            word, flag = inputs[1 if words[0] else 2]
            return word, flag and inputs[0][1]
    if not valid or op.opcode == "subscript":
        return FALSE_VALUE
    if op.opcode == "assert":
        if not words[0]:
            raise FailedAssertion(op.line, op.name)
        return FALSE_VALUE
    if op.size:
        return _access_bytes(op, words, memory)
    if OPCODES[op.opcode].reads:
        return wrap(memory[_existing(op, address(op, words), memory)], op.type), True
    if op.opcode in ("store", "store_indexed"):
        memory[_existing(op, address(op, words), memory)] = words[0]
        return FALSE_VALUE
    if op.opcode == "memset":  # Neura IR has lost the size of an element, so its length counts words here
        memory.update({_existing(op, words[0] + offset, memory): words[1] for offset in range(words[2])})
        return FALSE_VALUE
    if op.opcode == "alloca":
        raise SimulationError(f"{op} has lost its element type, and cannot be run")
    if callee(op.opcode):
        raise SimulationError(f"mapper does not know the meaning of {op}, which is the array's own")
    try:
        return evaluate(op, words), True
    except ZeroDivisionError:
        raise SimulationError(f"{op} divides by zero") from None


def _access_bytes(op: Op, words: Sequence[int], memory: Memory) -> Value:
    """Load or store `op.size` bytes, which may lie in several words. The lowest byte comes first."""
    first, start = divmod(address(op, words), WORD_BYTES)
    end = start + op.size
    places = [_existing(op, first + offset, memory) for offset in range(-(-end // WORD_BYTES))]
    held = bytearray(b"".join(wrap(memory[place], I32).to_bytes(WORD_BYTES, "little") for place in places))
    if OPCODES[op.opcode].reads:
        return wrap(int.from_bytes(held[start:end], "little"), op.type), True
    held[start:end] = (words[0] % 256**op.size).to_bytes(op.size, "little")
    for offset, place in enumerate(places):
        memory[place] = int.from_bytes(held[offset * WORD_BYTES : (offset + 1) * WORD_BYTES], "little")
    return FALSE_VALUE


def _count(op: Op, words: Sequence[int]) -> Value:
    """Give a counter's value.

    The counters of a nest go through its points together, one in each iteration, and are false from then on.
    """
    level, *bounds = (signed(word, operand.type) for word, operand in zip(words, op.operands, strict=False))
    if len(words) <= len(op.operands) or len(bounds) % 3 or not 0 <= 3 * level < len(bounds) or min(bounds[2::3]) < 1:
        raise SimulationError(f"{op} needs a level, and two bounds and a positive step for each level")
    lowers, uppers, steps = bounds[::3], bounds[1::3], bounds[2::3]
    trips = [max(0, -((lower - upper) // step)) for lower, upper, step in zip(lowers, uppers, steps, strict=True)]
    if words[-1] >= prod(trips):
        return FALSE_VALUE
    iteration = words[-1] // prod(trips[level + 1 :]) % trips[level]
    return wrap(lowers[level] + iteration * steps[level], op.type), True


def _existing(op: Op, place: int, memory: Memory) -> int:
    if place not in memory:
        raise SimulationError(f"{op} accesses word {signed(place, I32)}, which is outside the memory given")
    return place
