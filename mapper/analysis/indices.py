"""What is known of wide integers from their use as subscripts, counters and loop bounds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mapper.ir.opcodes import COPIES, PHIS, address_terms, is_access
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.rewrite import Rewritable
from mapper.ir.types import bits, is_integer

CHOICES = frozenset({*PHIS, *COPIES, "sel"})
_SUMS = CHOICES | {"add", "sub", "mul", "shl"}
_ADJUSTMENTS = _SUMS | {"and", "lshr", "ashr", "div", "udiv"}


def is_wide(type: str) -> bool:
    return is_integer(type) and bits(type) > 32


def values_of(op: Op) -> tuple[Operand, ...]:
    """Give the operands that are data, not conditions."""
    match op.opcode:
        case "grant_predicate":
            return op.operands[:1]
        case "sel":
            return op.operands[1:]
    return op.operands


@dataclass(frozen=True)
class Counter:
    """A phi that only ever takes one of some values, and adds constants to it."""

    starts: tuple[Operand, ...]
    steps: tuple[int, ...]


class Indices:
    """The wide counters of some code, and the values that go into its subscripts and loop bounds."""

    def __init__(self, code: Rewritable) -> None:
        self.ops = ops = code.by_id
        phis = (op for op in ops.values() if op.opcode in PHIS and is_wide(op.type))
        self.counters = {phi.id: counter for phi in phis if (counter := _counter(ops, phi)).steps}
        addressing = (op for op in ops.values() if op.opcode == "gep" or is_access(op))
        self._terms = self._sources((x for op in addressing for x, _ in address_terms(op)), _SUMS)
        tests = (self._sources(op.operands, _ADJUSTMENTS) for op in ops.values() if op.opcode.startswith("icmp"))
        self._bounds = {x for test in tests if any(map(self._is_counter, test)) for x in test if isinstance(x, Arg)}

    def is_size(self, word: Operand) -> bool:
        """Say whether this argument or loaded word goes into a subscript, or bounds a loop."""
        return word in self._terms or word in self._bounds

    def counts_elements(self, value: Operand) -> bool:
        """Say whether this is a counter that goes into a subscript."""
        return self._is_counter(value) and _without_distance(value) in self._terms

    def _is_counter(self, value: Operand) -> bool:
        return isinstance(value, Ref) and value.id in self.counters

    def _sources(self, values: Iterable[Operand], through: frozenset[str]) -> set[Operand]:
        """Collect the wide values that these are computed from by ops with the opcodes `through`."""
        waiting, found = list(values), set()
        while waiting:
            value = _without_distance(waiting.pop())
            if is_wide(value.type) and value not in found:
                found.add(value)
                if isinstance(value, Ref) and self.ops[value.id].opcode in through:
                    waiting += values_of(self.ops[value.id])
        return found


def _counter(ops: Mapping[int, Op], phi: Op) -> Counter:
    """Follow a phi's inputs back to the values that it starts from, and collect the constants added on the way."""
    waiting, seen, starts, steps = list(phi.operands), {phi.ref}, [], []
    while waiting:
        if (value := _without_distance(waiting.pop())) in seen:
            continue
        op = ops[value.id] if isinstance(value, Ref) and value.type == phi.type else None
        if op and op.opcode in CHOICES:
            waiting += values_of(op)
        elif op and op.opcode in ("add", "sub") and (step := _constant(ops, op.operands[1])):
            steps.append(step.signed if op.opcode == "add" else -step.signed)
            waiting.append(op.operands[0])
        else:
            starts.append(value)
        if op:
            seen.add(op.ref)
    return Counter(tuple(starts), tuple(steps))


def _constant(ops: Mapping[int, Op], value: Operand) -> Const | None:
    made = ops[value.id] if isinstance(value, Ref) else None
    value = made.operands[0] if made and made.opcode == "constant" else value
    return value if isinstance(value, Const) else None


def _without_distance(operand: Operand) -> Operand:
    return operand._replace(distance=0) if isinstance(operand, Ref) else operand
