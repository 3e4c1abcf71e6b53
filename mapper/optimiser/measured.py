"""Give a nest's loops the trip counts and the chances of running that a profile has measured.

The profile counts the runs of each header in the source. A loop that tests at the top runs its header once more than
its body, and the nest has mostly rotated such a loop: its first test has become its guard.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from mapper.ir.cfg import Block, Function
from mapper.ir.loops import Region, loop_tree
from mapper.ir.nest import Item, Loop, Nest
from mapper.loops.counters import counting_ops

_LEAST_CHANCE = 1e-4  # that of a loop which the profile's run never entered


def with_measured_trips(nest: Nest, function: Function, headers: Mapping[int, Block]) -> Nest:
    """`headers` has the block of the function that each loop begins with, by the loop's label."""
    testing = set(_headers_that_test(loop_tree(function)))

    def measured(items: Iterable[Item], runs: int) -> Iterator[Item]:
        """`runs` is how often the body with these items has run."""
        for item in items:
            header = headers.get(item.label) if isinstance(item, Loop) else None
            if not isinstance(item, Loop) or header is None or header.counts is None or not runs:
                yield item
                continue
            counts = header.counts
            entries, trips = counts.entries, counts.entries + counts.repeats
            if header.label in testing and _is_rotated(item):
                entries, trips = counts.repeating_entries, counts.repeats
            yield replace(
                item,
                body=tuple(measured(item.body, trips)),
                trips=trips / entries if entries else 1,
                chance=min(max(entries / runs, _LEAST_CHANCE), 1),
            )

    return replace(nest, body=tuple(measured(nest.body, 1)))


def _is_rotated(loop: Loop) -> bool:
    """Say whether a loop's test follows from its phis alone, and no longer guards its body."""
    counted = {item.op.ref for item in counting_ops(loop)}
    return counted.issuperset(loop.again) and all(set(loop.again).isdisjoint(item.guard) for item in loop.body)


def _headers_that_test(region: Region) -> Iterator[int]:
    """Find the loops whose header is their only way out, and is not all of them."""
    for loop in (member for member in region.members if isinstance(member, Region)):
        leaving = [block for block in loop.blocks() if not loop.labels.issuperset(block.successors)]
        if len(loop.members) > 1 and leaving == [loop.header]:
            yield loop.header.label
        yield from _headers_that_test(loop)
