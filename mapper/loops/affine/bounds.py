"""The ops that compute a loop's bounds and a statement's guard, from the inequalities that isl has for them.

Each question comes with a *context*: the points that the enclosing loops and guards let through. Whatever the context
implies needs no op, and whatever is compared must be proved to fit in a word there.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import islpy as isl

from mapper.analysis.polynomial import Atom, Polynomial, variable
from mapper.ir.nest import Guard, all_hold, guard_of
from mapper.ir.ops import FALSE, TRUE, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.sets import (
    Refusal,
    constant_range,
    function_of,
    hull_of,
    inequalities_of,
    satisfying,
    without,
)

_MAY_OVERFLOW = "its new bounds might overflow"
_RAGGED_EDGE = 1  # a range may gain so many iterations at each end, for the sake of constant bounds
_SHORTEST_SQUARED = 8  # in a shorter range, those would be too large a share


@dataclass(frozen=True)
class Bound:
    """The quotient of a polynomial and a number, rounded down."""

    dividend: Polynomial
    divisor: int


@dataclass(frozen=True)
class Interval:
    """If `entry` holds, a counter runs from the largest of the `lower` bounds to the smallest of the `upper` ones."""

    entry: isl.Set
    lower: list[Bound]
    upper: list[Bound]
    entered: isl.Set  # the context, where `entry` holds
    inside: isl.Set  # the context of the loop's body
    may_be_empty: bool  # even so, since the bounds are rounded

    @property
    def only_value(self) -> Polynomial | None:
        if len(self.lower) == 1 and self.lower == self.upper and not self.may_be_empty:
            return self.lower[0].dividend if self.lower[0].divisor == 1 else None
        return None


def range_of(counter: Atom, points: isl.Set, context: isl.Set) -> Interval:
    """Give a range that takes the counter through all these points, and through few others."""
    hull = hull_of(points.intersect(context))
    entry = hull_of(without(hull, [counter]).gist(context))
    entered = context.intersect(entry)
    (needed,) = hull_of(_squared_off(counter, hull, entered).gist(entered)).get_basic_sets()
    inequalities = [each for each in inequalities_of(needed) if counter in each.atoms]
    lower, upper = [], []
    for inequality in inequalities:
        factor, rest = inequality.slope(counter).constant, inequality.without(counter)
        if factor > 0:
            lower.append(Bound(rest * -1 + (factor - 1), factor))
        else:
            upper.append(Bound(rest, -factor))
    if not lower or not upper:
        raise Refusal("its statements have ranges that no one loop covers")
    inside = entered.intersect(satisfying(inequalities))
    return Interval(entry, lower, upper, entered, inside, not entered.is_subset(without(inside, [counter])))


def _squared_off(counter: Atom, hull: isl.Set, entered: isl.Set) -> isl.Set:
    """Give a range with constant ends, if it is only a little longer. Its loop can then be unrolled away."""
    own, values = variable(counter), constant_range(counter, hull)
    if values is None or len(values) <= _SHORTEST_SQUARED:
        return hull

    def between_the_ends(margin: int) -> isl.Set:
        after_the_first, before_the_last = own - values[0], own * -1 + values[-1]
        return entered.intersect(satisfying([after_the_first - margin, before_the_last - margin]))

    return between_the_ends(0) if between_the_ends(_RAGGED_EDGE).is_subset(hull) else hull


class Bounds:
    """Emits affine functions and conditions as ops."""

    def __init__(self, reader: Reader, emit: Builder) -> None:
        self.reader, self.emit = reader, emit
        self.counters: dict[Atom, Operand] = {}  # the values of the new counters

    def value(self, linear: Polynomial) -> Operand:
        """Emit a polynomial. The terms that change least come first, so that their sum can be hoisted."""
        emit, total = self.emit, None
        for (atom,), factor in sorted(linear.moving.terms.items(), key=lambda term: self._rank(term[0][0], term[1])):
            operand = self.counters.get(atom) or self.reader.values.operands((atom,))[0]
            term = operand if abs(factor) == 1 else emit("mul", operand, abs(factor))
            if total is None and factor < 0:
                total, linear = emit("sub", linear.constant, term), linear.moving
            else:
                total = term if total is None else emit("add" if factor > 0 else "sub", total, term)
        if total is None:
            return const(linear.constant, I32)
        return emit("add", total, linear.constant) if linear.constant else total

    def guard(self, points: isl.Set, context: isl.Set) -> Guard:
        """Emit conditions that hold for just these points of the context."""
        needed = points.detect_equalities().gist(context).coalesce()
        cases = [guard_of(self._conditions(case, context)) for case in needed.get_basic_sets()]
        if len(cases) == 1:
            return cases[0]
        any_holds: Operand = FALSE
        for case in cases:
            any_holds = self.emit("sel", all_hold(self.emit, case), TRUE, any_holds)
        return (any_holds,)

    def ends(self, span: Interval, context: isl.Set) -> tuple[Guard, Operand, Operand]:
        """Emit the guard of a loop over a range, and the least and the greatest value of its counter."""
        guard = self.guard(span.entry, context)
        least = reduce(self._extreme(is_least=False), [self._quotient(each, span.entered) for each in span.lower])
        most = reduce(self._extreme(is_least=True), [self._quotient(each, span.entered) for each in span.upper])
        if span.may_be_empty:
            guard = (*guard, self.emit("icmp_sle", least, most))
        return guard, least, most

    def _rank(self, atom: Atom, factor: int) -> tuple[int, bool, Atom]:
        reader = self.reader
        depth = len(reader.outer) - atom if atom < 0 else len(reader.values.home(atom))
        return depth, factor < 0, atom

    def _conditions(self, points: isl.BasicSet, context: isl.Set) -> Iterator[Operand]:
        """Each condition is looked at only if those before it hold, which may be what keeps it from overflowing."""
        waiting = sorted(inequalities_of(points), key=lambda each: len(each.moving.terms))
        while waiting:
            inequality = waiting.pop(0)
            if inequality * -1 in waiting:
                waiting.remove(inequality * -1)
                yield self._comparison("icmp_eq", inequality, context)
            else:
                yield self._comparison("icmp_sle", inequality, context)
                context = context.intersect(satisfying([inequality]))

    def _comparison(self, opcode: str, difference: Polynomial, context: isl.Set) -> Operand:
        """Emit `0 <= difference` or `0 == difference`, in the cheapest spelling in which neither side can overflow."""
        larger = Polynomial({monomial: factor for monomial, factor in difference.moving.terms.items() if factor > 0})
        smaller = larger - difference.moving
        margins = [(opcode, difference.constant)]
        if opcode == "icmp_sle":
            margins.insert(0, ("icmp_slt", difference.constant + 1))
        spellings = []
        for test, margin in margins:
            spellings += [(test, smaller - margin, larger), (test, smaller, larger + margin)]
        for test, left, right in sorted(spellings, key=lambda each: _adds(each[1]) + _adds(each[2])):
            if self._fits(left, context) and self._fits(right, context):
                return self.emit(test, self.value(left), self.value(right))
        if opcode == "icmp_sle" and difference.constant < -1 and self._fits(smaller, context):
            is_positive = self._comparison(opcode, difference.moving - 1, context)
            distance = self.value(difference.moving)  # it is right as an unsigned number, if it is positive
            return all_hold(self.emit, (is_positive, self.emit("icmp_ule", -difference.constant, distance)))
        raise Refusal(_MAY_OVERFLOW)

    def _quotient(self, bound: Bound, context: isl.Set) -> Operand:
        if not self._fits(bound.dividend, context):
            raise Refusal(_MAY_OVERFLOW)
        dividend = self.value(bound.dividend)
        if bound.divisor == 1:
            return dividend
        if bound.divisor.bit_count() == 1:
            return self.emit("ashr", dividend, bound.divisor.bit_length() - 1)
        if context.is_subset(satisfying([bound.dividend])):
            return self.emit("div", dividend, bound.divisor)
        # A division rounds towards zero, so a negative dividend is first lowered.
        lowered = self._quotient(replace(bound, dividend=bound.dividend - (bound.divisor - 1), divisor=1), context)
        return self.emit("div", self.emit("sel", self.emit("icmp_slt", dividend, 0), lowered, dividend), bound.divisor)

    def _extreme(self, is_least: bool) -> Callable[[Operand, Operand], Operand]:
        def chosen(first: Operand, second: Operand) -> Operand:
            is_less = self.emit("icmp_slt", first, second)
            return self.emit("sel", is_less, first, second) if is_least else self.emit("sel", is_less, second, first)

        return chosen

    def _fits(self, linear: Polynomial, context: isl.Set) -> bool:
        is_a_word = not linear.atoms or linear in map(variable, linear.atoms)
        return is_a_word or self.reader.fits(function_of(linear), context)


def _adds(linear: Polynomial) -> int:
    """Count the ops that its constant costs."""
    return 1 if linear.atoms and linear.constant else 0
