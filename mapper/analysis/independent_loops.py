"""What follows for two accesses from the `Independence` that they carry."""

from typing import NamedTuple

from mapper.analysis.instances import Instance
from mapper.analysis.integer_sets import ALWAYS, NEVER
from mapper.analysis.nest_values import NestValues, depth_shared
from mapper.ir.ops import Op


class IndependentLoop(NamedTuple):
    """A loop around two accesses whose iterations are independent."""

    depth: int
    is_one_copy: bool  # whether the two accesses are in the same copy of its body

    def rules_out(self, carrying_depth: int) -> bool:
        """Say whether no dependence is possible that the loop at this depth carries."""
        return carrying_depth == self.depth or (carrying_depth > self.depth and not self.is_one_copy)

    def allows(self, first: Instance, second: Instance) -> str:
        """Give the condition, in isl's syntax, under which two instances may still depend on each other."""
        *outer, own = first.position.loops[: self.depth + 1]
        ways = [f"{first.iteration(loop)} != {second.iteration(loop)}" for loop in outer]
        if self.is_one_copy:
            ours, theirs = first.iteration(own), second.iteration(own)
            ways.append(ALWAYS if ours == theirs else f"{ours} = {theirs}")
        return " or ".join(ways) or NEVER


def independent_loops(first: Op, second: Op, values: NestValues, is_in_order: bool = False) -> list[IndependentLoop]:
    """With `is_in_order`, only a dependence of the second access on the first is asked about."""
    if not first.independence or not second.independence:
        return []
    ours, theirs = values.loops_around(first), values.loops_around(second)
    depths = {loop.label: depth for depth, loop in enumerate(ours[: depth_shared(ours, theirs)])}
    return [
        IndependentLoop(depths[fact.loop], fact.copy == other.copy)
        for fact in first.independence
        for other in second.independence
        if (fact.loop, fact.family) == (other.loop, other.family) and fact.loop in depths
        if fact.rank == other.rank or (is_in_order and fact.rank > other.rank)
    ]
