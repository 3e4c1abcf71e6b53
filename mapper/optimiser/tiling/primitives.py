"""A tiling as primitives.

Short loops are unrolled away, outer ones are jammed from the outside in, and inner ones unrolled. Pauses and lanes come
last, since they set the loops' timing.
"""

from collections.abc import Iterable, Iterator

from mapper.ir.nest import Item, Loop
from mapper.loops.primitives.chain import Chain
from mapper.loops.primitives.full_unroll import FullUnroll
from mapper.loops.primitives.jam import Jam
from mapper.loops.primitives.lanes import Lanes
from mapper.loops.primitives.pause import Pause
from mapper.loops.primitives.states import States
from mapper.loops.primitives.unroll import Unroll
from mapper.loops.schedule import Variant
from mapper.optimiser.tiling.pauses import Pauses
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.recurrences import recurrences_of
from mapper.optimiser.tiling.space import Tiling, TilingSpace
from mapper.support import limits

_LONG_TAIL = 4  # the cycles of a recurrence that follow an inner loop, from which they are worth a state of their own


def tiled(variant: Variant, space: TilingSpace, tiling: Tiling, chain: int) -> Variant:
    if space.request.unroll or space.request.factors:
        loops = [item for item in space.nest.body if isinstance(item, Loop)]
        limits.enforce("the number of ops after unrolling", unrolled_ops(loops, tiling), limits.OPS)
    whole = [label for label in _inner_first(space.nest.body) if _is_unrolled_away(label, space, tiling)]
    raised = {label: factor for label, factor in tiling.items() if factor > 1 and label not in (*whole, *space.laned)}
    inner = [Unroll(label, factor) for label, factor in raised.items() if space.is_innermost(label, tiling)]
    if chain > 1:
        variant = variant.where_legal(Chain, [Chain(chain)])
    if whole:
        variant = variant.where_legal(FullUnroll, map(FullUnroll, whole))
    for label, factor in raised.items():
        if not space.is_innermost(label, tiling):
            variant = variant.where_legal(Jam, [Jam(label, factor, space.skew(label, factor) or 0)])
    return variant.where_legal(Unroll, inner) if inner else variant


def timed(variant: Variant, profile: Profile, tiling: Tiling, pauses: Pauses) -> Variant:
    """Give a tiled variant its pauses and lanes. A long tail after an inner loop gets an idle iteration to itself."""
    recurrences, loops = recurrences_of(profile), profile.space.loops
    machines = [label for label, _ in pauses if recurrences.round_of(loops[label]).tail >= _LONG_TAIL]
    # `States` puts an idle iteration after the inner loop, which counts as the first of the pause.
    rests = [Pause(label, idle - 1 if label in machines else idle) for label, idle in pauses]
    lanes = [Lanes(label, factor) for label, factor in tiling.items() if factor > 1 and label in profile.space.laned]
    if machines:
        variant = variant.where_legal(States, map(States, machines))
    if any(pause.iterations for pause in rests):
        variant = variant.where_legal(Pause, rests)
    return variant.where_legal(Lanes, lanes) if lanes else variant


def unrolled_ops(items: Iterable[Item], tiling: Tiling) -> int:
    """Count the ops of all copies, before those that they share are removed."""
    return sum(tiling[item.label] * unrolled_ops(item.body, tiling) if isinstance(item, Loop) else 1 for item in items)


def _is_unrolled_away(label: int, space: TilingSpace, tiling: Tiling) -> bool:
    """An outer loop whose factor is its whole length is jammed instead, where that is legal."""
    return space.is_whole(label, tiling) and (space.is_innermost(label, tiling) or not space.is_allowed(label, tiling))


def _inner_first(items: Iterable[Item]) -> Iterator[int]:
    for item in items:
        if isinstance(item, Loop):
            yield from _inner_first(item.body)
            yield item.label
