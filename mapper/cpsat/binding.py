"""Binding: CP-SAT chooses a tile for each op of a large graph, before any op has a time.

The aim is that values travel few hops. A sweep first binds the ops, a few at a time. Large-neighbourhood search then
takes two tiles at a time, and divides their ops between them anew. Such a step can move a whole chain of ops.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise

from mapper.cpsat.costs import hop_weights
from mapper.machine.problem import Problem
from mapper.support.clock import Clock
from mapper.support.sat import Model

_BATCH = 6  # The sweep binds so many ops in a step.
_MOST_CHOICES = 16  # Each of them chooses among so many tiles, besides any that few ops can use.
_PAIR_HOPS = 2  # Two tiles divide their ops anew if they are at most so far apart.
_LEAST_GAIN = 0.04  # There is another round over the pairs if the last one saved this share of the cost.
_STEP_WORK = 0.02  # A step may take this much work. Nearly all are solved to optimality within it.
_OP_WORK = 6e-5  # Building a step's model takes this much per op.

Choices = dict[int, dict[int, int]]  # For each op of a step, it has the literal of each tile.


def bind(problem: Problem, ii: int, seed: int, clock: Clock) -> list[int] | None:
    """Give a tile for each op, such that no tile has more ops than slots. Give None if the sweep finds none."""
    binding = _Binding(problem, ii, seed, clock)
    if not binding.sweep():
        return None
    binding.improve()
    return [binding.tile[op] for op in problem.ops]


class _Binding:
    def __init__(self, problem: Problem, ii: int, seed: int, clock: Clock) -> None:
        self.problem, self.clock, self.random = problem, clock, random.Random(seed)
        self.slots, self.distance = problem.resources.period(ii), problem.resources.distance
        self.tile: dict[int, int] = {}
        self.ops_on: list[set[int]] = [set() for _ in problem.tiles]
        self.pull: list[Counter[int]] = [Counter() for _ in problem.ops]  # A hop between two ops costs this much.
        for edge, weight in zip(problem.edges, hop_weights(problem), strict=True):
            if edge.source != edge.target:
                self.pull[edge.source][edge.target] += weight
                self.pull[edge.target][edge.source] += weight
        # These are the slots of the unbound ops that only some tiles can run, by their hosts and by whether they are
        # reserved accesses.
        self.waiting: Counter[tuple[tuple[int, ...], bool]] = Counter()
        for op in problem.ops:
            self._count_waiting(op, 1)

    def sweep(self) -> bool:
        """Bind the ops in the graph's order, in which those of one block of a tiled graph come together."""
        ops = self.problem.ops
        for first in range(0, len(ops), _BATCH):
            batch = ops[first : first + _BATCH]
            # Now and then the solver runs out of work on a batch. Single ops are always easy.
            if not self._bind(batch) and not all(self._bind([op]) for op in batch):
                return False
        return True

    def improve(self) -> None:
        """Go over the pairs of nearby tiles, in rounds, for as long as that gains enough."""
        problem = self.problem
        pairs = [(a, b) for a, b in combinations(problem.tiles, 2) if self.distance[a][b] <= _PAIR_HOPS]
        while True:
            before = self._cost()
            self.random.shuffle(pairs)
            for a, b in pairs:
                ops = sorted(self.ops_on[a] | self.ops_on[b])
                movable = [op for op in ops if a in problem.hosts[op] and b in problem.hosts[op]]
                if movable:
                    self._rebind(dict.fromkeys(movable, (a, b)))
            if self._cost() >= (1 - _LEAST_GAIN) * before:
                return

    def _cost(self) -> int:
        return sum(self._cost_on(op, tile) for op, tile in self.tile.items())

    def _cost_on(self, op: int, tile: int) -> int:
        """Give the cost of an op's edges to the bound ops."""
        distance, bound = self.distance[tile], self.tile
        return sum(weight * distance[bound[other]] for other, weight in self.pull[op].items() if other in bound)

    def _cost_ahead(self, op: int, tile: int) -> int:
        """Give the least cost of an op's edges to the unbound ops that only some tiles can run."""
        problem, distance = self.problem, self.distance[tile]
        return sum(
            weight * min(distance[host] for host in problem.hosts[other])
            for other, weight in self.pull[op].items()
            if other not in self.tile and len(problem.hosts[other]) < len(problem.tiles)
        )

    def _likely_tiles(self, op: int) -> list[int]:
        """Give the op's cheapest hosts that have room for it."""
        problem = self.problem
        tiles = [tile for tile in problem.hosts[op] if self._room(tile) >= problem.busy[op]]
        if len(tiles) <= _MOST_CHOICES:
            return tiles
        tiles.sort(key=lambda tile: self._cost_on(op, tile) + self._cost_ahead(op, tile))
        # The room on the cheapest tiles may be kept for waiting ops, so some others are offered as well.
        wanted = {tile for hosts, _ in +self.waiting for tile in hosts}
        others = [tile for tile in tiles[_MOST_CHOICES:] if tile not in wanted]
        return tiles[:_MOST_CHOICES] + others[:_BATCH]

    def _room(self, tile: int) -> int:
        return self.slots - sum(self.problem.busy[op] for op in self.ops_on[tile])

    def _bind(self, ops: Sequence[int]) -> bool:
        """Give these waiting ops their first tiles, and say whether that worked."""
        for op in ops:
            self._count_waiting(op, -1)
        is_bound = self._rebind({op: self._likely_tiles(op) for op in ops})
        if not is_bound:
            for op in ops:
                self._count_waiting(op, 1)
        return is_bound

    def _rebind(self, tiles_of: dict[int, Sequence[int]]) -> bool:
        """Solve one step, in which each of these ops takes one of its tiles. Say whether it has a solution."""
        model = Model()
        on = {op: self._one_of(model, tiles, self.tile.get(op)) for op, tiles in tiles_of.items()}
        before = {op: self.tile[op] for op in on if op in self.tile}
        for op in before:
            self.ops_on[self.tile.pop(op)].remove(op)
        self._tiles_have_room(model, on)
        self._hops_are_few(model, on, looks_ahead=not before)
        self.clock.spend(_OP_WORK * len(on))
        found = model.solve(self.clock, _STEP_WORK, self.random.getrandbits(30), uses_lp=True)
        after = {op: next(tile for tile in on[op] if found[on[op][tile]]) for op in on} if found else before
        for op, tile in after.items():
            self.tile[op] = tile
            self.ops_on[tile].add(op)
        return bool(found)

    def _one_of(self, model: Model, tiles: Sequence[int], present: int | None) -> dict[int, int]:
        """Give a literal for each tile. A bound op has two tiles, and one variable says whether it changes over."""
        if present is not None:
            moves = model.literal()
            return {tile: ~moves if tile == present else moves for tile in tiles}
        literals = {tile: model.literal() for tile in tiles}
        model.exactly_one(literals.values())
        return literals

    def _tiles_have_room(self, model: Model, on: Choices) -> None:
        """A tile has slots for its ops, and for its share of the waiting ones. No access need take its last slot."""
        problem = self.problem
        users: dict[int, dict[int, int]] = defaultdict(dict)
        accesses: dict[int, dict[int, int]] = defaultdict(dict)
        for op, literals in on.items():
            for tile, literal in literals.items():
                users[tile][literal] = problem.busy[op]
                if op in problem.accesses:
                    accesses[tile][literal] = problem.busy[op]
        for (hosts, are_accesses), slots in (+self.waiting).items():
            shares = {tile: model.integer(self.slots) for tile in hosts}
            model.equal(dict.fromkeys(shares.values(), 1), slots)
            for tile, share in shares.items():
                users[tile][share] = 1
                if are_accesses:
                    accesses[tile][share] = 1
        for tile, weights in users.items():
            model.limit(weights, self._room(tile))
        for tile, weights in accesses.items():
            taken = sum(problem.busy[op] for op in self.ops_on[tile] if op in problem.accesses)
            model.limit(weights, self.slots - 1 - taken)

    def _hops_are_few(self, model: Model, on: Choices, looks_ahead: bool) -> None:
        """The objective is the weighted hops of the ops' edges. Between two of these ops, only the first few count."""
        costs: Counter[int] = Counter()
        for op, literals in on.items():
            for tile, literal in literals.items():
                costs[literal] += self._cost_on(op, tile) + (self._cost_ahead(op, tile) if looks_ahead else 0)
            for other in (other for other in self.pull[op] if other in on and other < op):
                levels = sorted({self.distance[a][b] for a in literals for b in on[other]})
                for less, hops in pairwise(levels[:4]):
                    that_far = model.literal()
                    costs[that_far] = self.pull[op][other] * (hops - less)
                    for a, literal in literals.items():
                        nearer = (there for b, there in on[other].items() if self.distance[a][b] < hops)
                        model.clause(~literal, that_far, *nearer)
        model.minimise(costs)

    def _count_waiting(self, op: int, sign: int) -> None:
        problem = self.problem
        if op in problem.accesses or len(problem.hosts[op]) < len(problem.tiles):
            self.waiting[problem.hosts[op], op in problem.accesses] += sign * problem.busy[op]
