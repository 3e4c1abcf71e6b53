"""The dependence test of a loop nest: in which trips two accesses can touch the same word.

The question goes to isl as a set of integer points. Addresses are compared modulo 2**32. The answers rest on the
requirement `no_overflow`, under which indices and bounds are true integers; without it, any two accesses may meet.
"""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import gcd

from mapper.analysis.addresses import Addresses
from mapper.analysis.instances import STEEPEST, Instance, spelt
from mapper.analysis.polynomials import Monomial, Polynomial, Polynomials, add
from mapper.ir.nest import Item, Nest, ops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Const, Op, Ref
from mapper.ir.types import I32, WORD_BYTES
from mapper.support.deadline import checkpoint

_ISL_OPERATIONS = 20_000  # for one test; ordinary ones take a few hundred
# From the two instances, alternatives of which one must hold. "0 = 0" always does.
Relation = Callable[[Instance, Instance], Sequence[str]]


@dataclass(frozen=True)
class Scope:
    """Which other pairs of accesses a test speaks for."""

    offsets: range | None = None  # whole streams, whose addresses differ by any of these beside their unknowns
    guarded: bool = True  # if not, accesses with any guards
    row: int | None = None  # of those, only the ones with this `row_length`


ALONE = Scope()
_OWN = threading.local()  # each thread's isl context, so that the limit on its work is nobody else's


def anyhow(_: Instance, __: Instance) -> list[str]:
    return ["0 = 0"]


class Polyhedra:
    def __init__(self, nest: Nest) -> None:
        self.values, self.addresses = Polynomials(nest), Addresses(nest)

    def rivals(self, first: Sequence[Item], second: Sequence[Item]) -> Iterator[tuple[Op, Op]]:
        """The pairs of an access in each, of which one is a store, that may be in one array."""
        ours, theirs = ([op for op in ops_of(items) if is_access(op)] for items in (first, second))
        return (pair for pair in product(ours, theirs) if self.conflict(*pair))

    def conflict(self, first: Op, second: Op) -> bool:
        writes = OPCODES[first.opcode].writes or OPCODES[second.opcode].writes
        return writes and self.addresses.can_touch(first, self.addresses.arrays(second))

    def may_depend(self, first: Op, second: Op, same: int, relation: Relation = anyhow) -> bool:
        """In the same trips of the outer `same` loops, and otherwise in trips that are so related."""
        return self.least(first, second, same, relation) is not None

    def lie_apart(self, first: Op, second: Op) -> bool:
        """Whether, in one trip, their addresses differ by a value that the second's guards show to be positive."""
        values, place = self.values, self.values.places[second.id]
        ours, theirs = values.address(first), values.address(second)
        if ours is None or theirs is None or not first.size == second.size <= 1:
            return False
        conditions = (*place.guard, *(each for loop in place.loops for each in loop.guard))
        tests = (values.nest.by_id[each.id] for each in conditions if isinstance(each, Ref))
        pairs = (test.operands for test in tests if test.opcode == "icmp_slt")
        positive = (x for least, x in pairs if isinstance(least, Const) and least.signed >= 0 and x.type == I32)
        gaps = add(ours, theirs, -1), add(theirs, ours, -1)
        return any(values.value(x, place.loops) in gaps for x in positive)

    def row_length(self, access: Op) -> int | None:
        """The atom `n`, if the address is like `a + i * n + j` and `0 <= j < n` whenever the access runs."""
        own = Instance(self.values, access, "a", 0, self.values.places[access.id])
        address = self.values.address(access, own.place.guard) or {}
        trips = {self.values.atom(loop) for loop in own.place.loops}
        lengths = {atom for monomial in address if monomial[1:] for atom in monomial} - trips
        if len(lengths) != 1 or not own.is_steady:
            return None
        (length,) = lengths
        column = own.text({monomial: factor for monomial, factor in address.items() if trips.issuperset(monomial)})
        facts = [*own.domain(address, own.place.guard, True), f"({column} < 0 or {column} >= {own.name(length)})"]
        return length if column and _least(" and ".join(facts)) is None else None

    def least(self, first: Op, second: Op, same: int, relation: Relation, scope: Scope = ALONE) -> int | None:
        """The least value that the relation can give the variable `d` where they meet, or None if they cannot."""
        checkpoint()
        places = self.values.places[first.id], self.values.places[second.id]
        ours, theirs = (
            Instance(self.values, first, "a", same, places[1]),
            Instance(self.values, second, "b", same, places[0]),
        )
        if not (alternatives := relation(ours, theirs)):
            return None
        if "no_overflow" in self.values.nest.signature.relaxed:
            return 0
        addresses = [self.values.address(each.access, each.place.guard) for each in (ours, theirs)]
        gaps = range(1)  # by how much the first address exceeds the second if the accesses meet
        if first.size or second.size:
            addresses = [_in_bytes(*pair) for pair in zip((first, second), addresses, strict=True)]
            gaps = range(1 - (first.size or WORD_BYTES), second.size or WORD_BYTES)
        meeting = _meeting(ours, theirs, addresses, gaps, scope)
        facts = [
            each.domain(address or {}, each.place.guard if scope.guarded else (), is_steady=scope.guarded)
            for each, address in zip((ours, theirs), addresses, strict=True)
        ]
        either = " or ".join(f"({each})" for each in alternatives)
        return _least(" and ".join(dict.fromkeys([*facts[0], *facts[1], f"({meeting})", f"({either})"])))


def _in_bytes(access: Op, address: Polynomial | None) -> Polynomial | None:
    return address if address is None or access.size else add({}, address, WORD_BYTES)


def _meeting(ours: Instance, theirs: Instance, addresses: list[Polynomial | None], gaps: range, scope: Scope) -> str:
    """A condition that holds whenever the addresses differ by one of the gaps."""
    difference: dict[tuple[str, ...], int] = {}
    sizes: dict[str, int | None] = {}
    shift = 0  # between two pointers into tables, which no stream's offset and no row's column includes
    for instance, address, sign in zip((ours, theirs), addresses, (1, -1), strict=True):
        if address is None:
            return "0 = 0"
        numbered = placed(instance.values, address)
        shift += sign * (numbered.get((), 0) - address.get((), 0))
        for monomial, factor in numbered.items():
            names = tuple(sorted(map(instance.name, monomial)))
            difference[names] = difference.get(names, 0) + sign * factor
            sizes |= {instance.name(atom): instance.size(atom) for atom in monomial}
    grain = gcd(2**32, *(factor for names, factor in difference.items() if names)) if len(gaps) > 1 else 1
    constants = [each for gap in gaps if (each := difference.get((), 0) - gap) % grain == 0]
    ways = (_is_zero(ours, theirs, difference | {(): each}, sizes, shift, grain, scope) for each in constants)
    return " or ".join(f"({way})" for way in ways) or "0 = 1"


def _is_zero(
    ours: Instance,
    theirs: Instance,
    difference: dict[tuple[str, ...], int],
    sizes: dict[str, int | None],
    shift: int,
    grain: int,
    scope: Scope,
) -> str:
    """A condition that holds whenever the difference is zero. `grain` divides all its factors."""
    difference = {names: factor for names, factor in difference.items() if factor}
    products = [set(names) for names in difference if names[1:]]
    if scope.offsets:
        moving = spelt(difference | {(): shift})
        return "0 = 0" if products else f"{scope.offsets.start} <= {2**32} * w - ({moving}) < {scope.offsets.stop}"
    if not products:
        reach = sum(abs(f) * ((sizes[names[0]] or 2**32) if names else 1) for names, f in difference.items())
        return f"{spelt(difference)} = {f'{2**32} * w' if reach >= 2**32 else 0}"  # isl is far quicker without
    trips = {each.trip(loop) for each in (ours, theirs) for loop in each.place.loops}
    strides = sorted(name for name in set.intersection(*products) - trips if name.startswith("s"))
    is_linear = all(len(names) == len(set(names)) <= 2 and abs(f) < 2**20 for names, f in difference.items())
    is_steady = scope.row is not None or (scope.guarded and ours.is_steady and theirs.is_steady)
    if not (strides and is_linear and is_steady):
        return "0 = 0"
    is_within_rows = scope.row is not None and ours.name(scope.row) == strides[0] and not shift
    in_elements = {names: factor // grain for names, factor in difference.items()}
    return _by_rows(in_elements, strides[0], trips, can_span=not is_within_rows)


def _by_rows(difference: dict[tuple[str, ...], int], stride: str, trips: set[str], can_span: bool) -> str:
    """`rows * stride + rest` is zero only if both are, or if the rest spans a row. Within one array nothing wraps."""
    rows = {tuple(n for n in names if n != stride): f for names, f in difference.items() if stride in names}
    rest = {names: factor for names, factor in difference.items() if stride not in names}
    if any(name not in trips for names in (*rows, *rest) for name in names) or max(map(abs, rows.values())) > STEEPEST:
        return "0 = 0"
    down, across = spelt(rows), spelt(rest)
    spans = f"({down} >= 1 and {across} <= -{stride}) or ({down} <= -1 and {across} >= {stride})"
    return f"({down} = 0 and {across} = 0)" + f" or {spans} or {stride} <= 0" * can_span


def placed(values: Polynomials, address: Polynomial) -> dict[Monomial, int]:
    """With the addresses that are known as numbers."""
    total = address
    for monomial, factor in address.items():
        if len(monomial) == 1 and isinstance(thing := values.atoms[monomial[0]], Const):
            total = add(total, {monomial: -1, (): thing.value}, factor)
    return dict(total)


@lru_cache(maxsize=20_000)
def _least(condition: str) -> int | None:
    import islpy

    names = dict.fromkeys(["d", *re.findall(r"\b(?:[abs]r?[0-9]+|w)\b", condition)])
    if not hasattr(_OWN, "context"):
        _OWN.context = islpy.Context()
    _OWN.context.set_max_operations(_ISL_OPERATIONS)
    _OWN.context.reset_operations()
    try:
        points = islpy.Set(f"{{ [{', '.join(names)}] : d >= 0 and {condition} }}", context=_OWN.context)
        if "d =" not in condition:
            return None if points.is_empty() else 0
        least = points.dim_min_val(0)
        return None if least.is_nan() else int(least.to_python())
    except islpy.Error:  # too hard to say, so they may meet at once
        return 0
