"""`slide(L, lead)`: a word that an earlier iteration has loaded is handed on in registers, as a sliding window.

    for i in 0..n:                 ->   for i in -1..n:
      b[i] = a[i] + a[i + 1]              older, newer = newer, a[i + 1]
                                          if i >= 0: b[i] = older + newer

Every op costs a slot in every iteration, so loads before the loop would save nothing. The loop starts `lead` iterations
early instead. In those, only the leading loads run, and fill the window.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from mapper.analysis.context import analyses_of
from mapper.ir.nest import UNSET, Guarded, Item, Loop, Nest, drained
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Const, Op, Ref, const
from mapper.ir.types import I32
from mapper.loops.counters import plus, step_of
from mapper.loops.loop_primitive import LoopPrimitive, innermost_labels
from mapper.loops.schedule import Variant

_COUNTING_OPS = 5  # that it takes to tell the early iterations from the others


@dataclass(frozen=True)
class Slide(LoopPrimitive):
    lead: int

    name = "slide"
    saying = "windows kept in registers"

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if not self.lead:
            return "the lead must be at least 1"
        if not _can_start_early(loop, variant.nest):
            return "it must be an innermost, counted loop that carries nothing but counters"
        if not self._windows(loop, variant.nest):
            return f"no word of an array that it only reads is loaded in {self.lead + 1} iterations in a row"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterator[Item]:
        emit, windows = variant.nest.builder(), self._windows(loop, variant.nest)
        emit.line = loop.line
        firsts = [plus(emit, phi.operands[0], -self.lead * (step_of(phi, emit) or 0)) for phi in loop.phis]
        yield from drained(emit, loop.guard)
        counters = [phi.reading((first, phi.operands[1])) for phi, first in zip(loop.phis, firsts, strict=True)]
        done = Ref(emit.fresh_id(), I32)
        counters.append(Op(done.id, "phi", (const(0, I32), emit("add", done, 1)), I32, loop.line))
        is_full = emit("icmp_ule", self.lead, done)
        registers = {
            load.id: Op(load.id, "phi", (Const(0, load.type, UNSET), ahead.ref), load.type, load.line)
            for window in windows
            for ahead, load in pairwise(window)
        }
        leading, body = {window[0].id for window in windows}, drained(emit, ())
        for item in loop.ops:
            if item.op.id not in registers:
                must_wait = is_access(item.op) and item.op.id not in leading
                body.append(Guarded(item.op, (is_full, *item.guard)) if must_wait else item)
        yield replace(loop, phis=(*counters, *registers.values()), body=tuple(body), trips=loop.trips + self.lead)

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        """Skip the clean-up, since sliding gives it nothing new to find."""
        return variant

    def _windows(self, loop: Loop, nest: Nest) -> list[list[Op]]:
        size = self.lead + 1
        return [
            row[start : start + size] for row in _rows(loop, nest) for start in range(0, len(row) - self.lead, size)
        ]


def paying_slides(nest: Nest, access_toll: float) -> Iterator[Slide]:
    """Give the best lead for each loop where the ops saved outweigh the iterations added.

    `access_toll` is the number of slots that an access costs beyond its own.
    """
    for label in innermost_labels(nest):
        loop = nest.loops_labelled(label)[0]
        lengths = [len(row) for row in _rows(loop, nest)] if _can_start_early(loop, nest) else []
        size = len(nest.by_id) + access_toll * sum(map(is_access, loop.defined.values()))
        slots = [size * loop.trips]  # by lead
        for lead in range(1, max(lengths, default=1)):
            saved = (1 + access_toll) * sum(length // (lead + 1) * lead for length in lengths)
            slots.append((size - saved + _COUNTING_OPS) * (loop.trips + lead))
        if best := slots.index(min(slots)):
            yield Slide(label, best)


def _can_start_early(loop: Loop, nest: Nest) -> bool:
    emit = nest.builder()
    has_only_counters = loop.is_innermost and all(step_of(phi, emit) for phi in loop.phis)
    return has_only_counters and analyses_of(nest).closed_forms.extent(loop) is not None


def _rows(loop: Loop, nest: Nest) -> Iterator[list[Op]]:
    """Give lists of loads, in which each load reads what the one before it read an iteration earlier."""
    values, arrays = analyses_of(nest).closed_forms, analyses_of(nest).arrays
    written = arrays.written_by(loop.defined.values())
    streams = defaultdict[Hashable, dict[int, Op]](dict)  # the loads of each, by the iterations that they are ahead
    for load in (item.op for item in loop.ops if item.op.opcode == "load" and not item.guard):
        address = values.address(load)
        if address is None or values.changes_within(address, loop) or arrays.can_touch(load, written):
            continue
        if step := address.slope(values.atom(loop)).as_number:
            ahead, rest = divmod(address.constant, step)
            streams[address.moving, rest, load.type, load.size][ahead] = load
    for loads in streams.values():
        for first in (ahead for ahead in loads if ahead + 1 not in loads):
            row = [loads[first]]
            while first - len(row) in loads:
                row.append(loads[first - len(row)])
            yield row
