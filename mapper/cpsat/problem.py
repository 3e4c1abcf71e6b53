"""A graph and an array as the solver sees them: ops, tiles and links are indices into lists."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.ops import Ref
from mapper.machine.array import Array

FAR = 10_000  # the distance between tiles that no links join


class Kind(Enum):
    VALUE = "a value, which its reader may take straight off a link"
    # An op other than phi_start reads its back edge in the first pass too, when no token has been sent.
    LANDED = "a value that must reach its reader through a register of its own, which is false at the start"
    TOKEN = "an ordering, sent in a group after the earlier op is complete"


class Edge(NamedTuple):
    source: int
    target: int
    distance: int
    kind: Kind
    operand: int | None

    def transit(self, distance: int) -> int:
        """The cycles that it takes beyond its source's latency, between tiles that far apart."""
        return max(distance - 1, 0) if self.kind is Kind.VALUE else distance


class Exit(NamedTuple):
    link: int
    target: int
    latency: int


@dataclass
class Placement:
    """By op."""

    tile: list[int]
    time: list[int]

    def copy(self) -> "Placement":
        return Placement(list(self.tile), list(self.time))


@dataclass(frozen=True)
class Problem:
    graph: Graph
    array: Array
    pins: dict[int, Tile] = field(default_factory=dict)

    @cached_property
    def ops(self) -> range:
        return range(len(self.graph.ops))

    @cached_property
    def tiles(self) -> list[Tile]:
        return list(self.array.tiles)

    @cached_property
    def latency(self) -> list[int]:
        return [self.array.timing(op.opcode).cycles for op in self.graph.ops]

    @cached_property
    def busy(self) -> list[int]:
        return [1 if self.array.spatial else self.array.timing(op.opcode).busy for op in self.graph.ops]

    @cached_property
    def edges(self) -> list[Edge]:
        index = {op.id: number for number, op in enumerate(self.graph.ops)}
        edges = []
        for op in self.graph.ops:
            for position, ref in enumerate(op.operands):
                if isinstance(ref, Ref):
                    kind = Kind.LANDED if self.graph.reads_unsent(op, position) else Kind.VALUE
                    edges.append(Edge(index[ref.id], index[op.id], ref.distance, kind, position))
        orders = self.graph.orders
        return edges + [Edge(index[o.before], index[o.after], o.distance, Kind.TOKEN, None) for o in orders]

    @cached_property
    def edges_at(self) -> list[list[int]]:
        """The edges that begin or end at each op."""
        at: list[list[int]] = [[] for _ in self.ops]
        for number, edge in enumerate(self.edges):
            for op in {edge.source, edge.target}:
                at[op].append(number)
        return at

    @cached_property
    def exits(self) -> list[list[Exit]]:
        index = {tile: number for number, tile in enumerate(self.tiles)}
        exits: list[list[Exit]] = [[] for _ in self.tiles]
        for number, ((source, target), link) in enumerate(self.array.links.items()):
            exits[index[source]].append(Exit(number, index[target], link.latency))
        return exits

    @cached_property
    def distance(self) -> list[list[int]]:
        """The fewest cycles from each tile to each other."""
        cycles = np.full((len(self.tiles),) * 2, FAR, dtype=np.int16)
        np.fill_diagonal(cycles, 0)
        for tile, exits in enumerate(self.exits):
            for way in exits:
                cycles[tile, way.target] = way.latency
        for via in range(len(self.tiles)):
            np.minimum(cycles, cycles[:, via, None] + cycles[via], out=cycles)
        rows: list[list[int]] = cycles.tolist()
        return rows

    @cached_property
    def banks(self) -> list[int]:
        return [kind.banks for kind in self.array.tiles.values()]

    @cached_property
    def entrances(self) -> list[int]:
        """How many links arrive at each tile."""
        counts = [0] * len(self.tiles)
        for exits in self.exits:
            for way in exits:
                counts[way.target] += 1
        return counts

    def inputs(self, op: int) -> int:
        """How many different values an op reads at once."""
        return len(set(self.graph.ops[op].refs))

    @cached_property
    def hosts(self) -> list[list[int]]:
        """The tiles that can run each op: they have its unit class, and a link or a bank for each input."""
        shared: dict[tuple[str, int, Tile | None], list[int]] = {}
        keys = [(op.opcode, self.inputs(n), self.pins.get(op.id)) for n, op in enumerate(self.graph.ops)]
        for opcode, inputs, pin in set(keys):
            shared[opcode, inputs, pin] = [
                number
                for number, tile in enumerate(self.tiles)
                if self.array.runs(tile, opcode)
                and self.banks[number] + self.entrances[number] >= inputs
                and pin in (None, tile)
            ]
        return [shared[key] for key in keys]

    def period(self, ii: int) -> int:
        """The cycles after which a resource can have another user."""
        return 1 if self.array.spatial else ii

    def lag(self, edge: Edge, ii: int) -> int:
        """The least time from the edge's source to its target, which is met on one tile."""
        return self.latency[edge.source] - edge.distance * ii

    def spare(self, edge: Edge, ii: int, placement: Placement) -> int:
        """The cycles that the edge has beyond those that it needs."""
        gap = placement.time[edge.target] - placement.time[edge.source]
        distance = self.distance[placement.tile[edge.source]][placement.tile[edge.target]]
        return gap - self.lag(edge, ii) - edge.transit(distance)

    def longest_wait(self, edge: Edge, ii: int) -> int:
        """The most cycles that an edge can spare. Without links, a value has one stay in one register."""
        return FAR if self.array.links or edge.kind is Kind.TOKEN else ii - 1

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
