"""Remove the guard from a load that the last iteration of an unrolled loop may skip.

Where the load would be skipped, it repeats the address of an unguarded load from the same array:

    %a = load %p                 %a = load %p
    %b = load %q if %more   ->   %b = load (sel %more, %q, %p)

A guarded load is false when it is skipped, and it takes several ops to keep a false value out of a sum. Unrolling does
this for arrays of words, by the copies' counters. Sized accesses need their true addresses until they are coalesced.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mapper.analysis.context import analyses_of
from mapper.analysis.thresholds import threshold
from mapper.ir.nest import Guarded, Item, Loop, Nest, drained
from mapper.ir.ops import Op, Operand
from mapper.ir.types import POINTER
from mapper.loops.counters import step_of


def repeat_loads(nest: Nest) -> Nest:
    """Remove such guards in each loop that carries a value other than a counter."""
    arrays, values, emit = analyses_of(nest).arrays, analyses_of(nest).values, nest.builder()

    def chosen(condition: Operand, load: Op, firsts: Sequence[Op]) -> Operand:
        """Emit the load's address if the condition holds, and else that of one of the `firsts`."""
        for first in firsts:
            distance = (values.comparable_address(load) - values.comparable_address(first)).as_number
            if distance is not None:  # choosing an offset takes fewer ops than choosing an address
                return emit("gep", first.operands[0], emit("sel", condition, distance, 0), type=POINTER)
        return emit("sel", condition, load.operands[0], firsts[0].operands[0])

    def repeating(loop: Loop) -> Iterator[Item]:
        stored = arrays.written_by(loop.defined.values())
        firsts: dict[frozenset[str], list[Op]] = defaultdict(list)  # by array, the loads that every iteration does
        for item in loop.body:
            if isinstance(item, Loop) or item.op.opcode != "load" or arrays.can_touch(item.op, stored):
                yield item
                continue
            load, array = item.op, arrays.of(item.op)
            if not item.guard:
                firsts[array].append(load)
            if firsts[array] and len(item.guard) == 1 and threshold(emit.source(item.guard[0])):
                emit.follow(load.line, load.also)
                address = chosen(item.guard[0], load, firsts[array])
                yield from drained(emit, ())
                item = Guarded(load.reading([address]), ())
            yield item

    def change(loop: Loop, _: int) -> list[Item]:
        carries_data = any(step_of(phi, emit) is None for phi in loop.phis)
        return [replace(loop, body=tuple(repeating(loop))) if carries_data else loop]

    return nest.with_loops(change)
