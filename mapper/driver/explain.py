"""Why a result is what it is, in words and as data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from mapper.ir.ops import Op

if TYPE_CHECKING:  # a saved result is read without the solver
    from mapper.cpsat.bounds import Scarcity
    from mapper.search.ladder import Ladder
    from mapper.search.search import Search

Status = Literal["optimal", "feasible", "infeasible", "timed_out"]


@dataclass(frozen=True)
class CycleOp:
    id: int
    opcode: str
    line: int  # in the source; 0 if it has none


@dataclass(frozen=True)
class Resource:
    """The scarcest: `ops` ops need `slots` slots on `tiles` tiles. No classes means all the graph's ops."""

    classes: tuple[str, ...]
    ops: int
    slots: int
    tiles: int


@dataclass(frozen=True)
class Verdict:
    """On the IIs from `first` to `last`."""

    first: int
    last: int
    proved: bool  # impossible, as against merely not found
    reason: str

    def __str__(self) -> str:
        return f"II {self.first}{f' to {self.last}' * (self.last > self.first)}: {self.reason}"


@dataclass(frozen=True)
class Explanation:
    bound: str = ""  # what sets the lower bound
    rec_mii: int | None = None
    res_mii: int | None = None
    cycle: tuple[CycleOp, ...] = ()  # the recurrence that sets RecMII
    resource: Resource | None = None  # the resource that sets ResMII
    smaller: tuple[Verdict, ...] = ()
    obstacles: tuple[str, ...] = ()  # why nothing maps


def status_of(search: "Search") -> Status:
    if search.mapping:
        return "optimal" if search.mapping.ii == search.ladder.floor else "feasible"
    return "timed_out" if search.ladder.is_open else "infeasible"


def explain(search: "Search") -> Explanation:
    ladder, bound = search.ladder, search.ladder.bound
    if bound is None:
        return Explanation(obstacles=tuple(ladder.obstacles))
    ops, need = ladder.problem.graph.ops, bound.scarcity
    cycle = [ops[arc.source] for arc in bound.cycle]
    by_cycle = bound.rec_mii >= need.ii and bool(cycle)
    reason = _recurrence(ladder, cycle) if by_cycle else _shortage(need)
    if ladder.floor > bound.ii:
        reason += f"; and {_refutation(ladder, ladder.floor - 1)} at II {ladder.floor - 1}"
    return Explanation(
        reason,
        bound.rec_mii,
        need.ii,
        tuple(CycleOp(op.id, op.opcode, op.line) for op in cycle),
        Resource(need.classes, need.ops, need.slots, need.tiles),
        tuple(_verdicts(search, "RecMII" if by_cycle else "ResMII")),
        () if search.mapping or ladder.is_open else (_obstacle(ladder, reason),),
    )


def _recurrence(ladder: "Ladder", cycle: list[Op]) -> str:
    assert ladder.bound is not None
    arcs, orders = ladder.bound.cycle, {(o.before, o.after) for o in ladder.problem.graph.orders}
    steps = ""
    for op, following in zip(cycle, (*cycle[1:], cycle[0]), strict=True):
        steps += f"{op.opcode} {op.id} {'=>' if (op.id, following.id) in orders else '->'} "
    lines = sorted({op.line for op in cycle} - {0})
    where = f" (line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))})" if lines else ""
    passes = sum(arc.distance for arc in arcs)
    span = "per pass" if passes == 1 else f"per {passes} passes"
    memory = "; => is memory order" if "=>" in steps else ""
    cycles = sum(arc.latency for arc in arcs)
    return f"a recurrence of {cycles} cycles {span}{where}: {steps}{cycle[0].opcode} {cycle[0].id}{memory}"


def _shortage(need: "Scarcity") -> str:
    what = f"{need.ops} op{'s' * (need.ops > 1)}" + (f" of class {', '.join(need.classes)}" if need.classes else "")
    slots = f", taking {need.slots} slots," if need.slots != need.ops else ""
    return f"{what}{slots} on {need.tiles} tile{'s' * (need.tiles > 1)}"


def _refutation(ladder: "Ladder", ii: int) -> str:
    return f"the {len(ladder.refuted[ii])} ops on and around that cycle cannot be placed close enough together"


def _obstacle(ladder: "Ladder", reason: str) -> str:
    assert ladder.bound is not None
    wanted, array = ladder.constraints.ii, ladder.problem.array
    if array.spatial and ladder.bound.scarcity.ii > 1:
        return f"in spatial-only mode each op needs a tile of its own, but there are {_shortage(ladder.bound.scarcity)}"
    if wanted in ladder.refuted:
        return f"II {wanted} was asked for, but at that II {_refutation(ladder, wanted)}"
    limit = f"II {wanted} was asked for" if wanted else f"ctrl_mem_items is {array.max_ii}"
    name = "ResMII" if ladder.bound.scarcity.ii > ladder.bound.rec_mii else "RecMII"
    return f"{limit}, but the lower bound ({name}) is {ladder.floor}, set by {reason}"


def _verdicts(search: "Search", name: str) -> list[Verdict]:
    ladder = search.ladder
    assert ladder.bound is not None
    verdicts = [Verdict(1, ladder.bound.ii - 1, True, f"impossible, below {name}")] if ladder.bound.ii > 1 else []
    last = search.mapping.ii - 1 if search.mapping else ladder.ceiling if ladder.is_open else ladder.floor - 1
    for ii in range(ladder.bound.ii, last + 1):
        if ii in ladder.refuted:
            reason = f"impossible: {_refutation(ladder, ii)}"
        elif search.out_of_time:
            reason = "not proved impossible; the time ran out"
        elif ladder.failures[ii]:
            reason = "not proved impossible; the search's share of the time ran out, which a higher limit raises"
        else:
            reason = "not proved impossible, and not tried"
        first = verdicts.pop().first if verdicts and verdicts[-1].reason == reason else ii
        verdicts.append(Verdict(first, ii, ii in ladder.refuted, reason))
    return verdicts
