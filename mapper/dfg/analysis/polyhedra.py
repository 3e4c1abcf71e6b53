"""The dependence test of a loop nest: in which trips two accesses can touch the same word.

The question goes to isl as a set of integer points. Addresses are compared modulo 2**32. Two limits are taken for
granted: a loop makes fewer than 2**31 trips, and an array has fewer than 2**30 words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product

from mapper.dfg.analysis.addresses import Addresses
from mapper.dfg.analysis.polynomials import Monomial, Place, Polynomial, Polynomials, add, depth_shared, slope
from mapper.dfg.analysis.thresholds import threshold
from mapper.ir.nest import Guard, Item, Loop, Nest, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.support.deadline import checkpoint
from mapper.support.tuning import TUNING

_ARRAY_WORDS, _TRIPS = 2**30, 2**31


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
        """None unless it is linear, and cannot have wrapped: its one atom without a range is taken as it is."""
        free = [factor for m, factor in polynomial.items() if m and self._range(m[0]) is None]
        is_tame = all(len(m) < 2 and (not m or abs(factor) < 2**20) for m, factor in polynomial.items())
        if not is_tame or free[1:] or (free and abs(free[0]) != 1):
            return None
        return _spelt({tuple(map(self.name, m)): factor for m, factor in polynomial.items()})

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
            step = abs(slope(address, self.values.atom(loop)).get((), 0))
            is_bounded = is_steady and 0 < step < _ARRAY_WORDS and self.runs_throughout(depth)
            yield f"0 <= {self.trip(loop)} < {_ARRAY_WORDS // step + 64 if is_bounded else _TRIPS}"
        for atom in sorted({atom for monomial in known for atom in monomial}):
            if isinstance(self.values.atoms[atom], Ref) and (span := self._range(atom)):
                yield f"{span.start} <= {self.name(atom)} < {span.stop}"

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

    def _range(self, atom: int) -> range | None:
        thing = self.values.atoms[atom]
        if isinstance(thing, Loop):
            return range(_TRIPS)
        op = self.values.nest.by_id[thing.id] if isinstance(thing, Ref) else None
        address = op.operands[0] if op and op.opcode == "load" else None
        return dict(self.values.nest.ranges).get(address.value) if isinstance(address, Const) else None


# From the two instances, alternatives of which one must hold. "0 = 0" always does.
Relation = Callable[[Instance, Instance], Sequence[str]]


class Polyhedra:
    def __init__(self, nest: Nest, may_alias: bool) -> None:
        self.values, self.addresses = Polynomials(nest), Addresses(nest.by_id, may_alias)

    def rivals(self, first: Sequence[Item], second: Sequence[Item]) -> Iterator[tuple[Op, Op]]:
        """The pairs of an access in each, of which one is a store, that may be in one array."""
        ours, theirs = ([op for op in ops_of(items) if is_access(op)] for items in (first, second))
        return (pair for pair in product(ours, theirs) if self.are_rivals(*pair))

    def are_rivals(self, first: Op, second: Op) -> bool:
        writes = OPCODES[first.opcode].writes or OPCODES[second.opcode].writes
        return writes and self.addresses.can_touch(first, self.addresses.arrays(second))

    def can_meet(self, first: Op, second: Op, same: int, relation: Relation = lambda _, __: ["0 = 0"]) -> bool:
        """In the same trips of the outer `same` loops, and otherwise in trips that are so related."""
        return self.least(first, second, same, relation) is not None

    def least(
        self, first: Op, second: Op, same: int, relation: Relation, offsets: range | None = None, guarded: bool = True
    ) -> int | None:
        """The least value that the relation can give the variable `d` where they meet, or None if they cannot.

        With `offsets` it speaks for whole streams, whose addresses differ by any of those beside their unknowns.
        Unless `guarded`, it speaks for accesses with any guards.
        """
        checkpoint()
        places = self.values.places[first.id], self.values.places[second.id]
        ours, theirs = (
            Instance(self.values, first, "a", same, places[1]),
            Instance(self.values, second, "b", same, places[0]),
        )
        if not (alternatives := relation(ours, theirs)):
            return None
        addresses = [self.values.address(each.access, each.place.guard) for each in (ours, theirs)]
        meeting = _meeting(ours, theirs, addresses, offsets)
        facts = [
            each.domain(address or {}, each.place.guard if guarded else (), is_steady=guarded)
            for each, address in zip((ours, theirs), addresses, strict=True)
        ]
        either = " or ".join(f"({each})" for each in alternatives)
        return _least(" and ".join(dict.fromkeys([*facts[0], *facts[1], f"({meeting})", f"({either})"])))


def _meeting(ours: Instance, theirs: Instance, addresses: list[Polynomial | None], offsets: range | None) -> str:
    """A condition that holds whenever the addresses are equal."""
    difference: dict[tuple[str, ...], int] = {}
    for instance, address, sign in zip((ours, theirs), addresses, (1, -1), strict=True):
        if address is None:
            return "0 = 0"
        for monomial, factor in _placed(instance.values, address).items():
            names = tuple(sorted(map(instance.name, monomial)))
            difference[names] = difference.get(names, 0) + sign * factor
    difference = {names: factor for names, factor in difference.items() if factor}
    products = [set(names) for names in difference if names[1:]]
    if offsets:
        moving = _spelt({names: factor for names, factor in difference.items() if names})
        return "0 = 0" if products else f"{offsets.start} <= {2**32} * w - ({moving}) < {offsets.stop}"
    if not products:
        return f"{_spelt(difference)} = {2**32} * w"
    trips = {each.trip(loop) for each in (ours, theirs) for loop in each.place.loops}
    strides = sorted(name for name in set.intersection(*products) - trips if name.startswith("s"))
    is_linear = all(len(names) == len(set(names)) <= 2 and abs(f) < 2**20 for names, f in difference.items())
    is_steady = all(each.runs_throughout(depth) for each in (ours, theirs) for depth in range(len(each.place.loops)))
    return _by_rows(difference, strides[0], trips) if strides and is_linear and is_steady else "0 = 0"


def _by_rows(difference: dict[tuple[str, ...], int], stride: str, trips: set[str]) -> str:
    """`rows * stride + rest` is zero only if both are, or if the rest spans a row. Within one array nothing wraps."""
    rows = {tuple(n for n in names if n != stride): f for names, f in difference.items() if stride in names}
    rest = {names: factor for names, factor in difference.items() if stride not in names}
    if any(name not in trips for names in (*rows, *rest) for name in names):
        return "0 = 0"
    down, across = _spelt(rows), _spelt(rest)
    spans = f"({down} >= 1 and {across} <= -{stride}) or ({down} <= -1 and {across} >= {stride})"
    return f"({down} = 0 and {across} = 0) or {spans} or {stride} <= 0"


def _placed(values: Polynomials, address: Polynomial) -> dict[Monomial, int]:
    """With the addresses that are known as numbers."""
    total = address
    for monomial, factor in address.items():
        if len(monomial) == 1 and isinstance(thing := values.atoms[monomial[0]], Const):
            total = add(total, {monomial: -1, (): thing.value}, factor)
    return dict(total)


def _spelt(linear: dict[tuple[str, ...], int]) -> str:
    return "0" + "".join(f" {'-' if f < 0 else '+'} {' * '.join((str(abs(f)), *names))}" for names, f in linear.items())


@lru_cache(maxsize=20_000)
def _least(condition: str) -> int | None:
    import islpy

    names = dict.fromkeys(["d", *re.findall(r"\b(?:[abs]r?[0-9]+|w)\b", condition)])
    islpy.DEFAULT_CONTEXT.set_max_operations(TUNING.isl_operations)
    islpy.DEFAULT_CONTEXT.reset_operations()
    try:
        points = islpy.Set(f"{{ [{', '.join(names)}] : d >= 0 and {condition} }}")
        if "d =" not in condition:
            return None if points.is_empty() else 0
        least = points.dim_min_val(0)
        return None if least.is_nan() else int(least.to_python())
    except islpy.Error:  # too hard to say, so they may meet at once
        return 0
