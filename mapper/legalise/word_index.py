"""The word in which a byte offset lies, where the offset is known to move by whole words.

After unrolling by 4, a counter that indexes bytes steps by a word. It gets a twin that counts words, so that the word's
address is as plain to the dependence test as that of any array of words.
"""

from collections import defaultdict
from typing import NamedTuple

from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import Monomial, Polynomial
from mapper.ir.nest import Item, drained
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.ranges import local_range
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, WORD_BYTES

_SIGN_DEPTH = 4  # the sign of an offset is sought through this many counters and selects


class WordIndices:
    def __init__(self, values: NestValues, emit: Builder) -> None:
        """`values` keep each phi as an atom."""
        self.values, self.emit = values, emit
        self.can_divide = values.assumes_no_overflow  # a sum that wraps has no exact quotient
        self._twins: dict[tuple[int, int], Operand] = {}  # by a counter's id and its factor
        self.additions: dict[object, Additions] = defaultdict(lambda: Additions([], [], []))  # by a loop's identity

    def remainder(self, offset: Polynomial) -> int | None:
        """Give what is left of the offset beside the words of `quotient`, if that is a constant. It may exceed 3."""
        total = offset.constant
        for monomial, factor in offset.moving.terms.items():
            if not self.can_divide:
                return None
            if factor % WORD_BYTES:
                start = self._start(monomial, factor)
                if start is None or (rest := self.remainder(start)) is None:
                    return None
                total += rest
        return total

    def quotient(self, offset: Polynomial) -> Operand:
        """Emit the whole words of an offset that has a `remainder`."""
        total: Operand = Const(0, I32)
        for monomial, factor in sorted(offset.moving.terms.items()):
            if factor % WORD_BYTES:
                total = self.emit("add", total, self._twin(monomial, factor))
            else:
                total = self.emit("add", total, self.product(monomial, factor // WORD_BYTES))
        return total

    def product(self, monomial: Monomial, factor: int) -> Operand:
        product: Operand = const(factor, I32)
        for operand in self.values.operands(monomial):
            product = self.emit("mul", self.emit.convert(operand, I32), product)
        return product

    def is_never_negative(self, offset: Polynomial, access: Op) -> bool:
        """Say whether an offset is sure not to be negative when an access runs, so that its sign needs no care."""
        values, ops = self.values, self.values.nest.by_id
        position = values.positions[access.id]
        conditions = [*position.guard, *(condition for loop in position.loops for condition in loop.guard)]
        tests = (ops[condition.id] for condition in conditions if isinstance(condition, Ref))
        tested = {test.operands[1] for test in tests if _shows_not_negative(test)}

        def is_sum(polynomial: Polynomial, depth: int) -> bool:
            """Say whether this is a sum of products of which no factor is negative."""
            factors = (factor for monomial in polynomial.terms for factor in values.operands(monomial))
            return min(polynomial.terms.values(), default=0) >= 0 and all(is_factor(x, depth) for x in factors)

        def is_factor(value: Operand, depth: int) -> bool:
            if value in tested or local_range(ops, value).least >= 0:
                return True
            op = ops[value.id] if isinstance(value, Ref) and depth else None
            if op is None or op.opcode not in ("sel", "phi"):
                return False
            loops = values.loops_around(op)
            if op.opcode == "sel":
                return all(is_sum(values.value(x, loops), depth - 1) for x in op.operands[1:])
            step, start = values.step(op), values.value(op.operands[0], loops)
            return step is not None and is_sum(step, depth - 1) and is_sum(start, depth - 1)

        return self.can_divide and is_sum(offset, _SIGN_DEPTH)

    def _counter(self, monomial: Monomial) -> Op | None:
        """Give the phi that this monomial consists of, or None if it is anything else."""
        thing = self.values.things[monomial[0]]
        op = self.values.nest.by_id[thing.id] if isinstance(thing, Ref) and len(monomial) == 1 else None
        return op if op and op.opcode == "phi" else None

    def _step(self, phi: Op) -> int | None:
        step = self.values.step(phi)
        return None if step is None else step.as_number

    def _start(self, monomial: Monomial, factor: int) -> Polynomial | None:
        """Give the first value of a term, if it is a multiple of a counter and steps by whole words."""
        phi = self._counter(monomial)
        step = self._step(phi) if phi else None
        if phi is None or step is None or step * factor % WORD_BYTES or not self._is_read_only_in_loop(phi):
            return None
        return self.values.value(phi.operands[0], self.values.loops_around(phi)[:-1]) * factor

    def _is_read_only_in_loop(self, phi: Op) -> bool:
        """A counter that is read after its loop gets no twin."""
        return phi.id not in self.values.nest.outliving(self.values.loops_around(phi)[-1])

    def _twin(self, monomial: Monomial, factor: int) -> Operand:
        """Give the counter of words for this term, and add it to its loop when it is first needed."""
        emit, phi, start = self.emit, self._counter(monomial), self._start(monomial, factor)
        assert phi is not None and start is not None
        if (phi.id, factor) not in self._twins:
            loop, twin = self.values.loops_around(phi)[-1], Ref(emit.fresh_id(), I32)
            additions = self.additions[loop.identity]
            callers_ops, emit.made = emit.made, []  # they belong elsewhere, and are put back below
            first = self.quotient(start)
            additions.before.extend(drained(emit, loop.guard))
            following = emit("add", twin, (self._step(phi) or 0) * factor // WORD_BYTES)
            additions.last.extend(drained(emit, ()))
            additions.phis.append(Op(twin.id, "phi", (first, following), I32, loop.line))
            self._twins[phi.id, factor], emit.made = twin, callers_ops
        return self._twins[phi.id, factor]


def _shows_not_negative(test: Op) -> bool:
    """Say whether an op is a test such as `0 < n`, which holds only if its second operand is not negative."""
    return test.opcode in ("icmp_slt", "icmp_sle") and isinstance(low := test.operands[0], Const) and low.signed >= 0


class Additions(NamedTuple):
    """What a loop needs for its twins."""

    before: list[Item]
    phis: list[Op]
    last: list[Item]  # at the end of its body
