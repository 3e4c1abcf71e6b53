"""The accesses that each access of a dataflow graph must wait for, by the iterations that lie between them.

Accesses are known by their index in the source's order, and sets of them are as in `overlap.py`.
"""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from mapper.analysis.context import analyses_of
from mapper.analysis.distance_sets import DistanceSets
from mapper.analysis.evolution import Evolution, low_zeros
from mapper.analysis.overlap import classes, meeting, set_of, sharing_an_array
from mapper.analysis.polynomial import MODULUS, Polynomial, total_of
from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES, is_access

if TYPE_CHECKING:
    from mapper.analysis.distances import Distances

FARTHEST = 8  # a longer distance is ordered as this one, which costs nothing and keeps routes short

# Every access is joined to the return by links, which hold few tokens. So even on the largest array no tile gets
# this many iterations ahead of another, and addresses that meet only after so many need no ordering.
_LARGEST_LEAD = 2**20


class GraphDependences:
    def __init__(self, graph: Graph, distances: "Distances | None" = None, iterations: int | None = None) -> None:
        """`distances` are those of the nest that the graph was flattened from, which knows the loops' bounds.

        If `iterations` is given, the accesses run in at most so many.
        """
        self._largest_lead = min(iterations - 1, _LARGEST_LEAD) if iterations else _LARGEST_LEAD
        self.accesses = accesses = [op for op in graph.ops if is_access(op)]
        self.stores = set_of(index for index, op in enumerate(accesses) if OPCODES[op.opcode].writes)
        self._distances = DistanceSets(distances, [op.origin for op in accesses]) if distances else None
        self._arrays, self._evolution = analyses_of(graph).arrays, Evolution(graph)
        addresses = [self._evolution.address(op) for op in accesses]
        self._sharing = sharing_an_array(accesses, self._arrays)
        self._meeting_now = meeting(addresses)
        self._meeting_ever = meeting([self._in_any_iteration(each, index) for index, each in enumerate(addresses)])
        self._streams = self._find_streams(addresses)
        self._up_to_stage = {
            stage: set_of(index for index, op in enumerate(accesses) if op.stage <= stage)
            for stage in {op.stage for op in accesses}
        }
        self._further_back: dict[int, list[int]] = {}

    def sources(self, index: int, distance: int) -> int:
        """Give the accesses that must be complete, as of `distance` iterations before, when this one runs.

        For each access, ask about the farthest distance first: later answers reuse the sources found then.
        """
        own = 1 << index
        before = own - 1
        conflicting = self._sharing[index] & ~own
        if not self.stores & own:
            conflicting &= self.stores
        meeting = self._meeting_now[index] & before
        if distance:
            earlier = self._meeting_ever[index] & (before | self._up_to_stage[self.accesses[index].stage])
            if stream := self._streams.get(index):
                lead = min(distance, self._largest_lead) if distance < FARTHEST else self._largest_lead
                earlier &= ~stream.members | stream.ahead(index, lead)
            meeting |= earlier
        return self._within(index, conflicting & meeting, distance)

    def _within(self, index: int, sources: int, distance: int) -> int:
        """Leave out the sources that the nest shows to be further back than this distance."""
        if self._distances is None or self.accesses[index].origin < 0:
            return sources
        if index not in self._further_back:  # the first question is about the farthest distance, and has all sources
            self._further_back[index] = self._by_distance(index, sources, self._distances)
        return sources & ~sum(self._further_back[index][distance:])

    def _by_distance(self, index: int, sources: int, distances: DistanceSets) -> list[int]:
        """Sort sources into sets, of which set d needs no ordering at distance d or less.

        So a source that is `apart` iterations back is in set `apart - 1`, and the last set has those that never meet.
        The orderings within a stream rest on each other, so its members are in no set.
        """
        sets, stream = [0] * (FARTHEST + 1), self._streams.get(index)
        if stream:
            sources &= ~stream.members
        sets[FARTHEST] = sources & distances.known
        for other, apart in distances.to(index, sources):
            if apart <= _LARGEST_LEAD:
                sets[FARTHEST] &= ~(1 << other)
                if apart:
                    sets[min(apart, FARTHEST) - 1] |= 1 << other
        return sets

    def _in_any_iteration(self, address: Polynomial, index: int) -> Polynomial:
        """Give each part of an address that changes an unknown of its own, which no other access shares."""
        evolution = self._evolution
        changing = address.where(lambda monomial: not evolution.is_fixed(monomial))
        private = (evolution.values.unknown((index, monomial)) * factor for monomial, factor in changing.terms.items())
        return total_of((address.where(evolution.is_fixed), *private))

    def _find_streams(self, addresses: Sequence[Polynomial]) -> "dict[int, _Stream]":
        """Give the stream of each access whose address grows by a constant."""
        steps = {index: step for index, each in enumerate(addresses) if (step := self._evolution.step(each))}

        def words_visited(index: int) -> Hashable:
            access, address = self.accesses[index], addresses[index]
            residue = address.constant % (1 << low_zeros(steps[index]))
            return address.moving, residue, self._arrays.of(access), access.stage

        groups = classes(steps, words_visited)
        streams = (_Stream({n: addresses[n].constant for n in group}, steps[group[0]], self.stores) for group in groups)
        return {index: stream for stream in streams for index in stream.lead}


class _Stream:
    """Accesses that step through the same words, each a fixed number of iterations ahead of the other.

    Addresses wrap, so the words form a ring, which an access goes round once in `length` iterations.
    """

    def __init__(self, offsets: dict[int, int], step: int, stores: int) -> None:
        zeros = low_zeros(step)
        self.length = MODULUS >> zeros
        inverse = pow(step >> zeros, -1, self.length)
        self.lead = {index: (offset >> zeros) * inverse % self.length for index, offset in offsets.items()}
        in_order = sorted(offsets, key=self.lead.__getitem__)
        self._leads = [self.lead[index] for index in in_order]
        stored = [self.lead[index] for index in in_order if stores >> index & 1]
        self._store_leads = [*stored, stored[0] + self.length] if stored else []
        self._prefixes = list(accumulate((1 << index for index in in_order), initial=0))
        self.members = self._prefixes[-1]

    def ahead(self, index: int, iterations: int) -> int:
        """Give the members that touched this access's word at most so many iterations before it.

        They end with the last store to the word, which itself waits for those before it.
        """
        start = self.lead[index]
        end = start + iterations
        next_store = bisect_right(self._store_leads, start)
        if next_store < len(self._store_leads):
            end = min(end, self._store_leads[next_store])
        between = self._up_to(end) & ~self._up_to(start)
        round_the_ring = self._up_to(end - self.length)  # there are some only if `end` lies past the ring's end
        return between | round_the_ring

    def _up_to(self, lead: int) -> int:
        """Give the members whose lead is at most this."""
        return self._prefixes[bisect_right(self._leads, lead)]
