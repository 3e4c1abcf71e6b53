"""`states(L)`: a loop and the loops in it become a state machine, in which an iteration does one state's work.

    for i:                            ->   for i:
      while m > 0 and ...: m = ...           while m > 0 and ...: m = ...       one state
      m += ...                               idle for 1 iteration: m += ...     another state

Flattening runs the ops that follow an inner loop in that loop's last iteration. A recurrence through both is then as
long as both together. Here they get an iteration of their own, so the II is that of the longer. It is always legal.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from mapper.ir.nest import Item, Loop, idle_loop, phases_of
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.schedule import Variant


@dataclass(frozen=True)
class States(LoopPrimitive):
    name = "states"
    saying = "a state machine"
    is_final = True

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        return "it has no loop inside" if loop.is_innermost else None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        ends = {phase[-1].identity for phase in phases_of(loop.body) if not phase[-1].is_idle}
        body: list[Item] = []
        for item in loop.body:
            body.append(item)
            if isinstance(item, Loop) and item.identity in ends:
                body.append(idle_loop(item.line))
        return [replace(loop, body=tuple(body))]

    @classmethod
    def tidied(cls, variant: Variant) -> Variant:
        """Skip the clean-up, since no op has changed."""
        return variant
