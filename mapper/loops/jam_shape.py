"""Whether the copies of an outer loop's body can be joined at all, whatever memory they touch, and how they differ."""

from dataclasses import dataclass
from itertools import groupby

from mapper.analysis.nest_values import NestValues
from mapper.ir.nest import Loop, Nest, loops_of, ops_of, reads_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.types import I32
from mapper.loops.counters import Count, canonical_count, step_of

_STEEPEST = 4  # iterations of an inner loop by which its bound may move from one copy to the next


@dataclass(frozen=True)
class Drift:
    """The iterations by which an inner loop's first and last values move on, from one copy to the next."""

    first: int
    last: int


@dataclass(frozen=True)
class Shape:
    differing: frozenset[int]  # the ids of the values that differ between the copies
    drifts: dict[object, Drift]  # by identity, for the inner loops whose bounds or guards differ


def shape_of(loop: Loop, nest: Nest, skew: int = 0) -> Shape | str:
    """Give how the copies differ, or say why they cannot be joined."""
    emit, counts = nest.builder(), {}
    for each in loops_of([loop]):
        if (count := canonical_count(each, emit)) is None:
            return f"L{each.label} is not a counted loop, or has been unrolled already"
        counts[each.identity] = count
    outer = counts[loop.identity]
    if step_of(outer.phi, emit) is None:
        return "its counter is narrower than 32 bits"
    if not all(_is_read_in_order(phi, loop) for phi in loop.phis if step_of(phi, emit) is None):
        return "an inner loop needs a value from the outer iteration before"
    counters = {count.phi.id for count in counts.values()}
    differing = _differing(loop, shared=set() if skew else counters - {outer.phi.id})
    values, drifts = None, {}
    for inner in loops_of(loop.body):
        count = counts[inner.identity]
        bounds = (count.phi.operands[0], count.bound)
        if not skew and not any(isinstance(x, Ref) and x.id in differing for x in (*bounds, *inner.guard)):
            continue
        values = values or NestValues(nest, kept=counters)
        first, last = (_drift(values, bound, inner, outer, differing) for bound in bounds)
        if first is None or last is None or not _can_be_widened(inner, count, nest):
            return f"the copies of L{inner.label} would have different bounds, which one loop cannot cover"
        drifts[inner.identity] = Drift(first * count.step + skew, last * count.step + skew)
    return Shape(frozenset(differing), drifts)


def _differing(loop: Loop, shared: set[int]) -> set[int]:
    """Give the ids of the values that differ between the copies.

    Every phi and load does, but for the `shared` counters. So does what follows from a value that differs.
    """
    found: set[int] = set()
    for op in loop.defined.values():
        if op.id not in shared and (not is_pure(op) or any(ref.id in found for ref in op.refs)):
            found.add(op.id)
    return found


def _can_be_widened(loop: Loop, count: Count, nest: Nest) -> bool:
    """Say whether an inner loop can be made to cover the ranges of all copies.

    It then runs on after some copies have ended, and keeps only those of their last values that its phis carry. So no
    other value may be read after it.
    """
    carried = {phi.operands[1] for phi in loop.phis if phi is not count.phi}
    keeps_its_results = all(loop.defined[id].ref in carried for id in nest.outliving(loop))
    return abs(count.step) == 1 and count.phi.type == I32 and keeps_its_results


def _drift(values: NestValues, bound: Operand, inner: Loop, outer: Count, differing: set[int]) -> int | None:
    """Give the constant by which a bound grows from one copy to the next, if there is a small one."""
    polynomial, counter = values.value(bound, values.loops_around(inner)), values.atom(outer.phi.ref)
    others = (values.things[atom] for atom in polynomial.atoms - {counter})
    slope = polynomial.slope(counter).as_number
    if slope is None or any(isinstance(x, Loop) or (isinstance(x, Ref) and x.id in differing) for x in others):
        return None
    return slope * outer.step if abs(slope * outer.step) <= _STEEPEST else None


def _is_read_in_order(phi: Op, loop: Loop) -> bool:
    """Say whether each copy reads this phi only where the copy before has made its next value.

    The body's parts run in turn, each for all copies. In a run of ops the copies follow each other, so one that makes
    the next value may read the phi too. In a loop they run side by side, so it may read the phi only after that part.
    """
    following = phi.operands[1]
    is_made = not loop.varies(following)
    for is_loop, group in groupby(loop.body, lambda item: isinstance(item, Loop)):
        items = list(group)
        is_made_here = any(op.ref == following for op in ops_of(items))
        is_read_here = phi.ref in (*reads_of(items), *(condition for item in items for condition in item.guard))
        if is_read_here and not is_made and (is_loop or not is_made_here):
            return False
        is_made = is_made or is_made_here
    return is_made and not any(phi.ref == other.operands[1] for other in loop.phis)
