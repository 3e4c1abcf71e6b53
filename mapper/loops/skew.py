"""Whether the dependences let an outer loop be jammed, and by how much its copies must be skewed for that.

Jamming runs the copies side by side. So no later copy may depend on what an earlier one does in a later iteration of
any inner loop, or in a later part of the body. Since that holds for each inner loop alone, those may be jammed as well.
"""

from mapper.analysis.context import analyses_of, asked_once
from mapper.analysis.instances import Instance
from mapper.analysis.integer_sets import ALWAYS
from mapper.analysis.nest_values import Position, depth_shared
from mapper.analysis.polynomial import variable
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.loops.counters import canonical_count
from mapper.loops.jam_shape import shape_of
from mapper.loops.loop_primitive import reversal

_SKEWS = (0, 1, 2)  # those that the optimiser tries; a stencil needs its radius


def least_skew(loop: Loop, nest: Nest, factor: int) -> int | None:
    """Give the least skew with which the loop can be jammed, or None if none will do."""
    return next((skew for skew in _SKEWS if obstacle_to_jamming(loop, nest, factor, skew) is None), None)


@asked_once  # the planner and each ranking of a nest ask the same questions
def obstacle_to_jamming(loop: Loop, nest: Nest, factor: int, skew: int) -> str | None:
    if skew and len(list(loops_of(loop.body))) != 1:
        return "only a loop that has one loop inside, before any is unrolled away, can be skewed"
    if isinstance(cause := shape_of(loop, nest, skew), str):
        return cause
    relation, emit, depth = analyses_of(nest).dependences, nest.builder(), nest.depth_of(loop)
    values = relation.values

    def overtakes_in(inner: Loop, earlier: Instance, later: Instance, copies_ahead: str) -> str:
        """Give the condition that the later copy's instance comes first in this inner loop, once the copies are joined.

        The copies are lined up by the value of the counter, less their skew. Its terms that are the same for all copies
        cancel. If the others are not known as true integers, either instance may come first.
        """
        count = canonical_count(inner, emit)
        assert count is not None
        counter = values.value(count.phi.ref, earlier.position.loops)
        moving = counter.where(lambda monomial: any(len(values.home(atom)) > depth for atom in monomial))
        ours, theirs = earlier.text(moving), later.text(moving)
        if not ours or not theirs or moving == variable(values.atom(count.phi.ref)):
            return ALWAYS
        return f"{count.direction} * (({theirs}) - ({ours})) + {skew} * {copies_ahead} < 0"

    def is_reversed(earlier: Instance, later: Instance) -> list[str]:
        copies_ahead = f"({later.iteration(loop)} - {earlier.iteration(loop)})"
        shared = depth_shared(earlier.position.loops, later.position.loops)
        ways = [ALWAYS] if _part(later.position, shared) < _part(earlier.position, shared) else []
        ways += [
            overtakes_in(each, earlier, later, copies_ahead) for each in earlier.position.loops[depth + 1 : shared]
        ]
        return [f"0 < {copies_ahead} < {factor} and {way}" for way in ways]

    return reversal(relation.find([loop], [loop], depth, is_reversed))


def _part(position: Position, depth: int) -> int:
    """Number the parts of a body, which are its loops and the runs of ops between them, and give a position's."""
    loop, index = position.loops[depth - 1], position.path[depth]
    loops_before = sum(place < index for place, _ in loop.inner_loops)
    return 2 * loops_before + 1 if isinstance(loop.body[index], Loop) else 2 * loops_before
