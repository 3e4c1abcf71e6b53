"""A graph on an array, as every engine and bound sees it: ops and edges are indices into lists."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import combinations, groupby
from math import gcd
from typing import NamedTuple

from mapper.ir.graph import Graph, Reservation
from mapper.ir.mapping import Tile
from mapper.ir.opcodes import OPCODES, RETURNS, is_access
from mapper.ir.ops import Ref
from mapper.machine.resources import ResourceGraph


class Kind(IntEnum):
    VALUE = 0  # its reader may take it straight off a link
    # An op other than phi_start reads its back edge in the first pass too, when nothing has been sent. So such
    # a value comes through a register of its own, which is false at the start.
    LANDED = 1
    TOKEN = 2  # an ordering, sent in a group after the earlier op is complete


class Edge(NamedTuple):
    source: int
    target: int
    distance: int
    kind: Kind
    operand: int | None
    is_stored: bool = False  # whether the value must go to a register of its own tile first

    @property
    def stops(self) -> int:
        """The cycles that it spends on the tiles at its ends, if those differ, beyond its source's latency."""
        return (self.kind is not Kind.VALUE) + self.is_stored

    def transit(self, distance: int) -> int:
        """The cycles that it takes beyond its source's latency, between tiles that far apart."""
        return distance and distance - 1 + self.stops


@dataclass(frozen=True)
class Problem:
    graph: Graph
    resources: ResourceGraph
    pins: dict[int, Tile] = field(default_factory=dict)  # by op id
    times: dict[int, int] = field(default_factory=dict)  # likewise
    length: int | None = None  # if given, a pass must return within so many cycles
    posts: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by op: those of its hosts that it keeps to

    @cached_property
    def ops(self) -> range:
        return range(len(self.graph.ops))

    @cached_property
    def tiles(self) -> range:
        return range(len(self.resources.tiles))

    @cached_property
    def latency(self) -> list[int]:
        return [self.resources.latency(op.opcode) for op in self.graph.ops]

    @cached_property
    def busy(self) -> list[int]:
        return [max(self.resources.busy(op.opcode), hold) for op, hold in zip(self.graph.ops, self.hold, strict=True)]

    @cached_property
    def reservations(self) -> dict[int, Reservation]:
        by_id = {reservation.op: reservation for reservation in self.graph.reservations}
        return {number: by_id[op.id] for number, op in enumerate(self.graph.ops) if op.id in by_id}

    @cached_property
    def hold(self) -> list[int]:
        """The cycles for which each op holds its whole tile; none, unless it is booked."""
        return [self.resources.hold(op) * (number in self.reservations) for number, op in enumerate(self.graph.ops)]

    @cached_property
    def accesses(self) -> dict[int, int]:
        """Those that are booked, each with its stream."""
        ops, memory = self.graph.ops, self.resources.array.memory
        return {
            op: reservation.stream for op, reservation in self.reservations.items() if memory and is_access(ops[op])
        }

    @cached_property
    def rivals(self) -> list[tuple[int, int]]:
        """The pairs of accesses that are known to need one bank, if their passes are a certain number apart."""
        memory, found = self.resources.array.memory, []
        for first, second in self.peers if memory else ():
            grain = gcd(self.reservations[first].step or 0, memory.period if memory else 1)
            apart = (self.reservations[first].offset - self.reservations[second].offset) % grain
            found += [(first, second)] * self.resources.share_bank(min(apart, grain - apart))
        return found

    @cached_property
    def peers(self) -> list[tuple[int, int]]:
        """The pairs of accesses of one stream."""
        streams = groupby(sorted(self.accesses, key=self.accesses.__getitem__), self.accesses.__getitem__)
        return [pair for _, members in streams for pair in combinations(members, 2)]

    def collide(self, first: int, second: int, gap: int, ii: int) -> bool:
        """Whether two rivals need one bank at once, if the first runs `gap` cycles after the second."""
        assert self.resources.array.memory is not None
        one, other, hold = self.reservations[first], self.reservations[second], self.resources.array.memory.latency
        return any(
            self.resources.share_bank(one.offset - other.offset - (one.step or 0) * passes)
            for passes in range((gap - hold) // ii + 1, (gap + hold - 1) // ii + 1)
            if one.step is not None or not passes
        )

    def held(self, op: int, time: int, ii: int) -> range:
        """The cycles after an op's own in which its tile can run no group."""
        memory = self.resources.array.memory if op in self.accesses else None
        return range(
            time + 1, time + max(self.hold[op], memory.latency + self.resources.wraps(time, ii) if memory else 0)
        )

    @cached_property
    def pinned_times(self) -> dict[int, int]:
        """With any of these, times count from cycle 0. Without, a schedule may be shifted at will."""
        returns = {op.id: self.length - 1 for op in self.graph.ops if self.length and op.opcode in RETURNS}
        times = self.times or returns
        return {number: times[op.id] for number, op in enumerate(self.graph.ops) if op.id in times}

    @cached_property
    def edges(self) -> list[Edge]:
        """Values first, with those of one source together; then the orderings."""
        index = {op.id: number for number, op in enumerate(self.graph.ops)}
        edges = []
        for op in self.graph.ops:
            for position, ref in enumerate(op.operands):
                if isinstance(ref, Ref):
                    kind = Kind.LANDED if self.graph.reads_unsent(op, position) else Kind.VALUE
                    edges.append(
                        Edge(
                            index[ref.id],
                            index[op.id],
                            ref.distance,
                            kind,
                            position,
                            index[ref.id] in self.reservations,
                        )
                    )
        orders = (Edge(index[o.before], index[o.after], o.distance, Kind.TOKEN, None) for o in self.graph.orders)
        return [*sorted(edges), *orders]

    @cached_property
    def edges_at(self) -> list[list[int]]:
        """The edges that begin or end at each op."""
        at: list[list[int]] = [[] for _ in self.ops]
        for number, edge in enumerate(self.edges):
            for op in {edge.source, edge.target}:
                at[op].append(number)
        return at

    def inputs(self, op: int) -> int:
        """How many different values an op reads at once."""
        return len({(ref.id, ref.distance) for ref in self.graph.ops[op].refs})

    def landed_inputs(self, op: int) -> int:
        """How many of those must come from registers."""
        edges = (self.edges[number] for number in self.edges_at[op])
        return len({(edge.source, edge.distance) for edge in edges if edge.target == op and edge.kind is Kind.LANDED})

    @cached_property
    def hosts(self) -> list[tuple[int, ...]]:
        """The tiles that may run each op."""
        ops = enumerate(self.graph.ops)
        keys = [(op.opcode, self.inputs(n), self.landed_inputs(n), self.pins.get(op.id)) for n, op in ops]
        resources = self.resources
        shared = {
            (opcode, inputs, landed, pin): tuple(
                tile
                for tile in self.tiles
                if resources.can_run(tile, opcode, inputs, landed) and pin in (None, resources.tiles[tile])
            )
            for opcode, inputs, landed, pin in set(keys)
        }
        hosts = [self.posts.get(op, shared[key]) for op, key in enumerate(keys)]
        for op in {edge.source for edge in self.edges if edge.is_stored}:
            hosts[op] = tuple(tile for tile in hosts[op] if resources.registers[tile]) or hosts[op]
        return hosts

    def lag(self, edge: Edge, ii: int) -> int:
        """The least time from the edge's source to its target, which is met on one tile."""
        return max(self.latency[edge.source], self.hold[edge.source]) - edge.distance * ii

    def departure(self, edge: Edge, issue: int) -> int:
        """When the edge can first take a link. A value is written in its op's last cycle; a token leaves after."""
        return issue + self.latency[edge.source] - (edge.kind is not Kind.TOKEN)

    def loosest(self, edge: Edge) -> Edge:
        """The edge as a proof must take it: a load's own result could stand for its token, and leaves sooner."""
        could_ride = edge.kind is Kind.TOKEN and OPCODES[self.graph.ops[edge.source].opcode].yields
        return edge._replace(kind=Kind.VALUE) if could_ride and edge.source not in self.reservations else edge

    def around(self, ops: list[int], count: int) -> list[int]:
        """These ops and then their neighbours in the graph, up to `count` in all."""
        found = list(dict.fromkeys(ops))
        seen = set(found)
        for op in found:
            if len(found) >= count:
                break
            for edge in (self.edges[number] for number in self.edges_at[op]):
                if (other := edge.source + edge.target - op) not in seen:
                    seen.add(other)
                    found.append(other)
        return found[:count]
