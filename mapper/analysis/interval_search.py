"""A search for the least value of `d` that meets some linear constraints, by narrowing and splitting intervals.

The dependence test asks thousands of questions about a few variables, most of which have short ranges. This search
settles most in a tenth of the time that isl takes. Its answers are exact, and it gives up on the others.
"""

from collections.abc import Iterable
from math import gcd

from mapper.analysis.linear_conditions import UNBOUNDED, Constraint, Terms

_MOST_STEPS = 6000  # in one search. A step narrows the intervals by one constraint, in a few microseconds
_LONG = 1024  # an interval that is longer is never walked through
_MOST_TRIES = 40  # of single values from long intervals, in one search

_DISTANCE, _OFFSET = 0, 1  # the numbers of the variables `d` and `c`
_Row = tuple[tuple[tuple[int, int], ...], int, int]  # a constraint whose variables have numbers for names
_Ends = list[int]  # one end of each variable's interval


class GivingUp(Exception):
    """The search has taken too many steps."""


class IntervalSearch:
    """Some constraints, prepared for many questions that differ only in the range of the variable `c`."""

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        ranges = _merged(map(_in_differences, constraints))
        numbers = {"d": _DISTANCE, "c": _OFFSET}
        for terms in ranges:
            for name, _ in terms:
                numbers.setdefault(name, len(numbers))
        for atom in [name[1:] for name in numbers if name.startswith("e")]:
            ranges[(f"a{atom}", 1), (f"b{atom}", -1), (f"e{atom}", 1)] = 0, 0
            numbers.setdefault(f"a{atom}", len(numbers))
            numbers.setdefault(f"b{atom}", len(numbers))
        self.low, self.high = [-UNBOUNDED] * len(numbers), [UNBOUNDED] * len(numbers)
        self.rows: list[_Row] = []
        self.rows_with: list[list[int]] = [[] for _ in numbers]  # for each variable, the indices of its rows
        for terms, (least, most) in ranges.items():
            self._add((tuple([(numbers[name], factor) for name, factor in terms]), least, most))
        self.low[_DISTANCE] = max(self.low[_DISTANCE], 0)
        # The variables that decide whether there is a solution are split first, and then those that `d` follows from.
        self.tiers = [self._neighbours(_OFFSET), self._neighbours(_DISTANCE), range(len(numbers))]
        self.is_empty = any(least > most for least, most in ranges.values()) or self.high[_DISTANCE] < 0
        self.is_empty = self.is_empty or self._narrow(self.low, self.high, list(range(len(self.rows)))) is None

    def least_distance(self, offsets: range) -> int | None:
        """Give the least `d` from 0 up for which there is a solution with `c` among these offsets, if there is any.

        This is a depth-first branch and bound. It may raise `GivingUp`.
        """
        if self.is_empty:
            return None
        best, steps, tries = None, 0, 0
        waiting = [(self.low, self.high, _OFFSET, offsets.start, offsets.stop - 1)]
        while waiting and best != self.low[_DISTANCE]:
            low, high, variable, least, most = waiting.pop()
            rows = list(self.rows_with[variable])
            low, high = list(low), list(high)
            low[variable], high[variable] = max(low[variable], least), min(high[variable], most)
            if best is not None and high[_DISTANCE] >= best:
                high[_DISTANCE] = best - 1
                rows += self.rows_with[_DISTANCE]
            if low[variable] > high[variable] or low[_DISTANCE] > high[_DISTANCE]:
                continue
            taken = self._narrow(low, high, rows)
            steps += taken or len(self.rows)
            if most - least > _LONG:
                tries += 1
            if steps > _MOST_STEPS or tries > _MOST_TRIES:
                raise GivingUp
            if taken is None:
                continue
            if (open := self._variable_to_split(low, high)) is None:
                best = low[_DISTANCE]
                continue
            value = min(max(low[open], 0), high[open])  # the nearest to zero
            parts = (low[open], value - 1), (value + 1, high[open]), (value, value)
            waiting += [(low, high, open, least, most) for least, most in parts if least <= most]
        return best

    def _add(self, row: _Row) -> None:
        terms, least, most = row
        if len(terms) == 1 and terms[0][1] == 1:
            self.low[terms[0][0]], self.high[terms[0][0]] = least, most
            return
        for variable, _ in terms:
            self.rows_with[variable].append(len(self.rows))
        self.rows.append(row)

    def _neighbours(self, variable: int) -> list[int]:
        return [other for index in self.rows_with[variable] for other, _ in self.rows[index][0]]

    def _variable_to_split(self, low: _Ends, high: _Ends) -> int | None:
        """Choose the variable with the shortest interval in the first tier that has an open one."""
        for tier in self.tiers:
            lengths = [(high[each] - low[each], each) for each in tier if low[each] < high[each]]
            if lengths:
                return min(lengths)[1]
        return None

    def _narrow(self, low: _Ends, high: _Ends, waiting: list[int]) -> int | None:
        """Narrow the intervals by the waiting rows, and by those that this affects.

        Give the steps that it took, or None if some row cannot be met. Rows such as `x < y` and `y < x` would creep
        along a long interval for ever, so after a while only short intervals wake their rows. That still tests each
        row once all its variables are fixed.
        """
        steps, patience = 0, 3 * len(self.rows)
        while waiting:
            steps += 1
            narrowed = _narrowed_by(self.rows[waiting.pop(0)], low, high)
            if narrowed is None:
                return None
            for variable in narrowed:
                if steps <= patience or high[variable] - low[variable] <= _LONG:
                    waiting += [index for index in self.rows_with[variable] if index not in waiting]
        return steps


def _narrowed_by(row: _Row, low: _Ends, high: _Ends) -> list[int] | None:
    """Narrow the intervals by one row. Give the variables whose intervals have changed, or None if it cannot be met."""
    terms, least, most = row
    lowest = highest = grain = 0
    for variable, factor in terms:
        if factor > 0:
            lowest, highest = lowest + factor * low[variable], highest + factor * high[variable]
        else:
            lowest, highest = lowest + factor * high[variable], highest + factor * low[variable]
        if low[variable] < high[variable]:
            grain = gcd(grain, factor)
    if least <= lowest and highest <= most:
        return []
    # The sum may rise so far above its lowest value, and fall so far below its highest. It moves in steps of `grain`.
    rise, fall = most - lowest, highest - least
    if rise < 0 or fall < 0 or rise - rise % grain < least - lowest:
        return None
    narrowed = []
    for variable, factor in terms:
        up, down = (rise // factor, fall // factor) if factor > 0 else (fall // -factor, rise // -factor)
        first, last = low[variable], high[variable]
        if last - first > up or last - first > down:
            low[variable], high[variable] = max(first, last - down), min(last, first + up)
            if low[variable] > high[variable]:
                return None
            narrowed.append(variable)
    return narrowed


def _in_differences(constraint: Constraint) -> Constraint:
    """Write `e7` for `b7 - a7`. It often has a short interval where the two instances' own variables have long ones."""
    factors = dict(constraint.terms)
    for name, factor in constraint.terms:
        if name[0] == "b" and factors.get(f"a{name[1:]}") == -factor:
            del factors[f"a{name[1:]}"], factors[name]
            factors[f"e{name[1:]}"] = factor
    if len(factors) == len(constraint.terms):
        return constraint
    terms = sorted(factors.items())
    if terms[0][1] > 0:
        return Constraint(tuple(terms), constraint.least, constraint.most)
    return Constraint(tuple((name, -factor) for name, factor in terms), -constraint.most, -constraint.least)


def _merged(constraints: Iterable[Constraint]) -> dict[Terms, tuple[int, int]]:
    ranges: dict[Terms, tuple[int, int]] = {}
    for terms, least, most in constraints:
        known = ranges.get(terms)
        ranges[terms] = (max(least, known[0]), min(most, known[1])) if known else (least, most)
    return ranges
