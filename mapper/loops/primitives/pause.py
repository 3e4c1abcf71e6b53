"""`pause(L, n)`: each iteration of an outer loop is followed by n idle iterations, in which the pipeline drains.

    for t:                      ->   for t:
      for i: a[i] = f(a)               for i: a[i] = f(a)
                                       idle for n iterations

In one flat loop, what may depend on the outer iteration before would have to wait in every iteration. After a pause
such a dependence spans n more iterations, so it no longer sets the II. It is always legal.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from mapper.analysis.graph_dependences import FARTHEST
from mapper.ir.nest import Item, Loop, idle_loop
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant

LONGEST_PAUSE = FARTHEST - 1  # no ordering spans more iterations, so a longer pause would gain nothing


@dataclass(frozen=True)
class Pause(LoopPrimitive):
    iterations: int

    name = "pause"
    saying = "pauses between outer iterations"
    is_final = True

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        if loop.is_innermost:
            return "it has no loop inside"
        if not 1 <= self.iterations <= LONGEST_PAUSE:
            return f"a pause takes from 1 to {LONGEST_PAUSE} iterations"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        return [replace(loop, body=(*loop.body, *(idle_loop(loop.line) for _ in range(self.iterations))))]

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        """Skip the clean-up, since no op has changed."""
        return variant
