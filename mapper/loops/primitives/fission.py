"""`fission(L, k, outer=0)`: a loop is cut in two after the first k items of its body, which are ops and inner loops.

The second gets a new label. A value that crosses the cut passes through a buffer, unless it is cheap to compute again.

    for i in 0..n:        ->   for i in 0..n:
      x = f(a[i])                buffer[i] = f(a[i])
      b[i] = g(x)              for i in 0..n:
                                 b[i] = g(buffer[i])

A buffer has a word for each iteration, so the loop's length must have a bound. `strip` gives it one. The buffer also
has a row for each iteration of the nearest `outer` loops around L, so that those can be cut in turn.

It is legal if the first part never touches what the second did in an earlier iteration, and never needs a value that
the second computed in one. `loops/body_cut.py` does the work.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import prod

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Item, Loop, Nest
from mapper.ir.ops import Const, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32
from mapper.loops.body_cut import BodyCuts, reversed_pair
from mapper.loops.buffers import obstacle_to_buffers, with_buffer
from mapper.loops.cleanup.speculate import make_divisions_safe
from mapper.loops.counters import canonical_count
from mapper.loops.loop_primitive import LoopPrimitive, reversal
from mapper.loops.schedule import Variant

_LONGEST_BUFFER = 2**16  # in words


@dataclass(frozen=True)
class Fission(LoopPrimitive):
    after: int
    outer: int = 0

    name = "fission"
    saying = "loop bodies cut"

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        nest, body = variant.nest, loop.body
        if not 0 < self.after < len(body):
            return f"the number of items in its body is {len(body)}, and each part needs one"
        if self.outer > nest.depth_of(loop):
            return f"the number of loops around it is {nest.depth_of(loop)}"
        if not canonical_count(loop, nest.builder()):
            return f"L{loop.label} is not a counted loop"
        cuts = BodyCuts(loop, nest)
        return (
            cuts.obstacle(self.after)
            or self._obstacle_to_buffering(len(cuts.crossing(self.after).buffered), loop, nest)
            or reversal(reversed_pair(analyses_of(nest).dependences, loop, body[: self.after], body[self.after :]))
        )

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        nest, emit = variant.nest, variant.nest.builder()
        _, buffers = self._with_buffers(loop, nest)
        dimensions = self._dimensions(loop, nest)
        slots = {id: partial(_slot, emit, buffer, dimensions, nest) for id, buffer in buffers.items()}
        return BodyCuts(loop, nest).loops(self.after, emit, slots)

    def transform(self, variant: Variant) -> Nest:
        nest, copies = variant.nest, variant.nest.loops_labelled(self.loop)
        for loop in copies:
            variant = replace(variant, nest=nest)
            if len(copies) == 1 or self.obstacle_at(loop, variant) is None:
                nest = self._with_buffers(loop, nest)[0].replacing(loop, self.rewrite(loop, variant))
        # Where a divisor was not defined, its word in a buffer may hold a zero.
        return make_divisions_safe(nest.without_dead_ops())

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        return variant.cleaned_up().recounted()

    def _dimensions(self, loop: Loop, nest: Nest) -> tuple[Loop, ...]:
        """Give the loops whose iterations index a buffer, the outermost first."""
        around = analyses_of(nest).closed_forms.loops_around(loop)
        return (*around[len(around) - self.outer :], loop)

    def _words(self, loop: Loop, nest: Nest) -> int:
        return prod(buffer_length(each, nest) or 0 for each in self._dimensions(loop, nest))

    def _obstacle_to_buffering(self, values: int, loop: Loop, nest: Nest) -> str | None:
        if not values:
            return None
        for each in self._dimensions(loop, nest):
            if buffer_length(each, nest) is None:
                return f"a buffer needs a loop of bounded length that steps by 1; try strip(L{each.label}, 256) first"
        if (words := self._words(loop, nest)) > _LONGEST_BUFFER:
            return f"a buffer would have {words} words, and the limit is {_LONGEST_BUFFER}"
        return obstacle_to_buffers(nest, values * words)

    def _with_buffers(self, loop: Loop, nest: Nest) -> tuple[Nest, dict[int, Const]]:
        """Give the nest with a buffer for each value that needs one, and their addresses by the values' ids."""
        words, buffers = self._words(loop, nest), {}
        for id in BodyCuts(loop, nest).crossing(self.after).buffered:
            nest, buffers[id] = with_buffer(nest, words)
        return nest, buffers


def buffer_length(loop: Loop, nest: Nest) -> int | None:
    """Give the words of a buffer that has one for each iteration of a loop, or None if the loop cannot index one."""
    count = canonical_count(loop, nest.builder())
    if count is None or abs(count.step) != 1 or count.phi.type != I32:
        return None
    trips = analyses_of(nest).closed_forms.most_trips(loop)
    return trips if trips <= _LONGEST_BUFFER else None


def _slot(emit: Builder, buffer: Const, dimensions: Iterable[Loop], nest: Nest) -> Operand:
    """Emit the address of the word that belongs to the current iterations of these loops."""
    index: Operand = const(0, I32)
    for loop in dimensions:
        count, length = canonical_count(loop, emit), buffer_length(loop, nest)
        assert count is not None and length is not None
        index = emit("add", emit("mul", index, length), count.distance(emit, count.phi.operands[0], count.phi.ref))
    return emit("gep", buffer, index)
