"""Lower bounds on the initiation interval (II), by counting.

RecMII comes from the graph's recurrences, ResMII from the tiles' slots, the cut bound from the links around a region,
and the memory bound from the banks. Each rests on rules that every program must obey, and so is a proof.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from mapper.ir.answer import Refuted
from mapper.ir.cycles import Arc, critical_cycle, least_ii
from mapper.machine.problem import Problem
from mapper.search.memory_bound import MemoryBound, counted, memory_bound
from mapper.support.deadline import checkpoint

_MOST_HOST_SETS = 10  # Up to so many different sets of hosts, every union of them is tried as a region.


@dataclass(frozen=True)
class Scarcity:
    """Some ops take so many `slots`, and only so many `tiles` can run them."""

    classes: tuple[str, ...]  # These are the ops' unit classes. There are none if it is the whole graph.
    ids: tuple[int, ...]  # These are the ids of the ops.
    slots: int
    tiles: int
    must_send: bool = False  # One of the slots is for the op's result to be sent or read.

    @property
    def ops(self) -> int:
        return len(self.ids)

    @property
    def ii(self) -> int:
        return -(-self.slots // self.tiles)

    def __str__(self) -> str:
        kind = f" of class {', '.join(self.classes)}" if self.classes else ""
        sending = ", one of them to pass its result on" if self.must_send else ""
        slots = f", taking {self.slots} slots{sending}," if self.slots != self.ops else ""
        return f"{counted(self.ops, 'op')}{kind}{slots} on {counted(self.tiles, 'tile')}"


@dataclass(frozen=True)
class Cut:
    """The ops that are confined to some tiles exchange `values` with the others, over `links`.

    A value needs no link if its other end runs on those tiles too, but that takes a slot there. One such op
    spares the links at most `saved` values: the one that it makes if the cut `is_inward`, or else those that it reads.
    """

    confined: Scarcity
    values: int
    links: tuple[str, ...]
    saved: int
    is_inward: bool

    @property
    def ii(self) -> int:
        per_cycle = len(self.links) + self.saved * self.confined.tiles
        return -(-(self.values + self.saved * self.confined.slots) // per_cycle)

    def __str__(self) -> str:
        verb, way = ("read", "in") if self.is_inward else ("make", "out")
        return (
            f"{self.confined} {verb} {counted(self.values, 'value')}, which need the slots that are left there "
            f"or the {counted(len(self.links), 'link')} leading {way}"
        )


@dataclass(frozen=True)
class Bound:
    """The strongest bound of each kind. `cycle` is the recurrence that sets RecMII, and `scarcity` sets ResMII."""

    cycle: tuple[Arc, ...]
    scarcity: Scarcity
    cut: Cut | None
    traffic: MemoryBound | None

    @property
    def rec_mii(self) -> int:
        return least_ii(self.cycle)

    @property
    def ii(self) -> int:
        return max(self.rec_mii, self.scarcity.ii, *(each.ii for each in (self.cut, self.traffic) if each))

    def refutation(self, problem: Problem) -> Refuted:
        """Give the reason why every smaller II is impossible."""
        if self.cycle and self.rec_mii == self.ii:
            ids = tuple(problem.graph.ops[arc.source].id for arc in self.cycle)
            return Refuted(_recurrence(problem, self.cycle), "RecMII", ids)
        if self.traffic and self.traffic.ii == self.ii > self.scarcity.ii:
            resources = ("memory banks",) if self.traffic.is_of_banks else ("mem",)
            return Refuted(self.traffic.reason, "the memory bound", self.traffic.ids, resources)
        if self.cut and self.cut.ii > self.scarcity.ii:
            return Refuted(str(self.cut), "the cut bound", self.cut.confined.ids, self.cut.links)
        return Refuted(str(self.scarcity), "ResMII", self.scarcity.ids, self.scarcity.classes)


def lower_bound(problem: Problem) -> Bound:
    """Give the bounds for a problem that has no obstacles."""
    transits = _least_transits(problem)
    arcs = [
        Arc(edge.source, edge.target, problem.lag(edge, 0) + transit, edge.distance)
        for edge, transit in zip(problem.edges, transits, strict=True)
    ]
    if problem.resources.is_spatial:  # An op has a tile to itself, but may have to wait for its own last iteration.
        spacings = (problem.resources.spacing(op.opcode) for op in problem.graph.ops)
        arcs += [Arc(op, op, cycles, 1) for op, cycles in enumerate(spacings) if cycles > 1]
    cuts = (cut for tiles in _regions(problem) for cut in _cuts(problem, tiles))
    cut = max(cuts, key=lambda each: each.ii, default=None)
    return Bound(tuple(critical_cycle(sorted(arcs))), scarcest(problem), cut, memory_bound(problem))


def _least_transits(problem: Problem) -> list[int]:
    """Give the cycles that each edge's shortest route in the MRRG adds to its lag. On a stock tile it adds none."""
    delays = [problem.delays(problem.relaxed(edge)) for edge in problem.edges]
    least = {each: int(problem.resources.transit(each).min()) for each in set(delays)}
    return [least[each] for each in delays]


def scarcest(problem: Problem) -> Scarcity:
    """Find ResMII, by Hall's condition: the ops that are confined to some tiles must fit in those tiles' slots."""
    work = {hosts: sum(problem.busy[op] for op in ops) for hosts, ops in problem.ops_by_hosts.items()}
    tiles = max(_regions(problem), key=lambda union: sum(work[each] for each in work if each <= union) / len(union))
    shared = _scarcity(problem, _confined(problem, tiles), len(tiles))
    slowest = _scarcity(problem, [max(problem.ops, key=problem.busy.__getitem__)], 1)
    return max(shared, slowest, *_senders(problem), key=lambda each: each.ii)


def _senders(problem: Problem) -> Iterator[Scarcity]:
    """A slow op with a reservation sends nothing while it runs, so its tile needs a slot more to pass the result on."""
    read = {edge.source for edge in problem.edges if not edge.is_token and edge.source != edge.target}
    for op in sorted(read & (problem.reservations.keys() - problem.accesses.keys())):
        yield replace(_scarcity(problem, [op], 1), slots=problem.hold[op] + 1, must_send=True)


def _regions(problem: Problem) -> list[frozenset[int]]:
    """Give the sets of tiles that are worth counting for, which are unions of ops' hosts."""
    sets = list(problem.ops_by_hosts)
    sizes = range(1, len(sets) + 1) if len(sets) <= _MOST_HOST_SETS else (1, len(sets))
    return list(dict.fromkeys(frozenset[int]().union(*some) for size in sizes for some in combinations(sets, size)))


def _confined(problem: Problem, tiles: frozenset[int]) -> list[int]:
    """Give the ops that can run only on these tiles."""
    return sorted(op for hosts, ops in problem.ops_by_hosts.items() if hosts <= tiles for op in ops)


def _cuts(problem: Problem, tiles: frozenset[int]) -> Iterator[Cut]:
    """Give the cuts for the values that enter a region and for those that leave it."""
    checkpoint()
    confined = _confined(problem, tiles)
    inside, need = set(confined), _scarcity(problem, confined, len(tiles))
    if len(inside) == len(problem.ops):
        return
    entering: set[int] = set()
    leaving: dict[int, set[int]] = defaultdict(set)  # For each reader outside, it has the ops inside that it reads.
    for edge in problem.edges:
        if not edge.is_token and edge.target in inside and edge.source not in inside:
            entering.add(edge.source)
        elif not edge.is_token and edge.source in inside and edge.target not in inside:
            leaving[edge.target].add(edge.source)
    # The keys say whether a link's source, and whether its target, is in the region.
    links: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    for wire, (source, target) in zip(problem.resources.wires, problem.resources.array.links, strict=True):
        links[wire.source in tiles, wire.target in tiles].append(f"link {source}->{target}")
    yield Cut(need, len(entering), tuple(links[False, True]), 1, True)
    most = max(map(len, leaving.values()), default=1)
    yield Cut(need, len(set[int]().union(*leaving.values())), tuple(links[True, False]), most, False)


def _scarcity(problem: Problem, ops: list[int], tiles: int) -> Scarcity:
    classes = sorted({problem.resources.array.unit(problem.graph.ops[op].opcode) for op in ops})
    whole = len(ops) == len(problem.ops) > 1
    ids = tuple(problem.graph.ops[op].id for op in ops)
    return Scarcity(() if whole else tuple(classes), ids, sum(problem.busy[op] for op in ops), tiles)


def _recurrence(problem: Problem, arcs: tuple[Arc, ...]) -> str:
    """Describe a recurrence to the user."""
    cycle, orders = [problem.graph.ops[arc.source] for arc in arcs], {(o.before, o.after) for o in problem.graph.orders}
    steps = ""
    for op, following in zip(cycle, (*cycle[1:], cycle[0]), strict=True):
        steps += f"{op.label} {'=>' if (op.id, following.id) in orders else '->'} "
    lines = sorted({op.line for op in cycle} - {0})
    noun = "lines" if len(lines) > 1 else "line"
    where = f" ({noun} {', '.join(map(str, lines))})" if lines else ""
    iterations = sum(arc.distance for arc in arcs)
    span = "per iteration" if iterations == 1 else f"per {iterations} iterations"
    memory = "; => is memory order" if "=>" in steps else ""
    cycles = sum(arc.latency for arc in arcs)
    return f"a recurrence of {cycles} cycles {span}{where}: {steps}{cycle[0].label}{memory}"
