"""Lower bounds on II. Each rests on rules that every mapping must obey, and so is a proof."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from mapper.cpsat.placing import Domain, Placing
from mapper.cpsat.problem import Edge, Kind, Problem
from mapper.cpsat.timing import longest_paths
from mapper.ir.cycles import Arc, critical_cycle, least_ii
from mapper.ir.opcodes import OPCODES
from mapper.support.sat import Clock, Model

_MOST_OPS = 60  # in a refutation
_MOST_TILES = 64


@dataclass(frozen=True)
class Scarcity:
    """`slots` of work that only `tiles` tiles can do."""

    classes: tuple[str, ...]  # empty if it is the work of the whole graph
    ops: int
    slots: int
    tiles: int

    @property
    def ii(self) -> int:
        return -(-self.slots // self.tiles)


@dataclass(frozen=True)
class Bound:
    rec_mii: int
    cycle: tuple[Arc, ...]
    scarcity: Scarcity

    @property
    def ii(self) -> int:
        return max(self.rec_mii, self.scarcity.ii)


def lower_bound(problem: Problem) -> Bound:
    arcs = [Arc(e.source, e.target, problem.latency[e.source], e.distance) for e in problem.edges]
    if problem.array.spatial:  # an op that is not pipelined has a tile to itself, but waits for its own last pass
        busy = (problem.array.timing(op.opcode).busy for op in problem.graph.ops)
        arcs += [Arc(op, op, cycles, 1) for op, cycles in enumerate(busy) if cycles > 1]
    cycle = critical_cycle(sorted(arcs))
    return Bound(least_ii(cycle), tuple(cycle), scarcest(problem))


def scarcest(problem: Problem) -> Scarcity:
    """ResMII, by Hall's condition: the ops that are confined to some tiles must fit in those tiles' slots."""
    hosts = [frozenset(tiles) for tiles in problem.hosts]
    work: Counter[frozenset[int]] = Counter()
    for op in problem.ops:
        work[hosts[op]] += problem.busy[op]
    sizes = range(1, len(work) + 1) if len(work) <= 10 else (1, len(work))
    unions = [frozenset[int]().union(*sets) for size in sizes for sets in combinations(work, size)]
    tiles = max(unions, key=lambda union: sum(work[each] for each in work if each <= union) / len(union))
    confined = [op for op in problem.ops if hosts[op] <= tiles]
    shared = _scarcity(problem, confined, len(tiles))
    slowest = _scarcity(problem, [max(problem.ops, key=problem.busy.__getitem__)], 1)
    return slowest if slowest.ii > shared.ii else shared


def _scarcity(problem: Problem, ops: list[int], tiles: int) -> Scarcity:
    classes = sorted({OPCODES[problem.graph.ops[op].opcode].unit for op in ops})
    whole = len(ops) == len(problem.ops) > 1
    return Scarcity(() if whole else tuple(classes), len(ops), sum(problem.busy[op] for op in ops), tiles)


def refute(problem: Problem, bound: Bound, ii: int, clock: Clock, work: float) -> list[int]:
    """Ops that cannot all be placed at this II, even with no other op and no shortage of links; else nothing.

    A schedule can be shifted in time, so one op of the critical cycle is put at time 0. The ops that share a
    cycle with it then have windows that follow from the graph alone, and cut no solution off. Fan-out on a
    critical cycle, memory tiles far apart and accesses tied to one tile all show here.
    """
    if not bound.cycle or len(problem.tiles) > _MOST_TILES:
        return []
    anchor = {bound.cycle[0].source: 0}
    after, before = longest_paths(problem, ii, anchor), longest_paths(problem, ii, anchor, backward=True)
    windows = {op: range(after[op], 1 - before[op]) for op in after if op in before}
    tight = sorted((op for op in windows if len(windows[op]) <= ii + 1), key=lambda op: len(windows[op]))
    domains = {op: Domain(problem.hosts[op], windows[op]) for op in sorted(tight[:_MOST_OPS])}
    model = Model()
    edges = [_relaxed(problem, edge) for edge in problem.edges if {edge.source, edge.target} <= domains.keys()]
    Placing(model, problem, ii, domains).constrain(edges)
    return list(domains) if model.solve(clock, work).refuted else []


def _relaxed(problem: Problem, edge: Edge) -> Edge:
    """A load's own result could stand for its token, and that leaves a cycle sooner."""
    could_ride = edge.kind is Kind.TOKEN and OPCODES[problem.graph.ops[edge.source].opcode].yields
    return edge._replace(kind=Kind.VALUE) if could_ride and problem.array.links else edge
