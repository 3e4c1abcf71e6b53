"""One execution of an access, in some iteration of each loop around it, and what is known of it in isl's syntax."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

from mapper.analysis.integer_sets import Linear, spelt
from mapper.analysis.nest_values import MOST_TRIPS, NestValues, Position, depth_shared
from mapper.analysis.polynomial import MODULUS, Atom, Polynomial
from mapper.analysis.thresholds import threshold
from mapper.ir.nest import Guard, Loop
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.requirements import MOST_STEPS
from mapper.ir.types import I32, WORD_BYTES

# The dependence test reasons about `k * i` in a loop's bound, and `k * i * n` in an address, only up to this size of k.
LARGEST_FACTOR = 2**10
_LARGEST_ARRAY = 2**30  # in words, and also in bytes
_LONGEST_LOOP = 2 * MOST_STEPS  # `no_overflow` bounds the whole run, and a transform adds only a few iterations
_FEW = 64  # the iterations at the ends of a loop that an access may skip, and still be said to run throughout


class Address(NamedTuple):
    """The address of an instance."""

    polynomial: Polynomial
    moving: Hashable  # the same for addresses that differ by a constant
    terms: Linear  # in the instance's variables, with a constant pointer as its number
    shift: int  # that number, or 0
    magnitudes: dict[str, int]  # by variable, a number that its magnitude stays below


class Instance:
    """The test compares two instances. Each atom has a variable, which they share unless it differs between them."""

    def __init__(self, values: NestValues, access: Op, side: str, shared_depth: int, other: Op) -> None:
        """`side` is "a" or "b". The two instances are in the same iterations of the outer `shared_depth` loops."""
        self.values, self.access, self.side, self.shared_depth = values, access, side, shared_depth
        self.position: Position = values.positions[access.id]
        self._other_loops = values.loops_around(other)
        # Instances that agree in this give all atoms the same names.
        self.naming = side, shared_depth, self.position.innermost, values.positions[other.id].innermost
        self._names: dict[Atom, str] = {}
        self._addresses: dict[bool, Address | None] = {}
        self.iterations = {self.iteration(loop) for loop in self.position.loops}

    def address(self, in_bytes: bool) -> Address | None:
        """Give the address, if it is known. That of a sized access always counts bytes."""
        if in_bytes not in self._addresses:
            found = self.values.address(self.access, self.position.guard)
            unit = WORD_BYTES if in_bytes and not self.access.size else 1
            self._addresses[in_bytes] = self._in_variables(found * unit) if found else None
        return self._addresses[in_bytes]

    def _in_variables(self, address: Polynomial) -> Address:
        numbered, magnitudes = self.values.numbered(address), {}
        terms: dict[tuple[str, ...], int] = defaultdict(int)
        for monomial, factor in numbered.terms.items():
            terms[tuple(sorted(map(self.name, monomial)))] += factor
        for atom in numbered.atoms:
            known = self.values.atom_range(atom)
            magnitudes[self.name(atom)] = max(map(abs, known)) + 2 if known else MODULUS
        moving = frozenset(address.moving.terms.items())
        return Address(address, moving, terms, numbered.constant - address.constant, magnitudes)

    def name(self, atom: Atom) -> str:
        """Give an atom's variable: `s7` if both instances see one value of atom 7, and else `a7` or `b7`."""
        if atom not in self._names:
            self._names[atom] = self._name(atom)
        return self._names[atom]

    def _name(self, atom: Atom) -> str:
        if (first := self.values.first_equal(atom)) is not None:
            return f"s{first}"
        home = self.values.home(atom)
        depth = max(depth_shared(home, self.position.loops), depth_shared(home, self._other_loops))
        return f"{'s' if depth <= self.shared_depth else self.side}{atom}"

    def iteration(self, loop: Loop) -> str:
        """Give the variable that numbers the iterations of a loop, from 0."""
        return self.name(self.values.atom(loop))

    def text(self, polynomial: Polynomial) -> str | None:
        """Spell a polynomial as a true integer, or give None if it is not linear or might have wrapped.

        One atom without a range is taken as it is. The rest must then start far from 2**31, where two polynomials
        could disagree about the sign of that atom.
        """
        if polynomial.degree > 1:
            return None
        start, unbounded = abs(polynomial.constant), 0
        for (atom,), factor in polynomial.moving.terms.items():
            if abs(factor) > LARGEST_FACTOR:
                return None
            if known := self.values.atom_range(atom):
                start += abs(factor * known.least)
            else:
                unbounded += abs(factor)
        if unbounded > 1 or start >= 2**29:
            return None
        return self._spelt(polynomial)

    def _spelt(self, polynomial: Polynomial) -> str:
        linear: dict[tuple[str, ...], int] = defaultdict(int)
        for monomial, factor in polynomial.terms.items():
            linear[tuple(map(self.name, monomial))] += factor
        return spelt(linear)

    def domain(self, address: Polynomial | None, guard: Guard, stays_in_array: bool) -> Iterator[str]:
        """Give what is known of the iterations in which the access runs.

        With `stays_in_array`, the size of an array bounds the trip count of a loop that steps through it. Without it,
        all that is said also holds for the other accesses of the same stream.
        """
        values, loops = self.values, self.position.loops
        atoms = address.atoms if address else set()
        bounds = [(left, 0) for left in self._lefts()]
        bounds += filter(None, map(self._counting_test, (*guard, *(each for loop in loops for each in loop.guard))))
        for polynomial, least in bounds:
            atoms |= polynomial.atoms
            if text := self.text(polynomial):
                yield f"{least} <= {text} < {MOST_TRIPS}"
        for depth, loop in enumerate(loops):
            trips = self._trips_within_array(address, depth) if address and stays_in_array else MOST_TRIPS
            yield f"0 <= {self.iteration(loop)} < {min(trips, values.most_trips(loop))}"
            extent = values.extent(loop)
            if extent and values.most_trips(loop) == MOST_TRIPS and (left := self.text(extent.left)):
                yield f"{left} + {extent.stride} * {self.iteration(loop)} < {extent.stride * _LONGEST_LOOP}"
        for limit in values.limits(self.access, of_stream=not stays_in_array):
            yield f"{self._spelt(limit)} >= 0"
        for atom in sorted(atoms):
            if not isinstance(values.things[atom], Loop) and (known := values.atom_range(atom)):
                yield f"{known.least} <= {self.name(atom)} <= {known.most}"

    @property
    def is_steady(self) -> bool:
        """Whether the access runs throughout every loop around it."""
        return all(map(self._runs_throughout, range(len(self.position.loops))))

    def runs_throughout_those(self, variables: Collection[str]) -> bool:
        """Say whether the access runs throughout each loop whose iteration is one of these variables."""
        loops = enumerate(self.position.loops)
        return all(self._runs_throughout(depth) for depth, loop in loops if self.iteration(loop) in variables)

    def _trips_within_array(self, address: Polynomial, depth: int) -> int:
        slope = address.slope(self.values.atom(self.position.loops[depth]))
        longest_step = LARGEST_FACTOR if slope.atoms else _LARGEST_ARRAY - 1  # an unknown could undo a long step
        if 0 < abs(slope.constant) <= longest_step and self._runs_throughout(depth):
            return _LARGEST_ARRAY // abs(slope.constant) + _FEW
        return MOST_TRIPS

    def _runs_throughout(self, depth: int) -> bool:
        """Say whether the access runs in all iterations of the loop at this depth, but for a few at its ends."""
        loops = self.position.loops
        conditions = (*self.position.guard, *(each for inner in loops[depth + 1 :] for each in inner.guard))
        tests = (self._counting_test(each) for each in conditions if loops[depth].varies(each))
        return all(test is not None and test[1] <= _FEW for test in tests)

    def _lefts(self) -> list[Polynomial]:
        return [extent.left for extent in map(self.values.extent, self.position.loops) if extent]

    def _counting_test(self, condition: Operand) -> tuple[Polynomial, int] | None:
        """Read a condition that asks for at least so many iterations to be left, or to have been made already.

        Give `(count, least)` if it says `count >= least`, and None for a condition of any other kind.
        """
        values = self.values
        test = threshold(values.nest.by_id[condition.id]) if isinstance(condition, Ref) else None
        if test is None or test.value.type != I32:
            return None
        count = values.value(test.value, self.position.loops)
        has_only_loops = all(isinstance(values.things[atom], Loop) for atom in count.atoms)
        only_grows = has_only_loops and all(factor > 0 for factor in count.terms.values())
        return (count, test.least) if only_grows or count in self._lefts() else None
