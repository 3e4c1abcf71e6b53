"""The dependence relation of a loop nest: in which iterations two accesses can touch the same byte.

A transform is legal if it reverses the order of no such pair, of which one is a store. It describes the pairs that it
would reverse, and `integer_sets.py` decides whether any exists within the loops' bounds. What cannot be decided counts
as a dependence. The answers rest on the requirement `no_overflow`, under which indices and bounds are true integers.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from math import gcd
from typing import NamedTuple

from mapper.analysis.arrays import Arrays
from mapper.analysis.independent_loops import independent_loops
from mapper.analysis.instances import LARGEST_FACTOR, Address, Instance
from mapper.analysis.integer_sets import ALWAYS, NEVER, Linear, least_distance, spelt
from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import MODULUS, Atom
from mapper.ir.nest import Item, Loop, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op, Ref
from mapper.ir.types import I32, WORD_BYTES
from mapper.support.deadline import checkpoint

# Says how the iterations of two instances are to be related, as conditions of which at least one must hold.
Direction = Callable[[Instance, Instance], Sequence[str]]
# A pass over a large graph asks at most so many questions. Further pairs may depend.
MOST_QUESTIONS = 8000
_LARGEST_IN_ROWS = 2**20  # a difference with such a factor or constant is not taken apart into rows


class Generality(NamedTuple):
    """The other pairs of accesses for which an answer is to hold too."""

    offsets: range | None = None  # pairs whose addresses differ by any of these constants, beside their atoms
    ignores_guards: bool = False  # pairs with any guards
    row: Atom | None = None  # of those, only the ones that stay within rows of this length


ONE_PAIR = Generality()


def any_direction(first: Instance, second: Instance) -> list[str]:
    return [ALWAYS]


class DependenceRelation:
    def __init__(self, values: NestValues, arrays: Arrays) -> None:
        self.values, self.arrays = values, arrays
        self._instances: dict[Hashable, Instance] = {}
        self._domains: dict[Hashable, tuple[str, ...]] = {}

    def conflict(self, first: Op, second: Op) -> bool:
        """Say whether two accesses may be in one array, and one of them is a store."""
        writes = OPCODES[first.opcode].writes or OPCODES[second.opcode].writes
        return writes and self.arrays.may_share(first, second)

    def conflicting_pairs(self, first: Sequence[Item], second: Sequence[Item]) -> Iterator[tuple[Op, Op]]:
        ours, theirs = ([op for op in ops_of(items) if is_access(op)] for items in (first, second))
        return (pair for pair in product(ours, theirs) if self.conflict(*pair))

    def find(
        self, first: Sequence[Item], second: Sequence[Item], depth: int, direction: Direction = any_direction
    ) -> tuple[Op, Op] | None:
        """Find an access among each list of items such that the two conflict and `may_depend`."""
        pairs = self.conflicting_pairs(first, second)
        return next((pair for pair in pairs if self.may_depend(*pair, depth, direction)), None)

    def may_depend(self, first: Op, second: Op, depth: int, direction: Direction = any_direction) -> bool:
        """Say whether two accesses can touch one byte, in the same iterations of the outer `depth` loops.

        The iterations of the other loops are related as `direction` says.
        """
        independent = independent_loops(first, second, self.values)

        def within_what_is_known(ours: Instance, theirs: Instance) -> list[str]:
            known = "".join(f" and ({each.allows(ours, theirs)})" for each in independent)
            return [f"({way}){known}" for way in direction(ours, theirs)]

        return self.distance(first, second, depth, within_what_is_known if independent else direction) is not None

    def may_be_carried(self, first: Op, second: Op, loop: Loop) -> bool:
        """Say whether an access may conflict with another in a later iteration, within one run of a loop."""

        def is_earlier(ours: Instance, theirs: Instance) -> list[str]:
            return [f"{ours.iteration(loop)} < {theirs.iteration(loop)}"]

        depth = len(self.values.loops_around(loop))
        return self.conflict(first, second) and self.may_depend(first, second, depth, is_earlier)

    def distance(
        self, first: Op, second: Op, depth: int, direction: Direction, generality: Generality = ONE_PAIR
    ) -> int | None:
        """Give the least value that `direction` gives the variable `d` where the accesses meet, if they can."""
        checkpoint()
        pair = self._instance(first, "a", depth, second), self._instance(second, "b", depth, first)
        if not (alternatives := direction(*pair)):
            return None
        if not self.values.assumes_no_overflow:
            return 0
        in_bytes = bool(first.size or second.size)
        ours, theirs = pair[0].address(in_bytes), pair[1].address(in_bytes)
        meeting, offsets = _Meeting(*pair, generality).condition(ours, theirs)
        if not offsets:
            return None
        domains = self._domain(pair[0], ours, generality) + self._domain(pair[1], theirs, generality)
        return least_distance((*domains, f"({meeting})", f"({_either(alternatives)})"), offsets)

    def _instance(self, access: Op, side: str, depth: int, other: Op) -> Instance:
        key = access.id, side, depth, self.values.positions[other.id].innermost
        if key not in self._instances:
            self._instances[key] = Instance(self.values, access, side, depth, other)
        return self._instances[key]

    def _domain(self, instance: Instance, address: Address | None, generality: Generality) -> tuple[str, ...]:
        """Give what is known of an instance. The copies of an access that have the same guard share that."""
        access, is_general = instance.access, generality.ignores_guards
        guard = () if is_general else instance.position.guard
        moving, polynomial = (address.moving, address.polynomial) if address else (None, None)
        key = instance.naming, moving, access.opcode, access.size, access.limits, guard, is_general
        if key not in self._domains:
            self._domains[key] = tuple(instance.domain(polynomial, guard, stays_in_array=not is_general))
        return self._domains[key]

    def lie_apart(self, first: Op, second: Op) -> bool:
        """Say whether two accesses are known to have different addresses in any one iteration.

        They are if the addresses differ by a value that the second's guards show to be positive.
        """
        values, position = self.values, self.values.positions[second.id]
        ours, theirs = values.address(first), values.address(second)
        if ours is None or theirs is None or first.size != second.size or first.size > 1:
            return False
        conditions = (*position.guard, *(each for loop in position.loops for each in loop.guard))
        for test in (values.nest.by_id[each.id] for each in conditions if isinstance(each, Ref)):
            match test.opcode, test.operands:
                case "icmp_slt", [Const() as least, positive] if least.signed >= 0 and positive.type == I32:
                    if values.value(positive, position.loops) in (ours - theirs, theirs - ours):
                        return True
        return False

    def row_length(self, access: Op) -> Atom | None:
        """Give the atom `n`, if the address is like `a + i * n + j` and `0 <= j < n` whenever the access runs."""
        own = Instance(self.values, access, "a", 0, access)
        address = own.address(in_bytes=False)
        if address is None:
            return None
        iterations = {self.values.atom(loop) for loop in own.position.loops}
        lengths = address.polynomial.where(lambda monomial: len(monomial) > 1).atoms - iterations
        if len(lengths) != 1 or not own.is_steady:
            return None
        (length,) = lengths
        column = own.text(address.polynomial.where(iterations.issuperset))
        facts = *self._domain(own, address, ONE_PAIR), f"({column} < 0 or {column} >= {own.name(length)})"
        return length if column and least_distance(facts) is None else None


class _Meeting:
    """Spells a condition that holds whenever two instances touch the same byte."""

    def __init__(self, first: Instance, second: Instance, generality: Generality) -> None:
        self.first, self.second, self.generality = first, second, generality
        self.iterations = first.iterations | second.iterations
        self.magnitudes: dict[str, int] = {}  # by variable, a number that its magnitude stays below
        self.shift = 0  # between two constant pointers. No stream's offset and no row's column includes it

    def condition(self, ours: Address | None, theirs: Address | None) -> tuple[str, range]:
        """Give the condition, and the values of `c` in it. That variable stands for the constant between the two."""
        if ours is None or theirs is None:
            return ALWAYS, range(1)
        difference = self._difference(ours, theirs)
        sizes, constant = (self.first.access.size, self.second.access.size), difference.pop((), 0)
        if not any(sizes):
            return self._is_zero(difference, range(constant, constant + 1))
        # Accesses of several bytes meet at several differences. Only multiples of the factors' GCD can occur.
        least, most = constant + 1 - (sizes[1] or WORD_BYTES), constant - 1 + (sizes[0] or WORD_BYTES)
        grain = gcd(MODULUS, *difference.values())
        constants = range(least + -least % grain, most + 1, grain)
        return self._is_zero(difference, constants) if constants else (NEVER, range(0))

    def _difference(self, ours: Address, theirs: Address) -> dict[tuple[str, ...], int]:
        self.magnitudes, self.shift = ours.magnitudes | theirs.magnitudes, ours.shift - theirs.shift
        difference = dict(ours.terms)
        for names, factor in theirs.terms.items():
            difference[names] = difference.get(names, 0) - factor
        return {names: factor for names, factor in difference.items() if factor}

    def _is_zero(self, moving: Linear, constants: range) -> tuple[str, range]:
        """Say that `moving` plus one of the constants is zero. Their step divides all its factors.

        The variable `w` counts how often the difference has wrapped.
        """
        is_linear = all(len(names) < 2 for names in moving)
        largest, grain = max(constants[0], constants[-1], key=abs), constants.step
        difference, steps = {**moving, (): largest}, range(constants[0] // grain, constants[-1] // grain + 1)
        if offsets := self.generality.offsets:
            if not is_linear:
                return ALWAYS, range(1)
            wraps = f"{MODULUS} * w" if self._may_wrap(difference) else "0"
            first, rest = divmod(offsets.start + self.shift, offsets.step)
            return f"{spelt(moving)} + {offsets.step} * c + {rest} = {wraps}", range(first, first + len(offsets))
        if not is_linear:
            if abs(largest // grain) >= _LARGEST_IN_ROWS:
                return ALWAYS, range(1)
            return self._by_rows({names: factor // grain for names, factor in moving.items()}, "c"), steps
        reach = abs(largest) + sum(abs(factor) * self.magnitudes[name] for (name,), factor in moving.items())
        may_wrap = reach >= MODULUS and self._may_wrap(difference)  # the search is far quicker without w
        return f"{spelt(moving)} + {grain} * c = {f'{MODULUS} * w' if may_wrap else 0}", steps

    def _may_wrap(self, difference: Linear) -> bool:
        """Rows that are a whole memory apart do not meet, since `no_overflow` bounds the steps to declared rows.

        It bounds every step of a pointer that counts bytes too, so such addresses are true integers.
        """
        has_small_factors = all(abs(factor) <= LARGEST_FACTOR for factor in difference.values())
        if self.first.access.size and self.second.access.size and has_small_factors:
            return False
        is_in_rows = any(
            each.values.limits(each.access, self.generality.ignores_guards) for each in (self.first, self.second)
        )
        return not is_in_rows or not all(self.iterations.issuperset(names) for names in difference)

    def _by_rows(self, difference: Linear, constant: str = "0") -> str:
        """Spell a difference that has products, as between `a[i * n + j]` and `a[k * n + l]`. isl takes none.

        It is written as `down * n + across`, here with `i - k` and `j - l`. That is zero only if both parts are, or
        if `across` spans a whole row. `down` may have rows of its own, as in `a[(i * m + k) * n + j]`. Whatever has
        another form may always be zero.
        """
        variables = {name for names in difference for name in names}
        run_throughout = all(each.runs_throughout_those(variables) for each in (self.first, self.second))
        if (self.generality.ignores_guards or not run_throughout) and self.generality.row is None:
            return ALWAYS
        conditions = [self._by_rows_of(length, difference, constant) for length in self._row_lengths(difference)]
        return " and ".join(f"({each})" for each in conditions) or ALWAYS

    def _by_rows_of(self, length: str, difference: Linear, constant: str) -> str:
        rows = {tuple(n for n in names if n != length): f for names, f in difference.items() if length in names}
        rest = {names: factor for names, factor in difference.items() if length not in names}
        if not all(map(self.iterations.issuperset, rest)) or max(map(abs, rows.values())) > LARGEST_FACTOR:
            return ALWAYS
        across = f"{spelt(rest)} + {constant}"
        if any(len(names) > 1 for names in rows):
            both_zero = f"(({self._by_rows(rows)}) and {across} = 0)"
            return f"{both_zero} or {across} <= -{length} or {across} >= {length}"
        if not all(map(self.iterations.issuperset, rows)):
            return ALWAYS
        down, row = spelt(rows), self.generality.row
        both_zero = f"({down} = 0 and {across} = 0)"
        if row is not None and self.first.name(row) == length and not self.shift:
            return both_zero
        spans = f"({down} >= 1 and {across} <= -{length}) or ({down} <= -1 and {across} >= {length})"
        return f"{both_zero} or {spans} or {length} <= 0"

    def _row_lengths(self, difference: Linear) -> list[str]:
        """Find the variables that are in every product once, and are the same for both instances."""
        if not all(
            len(names) == len(set(names)) and abs(factor) < _LARGEST_IN_ROWS for names, factor in difference.items()
        ):
            return []
        in_all = set.intersection(*(set(names) for names in difference if len(names) > 1))
        return sorted(name for name in in_all - self.iterations if name.startswith("s"))


def _either(conditions: Sequence[str]) -> str:
    return " or ".join(f"({each})" for each in conditions) or NEVER
