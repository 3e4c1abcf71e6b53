"""Solving the complete model, and reading a program or a conflict off it."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace

from ortools.sat.python.cp_model import CpModel

from mapper.cpsat.complete import rules
from mapper.cpsat.complete.variables import Node, Variables
from mapper.cpsat.cores import listed, named_ops, part_of, shrunk
from mapper.cpsat.decomposition import Decomposition
from mapper.ir.answer import Answer, Mapped, Refuted, Unknown
from mapper.ir.mapping import Lifetime
from mapper.machine.problem import Kind, Problem
from mapper.machine.resources import Port
from mapper.machine.solution import STAY, Leg, Path, Placement, Solution
from mapper.regalloc.overlap import Lifetimes
from mapper.support.clock import Clock
from mapper.support.sat import Assignment, solve
from mapper.support.tuning import TUNING

Additions = Callable[[Variables], object]  # a user's own constraints and objective

PROOF = "CP-SAT, on the complete model"


def complete_model(
    problem: Problem, ii: int, more: Additions | None = None, unlimited: Collection[str] = ()
) -> CpModel:
    v = Variables(problem, ii)
    rules.add_placing(v)
    rules.add_routing(v, unlimited)
    if more:
        more(v)
    return v.model


def decide(problem: Problem, ii: int, clock: Clock, work: float, seed: int, more: Additions | None = None) -> Answer:
    """Programs in which values wait little are looked for first, since they are far easier to find."""
    v = Variables(problem, ii)
    rules.add_placing(v)
    if more:
        more(v)
    placing = v.model.clone()
    lifetimes = rules.add_routing(v)
    complete = v.model.clone()
    rules.first_pass_finds_false(v, lifetimes)
    is_exact = all(edge.kind is Kind.VALUE for edge in problem.edges)

    def solved(model: CpModel, share: float = 1) -> Assignment:
        return solve(model.proto, clock, work * share, seed, presolve=True)

    found, is_best = _find(v, placing if more else None, solved)
    if not found:
        whole = solved(complete)
        if whole.refuted:
            return _with_additions(v) if more else _conflict(problem, ii, clock, work)
        found = whole if is_exact or not whole else solved(v.model)
        is_best = is_exact and found.is_best
    if not found:
        return Unknown()
    method = "CP-SAT chose places, times, routes and registers together"
    if v.model.has_objective():
        method += f"; the objective is {found.objective:g}, {'proved' if is_best else 'not proved'} the best at this II"
    return _program(v, lifetimes, found, method, clock)


def _find(v: Variables, placing: CpModel | None, solved: Callable[..., Assignment]) -> tuple[Assignment, bool]:
    """With a user's additions, places are chosen first and then held. Also gives whether the objective is the best."""
    patience = v.ii + v.problem.resources.diameter
    if placing is None:
        return solved(_hurried(v, v.model, patience), 0.25), False
    bound = solved(placing)
    places = bound and (solved(_hurried(v, placing, patience)) or bound)
    if not places:
        return places, False
    held = v.model.clone()
    for variable in (*v.time, *(on for each in v.on for on in each.values())):
        held.add(variable == places.values[variable.index])
    found = solved(held)
    if found and v.model.has_objective() and not (bound.is_best and found.objective == bound.objective):
        hinted = v.model.clone()
        hinted.proto.solution_hint.vars.extend(range(len(found.values)))
        hinted.proto.solution_hint.values.extend(found.values)
        found = solved(hinted) or found
        return found, found.is_best and all(edge.kind is Kind.VALUE for edge in v.problem.edges)
    return found, bound.is_best


def _hurried(v: Variables, model: CpModel, patience: int) -> CpModel:
    model = model.clone()
    for number, age in v.age.items():
        model.add(age <= patience + v.problem.edges[number].distance * v.ii)
    return model


def _program(v: Variables, lifetimes: list[Lifetimes], found: Assignment, method: str, clock: Clock) -> Answer:
    problem = v.problem
    tiles = [next(tile for tile, on in each.items() if found[on.index]) for each in v.on]
    times = [found.values[time.index] for time in v.time]
    registers = {
        write: found.values[own.register[write.slot].index]
        for bank, own in zip(v.banks, lifetimes, strict=True)
        for write in bank.writes
    }
    reads: dict[tuple[int, int, int, int], set[int]] = defaultdict(set)

    def path(source: int, node: Node, time: int) -> Path:
        legs = []
        while move := next((move for move in node.inputs if found[move.chosen.index]), None):
            node, time = move.source, time - move.cycles
            if move.cycles:
                legs.append(Leg(node.tile, node.wire.link if node.wire else STAY, time, time + move.cycles))
            if move.cycles and node.port is Port.REGISTER:
                reads[source, node.tile, time, registers[node]].add(time + move.cycles)
        return tuple(reversed(legs))

    paths = {}
    for number in v.age:
        source, target, distance, _, operand = problem.edges[number]
        node = v.operands[tiles[target], times[target] % v.ii, operand or 0]
        paths[number] = path(source, node, times[target] + distance * v.ii)
    solution = Decomposition(problem, v.ii, 1, 0, clock).route(Solution(problem, v.ii, Placement(tiles, times), paths))
    if solution.unrouted:  # the values have left no way for some ordering
        return Unknown()
    shift, ops = solution.shift, problem.graph.ops
    allocated = tuple(
        Lifetime(
            ops[op].id, problem.resources.tiles[tile], time + shift, tuple(sorted(t + shift for t in ends)), number
        )
        for (op, tile, time, number), ends in sorted(reads.items())
    )
    return Mapped(replace(solution.mapping(), lifetimes=allocated), "cpsat", method)


def _with_additions(v: Variables) -> Refuted:
    return Refuted(f"no program whose pass takes at most {v.horizon} cycles meets the added constraints", PROOF)


def _conflict(problem: Problem, ii: int, clock: Clock, work: float) -> Refuted:
    def is_refuted(ids: list[int], unlimited: Collection[str] = ()) -> bool:
        model = complete_model(part_of(problem, set(ids)), ii, unlimited=unlimited) if ids else None
        return model is not None and solve(model.proto, clock, min(work, TUNING.core_work / 2), presolve=True).refuted

    ids = shrunk([op.id for op in problem.graph.ops], is_refuted, clock, TUNING.core_work)
    resources = problem.resources
    every = [f"link {resources.tiles[wire.source]}->{resources.tiles[wire.target]}" for wire in resources.wires]
    every += [f"registers {tile}" for tile, count in zip(resources.tiles, resources.registers, strict=True) if count]
    limited = shrunk(every, lambda kept: is_refuted(ids, set(every) - set(kept)), clock, TUNING.core_work)
    hosts = part_of(problem, set(ids)).hosts
    units = [f"unit {resources.tiles[tile]}" for tile in sorted({tile for tiles in hosts for tile in tiles})]
    what = f"be placed and routed with {listed(limited)}" if limited else f"be placed on {listed(units)}"
    return Refuted(f"{named_ops(problem, ids)} cannot {what}", PROOF, tuple(ids), (*limited, *units))
