"""The dependence relation of a loop nest: in which iterations two accesses can touch the same byte.

A transform is legal if it reverses the order of no such pair, of which one is a store. It describes the pairs that it
would reverse, and isl decides whether any exists within the loops' bounds. What cannot be decided counts as a
dependence. The answers rest on the requirement `no_overflow`, under which indices and bounds are true integers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import gcd

from mapper.analysis.arrays import Arrays
from mapper.analysis.independent_loops import independent_loops
from mapper.analysis.instances import LARGEST_FACTOR, Instance
from mapper.analysis.integer_sets import ALWAYS, NEVER, Linear, least_distance, spelt
from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import MODULUS, Atom, Polynomial
from mapper.ir.nest import Item, Loop, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op, Ref
from mapper.ir.types import I32, WORD_BYTES
from mapper.support.deadline import checkpoint

# Says how the iterations of two instances are to be related, as conditions of which at least one must hold.
Direction = Callable[[Instance, Instance], Sequence[str]]
# A pass over a large graph asks at most so many questions, each of about a millisecond. Further pairs may depend.
MOST_QUESTIONS = 8000


@dataclass(frozen=True)
class Generality:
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
        values = self.values
        pair = Instance(values, first, "a", depth, second), Instance(values, second, "b", depth, first)
        if not (alternatives := direction(*pair)):
            return None
        if not values.assumes_no_overflow:
            return 0
        addresses = [self._address(each, in_bytes=bool(first.size or second.size)) for each in pair]
        facts: list[str] = []
        for each, address in zip(pair, addresses, strict=True):
            guard = () if generality.ignores_guards else each.position.guard
            facts += each.domain(address, guard, stays_in_array=not generality.ignores_guards)
        facts += [f"({_Meeting(*pair, generality).condition(*addresses)})", f"({_either(alternatives)})"]
        return least_distance(" and ".join(dict.fromkeys(facts)))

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
        address = self._address(own, in_bytes=False)
        if address is None:
            return None
        iterations = {self.values.atom(loop) for loop in own.position.loops}
        lengths = address.where(lambda monomial: len(monomial) > 1).atoms - iterations
        if len(lengths) != 1 or not own.is_steady:
            return None
        (length,) = lengths
        column = own.text(address.where(iterations.issuperset))
        facts = [*own.domain(address, own.position.guard, True), f"({column} < 0 or {column} >= {own.name(length)})"]
        return length if column and least_distance(" and ".join(facts)) is None else None

    def _address(self, instance: Instance, in_bytes: bool) -> Polynomial | None:
        address = self.values.address(instance.access, instance.position.guard)
        if address is not None and in_bytes and not instance.access.size:
            return address * WORD_BYTES
        return address


class _Meeting:
    """Spells a condition that holds whenever two instances touch the same byte."""

    def __init__(self, first: Instance, second: Instance, generality: Generality) -> None:
        self.first, self.second, self.generality = first, second, generality
        self.iterations = {each.iteration(loop) for each in (first, second) for loop in each.position.loops}
        self.magnitudes: dict[str, int] = {}  # by variable, a number that its magnitude stays below
        self.shift = 0  # between two constant pointers. No stream's offset and no row's column includes it

    def condition(self, ours: Polynomial | None, theirs: Polynomial | None) -> str:
        if ours is None or theirs is None:
            return ALWAYS
        difference = self._difference(ours, theirs)
        sizes = self.first.access.size, self.second.access.size
        if not any(sizes):
            return self._is_zero(difference, grain=1)
        # Accesses of several bytes meet at several differences. Only multiples of the factors' GCD can occur.
        gaps = range(1 - (sizes[0] or WORD_BYTES), sizes[1] or WORD_BYTES)
        grain = gcd(MODULUS, *(factor for names, factor in difference.items() if names))
        constants = (difference.get((), 0) - gap for gap in gaps)
        return _either([self._is_zero({**difference, (): each}, grain) for each in constants if each % grain == 0])

    def _difference(self, ours: Polynomial, theirs: Polynomial) -> Linear:
        difference: dict[tuple[str, ...], int] = {}
        for instance, address, sign in ((self.first, ours, 1), (self.second, theirs, -1)):
            numbered = instance.values.numbered(address)
            self.shift += sign * (numbered.constant - address.constant)
            for monomial, factor in numbered.terms.items():
                names = tuple(sorted(map(instance.name, monomial)))
                difference[names] = difference.get(names, 0) + sign * factor
            for atom in numbered.atoms:
                known = instance.values.atom_range(atom)
                self.magnitudes[instance.name(atom)] = max(map(abs, known)) + 2 if known else MODULUS
        return difference

    def _is_zero(self, difference: Linear, grain: int) -> str:
        """`grain` divides all the factors. The variable `w` counts how often the difference has wrapped."""
        difference = {names: factor for names, factor in difference.items() if factor}
        is_linear = all(len(names) < 2 for names in difference)
        if offsets := self.generality.offsets:
            moving = spelt({**difference, (): self.shift})
            wraps = f"{MODULUS} * w" if self._may_wrap(difference) else "0"
            return _is_among(f"{wraps} - ({moving})", offsets) if is_linear else ALWAYS
        if not is_linear:
            return self._by_rows({names: factor // grain for names, factor in difference.items()})
        reach = sum(abs(factor) * (self.magnitudes[names[0]] if names else 1) for names, factor in difference.items())
        may_wrap = reach >= MODULUS and self._may_wrap(difference)  # isl is far quicker without w
        return f"{spelt(difference)} = {f'{MODULUS} * w' if may_wrap else 0}"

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

    def _by_rows(self, difference: Linear) -> str:
        """Spell a difference that has products, as between `a[i * n + j]` and `a[k * n + l]`. isl takes none.

        It is written as `down * n + across`, here with `i - k` and `j - l`. That is zero only if both parts are, or
        if `across` spans a whole row. `down` may have rows of its own, as in `a[(i * m + k) * n + j]`. Whatever has
        another form may always be zero.
        """
        variables = {name for names in difference for name in names}
        run_throughout = all(each.runs_throughout_those(variables) for each in (self.first, self.second))
        if (self.generality.ignores_guards or not run_throughout) and self.generality.row is None:
            return ALWAYS
        conditions = [self._by_rows_of(length, difference) for length in self._row_lengths(difference)]
        return " and ".join(f"({each})" for each in conditions) or ALWAYS

    def _by_rows_of(self, length: str, difference: Linear) -> str:
        rows = {tuple(n for n in names if n != length): f for names, f in difference.items() if length in names}
        rest = {names: factor for names, factor in difference.items() if length not in names}
        if not all(map(self.iterations.issuperset, rest)) or max(map(abs, rows.values())) > LARGEST_FACTOR:
            return ALWAYS
        across = spelt(rest)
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
        if not all(len(names) == len(set(names)) and abs(factor) < 2**20 for names, factor in difference.items()):
            return []
        in_all = set.intersection(*(set(names) for names in difference if len(names) > 1))
        return sorted(name for name in in_all - self.iterations if name.startswith("s"))


def _is_among(value: str, numbers: range) -> str:
    between = f"{numbers.start} <= {value} < {numbers.stop}"
    if numbers.step == 1 or len(numbers) == 1:
        return between
    return f"{between} and ({value}) mod {numbers.step} = {numbers.start % numbers.step}"


def _either(conditions: Sequence[str]) -> str:
    return " or ".join(f"({each})" for each in conditions) or NEVER
