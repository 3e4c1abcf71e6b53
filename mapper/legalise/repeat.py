"""Remove the guard from a load, by letting it repeat an unguarded load from the same array where it would be skipped.

    %a = load %p                 %a = load %p
    %b = load %q if %more   ->   %b = load (sel %more, %q, %p)

A guarded load is false when it is skipped, and it takes several ops to keep a false value out of a sum or a counter.
Unrolling does this for arrays of words, by the copies' counters. Sized accesses need their true addresses until they
are coalesced, so they are treated here. So are the sizes that a kernel reads from a struct before its loops.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from mapper.analysis.context import analyses_of
from mapper.analysis.thresholds import threshold
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, all_hold, drained
from mapper.ir.ops import Op, Operand
from mapper.ir.types import POINTER
from mapper.loops.counters import step_of


def repeat_loads(nest: Nest) -> Nest:
    """Remove the guards of spare copies' loads, in each loop that carries a value other than a counter."""
    repeater = _Repeater(nest)

    def is_spare(guard: Guard) -> bool:
        return len(guard) == 1 and threshold(repeater.emit.source(guard[0])) is not None

    def change(loop: Loop, _: int) -> list[Item]:
        if all(step_of(phi, repeater.emit) is not None for phi in loop.phis):
            return [loop]
        return [replace(loop, body=tuple(repeater.items(loop.body, loop.defined.values(), is_spare)))]

    return nest.with_loops(change)


def repeat_first_loads(nest: Nest) -> Nest:
    """Remove the guards of the loads that come before a nest's first loop."""
    prologue = list(takewhile(lambda item: isinstance(item, Guarded), nest.body))
    if len(prologue) == len(nest.body):
        return nest
    repeated = _Repeater(nest).items(prologue, nest.by_id.values(), lambda _: True)
    return replace(nest, body=(*repeated, *nest.body[len(prologue) :]))


class _Repeater:
    def __init__(self, nest: Nest) -> None:
        self.analyses, self.emit = analyses_of(nest), nest.builder()

    def items(self, items: Iterable[Item], around: Iterable[Op], may_go: Callable[[Guard], bool]) -> Iterator[Item]:
        """Remove the guards that may go, from the loads of arrays which none of the ops `around` them writes."""
        arrays = self.analyses.arrays
        stored = arrays.written_by(around)
        firsts: dict[frozenset[str], list[Op]] = defaultdict(list)  # by array, the loads that always run
        for item in items:
            if isinstance(item, Loop) or item.op.opcode != "load" or arrays.can_touch(item.op, stored):
                yield item
                continue
            load, array = item.op, arrays.of(item.op)
            if not item.guard:
                firsts[array].append(load)
            elif firsts[array] and may_go(item.guard):
                self.emit.follow(load.line, load.also)
                address = self._address(all_hold(self.emit, item.guard), load, firsts[array])
                yield from drained(self.emit, ())
                item = Guarded(load.reading([address]), ())
            yield item

    def _address(self, condition: Operand, load: Op, firsts: Sequence[Op]) -> Operand:
        """Emit the load's address if the condition holds, and else that of one of the `firsts`."""
        emit, values = self.emit, self.analyses.values
        for first in firsts:
            distance = (values.comparable_address(load) - values.comparable_address(first)).as_number
            if distance is not None:  # choosing an offset takes fewer ops than choosing an address
                return emit("gep", first.operands[0], emit("sel", condition, distance, 0), type=POINTER)
        return emit("sel", condition, load.operands[0], firsts[0].operands[0])
