"""The values of a loop nest as polynomials, modulo 2**32, in its loops' trip numbers and in what else is unknown."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from mapper.analysis.thresholds import threshold
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest
from mapper.ir.opcodes import RESIZES, address_terms
from mapper.ir.ops import Const, Op, Operand, Ref
from mapper.ir.types import I32, WORD_BYTES, bits, is_float
from mapper.support.deadline import checkpoint

_MOST_DEGREE = 3  # of a polynomial in an address, likewise

_MOST_TERMS = 16  # a longer sum is one unknown, so that a chain of additions takes linear time
Monomial = tuple[int, ...]  # the numbers of its atoms, in order
Polynomial = Mapping[Monomial, int]

TRIPS = 2**31  # that no loop is taken to reach


def add(first: Polynomial, second: Polynomial, times: int = 1) -> Polynomial:
    total = dict(first)
    for monomial, factor in second.items():
        total[monomial] = (total.get(monomial, 0) + times * factor + 2**31) % 2**32 - 2**31
    return {monomial: factor for monomial, factor in total.items() if factor}


def multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for monomial, factor in first.items():
        total = add(total, {tuple(sorted(monomial + other)): each for other, each in second.items()}, factor)
    return total


def constant_of(polynomial: Polynomial) -> int | None:
    return None if any(polynomial) else polynomial.get((), 0)


def slope(polynomial: Polynomial, atom: int) -> Polynomial:
    """By how much it grows with an atom."""
    return {m[: m.index(atom)] + m[m.index(atom) + 1 :]: factor for m, factor in polynomial.items() if atom in m}


@dataclass(frozen=True)
class Place:
    """Where an item stands: in which loops, and at which index of each body on the way."""

    loops: tuple[Loop, ...]
    path: tuple[int, ...]
    guard: Guard


@dataclass(frozen=True)
class Extent:
    """A counted loop goes on while `left`, which is never negative and falls by `stride`, is at least that."""

    left: Polynomial
    stride: int


class Polynomials:
    def __init__(self, nest: Nest, kept: Collection[int] = ()) -> None:
        """An induction is its first value plus its step times the trip, unless its phi's id is among the `kept`."""
        self.nest, self.kept = nest, kept
        self.atoms: list[Operand | Loop] = []  # a loop stands for the number of its trip, from 0
        self.places: dict[int, Place] = {}  # by op id
        self.loop_places: dict[object, Place] = {}  # by identity
        self._numbers: dict[object, int] = {}
        self._values: dict[tuple[int, Guard], Polynomial] = {}
        self._extents: dict[object, Extent | None] = {}
        self._spans: dict[int, range | None] = {}
        self._note(nest.body, (), ())
        for op in nest.by_id.values():
            checkpoint()
            self.value(op.ref, self.places[op.id].loops)

    def atom(self, thing: Operand | Loop) -> int:
        key = thing.identity if isinstance(thing, Loop) else thing
        if key not in self._numbers:
            self._numbers[key] = len(self.atoms)
            self.atoms.append(thing)
        return self._numbers[key]

    def home(self, atom: int) -> tuple[Loop, ...]:
        """The loops in whose trips an atom may change."""
        thing = self.atoms[atom]
        if isinstance(thing, Loop):
            return (*self.loop_places[thing.identity].loops, thing)
        return self.places[thing.id].loops if isinstance(thing, Ref) else ()

    def value(self, operand: Operand, loops: tuple[Loop, ...], given: Guard = ()) -> Polynomial:
        """As read within these loops, where the conditions that are `given` hold."""
        if isinstance(operand, Const) and not operand.symbol:
            return add({}, {(): operand.signed})
        if not isinstance(operand, Ref) or depth_shared(own := self.places[operand.id].loops, loops) < len(own):
            return {(self.atom(operand),): 1}
        given = tuple(c for c in given if c in self.selectors)
        if (operand.id, given) not in self._values:
            found = self._derive(self.nest.by_id[operand.id], own, given)
            is_small = found is not None and len(found) <= _MOST_TERMS and all(len(m) <= _MOST_DEGREE for m in found)
            self._values[operand.id, given] = found if found is not None and is_small else {(self.atom(operand),): 1}
        return self._values[operand.id, given]

    def address(self, access: Op, given: Guard = ()) -> Polynomial | None:
        """It counts bytes if the access is sized, and else words."""
        return None if access.opcode == "memset" else self._sum(access, self.places[access.id].loops, given)

    def extent(self, loop: Loop) -> Extent | None:
        if loop.identity not in self._extents:
            extent = self._extent(loop)
            self._extents[loop.identity] = None if extent and self._is_too_long(loop, extent) else extent
        return self._extents[loop.identity]

    def span(self, atom: int) -> range | None:
        """The values that an atom can have, if they are known."""
        if atom not in self._spans:
            thing = self.atoms[atom]
            self._spans[atom] = range(self.most_trips(thing)) if isinstance(thing, Loop) else self._span(thing)
        return self._spans[atom]

    def most_trips(self, loop: Loop) -> int:
        if (extent := self.extent(loop)) is None:
            return TRIPS
        most = extent.left.get((), 0)
        for monomial, factor in extent.left.items():
            if monomial and monomial != (self.atom(loop),):
                if monomial[1:] or abs(factor) >= 2**20 or not (span := self.span(monomial[0])):
                    return TRIPS
                most += max(factor * span[0], factor * span[-1])
        return most // extent.stride + 1 if 0 <= most < TRIPS else TRIPS

    def _span(self, value: Operand) -> range | None:
        op = self.nest.by_id[value.id] if isinstance(value, Ref) else None
        if op and op.opcode == "load" and isinstance(op.operands[0], Const):
            return dict(self.nest.ranges).get(op.operands[0].value)
        if op is None or (op.opcode, op.type) != ("sel", I32):
            return None
        test, most = self.nest.by_id[op.operands[0].id] if isinstance(op.operands[0], Ref) else None, op.operands[2]
        if test and (test.opcode, test.operands) == ("icmp_ult", op.operands[1:]) and isinstance(most, Const):
            return range(most.value + 1) if most.value < 2**20 else None  # the smaller of the two
        choices = [x.signed for x in op.operands[1:] if isinstance(x, Const) and abs(x.signed) < 2**10]
        return range(min(choices), max(choices) + 1) if choices[1:] else None

    def _is_too_long(self, loop: Loop, extent: Extent) -> bool:
        """Whether its constants show that its length does not fit in 31 bits."""
        waiting, seen = (
            [x for ref in loop.again if isinstance(ref, Ref) for x in self.nest.by_id[ref.id].operands],
            set(),
        )
        while waiting:
            if bits((operand := waiting.pop()).type) <= 32 or operand in seen:
                continue
            if isinstance(operand, Const) and abs(operand.signed) >= 2**31:
                return True
            seen.add(operand)
            waiting += self.nest.by_id[operand.id].operands if isinstance(operand, Ref) else ()
        return set(extent.left) <= {(), (self.atom(loop),)} and extent.left.get((), 0) < 0

    def _extent(self, loop: Loop) -> Extent | None:
        test = self.nest.by_id[loop.again[0].id] if len(loop.again) == 1 and isinstance(loop.again[0], Ref) else None
        if test is None or test.opcode not in ("icmp_ne", "icmp_ule") or bits(test.operands[0].type) < 32:
            return None
        inside = self.home(trip := self.atom(loop))
        first, second = (self.value(operand, inside) for operand in test.operands)
        left = add(second, first, -1) if test.opcode == "icmp_ne" else second
        fall = constant_of(slope(left, trip))
        if not fall or any(len(self.home(atom)) >= len(inside) and atom != trip for m in left for atom in m):
            return None
        if least := threshold(test):
            return Extent(left, -fall) if least.least == -fall else None
        left = add({}, left, -1 if fall > 0 else 1)
        is_met = all(factor % abs(fall) == 0 for factor in left.values())
        return Extent(left, abs(fall)) if test.opcode == "icmp_ne" and is_met else None

    def step(self, phi: Op) -> Polynomial | None:
        """Of an induction."""
        loops = self.places[phi.id].loops
        update = self.nest.by_id[phi.operands[1].id] if isinstance(phi.operands[1], Ref) else None
        if update is None or update.opcode not in ("add", "gep") or update.strides or len(update.operands) != 2:
            return None
        steps = [x for x in update.operands if x != phi.ref]
        if len(steps) != 1 or loops[-1].varies(steps[0]) or min(bits(phi.type), bits(steps[0].type)) < 32:
            return None
        return self.value(steps[0], loops)

    @cached_property
    def selectors(self) -> set[Operand]:
        """The conditions that choose between two values of a counter, as in a copy that may repeat another."""
        ops = self.nest.by_id
        conditions = (op.operands[0] for op in ops.values() if op.opcode == "sel" and not is_float(op.type))
        return {c for c in conditions if isinstance(c, Ref) and threshold(ops[c.id])}

    def _derive(self, op: Op, loops: tuple[Loop, ...], given: Guard) -> Polynomial | None:
        if not op.type or is_float(op.type) or bits(op.type) < 32:
            return None
        if op.opcode == "phi":
            step = None if op.id in self.kept else self.step(op)
            trip: Polynomial = {(self.atom(loops[-1]),): 1}
            return None if step is None else add(self.value(op.operands[0], loops, given), multiply(step, trip))
        if op.opcode == "gep":
            return self._sum(op, loops, given)
        if op.opcode == "byte_address":
            word, offset = (self.value(operand, loops, given) for operand in op.operands)
            return add(offset, word, WORD_BYTES)
        if op.opcode == "sel":
            return self.value(op.operands[1], loops, given) if op.operands[0] in given else None
        if op.opcode not in ("add", "sub", "mul", "shl", "mov", *RESIZES) or bits(op.operands[0].type) < 32:
            return None
        first, *others = (self.value(operand, loops, given) for operand in op.operands)
        if op.opcode == "shl":
            return add({}, first, 1 << min(by.value, 32)) if isinstance(by := op.operands[1], Const) else None
        if op.opcode == "mul":
            return multiply(first, others[0])
        return add(first, others[0], 1 if op.opcode == "add" else -1) if others else first

    def _sum(self, op: Op, loops: tuple[Loop, ...], given: Guard) -> Polynomial | None:
        terms = address_terms(op)
        if (terms[2:] and not op.strides) or any(bits(x.type) < 32 and not isinstance(x, Const) for x, _ in terms):
            return None
        total: Polynomial = {}
        for operand, stride in terms:
            total = add(total, self.value(operand, loops, given), stride)
        return total

    def _note(self, items: Iterable[Item], loops: tuple[Loop, ...], path: tuple[int, ...]) -> None:
        for index, item in enumerate(items):
            place = Place(loops, (*path, index), item.guard)
            if isinstance(item, Guarded):
                self.places[item.op.id] = place
                continue
            self.loop_places[item.identity] = place
            self.places |= {phi.id: Place((*loops, item), (*place.path, -1), ()) for phi in item.phis}
            self._note(item.body, (*loops, item), place.path)


def depth_shared(first: tuple[Loop, ...], second: tuple[Loop, ...]) -> int:
    """How many loops, from the outside in, two places have in common."""
    depth = min(len(first), len(second))
    while depth and first[depth - 1].identity is not second[depth - 1].identity:
        depth -= 1
    return depth
