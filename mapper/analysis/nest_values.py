"""The values of a loop nest as polynomials, with the lengths of its loops and the ranges that follow from those."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from mapper.analysis.polynomial import Atom, Polynomial, number, total_of
from mapper.analysis.thresholds import threshold
from mapper.analysis.unchanging import unchanging_values
from mapper.analysis.values import Values, is_small
from mapper.ir.immutable import immutable
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Const, Limit, Op, Operand, Ref
from mapper.ir.ranges import SIGNED_WORD, Range, local_range
from mapper.ir.types import I32, bits, is_float
from mapper.support.deadline import checkpoint

MOST_TRIPS = 2**31  # no loop reaches this trip count, under the requirement `no_overflow`
_SMALL = Range(-(2**20), 2**20)  # the range of an op's result is used only if it lies within this


@immutable
class Position:
    """Where an item stands in its nest."""

    loops: tuple[Loop, ...]  # those around it, the outermost first
    path: tuple[int, ...]  # its index in each body on the way; paths compare in program order
    guard: Guard

    @property
    def innermost(self) -> object:
        """The identity of the nearest loop around it, or None."""
        return self.loops[-1].identity if self.loops else None


@dataclass(frozen=True)
class Extent:
    """How long a counted loop runs. `left` is never negative, and falls by `stride` in each iteration.

    The loop goes on while `left` is at least `stride`.
    """

    left: Polynomial
    stride: int


def depth_shared(first: tuple[Loop, ...], second: tuple[Loop, ...]) -> int:
    """Count the loops, from the outside in, that two positions have in common."""
    if first is second:
        return len(first)
    depth = min(len(first), len(second))
    while depth and first[depth - 1].identity is not second[depth - 1].identity:
        depth -= 1
    return depth


class NestValues(Values):
    def __init__(self, nest: Nest, kept: Collection[int] = ()) -> None:
        """A counter becomes `first + step * iteration`, unless its phi's id is among the `kept`. Then it is an atom."""
        super().__init__()
        self.nest, self.kept = nest, kept
        self.positions: dict[int, Position] = {}  # by an op's id
        self.loop_positions: dict[object, Position] = {}  # by a loop's identity
        self._values: dict[tuple[int, Guard], Polynomial] = {}
        self._addresses: dict[Hashable, Polynomial | None] = {}
        self._extents: dict[object, Extent | None] = {}
        self._ranges: dict[Atom, Range | None] = {}
        self._note_positions(nest.body, (), ())
        checkpoint()
        for op in nest.by_id.values():  # in order, so that no later question has to recurse far
            self.value(op.ref, self.positions[op.id].loops)

    def loops_around(self, item: Op | Loop) -> tuple[Loop, ...]:
        return (self.loop_positions[item.identity] if isinstance(item, Loop) else self.positions[item.id]).loops

    def home(self, atom: Atom) -> tuple[Loop, ...]:
        """Give the loops in whose iterations an atom may change."""
        thing = self.things[atom]
        if isinstance(thing, Loop):
            return (*self.loops_around(thing), thing)
        return self.positions[thing.id].loops if isinstance(thing, Ref) else ()

    def first_equal(self, atom: Atom) -> Atom | None:
        """If an op's value is the same wherever it is computed, give the first atom that has that value."""
        thing = self.things[atom]
        return self.atom(self._unchanging[thing]) if isinstance(thing, Ref) and thing in self._unchanging else None

    @cached_property
    def _unchanging(self) -> dict[Operand, Ref]:
        return unchanging_values(self.nest, {id for id, position in self.positions.items() if not position.loops})

    def limits(self, access: Op, of_stream: bool = False) -> list[Polynomial]:
        """Give what is not negative if an access runs.

        With `of_stream`, give only what holds too for each access like it whose address differs by a constant.
        """
        found = []
        for limit in self._limits_by_stream[self._stream(access)] if of_stream and access.limits else access.limits:
            if all(not isinstance(x, Ref) or self._runs_once(x) for x, _ in limit.terms):
                found.append(total_of(self.value(x, ()) * factor for x, factor in limit.terms) + limit.constant)
        return found

    @cached_property
    def _limits_by_stream(self) -> dict[Hashable, tuple[Limit, ...]]:
        found: dict[Hashable, tuple[Limit, ...]] = {}
        for access in filter(is_access, self.nest.by_id.values()):
            stream = self._stream(access)
            found[stream] = tuple(each for each in found.get(stream, access.limits) if each in access.limits)
        return found

    def _stream(self, access: Op) -> Hashable:
        position = self.positions[access.id]
        address = self.address(access, position.guard)
        return address.moving if address else None, access.opcode, position.innermost

    def _runs_once(self, value: Ref) -> bool:
        return value.id in self.positions and not self.positions[value.id].loops

    def changes_within(self, polynomial: Polynomial, loop: Loop) -> bool:
        """Say whether some atom other than the loop's own iteration number may change inside the loop."""
        depth = len(self.loops_around(loop))
        return any(len(self.home(atom)) > depth for atom in polynomial.atoms - {self.atom(loop)})

    def value(self, operand: Operand, loops: tuple[Loop, ...], given: Guard = ()) -> Polynomial:
        """Give an operand's value as it is read inside these loops, where the `given` conditions hold."""
        if not isinstance(operand, Ref):
            return self._of_immediate(operand)
        own = self.positions[operand.id].loops
        if own is not loops and depth_shared(own, loops) < len(own):  # it is the last value of a loop that has ended
            return self.unknown(operand)
        if given:
            given = tuple(filter(self.selectors.__contains__, given))
        found = self._values.get((operand.id, given))
        if found is None:
            found = self._derived(self.nest.by_id[operand.id], own, given) or self.unknown(operand)
            self._values[operand.id, given] = found
        return found

    def address(self, access: Op, given: Guard = ()) -> Polynomial | None:
        """Give the address of an access, if it is known. It counts bytes if the access is sized, and else words."""
        key = access.id, access.operands, given
        if key not in self._addresses:
            loops = self.positions[access.id].loops
            self._addresses[key] = self._address(access, lambda operand: self.value(operand, loops, given))
        return self._addresses[key]

    def comparable_address(self, access: Op) -> Polynomial:
        """Give an address that can be compared with that of any other access in the same iteration."""
        address = self.address(access)
        return self._unknown_address(access) if address is None else self.numbered(address)

    def step(self, phi: Op) -> Polynomial | None:
        """Give the amount by which a phi grows in each iteration, if that never changes."""
        loops, following = self.loops_around(phi), phi.operands[1]
        update = self.nest.by_id[following.id] if isinstance(following, Ref) else None
        if update is None or update.opcode not in ("add", "gep") or update.strides or len(update.operands) != 2:
            return None
        steps = [operand for operand in update.operands if operand != phi.ref]
        if len(steps) != 1 or loops[-1].varies(steps[0]) or min(bits(phi.type), bits(steps[0].type)) < 32:
            return None
        return self.value(steps[0], loops)

    @cached_property
    def selectors(self) -> set[Operand]:
        """The conditions by which an unrolled copy chooses between its own counter and that of the first copy."""
        ops = self.nest.by_id
        conditions = (op.operands[0] for op in ops.values() if op.opcode in ("sel", "zext") and not is_float(op.type))
        return {each for each in conditions if isinstance(each, Ref) and threshold(ops[each.id])}

    def extent(self, loop: Loop) -> Extent | None:
        if loop.identity not in self._extents:
            extent = self._extent(loop)
            self._extents[loop.identity] = None if extent and self._is_too_long(loop, extent) else extent
        return self._extents[loop.identity]

    def most_trips(self, loop: Loop) -> int:
        extent = self.extent(loop)
        left = self.range_of(extent.left.without(self.atom(loop))) if extent else None
        if extent is None or left is None or not 0 <= left.most < MOST_TRIPS:
            return MOST_TRIPS
        if left.least < 0 and not self.assumes_no_overflow:  # it may start past its end, and go all the way round
            return MOST_TRIPS
        return left.most // extent.stride + 1

    @property
    def assumes_no_overflow(self) -> bool:
        return "no_overflow" not in self.nest.signature.relaxed

    def range_of(self, polynomial: Polynomial) -> Range | None:
        """Give the values that a polynomial can have, as true integers, if it is linear in atoms with known ranges."""
        total = Range(polynomial.constant, polynomial.constant)
        for monomial, factor in polynomial.moving.terms.items():
            own = self.atom_range(monomial[0]) if len(monomial) == 1 else None
            if own is None:
                return None
            total = total.plus(own.times(factor))
        return total

    def atom_range(self, atom: Atom) -> Range | None:
        if atom not in self._ranges:
            self._ranges[atom] = self._atom_range(self.things[atom])
        return self._ranges[atom]

    def _atom_range(self, thing: object) -> Range | None:
        if isinstance(thing, Loop):
            trips = self.most_trips(thing)
            return Range(0, trips - 1) if trips < MOST_TRIPS or self.assumes_no_overflow else None
        if not isinstance(thing, Ref) or thing.type != I32:
            return None
        op = self.nest.by_id[thing.id]
        if op.opcode == "load" and isinstance(address := op.operands[0], Const):
            counter = dict(self.nest.ranges).get(address.value)
            return Range(counter[0], counter[-1]) if counter else None
        found = local_range(self.nest.by_id, thing)
        return found if found.within(_SMALL) else None

    def _derived(self, op: Op, loops: tuple[Loop, ...], given: Guard) -> Polynomial | None:
        def read(operand: Operand) -> Polynomial:
            return self.value(operand, loops, given)

        if op.opcode == "phi":
            step = None if op.id in self.kept else self.step(op)
            closed = None if step is None else read(op.operands[0]) + step * self.unknown(loops[-1])
            return closed if closed is not None and is_small(closed) else None
        if op.opcode == "sel" and op.operands[0] in given and not is_float(op.type) and bits(op.type) >= 32:
            return read(op.operands[1])
        if op.opcode == "zext" and op.operands[0] in given and bits(op.type) >= 32:  # a select of 1 or 0
            return number(1)
        return self._computed(op, read)

    def _extent(self, loop: Loop) -> Extent | None:
        """Read a loop's extent from its test, or give None if the loop is not counted.

        A counted loop goes on while `counter != last` or, once it is unrolled, while `stride <= left`.
        """
        test = self.nest.by_id[loop.again[0].id] if len(loop.again) == 1 and isinstance(loop.again[0], Ref) else None
        if test is None or test.opcode not in ("icmp_ne", "icmp_ule") or bits(test.operands[0].type) < 32:
            return None
        iteration = self.atom(loop)
        first, second = (self.value(operand, self.home(iteration)) for operand in test.operands)
        left = second - first if test.opcode == "icmp_ne" else second
        change = left.slope(iteration).as_number
        if not change or self.changes_within(left, loop):
            return None
        if bound := threshold(test):
            return Extent(left, -change) if bound.least == -change else None
        meets_its_bound = all(factor % change == 0 for factor in left.terms.values())
        if test.opcode != "icmp_ne" or not meets_its_bound:
            return None
        return Extent(left * -1 if change > 0 else left, abs(change))

    def _is_too_long(self, loop: Loop, extent: Extent) -> bool:
        """Say whether a loop's constants show that its length does not fit in 31 bits."""
        waiting = [x for test in loop.again if isinstance(test, Ref) for x in self.nest.by_id[test.id].operands]
        seen = set()
        while waiting:
            operand = waiting.pop()
            if bits(operand.type) <= 32 or operand in seen:
                continue
            seen.add(operand)
            if isinstance(operand, Const) and abs(operand.signed) > SIGNED_WORD.most:
                return True
            if isinstance(operand, Ref):
                waiting += self.nest.by_id[operand.id].operands
        length = extent.left.without(self.atom(loop)).as_number
        return length is not None and length < 0

    def _note_positions(self, items: Iterable[Item], loops: tuple[Loop, ...], path: tuple[int, ...]) -> None:
        for index, item in enumerate(items):
            position = Position(loops, (*path, index), item.guard)
            if isinstance(item, Guarded):
                self.positions[item.op.id] = position
                continue
            self.loop_positions[item.identity] = position
            inside = (*loops, item)
            self.positions |= {phi.id: Position(inside, (*position.path, -1), ()) for phi in item.phis}
            self._note_positions(item.body, inside, position.path)
