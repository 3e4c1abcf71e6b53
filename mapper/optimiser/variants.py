"""The variants of a nest from which tiling starts: its loops in each legal order, with or without promotion."""

from collections.abc import Iterator

from mapper.loops.primitives.carry import Carry
from mapper.loops.primitives.distribute import Distribute
from mapper.loops.primitives.fuse import Fuse
from mapper.loops.primitives.interchange import Interchange
from mapper.loops.primitives.promote import Promote
from mapper.loops.schedule import Variant
from mapper.optimiser.request import Request


def variants_of(first: Variant, request: Request) -> list[Variant]:
    """Give the variants that are worth tiling. The first in the list has the loops as the source has them."""
    if request.unroll or request.factors:  # a user who gives factors means the loops of the source
        return _in_registers(first)
    return [variant for order in _orders(first) for variant in _in_registers(order)]


def most_promoted(variants: list[Variant]) -> list[Variant]:
    """Leave out each variant that is the same as another, but for keeping less in registers."""
    schedules = (variant.schedule for variant in variants)
    unpromoted = [tuple(each for each in schedule if not isinstance(each, Promote)) for schedule in schedules]
    # The last variant with each key stays, and `_in_registers` puts the promoted one last.
    return list(dict(zip(unpromoted, variants, strict=True)).values())


def _orders(first: Variant) -> Iterator[Variant]:
    yield first
    distributed = first.everywhere(Distribute)
    interchanged = distributed.everywhere(Interchange)
    fused = first.everywhere(Fuse)
    for variant, before in ((distributed, first), (interchanged, distributed), (fused, first)):
        if variant.nest is not before.nest:
            yield variant


def _in_registers(variant: Variant) -> list[Variant]:
    """Give a variant with `Carry` applied, and a second with `Promote` as well if that changes anything.

    Carrying always pays. Promoting may not, since a sum that an unrolled loop updates can be cheaper in memory.
    """
    carried = variant.everywhere(Carry)
    promoted = carried.everywhere(Promote)
    return [promoted] if promoted.nest is carried.nest else [carried, promoted]
