"""What is known of one run of an access, as text for isl."""

from collections.abc import Iterator

from mapper.analysis.polynomials import TRIPS, Place, Polynomial, Polynomials, depth_shared, slope
from mapper.analysis.thresholds import threshold
from mapper.ir.nest import Guard, Loop
from mapper.ir.ops import Op, Operand, Ref

_ARRAY_WORDS = 2**30

# The largest multiple of a counter, in a loop's bound or times the length of a row, that the test reasons about.
STEEPEST = 2**10


class Instance:
    """One run of an access, with a variable for each atom. Those of the loops down to `same` deep are shared."""

    def __init__(self, values: Polynomials, access: Op, side: str, same: int, other: Place) -> None:
        self.values, self.access, self.side, self.same, self.other = values, access, side, same, other
        self.place = values.places[access.id]

    def name(self, atom: int) -> str:
        home = self.values.home(atom)
        depth = max(depth_shared(home, self.place.loops), depth_shared(home, self.other.loops))
        return f"{'s' if depth <= self.same else self.side}{atom}"

    def trip(self, loop: Loop) -> str:
        return self.name(self.values.atom(loop))

    def text(self, polynomial: Polynomial) -> str | None:
        """None unless it is linear, and cannot have wrapped: its one atom without a range is taken as it is.

        The rest must start far from 2**31, where two polynomials could disagree about the sign of that atom.
        """
        terms = [(factor, self.values.span(m[0])) for m, factor in polynomial.items() if m]
        free = [abs(factor) for factor, span in terms if span is None]
        start = abs(polynomial.get((), 0)) + sum(abs(factor * span.start) for factor, span in terms if span)
        is_tame = all(len(m) < 2 and (not m or abs(factor) <= STEEPEST) for m, factor in polynomial.items())
        if not is_tame or sum(free) > 1 or start >= 2**29:
            return None
        return spelt({tuple(map(self.name, m)): factor for m, factor in polynomial.items()})

    def domain(self, address: Polynomial, guard: Guard, is_steady: bool) -> Iterator[str]:
        """What is known of the trips in which the access runs. Unless `is_steady`, it stands for others too."""
        loops, known = self.place.loops, list(address)
        lefts = [extent.left for extent in map(self.values.extent, loops) if extent]
        bounds = [(left, 0) for left in lefts]
        for condition in (*guard, *(c for loop in loops for c in loop.guard)):
            if (test := self._threshold(condition)) and (test[0] in lefts or self._never_falls(test[0])):
                bounds.append(test)
        for polynomial, least in bounds:
            known += polynomial
            if text := self.text(polynomial):
                yield f"{text} >= {least}"
        for depth, loop in enumerate(loops):
            rate = slope(address, self.values.atom(loop))
            step, longest = abs(rate.get((), 0)), STEEPEST if any(rate) else _ARRAY_WORDS - 1  # an unknown may undo it
            is_bounded = is_steady and 0 < step <= longest and self.runs_throughout(depth)
            most = _ARRAY_WORDS // step + 64 if is_bounded else TRIPS
            yield f"0 <= {self.trip(loop)} < {min(most, self.values.most_trips(loop))}"
        for atom in sorted({atom for monomial in known for atom in monomial}):
            if not isinstance(self.values.atoms[atom], Loop) and (span := self.values.span(atom)):
                yield f"{span.start} <= {self.name(atom)} < {span.stop}"

    @property
    def is_steady(self) -> bool:
        return all(map(self.runs_throughout, range(len(self.place.loops))))

    def runs_throughout(self, depth: int) -> bool:
        """Whether it runs in all trips of a loop but a few at the ends. It then steps through one array."""
        loops = self.place.loops
        conditions = (*self.place.guard, *(c for inner in loops[depth + 1 :] for c in inner.guard))
        lefts = [extent.left for extent in map(self.values.extent, loops) if extent]
        tests = (self._threshold(c) for c in conditions if loops[depth].varies(c))
        return all(test and test[1] <= 64 and (test[0] in lefts or self._never_falls(test[0])) for test in tests)

    def _threshold(self, condition: Operand) -> tuple[Polynomial, int] | None:
        test = threshold(self.values.nest.by_id[condition.id]) if isinstance(condition, Ref) else None
        is_word = test is not None and test.value.type == "i32"
        return (self.values.value(test.value, self.place.loops), test.least) if test and is_word else None

    def _never_falls(self, polynomial: Polynomial) -> bool:
        """Whether it only counts trips."""
        return all(f > 0 and all(isinstance(self.values.atoms[a], Loop) for a in m) for m, f in polynomial.items())

    def size(self, atom: int) -> int | None:
        """A number that its magnitude stays below."""
        span = self.values.span(atom)
        return None if span is None else max(abs(span.start), abs(span.stop)) + 1


def spelt(linear: dict[tuple[str, ...], int]) -> str:
    return "0" + "".join(f" {'-' if f < 0 else '+'} {' * '.join((str(abs(f)), *names))}" for names, f in linear.items())
