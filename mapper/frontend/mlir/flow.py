"""Emit loops and choices as blocks, with the assertions that they rest on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mapper.frontend.mlir.shapes import Kind, Shapes
from mapper.ir.cfg import Function, Promise
from mapper.ir.cfg_builder import CfgBuilder, Jump
from mapper.ir.ops import FALSE, TRUE, Arg, Const, Operand, Signature, const
from mapper.ir.ranges import Range, every, local_range
from mapper.ir.types import I1, Type, bits, is_integer
from mapper.support import limits
from mapper.support.errors import InputError

Values = list[Operand]
Arm = Callable[[], Values]
Body = Callable[[Values], tuple[Operand, Values]]  # takes what a loop carries, and gives its condition and new values
Linear = dict[Operand | None, int]  # the factor of each value, and under None the constant
_LINEAR_DEPTH = 8
_WIDE, _LONG_STEP = 32, 2**16  # an index this wide, with a shorter step, is asserted not to wrap


@dataclass(frozen=True)
class LoopRange:
    lower: Operand
    upper: Operand
    step: Operand
    is_unsigned: bool = False
    last: Operand | None = None  # the index of its last iteration, if that is given apart
    row: int = 0  # the size of a dimension within which all its indices are asserted to lie, if there is one
    is_parallel: bool = False

    @property
    def may_wrap(self) -> bool:
        """Say whether the step after the last iteration may pass the end of the type, which the test must allow."""
        upper, step, width = self.upper, self.step, bits(self.step.type)
        if isinstance(step, Const) and isinstance(upper, Const):
            end = (upper.value if self.is_unsigned else upper.signed) + step.value
            return end > 1 << (width if self.is_unsigned else width - 1)
        if step == Const(1, step.type):
            return False
        return self.is_unsigned or width < _WIDE or (isinstance(step, Const) and step.value >= _LONG_STEP)


class Flow(CfgBuilder):
    """A builder of blocks that also knows loops, choices, and the shapes of the memrefs that jumps pass."""

    def __init__(self, result: Type, shapes: Shapes) -> None:
        super().__init__(result)
        self.shapes = shapes
        self.loops = 0  # how many loops are open
        self.naturals: set[Operand] = set()  # values that are never negative, unless their arithmetic wraps
        self.ranges: dict[Operand, Range] = {}  # of loop indices and remainders
        self.allocated: list[Operand] = []  # the address of each array that has been allocated so far
        self._kinds: dict[int, Sequence[Kind]] = {}
        self._latest_header = 0
        self._parallel_headers: list[int] = []  # of the loops of the innermost parallel nest that is open
        self._promises: dict[int, Promise] = {}

    def finish(self, signature: Signature) -> Function:
        return super().finish(signature).with_promises(self._promises)

    def enter(self, label: int) -> None:
        super().enter(label)
        self._required: set[tuple[str, Operand, Operand]] = set()  # in this block

    def require(self, test: str, a: Operand, b: Operand) -> None:
        """Assert that two integers pass this comparison, unless that is known already."""
        if (test, a, b) not in self._required and not self._is_certain(test, a, b):
            self._required.add((test, a, b))
            self("assert", self(test, a, b))

    def _is_certain(self, test: str, a: Operand, b: Operand) -> bool:
        left, right = self._range(a), self._range(b)
        match test:
            case "icmp_eq":
                return a == b
            case "icmp_sle":
                return left.most <= right.least
            case "icmp_slt":
                return left.most < right.least
        return test == "icmp_ult" and 0 <= left.least <= left.most < right.least

    def join(self, kinds: Sequence[Kind] = ()) -> tuple[int, Values]:
        """Make a block that takes values of these kinds, and give its label and those values."""
        label, parameters = self.block([type for kind in kinds for type in self.shapes.parts(kind)])
        self._kinds[label], parts = kinds, iter(parameters)
        return label, [self.shapes.received(parts, kind) for kind in kinds]

    def to(self, label: int, values: Sequence[Operand] = ()) -> Jump:
        if len(values) != len(kinds := self._kinds[label]):
            return label, values  # for the jump to refuse
        return label, [x for pair in zip(values, kinds, strict=True) for x in self.shapes.sent(self, *pair)]

    def go(self, label: int, values: Sequence[Operand] = ()) -> None:
        """Jump to the block, and go on there."""
        self.jump(*self.to(label, values))
        self.enter(label)

    def choose(self, condition: Operand, kinds: Sequence[Kind], taken: Arm, otherwise: Arm | Values) -> Values:
        """Emit an if and its else, and give their results. `otherwise` may be plain values in place of an arm."""
        if condition.type != I1:
            raise InputError(f"a condition is an i1, not {condition.type}")
        if condition == TRUE:
            return taken()
        if condition == FALSE:
            return otherwise() if callable(otherwise) else otherwise
        arms = [(self.join()[0], arm) for arm in (taken, otherwise) if callable(arm)]
        end, results = self.join(kinds)
        second = self.to(arms[1][0]) if callable(otherwise) else self.to(end, otherwise)
        self.branch(condition, self.to(arms[0][0]), second)
        for label, arm in arms:
            self.enter(label)
            self.jump(*self.to(end, arm()))
        self.enter(end)
        return results

    def repeat(
        self, starts: Values, kinds: Sequence[Kind], body: Body, again: Callable[[Values], Values] | None = None
    ) -> Values:
        """Emit a do-while loop. `body` gives a condition and the values for the next iteration, or for `again`."""
        header, carried = self.join(kinds)
        self._latest_header = header
        self.go(header, starts)
        self.go(self.join()[0])  # a loop is known by the line of its header's jump
        self.loops += 1
        limits.enforce("the nesting of loops", self.loops, limits.LOOP_DEPTH, self.line)
        condition, values = body(carried)
        end, _ = self.join()
        if again:
            self.branch(condition, self.to(rest := self.join()[0]), self.to(end))
            self.enter(rest)
            self.jump(*self.to(header, again(values)))
        else:
            self.branch(condition, self.to(header, values), self.to(end))
        self.loops -= 1
        self.enter(end)
        return values

    def count(
        self, span: LoopRange, starts: Values, kinds: Sequence[Kind], body: Callable[[Operand, Values], Values]
    ) -> Values:
        """Emit a counted loop as a C compiler does, with one test before the loop and one after each iteration."""
        lower, upper, step, type = span.lower, span.upper, span.step, span.lower.type
        if not is_integer(type) or {upper.type, step.type} != {type}:
            given = f"{type}, {upper.type}, {step.type}"
            raise InputError(f"a loop's bounds and step are integers of one type, not {given}")
        if isinstance(step, Const) and (step.value if span.is_unsigned else step.signed) < 1:
            raise InputError(f"a loop's step must be positive, but is {step.signed}")
        test, shift = "icmp_ult" if span.is_unsigned else "icmp_slt", None
        may_shift = not isinstance(lower, Const) and not span.is_unsigned and bits(type) >= _WIDE
        length = self._difference(upper, lower)
        if may_shift and length is not None and 0 < length <= every(type).most:
            # A tile from `i` to `i + 8` is counted from 0 to 8, so that its trip count is seen to be a constant.
            self.require("icmp_slt", lower, upper)
            shift, lower, upper = lower, Const(0, type), const(length, type)

        def run_body(counter: Operand, carried: Values) -> Values:
            index = self("add", shift, counter) if shift else counter
            if not span.is_unsigned:
                if self.is_natural(span.lower):
                    self.naturals.add(index)
                self.ranges[index] = self._indices(span)
            following = body(index, carried)
            if len(following) != len(kinds):
                raise InputError(f"the loop carries {len(kinds)} values, but its body yields {len(following)}")
            return following

        def iteration(carried: Values) -> tuple[Operand, Values]:
            if span.is_parallel:
                self._parallel_headers.append(self._latest_header)
            following, counter = run_body(carried[0], carried[1:]), self("add", carried[0], step)
            # The test is against the last value if that is known, and else in a form that cannot overflow.
            if span.last and not shift:
                again = self("icmp_ne", carried[0], span.last)
            elif LoopRange(lower, upper, step, span.is_unsigned).may_wrap:
                again = self("icmp_ugt", self("sub", upper, carried[0]), step)
            else:
                if step != Const(1, type) and not (isinstance(step, Const) and isinstance(upper, Const)):
                    self.require("icmp_slt", carried[0], counter)
                again = self(test, counter, upper)
            return again, [counter, *following]

        def whole_loop() -> Values:
            is_fixed = all(isinstance(x, Const) for x in (lower, upper, step))
            if is_fixed and self("icmp_ule", self("sub", upper, lower), step) == TRUE:
                return run_body(lower, starts)
            return self.repeat([lower, *starts], [type, *kinds], iteration)[1:]

        return self.choose(self(test, lower, upper), kinds, whole_loop, starts)

    def nest(
        self,
        spans: Sequence[LoopRange | Callable[[Values], LoopRange]],
        starts: Values,
        kinds: Sequence[Kind],
        body: Callable[[Values, Values], Values],
    ) -> Values:
        """Emit a nest of loops. A span may depend on the outer indices. `body` gets all indices and what is carried."""
        limits.enforce("the nesting of loops", len(spans), limits.NESTING, self.line)

        def within(indices: Values, carried: Values) -> Values:
            if len(indices) == len(spans):
                return body(indices, carried)
            span = spans[len(indices)]
            span = span(indices) if callable(span) else span
            return self.count(span, carried, kinds, lambda index, values: within([*indices, index], values))

        return within([], starts)

    def parallel(
        self,
        spans: Sequence[LoopRange],
        starts: Values,
        kinds: Sequence[Kind],
        body: Callable[[Values, Values], Values],
    ) -> Values:
        """Emit a nest whose iterations may run in any order. The arrays that its body allocates are private."""
        outer, self._parallel_headers, known = self._parallel_headers, [], len(self.allocated)
        results = self.nest([replace(span, is_parallel=True) for span in spans], starts, kinds, body)
        private = [each.symbol if isinstance(each, Const) else "" for each in self.allocated[known:]]
        if all(private):  # an array of run-time size is an argument, which a promise cannot leave out
            self._promises |= dict.fromkeys(self._parallel_headers, Promise(tuple(private)))
        self._parallel_headers = outer
        return results

    def _range(self, value: Operand) -> Range:
        return local_range(self.known, value, self.ranges, depth=6)

    def _indices(self, span: LoopRange) -> Range:
        """Give the values that the index of a signed loop can have in its body."""
        least, most = self._range(span.lower).least, self._range(span.upper).most - 1
        if isinstance(span.lower, Const) and isinstance(span.step, Const):
            most -= (most - least) % span.step.signed
        if span.row:
            least, most = max(least, 0), min(most, span.row - 1)
        return Range(least, max(least, most))

    def is_natural(self, value: Operand) -> bool:
        return value.signed >= 0 if isinstance(value, Const) else value in self.naturals

    def is_in_arguments(self, value: Operand) -> bool:
        """Say whether the value is a linear function of the kernel's arguments, and no constant."""
        terms: Linear = {None: 0}
        self._gather(value, 1, terms, _LINEAR_DEPTH)
        return len(terms) > 1 and all(isinstance(each, Arg) for each in terms if each)

    def _difference(self, a: Operand, b: Operand) -> int | None:
        terms: Linear = {None: 0}
        self._gather(a, 1, terms, _LINEAR_DEPTH)
        self._gather(b, -1, terms, _LINEAR_DEPTH)
        constant = terms.pop(None)
        return None if any(terms.values()) else constant

    def _gather(self, value: Operand, factor: int, terms: Linear, depth: int) -> None:
        """Add `factor * value` to a linear function."""
        op = self.source(value, "add", "sub", "mul") if depth else None
        if isinstance(value, Const):
            terms[None] += factor * value.signed
        elif op and op.opcode != "mul":
            self._gather(op.operands[0], factor, terms, depth - 1)
            self._gather(op.operands[1], factor if op.opcode == "add" else -factor, terms, depth - 1)
        elif op and isinstance(op.operands[1], Const):
            self._gather(op.operands[0], factor * op.operands[1].signed, terms, depth - 1)
        else:
            terms[value] = terms.get(value, 0) + factor
