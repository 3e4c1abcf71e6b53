"""The accesses that each access depends on, by the passes between them. Sets of them are as in `overlap`."""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate

from mapper.analysis.addresses import WORDS, Addresses, Sum
from mapper.analysis.distances import Distances
from mapper.analysis.evolution import PASS, Evolution, low_zeros
from mapper.analysis.overlap import classes, meeting, members, set_of, sharing_an_array
from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES, is_access

FARTHEST = 8  # a longer distance is ordered as this one, which costs nothing and keeps routes short

# Every access is joined to the return by links, which hold few tokens. So even on the largest array no tile gets
# this many passes ahead of another, and addresses that meet only after so many need no ordering.
_LARGEST_LEAD = 2**20


class Dependences:
    def __init__(self, graph: Graph, distances: Distances | None = None) -> None:
        """`distances` are those of the nest that the graph was flattened from."""
        self._distances = distances
        self._beyond: dict[int, list[int]] = {}  # by place and d: the accesses that are more than d passes back
        self.accesses = accesses = [op for op in graph.ops if is_access(op)]
        self.stores = set_of(place for place, op in enumerate(accesses) if OPCODES[op.opcode].writes)
        addresses = Addresses(graph)
        evolution = Evolution(graph, addresses)
        sums = [evolution.address(op) for op in accesses]
        self._sharing = sharing_an_array(accesses, addresses)
        self._now = meeting(sums)
        self._ever = meeting([_in_its_own_pass(each, place, evolution) for place, each in enumerate(sums)])
        self._streams = self._find_streams(sums, evolution)
        self._up_to_stage = {
            stage: set_of(place for place, op in enumerate(accesses) if op.stage <= stage)
            for stage in {op.stage for op in accesses}
        }

    def sources(self, place: int, distance: int) -> int:
        """The accesses that must be complete, as of `distance` passes before, when this one runs."""
        own = 1 << place
        rivals = self._sharing[place] & ~own & (-1 if self.stores & own else self.stores)
        now = self._now[place] & own - 1
        if not distance:
            return self._within(place, rivals & now, 0)
        earlier = self._ever[place] & (own - 1 | self._up_to_stage[self.accesses[place].stage])
        if stream := self._streams.get(place):
            earlier &= ~stream.members | stream.ahead(place, distance if distance < FARTHEST else _LARGEST_LEAD)
        return self._within(place, rivals & (now | earlier), distance)

    def _within(self, place: int, sources: int, distance: int) -> int:
        """Less those that the nest shows to be further back. A stream's orderings rest on each other, and stay."""
        second, stream = self.accesses[place].origin, self._streams.get(place)
        if self._distances is None or second < 0:
            return sources
        if place not in self._beyond:  # the first question is about the farthest distance, and so has all sources
            self._beyond[place] = beyond = [0] * (FARTHEST + 1)
            for other in members(sources & ~(stream.members if stream else 0)):
                first = self.accesses[other].origin
                apart = self._distances.between(first, second) if first >= 0 else 0
                if apart != 0:
                    beyond[FARTHEST if apart is None or apart > _LARGEST_LEAD else min(apart, FARTHEST) - 1] |= (
                        1 << other
                    )
        return sources & ~sum(self._beyond[place][distance:])

    def _find_streams(self, sums: Sequence[Sum], evolution: Evolution) -> "dict[int, _Stream]":
        """By place, for the addresses in which nothing changes but the pass."""

        def words(place: int) -> Hashable:
            access, terms = self.accesses[place], sums[place].terms
            residue = sums[place].constant % (1 << low_zeros(terms[PASS]))
            return frozenset(terms.items()), residue, evolution.addresses.arrays(access), access.stage

        changing = ([unknown for unknown in each.terms if not evolution.is_fixed(unknown)] for each in sums)
        steady = (place for place, unknowns in enumerate(changing) if unknowns == [PASS])
        streams = (_Stream(places, sums, self.stores) for places in classes(steady, words))
        return {place: stream for stream in streams for place in stream.lead}


class _Stream:
    """Accesses that step through the same words, each a fixed number of passes ahead of the other.

    Addresses wrap, so the words form a ring, which an access goes round once in `length` passes.
    """

    def __init__(self, places: list[int], sums: Sequence[Sum], stores: int) -> None:
        step = sums[places[0]].terms[PASS]
        zeros = low_zeros(step)
        self.length = WORDS >> zeros
        inverse = pow(step >> zeros, -1, self.length)
        self.lead = {place: (sums[place].constant >> zeros) * inverse % self.length for place in places}
        places = sorted(places, key=self.lead.__getitem__)
        self.leads = [self.lead[place] for place in places]
        stored = [self.lead[place] for place in places if stores >> place & 1]
        self.stored = [*stored, *(lead + self.length for lead in stored[:1])]
        self.firsts = list(accumulate((1 << place for place in places), initial=0))
        self.members = self.firsts[-1]

    def ahead(self, place: int, passes: int) -> int:
        """Those that touched the word of this access from 1 to `passes` passes before it.

        They end with the last store to the word, which waits for those before it.
        """
        start = self.lead[place]
        last = bisect_right(self.stored, start)
        end = min([start + passes, *self.stored[last : last + 1]])
        return self._up_to(end) & ~self._up_to(start) | self._up_to(end - self.length)

    def _up_to(self, lead: int) -> int:
        return self.firsts[bisect_right(self.leads, lead)]


def _in_its_own_pass(address: Sum, place: int, evolution: Evolution) -> Sum:
    """With unknowns of its own for all that changes between passes."""
    return Sum(address.constant, {u if evolution.is_fixed(u) else (place, u): f for u, f in address.terms.items()})
