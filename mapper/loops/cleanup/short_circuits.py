"""Take a carried value out of a chain of `&&` or `||`, so that it is seen to be a reduction.

    f = f || t                    ->   f = (f != 0) | t                 and the same for `&&`
    m = m < x && t ? x : m        ->   m = t ? (m < x ? x : m) : m

Both read t where the source may skip it. So t must not rest on a load that the carried value guards.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from mapper.ir.nest import Guard, Item, Loop, Nest, reads_of
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I1, I32, is_integer

_ORDERINGS = ("icmp_slt", "icmp_sle", "icmp_ult", "icmp_ule")


def without_short_circuits(nest: Nest) -> Nest:
    rules = _Rules(nest)
    return nest.rewritten(lambda op, emit: rules.flag(op, emit) or rules.extremum(op, emit))


class _Rules:
    """Each rule changes an op in place, so the ids of the nest stay valid. It gives None where it does not apply."""

    def __init__(self, nest: Nest) -> None:
        self.nest, self.known = nest, nest.builder()

    def flag(self, op: Op, emit: Builder) -> Op | None:
        if op.opcode != "zext" or op.type != I32 or op.operands[0].type != I1:
            return None
        for opcode in ("or", "and"):
            for test, others in self._tests(op.operands[0], opcode, "icmp_ne"):
                flag, zero = test.operands
                if zero == Const(0, I32) and self._is_fed_by(flag, op) and not self._rests_on(others, flag):
                    words = emit("zext", test.ref, type=I32), emit("zext", _chain(emit, opcode, others), type=I32)
                    return replace(op, opcode=opcode, operands=words)
        return None

    def extremum(self, op: Op, emit: Builder) -> Op | None:
        if op.opcode != "sel" or not is_integer(op.type):
            return None
        condition, term, best = op.operands
        for test, others in self._tests(condition, "and", *_ORDERINGS):
            if set(test.operands) != {term, best} or not self._is_fed_by(best, op) or self._rests_on(others, best):
                continue
            if sum(read == condition for read in reads_of(self.nest.body)) == 1:  # else the chain would stay too
                return op.reading((_chain(emit, "and", others), emit("sel", test.ref, term, best), best))
        return None

    def _tests(self, truth: Operand, opcode: str, *kinds: str) -> Iterator[tuple[Op, list[Operand]]]:
        """Give each condition of a chain with all the others, if it is an op of one of these kinds."""
        conditions = self._conditions(truth, opcode)
        for position, condition in enumerate(conditions):
            others = conditions[:position] + conditions[position + 1 :]
            if others and (test := self.known.source(condition, *kinds)):
                yield test, others

    def _conditions(self, truth: Operand, opcode: str) -> list[Operand]:
        """Give the conditions that a truth value joins by `and` or by `or`, in their order."""
        found: list[Operand] = []
        waiting = [truth]
        while waiting:
            select = self.known.source(each := waiting.pop(), "sel")
            if select and opcode == "and" and select.operands[2] == FALSE:
                waiting += select.operands[1], select.operands[0]
            elif select and opcode == "or" and select.operands[1] == TRUE:
                waiting += select.operands[2], select.operands[0]
            elif bitwise := self.known.source(each, opcode):
                waiting += reversed(bitwise.operands)
            else:
                found.append(each)
        return found

    def _is_fed_by(self, value: Operand, op: Op) -> bool:
        """Say whether a value may be an earlier result of this op, which is only carried, chosen or masked."""
        seen, waiting = set[Operand](), [value]
        while waiting:
            if (each := waiting.pop()) not in seen:
                seen.add(each)
                if source := self.known.source(each, "phi", "sel", "and"):
                    waiting += source.operands[1:] if source.opcode == "sel" else source.operands
        return op.ref in seen

    def _rests_on(self, conditions: Sequence[Operand], value: Operand) -> bool:
        """Say whether some conditions read a value in this iteration, or an op that runs only if the value says so."""
        seen, waiting = set[Operand](), list(conditions)
        while waiting:
            if (each := waiting.pop()) not in seen and isinstance(each, Ref):
                seen.add(each)
                waiting += self._needs[each.id]
        return value in seen

    @cached_property
    def _needs(self) -> dict[int, tuple[Operand, ...]]:
        """By id, the values without which an op has none. A phi needs only its first."""

        def needs(items: Iterable[Item], around: Guard) -> Iterator[tuple[int, tuple[Operand, ...]]]:
            for item in items:
                if isinstance(item, Loop):
                    inside = (*around, *item.guard)
                    yield from ((phi.id, (phi.operands[0], *inside)) for phi in item.phis)
                    yield from needs(item.body, inside)
                else:
                    yield item.op.id, (*reads_of([item]), *around)

        return dict(needs(self.nest.body, ()))


def _chain(emit: Builder, opcode: str, conditions: Sequence[Operand]) -> Operand:
    """Emit `&&` or `||` of some conditions. Selects are used, since one may be undefined if those before it decide."""
    truth, *rest = conditions
    for condition in rest:
        truth = emit("sel", truth, condition, FALSE) if opcode == "and" else emit("sel", truth, TRUE, condition)
    return truth
