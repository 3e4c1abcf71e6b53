"""How many trips loops make and how many passes a nest takes, from running just the ops that steer it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import prod

from mapper.analysis.polynomials import Polynomial, Polynomials, add, constant_of
from mapper.ir.graph import TripCount
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, loops_of
from mapper.ir.opcodes import evaluate, is_pure
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.types import wrap
from mapper.support.deadline import checkpoint

_TRIP_SAMPLES = 5  # of a loop that is too long to go through

_COUNTED_TRIPS = 20_000  # that are gone through one by one; past that, samples stand for the rest


class TripCounter:
    """One run of a nest. What cannot be known is guessed, and each guess is noted."""

    def __init__(self, nest: Nest, arguments: Mapping[int, int]) -> None:
        self.nest, self.arguments, self.values = nest, arguments, Polynomials(nest)
        self.extents = {loop.identity: self.values.extent(loop) for loop in loops_of(nest.body)}
        self.entries: Counter[object] = Counter()  # by a loop's identity
        self.trips: dict[object, float] = dict.fromkeys(self.extents, 0.0)
        self.assumptions: dict[str, None] = {}
        self.words: dict[int, int | None] = {}  # those at constant addresses that earlier launches have stored
        self._at: dict[object, int] = {}  # the trip of each loop that is being gone through
        self._known: dict[int, int | None] = {}
        self._used: set[object] = set()  # the loops whose trip some value has depended on
        self._steps = self._stepping = 0

    def passes(self, items: Iterable[Item] | None = None, weight: float = 1) -> float:
        """A loop that is skipped takes one pass."""
        self._known = {} if items is None else self._known
        loops = (item for item in (self.nest.body if items is None else items) if isinstance(item, Loop))
        return sum(self._loop(loop, weight) for loop in loops) or 1

    def finish(self) -> int | None:
        """After `passes`: carry out the stores to constant addresses, and give what the nest returns."""
        stored = {}
        for item in self.nest.body:
            if isinstance(item, Guarded) and item.op.opcode == "store" and isinstance(item.op.operands[1], Const):
                holds = self._holds(item.guard)
                if holds is not False:
                    stored[item.op.operands[1].value] = self.value(item.op.operands[0]) if holds else None
        last = self.nest.body[-1]
        returned = self.value(last.op.operands[0]) if isinstance(last, Guarded) and last.op.operands else None
        self.words |= stored
        return returned

    def value(self, operand: Operand) -> int | None:
        if isinstance(operand, Const):
            return operand.value
        if isinstance(operand, Arg):
            if operand.index not in self.arguments:
                return None
            self.assumptions[f"arg{operand.index} = {self.arguments[operand.index]}"] = None
            return wrap(self.arguments[operand.index], operand.type)
        if operand.id not in self._known:
            self._known[operand.id] = None  # a long chain is cut off by the limit on recursion, and stays unknown
            try:
                self._known[operand.id] = self._derive(self.nest.by_id[operand.id])
            except RecursionError:
                return None
        return self._known[operand.id]

    def _derive(self, op: Op) -> int | None:
        if op.opcode == "phi":
            loops = self.values.places[op.id].loops
            found = self._number(self.values.value(op.ref, loops)) if self.values.step(op) is not None else None
            return None if found is None else wrap(found, op.type)
        if op.opcode == "load" and isinstance(op.operands[0], Const) and op.operands[0].symbol == SPILLS:
            return self.words.get(op.operands[0].value)
        if op.opcode == "sel" and (condition := self.value(op.operands[0])) is not None:
            return self.value(op.operands[1 if condition else 2])
        words = [word for x in op.operands if (word := self.value(x)) is not None] if is_pure(op) else []
        return evaluate(op, words) if words and len(words) == len(op.operands) else None

    def _number(self, polynomial: Polynomial) -> int | None:
        total = 0
        for monomial, factor in polynomial.items():
            things = [self.values.atoms[atom] for atom in monomial]
            self._used |= {thing.identity for thing in things if isinstance(thing, Loop)}
            words = [self._at.get(x.identity) if isinstance(x, Loop) else self.value(x) for x in things]
            if None in words:
                return None
            total += factor * prod(word or 0 for word in words)
        return (total + 2**31) % 2**32 - 2**31

    def _holds(self, guard: Guard) -> bool | None:
        words = [self.value(condition) for condition in guard]
        return False if 0 in words else None if None in words else True

    def _loop(self, loop: Loop, weight: float) -> float:
        checkpoint()
        if (holds := self._holds(loop.guard)) is False:
            return 1
        extent = self.extents[loop.identity]
        self._at[loop.identity] = 0
        left = self._number(extent.left) if extent else None
        count = left // extent.stride + 1 if extent and left is not None and left >= 0 else None
        count = count if extent else self._stepped(loop)
        if count is None:
            del self._at[loop.identity]
            self.assumptions[usual_trips(loop)] = None
        elif holds is None:
            self.assumptions[f"the loop on line {loop.line} is never skipped"] = None
        self.entries[loop.identity] += weight  # type: ignore[assignment]
        self.trips[loop.identity] += weight * (count or loop.trips)
        total = self._trips(loop, count, weight) if count else loop.trips * self.passes(loop.body, weight * loop.trips)
        self._at.pop(loop.identity, None)
        self._forget(loop)
        return total

    def _stepped(self, loop: Loop) -> int | None:
        """The trips of a loop that has no closed form, from running the ops that its test depends on."""
        steering, waiting = set(), list(loop.again)
        while waiting:
            if isinstance(ref := waiting.pop(), Ref) and loop.varies(ref) and ref.id not in steering:
                steering.add(ref.id)
                waiting += loop.defined[ref.id].operands
        phis = [phi for phi in loop.phis if phi.id in steering]
        words = {phi.id: self.value(phi.operands[0]) for phi in phis}
        trips = 0
        holds: bool | None = self._stepping < _COUNTED_TRIPS or None
        while holds:
            self._forget(loop)
            self._known |= words
            trips, self._stepping = trips + 1, self._stepping + 1
            holds = self._holds(loop.again) if self._stepping < _COUNTED_TRIPS else None
            words = {phi.id: self.value(phi.operands[1]) for phi in phis}
        self._forget(loop)
        return trips if holds is False else None

    def _trips(self, loop: Loop, count: int, weight: float) -> float:
        """The first trip shows whether the others differ from it."""
        self._used.discard(loop.identity)
        self._forget(loop)
        total = self.passes(loop.body, weight)
        rest: Iterable[int] = range(1, count)
        samples = (
            _TRIP_SAMPLES if self._steps < _COUNTED_TRIPS + _TRIP_SAMPLES**4 else 1
        )  # or a deep nest would take for ever
        if loop.identity not in self._used:
            rest = range(1, min(count, 2))
        elif self._steps + count > _COUNTED_TRIPS and count > samples + 1:
            rest = [1 + (2 * n + 1) * (count - 1) // (2 * samples) for n in range(samples)]
            self.assumptions["a few trips of a long loop stand for the others"] = None
        trips = list(rest)
        for trip in trips:
            self._at[loop.identity], self._steps = trip, self._steps + 1
            self._forget(loop)
            total += self.passes(loop.body, weight * (count - 1) / len(trips)) * (count - 1) / len(trips)
        return total

    def _forget(self, loop: Loop) -> None:
        self._known = {id: word for id, word in self._known.items() if id not in loop.defined}


SPILLS = "%launch"  # the array of the words that pass values between launches


def with_true_trips(nest: Nest, arguments: Mapping[int, int]) -> Nest:
    """Each loop with the mean of its trips, where they can be known."""
    tally = TripCounter(nest, arguments)
    tally.passes()

    def change(loop: Loop, _: int) -> list[Item]:
        entries = tally.entries[loop.identity]
        return [replace(loop, trips=tally.trips[loop.identity] / entries if entries else 1)]

    return nest.with_loops(change)


def count_passes(nest: Nest, arguments: Mapping[int, int]) -> TripCount:
    tally = TripCounter(nest, arguments)
    passes = tally.passes()
    is_each_run = all(tally.entries[identity] for identity in tally.extents)
    formula = _formula(tally, nest.body) if tally.assumptions and is_each_run else None
    return TripCount(passes, formula or "", tuple(tally.assumptions))


def _formula(tally: TripCounter, items: Iterable[Item]) -> str | None:
    """Where every loop's length follows from the arguments alone. It holds if each makes at least one trip."""
    terms = []
    for loop in (item for item in items if isinstance(item, Loop)):
        extent, inner = tally.extents[loop.identity], _formula(tally, loop.body)
        if extent is None or inner is None or not all(_asks_for_a_trip(tally, c) for c in loop.guard):
            return None
        span = {m: f for m, f in extent.left.items() if m not in ((), (tally.values.atom(loop),))}
        things = [[tally.values.atoms[atom] for atom in monomial] for monomial in span]
        names = ["*".join(f"arg{x.index}" for x in each if isinstance(x, Arg)) for each in things]
        if not all(isinstance(x, Arg) for each in things for x in each):
            return None
        length = extent.left.get((), 0) + 1
        parts = [f"{f}*{name}".removeprefix("1*") for name, f in zip(names, span.values(), strict=True)]
        text = " + ".join([*parts, str(length)] if length else parts).replace("+ -", "- ")
        trips = f"ceil({_factor(text)}/{extent.stride})" if extent.stride > 1 else text
        trips = trips if span else str(-(-length // extent.stride))
        if trips.isdigit() and inner.isdigit():
            terms.append(str(int(trips) * int(inner)))
        else:
            terms.append(inner if trips == "1" else trips if inner == "1" else f"{_factor(trips)}*{_factor(inner)}")
    fixed = sum(int(term) for term in terms if term.isdigit())
    moving = Counter(term for term in terms if not term.isdigit())
    terms = [term if times == 1 else f"{times}*{_factor(term)}" for term, times in moving.items()]
    return " + ".join([*terms, str(fixed)] if fixed else terms) or "1"


def _asks_for_a_trip(tally: TripCounter, condition: Operand) -> bool:
    """Whether a guard holds whenever each loop's bounds give it a trip."""
    op, values = tally.nest.by_id[condition.id] if isinstance(condition, Ref) else None, tally.values
    if op is None or op.opcode not in ("icmp_slt", "icmp_sle", "icmp_ult", "icmp_ule"):
        return False
    first, second = (values.value(x, values.places[op.id].loops) for x in op.operands)
    room = add(add(second, first, -1), {(): -op.opcode.endswith("lt")})
    for loop in loops_of(tally.nest.body):
        extent = tally.extents[loop.identity]
        left = {m: f for m, f in extent.left.items() if m != (values.atom(loop),)} if extent else None
        if left is not None and (spare := constant_of(add(room, left, -1))) is not None and spare >= 0:
            return True
    return False


def _factor(text: str) -> str:
    depth, is_sum = 0, False
    for character in text:
        depth += (character == "(") - (character == ")")
        is_sum |= character == " " and not depth
    return f"({text})" if is_sum else text


def usual_trips(loop: Loop) -> str:
    """The assumption about a loop whose length is unknown. It has no figure, since unrolling changes `trips`."""
    return f"usual trips of the loop on line {loop.line}"
