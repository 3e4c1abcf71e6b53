"""Reading the integers and conditions of some loops as affine functions of their counters and of parameters.

A *parameter* is a word that is computed before the loops. The machine's integers wrap and isl's do not. For bounds and
addresses the requirement `no_overflow` rules that out, but a comparison is read only if its sides are proved to fit.
"""

from collections.abc import Sequence
from functools import reduce

import islpy as isl

from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import depth_shared
from mapper.analysis.polynomial import Atom, Polynomial, number, variable
from mapper.ir.nest import Guard, Loop, Nest, loops_of
from mapper.ir.ops import TRUE, Arg, Const, Op, Operand, Ref
from mapper.ir.requirements import MOST_STEPS
from mapper.ir.types import I1, I32
from mapper.loops.affine.iterations import CounterRange, Iterations
from mapper.loops.affine.parameters import Availability
from mapper.loops.affine.sets import (
    LARGEST_NUMBER,
    Refusal,
    atoms_of,
    beyond_a_word,
    everything,
    function_of,
    hull_of,
    nothing,
    within_a_word,
    without,
)
from mapper.loops.counters import canonical_count

Loops = tuple[Loop, ...]  # those around a place in the nest, the outermost first

_SIGNED = {"eq": isl.PwAff.eq_set, "ne": isl.PwAff.ne_set, "slt": isl.PwAff.lt_set, "sle": isl.PwAff.le_set}
_UNSIGNED = {"ult": isl.PwAff.lt_set, "ule": isl.PwAff.le_set}
_DEEPEST = 12  # selects and conditions are followed through this many ops
_MOST_PIECES = 8  # a function or a condition that has more cases is not read


class Reader:
    def __init__(self, nest: Nest, loops: Sequence[Loop]) -> None:
        """The loops are neighbours in one body."""
        self.nest, self.loops, self.values = nest, loops, analyses_of(nest).values
        if not self.values.assumes_no_overflow:
            raise Refusal("it needs the requirement no_overflow")
        self.outer = self.values.loops_around(loops[0])
        # This guard stays around whatever takes the loops' place.
        self.guard: Guard = tuple(each for each in loops[0].guard if all(each in loop.guard for loop in loops))
        self._given = frozenset((*self.guard, *(each for loop in self.outer for each in loop.guard)))
        self._emit = nest.builder()
        self._iterations: dict[object, Iterations] = {}
        self._availability = Availability(self.values)
        self._forbidden: list[isl.Set] = []  # values of the parameters that `no_overflow` rules out
        for loop in loops_of(loops):
            self.iterations(loop)
        self.context = hull_of(self._context())  # what is known of the parameters

    def varies(self, operand: Operand) -> bool:
        return any(loop.varies(operand) for loop in self.loops)

    def points(self, loops: Loops) -> isl.Set:
        return self.iterations(loops[-1]).points if loops else everything()

    def iterations(self, loop: Loop) -> Iterations:
        if loop.identity not in self._iterations:
            self._iterations[loop.identity] = self._read_loop(loop)
        return self._iterations[loop.identity]

    def polynomial(self, value: Polynomial, loops: Loops) -> Polynomial:
        """Express each further counter of the part's loops, such as a pointer that walks, by the loop's main one."""

        def closed_form(atom: Atom) -> Polynomial:
            thing, home = self.values.things[atom], self.values.home(atom)
            if not isinstance(thing, Ref) or not self.varies(thing) or depth_shared(home, loops) < len(home):
                return variable(atom)
            phi, span = self.nest.by_id[thing.id], self.iterations(home[-1]).span
            step = self.values.step(phi) if phi.opcode == "phi" else None
            if step is None or span is None or span.atom == atom or abs(span.step) != 1:
                return variable(atom)
            first, main_first = (self.values.value(each.operands[0], home[:-1]) for each in (phi, span.phi))
            done = (variable(span.atom) - self.polynomial(main_first, home[:-1])) * span.direction
            return self.polynomial(first, home[:-1]) + self.polynomial(step, home[:-1]) * done

        return value.substituted(closed_form)

    def function(self, value: Polynomial, loops: Loops, depth: int = 0) -> isl.PwAff | None:
        """Give a polynomial as a function of the counters of these loops and of the parameters, if it is affine."""
        if value.degree > 1 or any(abs(factor) >= LARGEST_NUMBER for factor in value.terms.values()):
            return None
        total = function_of(number(value.constant))
        for (atom,), factor in value.moving.terms.items():
            if (term := self._of_atom(atom, loops, depth)) is None:
                return None
            total = total.add(term.scale_val(factor))
        return total if total.n_piece() <= _MOST_PIECES else None

    def value(self, operand: Operand, loops: Loops, depth: int = 0) -> isl.PwAff | None:
        if operand.type != I32:
            return None
        found = self.function(self.polynomial(self.values.value(operand, loops), loops), loops, depth)
        return self._parameter(operand) if found is None else found

    def condition(self, operand: Operand, loops: Loops, where: isl.Set | None, depth: int = 0) -> isl.Set | None:
        """Give the points in which a truth value holds, if it is affine.

        The answer is valid within `where`. Without that, the caller vouches that nothing overflows.
        """
        if isinstance(operand, Const):
            return everything() if operand == TRUE else nothing()
        op = self._emit.source(operand)
        if op is None or depth > _DEEPEST or not self._is_current(op, loops):
            return None
        if op.opcode.startswith("icmp_"):
            return self._comparison(op, loops, where, depth)
        if op.opcode not in ("not", "and", "or", "sel") or any(each.type != I1 for each in op.operands):
            return None
        parts = []
        for each in op.operands:
            if (part := self.condition(each, loops, where, depth + 1)) is None:
                return None
            parts.append(part)
        found = _combined(op.opcode, parts).coalesce()
        return found if found.n_basic_set() <= _MOST_PIECES else None

    def narrowed(self, points: isl.Set, guard: Guard, loops: Loops) -> isl.Set:
        """Leave out the points in which an affine condition of the guard fails."""
        for condition in guard:
            if (holds := self.condition(condition, loops, points)) is not None:
                points = points.intersect(holds).coalesce()
        return points

    def fits(self, value: isl.PwAff, where: isl.Set) -> bool:
        """Say whether a function's value fits in a signed word, in all these points that can occur."""
        points = where.intersect(beyond_a_word(value))
        if points.is_empty():
            return True
        for atom in atoms_of(points):
            if atom >= 0:
                points = points.intersect(within_a_word(function_of(variable(atom))))
        return reduce(isl.Set.subtract, self._forbidden, points).is_empty()

    def _context(self) -> isl.Set:
        points = self.narrowed(self.points(self.outer), self.guard, self.outer)
        span = self.iterations(self.loops[0]).span
        if span and len(self.loops) == 1:  # a loop whose guard holds runs at least once
            points = points.intersect(span.length.nonneg_set())
        return points

    def _read_loop(self, loop: Loop) -> Iterations:
        around = self.values.loops_around(loop)
        points, span = self.points(around), self._span(loop, around)
        is_exact = len(around) <= len(self.outer) or self.iterations(around[-1]).is_exact
        for condition in loop.guard:
            holds = self.condition(condition, around, points)
            if holds is None and span:
                holds = self._entry_test(condition, span, around, points)
            if holds is not None:
                points = points.intersect(holds)
            elif condition not in self._given:
                is_exact = False
        if span is None:
            return Iterations(points, None, is_exact=False)
        if is_exact and abs(span.step) == 1:
            self._note_forbidden(span, points, around)
        return Iterations(points.intersect(span.points).coalesce(), span, is_exact)

    def _span(self, loop: Loop, around: Loops) -> CounterRange | None:
        count = canonical_count(loop, self._emit)
        if count is None:
            return None
        first, last = self.value(count.phi.operands[0], around), self.value(count.bound, around)
        if first is None or last is None:
            return None
        return CounterRange(count.phi, self.values.atom(count.phi.ref), count.step, first, last)

    def _entry_test(self, condition: Operand, span: CounterRange, around: Loops, points: isl.Set) -> isl.Set | None:
        """Read a comparison that says just that the loop has an iteration.

        Each side must be one of the loop's bounds, which `no_overflow` keeps from wrapping, or be proved to fit.
        """
        test = self._emit.source(condition)
        if test is None or not test.opcode.startswith("icmp_"):
            return None
        holds, has_an_iteration = self.condition(condition, around, None), span.length.nonneg_set()
        if holds is None or not points.intersect(holds).is_equal(points.intersect(has_an_iteration)):
            return None
        bounds = span.first, span.last, span.last.add_constant_val(span.step)

        def cannot_wrap(side: isl.PwAff) -> bool:
            return any(points.is_subset(side.eq_set(bound)) for bound in bounds) or self.fits(side, points)

        sides = (self.value(each, around) for each in test.operands)
        return has_an_iteration if all(side is not None and cannot_wrap(side) for side in sides) else None

    def _note_forbidden(self, span: CounterRange, entered: isl.Set, around: Loops) -> None:
        """Note the parameters with which a loop's counter would overflow, or the run would take too many steps."""
        too_long = span.length.ge_set(function_of(number(MOST_STEPS)))
        faults = too_long.union(beyond_a_word(span.first)).union(beyond_a_word(span.last))
        spans = (self.iterations(loop).span for loop in around[len(self.outer) :])
        found = without(entered.intersect(faults), [each.atom for each in spans if each])
        if not found.is_empty():
            self._forbidden.append(found)

    def _of_atom(self, atom: Atom, loops: Loops, depth: int) -> isl.PwAff | None:
        thing = self.values.things[atom]
        if not isinstance(thing, Ref | Arg):
            return None
        op = self._emit.source(thing)
        if op and self.values.home(atom) and self._is_current(op, loops):
            if op.opcode == "sel" and (chosen := self._choice(op, loops, depth + 1)) is not None:
                return chosen
            span = self.iterations(self.values.home(atom)[-1]).span
            if span and span.atom == atom:
                return span.counter
        return self._parameter(thing)

    def _choice(self, select: Op, loops: Loops, depth: int) -> isl.PwAff | None:
        holds = self.condition(select.operands[0], loops, self.points(loops), depth)
        if holds is None:
            return None
        taken, other = (self.value(each, loops, depth) for each in select.operands[1:])
        if taken is None or other is None:
            return None
        return taken.intersect_params(holds).union_add(other.intersect_params(holds.complement())).coalesce()

    def _comparison(self, test: Op, loops: Loops, where: isl.Set | None, depth: int) -> isl.Set | None:
        left, right = (self.value(each, loops, depth + 1) for each in test.operands)
        if left is None or right is None:
            return None
        if where is not None and not (self.fits(left, where) and self.fits(right, where)):
            return None
        relation = test.opcode.removeprefix("icmp_")
        if relation not in _UNSIGNED:
            return _SIGNED[relation](left, right) if relation in _SIGNED else None
        # As an unsigned number, a negative one is larger than any other.
        left_is_small, right_is_large = left.nonneg_set(), right.neg().pos_set()
        by_size = _UNSIGNED[relation](left, right).intersect(left_is_small.union(right_is_large))
        return by_size.union(left_is_small.intersect(right_is_large)).coalesce()

    def _parameter(self, operand: Operand) -> isl.PwAff | None:
        if operand.type != I32 or isinstance(operand, Const) or self.varies(operand):
            return None
        return (
            function_of(self.values.unknown(operand)) if self._availability.is_defined(operand, self._given) else None
        )

    def _is_current(self, op: Op, loops: Loops) -> bool:
        """Say whether these loops include all those around an op. If not, they see only its last value."""
        home = self.values.loops_around(op)
        return depth_shared(home, loops) == len(home)


def _combined(opcode: str, parts: list[isl.Set]) -> isl.Set:
    if opcode == "not":
        return parts[0].complement()
    if opcode == "sel":
        return parts[1].intersect(parts[0]).union(parts[2].subtract(parts[0]))
    return reduce(isl.Set.intersect if opcode == "and" else isl.Set.union, parts)
