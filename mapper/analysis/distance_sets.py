"""The distances from many accesses of a graph to one, without a look at each of the many that cannot meet it.

Accesses are known by their index in the graph's order, and sets of them are as in `overlap.py`.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import TYPE_CHECKING

from mapper.analysis.overlap import members
from mapper.ir.ops import Independence
from mapper.support.deadline import checkpoint

if TYPE_CHECKING:
    from mapper.analysis.distances import Distances


class DistanceSets:
    def __init__(self, distances: "Distances", origins: Sequence[int]) -> None:
        """`origins` has the id of each access in the nest, or -1 if it has none."""
        self.distances, self.origins = distances, origins
        positions = distances.values.positions
        in_order = sorted((positions[id].path, index) for index, id in enumerate(origins) if id >= 0)
        self._paths = [path for path, _ in in_order]
        self._prefixes = list(accumulate((1 << index for _, index in in_order), initial=0))
        self.known = self._prefixes[-1]  # those that have an origin
        self._streams: dict[int, int] = defaultdict(int)
        self._ranks: dict[tuple[int, int], dict[int, int]] = defaultdict(lambda: defaultdict(int))  # by loop and family
        self._copies: dict[tuple[int, int, int], int] = defaultdict(int)  # by loop, family and copy
        for _, index in in_order:
            self._streams[distances.stream_of(origins[index])] |= 1 << index
            for fact in distances.ops[origins[index]].independence:
                self._ranks[fact.loop, fact.family][fact.rank] |= 1 << index
                self._copies[fact.loop, fact.family, fact.copy] |= 1 << index

    def to(self, index: int, sources: int) -> Iterator[tuple[int, int]]:
        """Give each of the `known` sources that may meet an access, with the distance from it to that access."""
        checkpoint()
        distances, target = self.distances, self.origins[index]
        depths: dict[int, Sequence[int]] = {}  # by source
        for alike in self._classes(target, sources & self.known):
            if possible := distances.possible_depths(self.origins[next(members(alike))], target):
                depths |= dict.fromkeys(members(alike), possible)
        for source in sorted(depths):
            if nearest := distances.nearest(self.origins[source], target, depths[source]):
                yield source, nearest.distance

    def _classes(self, target: int, sources: int) -> list[int]:
        """Divide sources into sets whose members have the same `possible_depths`."""
        classes = []
        while sources:
            classes.append(sources & self._streams[self.distances.stream_of(self.origins[next(members(sources))])])
            sources &= ~classes[-1]
        dividers = [self._prefixes[bisect_left(self._paths, self.distances.values.positions[target].path)]]
        for fact in self.distances.ops[target].independence:
            dividers += self._independent_of(fact), self._copies[fact.loop, fact.family, fact.copy]
        for divider in dividers:
            classes = [part for each in classes for part in (each & divider, each & ~divider) if part]
        return classes

    def _independent_of(self, fact: Independence) -> int:
        """Give the accesses of which it is known that one with this fact does not depend on them."""
        ranks = self._ranks[fact.loop, fact.family]
        return reduce(or_, (each for rank, each in ranks.items() if rank >= fact.rank), 0)
