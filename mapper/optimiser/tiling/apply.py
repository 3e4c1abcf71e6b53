"""Carrying a tiling out: short loops go, outer ones are jammed from the outside in, and inner ones are unrolled."""

from collections.abc import Callable

from mapper.analysis.addresses import Addresses
from mapper.analysis.polynomials import Polynomials, constant_of, slope
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.ir.types import WORD_BYTES
from mapper.loops.cleanup.pointers import share_pointers
from mapper.loops.counters import canonical_counts, step_of
from mapper.loops.primitives.full_unroll import unroll_away
from mapper.loops.primitives.jam import jam
from mapper.loops.primitives.unroll import unroll
from mapper.loops.reassociate import Grouping
from mapper.optimiser.tiling.space import Tiling, TilingSpace
from mapper.optimiser.variants import Variant
from mapper.support import limits


def tiled(variant: Variant, space: TilingSpace, tiling: Tiling, grouping: Grouping) -> Variant:
    limits.enforce("the number of ops after unrolling", _ops(space, tiling), limits.OPS)
    whole = [
        n
        for n in tiling
        if tiling[n] == space.known.get(n) and (space.is_gone(n, tiling) or not space.is_allowed(n, tiling))
    ]
    raised = [label for label in tiling if tiling[label] > 1 and label not in whole]
    if whole:
        variant = variant.then("unroll-away", lambda nest: unroll_away(nest, whole), "short loops unrolled away")
        variant = variant.lean().then("counters", canonical_counts).lean()
    for label in (each for each in raised if not space.is_innermost(each, tiling)):
        factor, skew = tiling[label], space.skew(label, tiling[label]) or 0
        saying = f"line {space.loops[label].line} unrolled and jammed by {factor}" + f" with a skew of {skew}" * bool(
            skew
        )
        variant = variant.then("jam", _jamming(label, factor, skew, grouping), saying).lean()
    inner = {label: tiling[label] for label in raised if space.is_innermost(label, tiling)}
    if inner:
        factors = list(dict.fromkeys(inner.values()))
        each = ", ".join(f"line {space.loops[label].line} unrolled by {factor}" for label, factor in inner.items())
        saying = f"unrolled by {factors[0]}" if len(factors) == 1 and len(inner) == _innermost(variant.nest) else each
        variant = variant.then("unroll", lambda nest: _unrolled(nest, inner, grouping), saying).lean()
    return variant.then("single-trips", unroll_away).then("pointers", share_pointers)


def _jamming(label: int, factor: int, skew: int, grouping: Grouping) -> Callable[[Nest], Nest]:
    def transform(nest: Nest) -> Nest:
        loops = [loop for loop in loops_of(nest.body) if loop.label == label]
        return jam(nest, label, factor, skew, grouping, _repeats(nest, loops))

    return transform


def _unrolled(nest: Nest, factors: dict[int, int], grouping: Grouping) -> Nest:
    for label, factor in factors.items():
        loops = [loop for loop in loops_of(nest.body) if loop.label == label]
        repeats = None if any(_walks_bytes(nest, loop) for loop in loops) else _repeats(nest, loops)
        nest = unroll(nest, {label: factor}, grouping, repeats)
    return nest


def _walks_bytes(nest: Nest, loop: Loop) -> bool:
    """Say whether neighbouring trips may touch one word. Their copies then keep their true addresses, to share it."""
    values = Polynomials(nest)
    addresses = (values.address(op) for op in loop.defined.values() if op.size)
    steps = (constant_of(slope(address, values.atom(loop))) for address in addresses if address)
    return any(step and step % WORD_BYTES for step in steps)


def _repeats(nest: Nest, loops: list[Loop]) -> Addresses | None:
    """A guarded load is false, and that is dear to keep out of a sum. Without sums, guards cost less than repeating."""
    emit = nest.builder()
    has_sums = any(step_of(phi, emit) is None for loop in loops_of(loops) for phi in loop.phis)
    return Addresses(nest) if has_sums else None


def _innermost(nest: Nest) -> int:
    return sum(loop.is_innermost for loop in loops_of(nest.body))


def _ops(space: TilingSpace, tiling: Tiling) -> int:
    def count(loop: Loop) -> int:
        return tiling[loop.label] * sum(count(item) if isinstance(item, Loop) else 1 for item in loop.body)

    asked = space.request.unroll or space.request.factors
    return sum(count(item) for item in space.nest.body if isinstance(item, Loop)) if asked else 0
