"""A refutation from the ops on and around one cycle, placed alone and with unlimited links.

A schedule can be shifted in time, so one op of the cycle is put at time 0. The ops that share a cycle with it then
have windows that follow from the graph alone, and cut no solution off. Fan-out on a critical cycle, memory tiles
far apart and accesses tied to one tile all show here.
"""

from mapper.cpsat.cores import listed, named_ops, shrunk
from mapper.cpsat.domains import Domain
from mapper.cpsat.placing import PlacementModel
from mapper.ir.answer import Refuted
from mapper.machine.problem import Problem
from mapper.machine.timing import least_lags, longest_paths
from mapper.support.clock import Clock
from mapper.support.sat import Model

_MOST_OPS = 60  # Ops further from the cycle have wide windows, and add nothing to a proof.
_MOST_SIZE = 1_000_000  # The ops times the square of the tiles stay below this, which keeps the model small.


def refute_cycle(problem: Problem, anchor: int, ii: int, clock: Clock, work: float) -> Refuted | None:
    """Try to prove that the ops on the cycles through `anchor` cannot be placed at this II."""
    lags = least_lags(problem, ii)
    after, before = (longest_paths(problem, lags, {anchor: 0}, backward) for backward in (False, True))
    windows = {op: range(after[op], 1 - before[op]) for op in after if op in before}
    tight = sorted((op for op in windows if len(windows[op]) <= ii + 1), key=lambda op: len(windows[op]))
    chosen = sorted(tight[: min(_MOST_OPS, _MOST_SIZE // len(problem.tiles) ** 2)])

    def is_refuted(ops: list[int]) -> bool:
        domains = {op: Domain(problem.hosts[op], windows[op]) for op in ops}
        edges = [problem.relaxed(edge) for edge in problem.edges if edge.source in domains and edge.target in domains]
        placing = PlacementModel(Model(), problem, ii, domains)
        placing.constrain(edges, may_shift=True)
        return placing.model.solve(clock, work).refuted

    if len(chosen) < 2 or not is_refuted(chosen):
        return None
    core = shrunk(chosen, is_refuted, clock)
    ids = [problem.graph.ops[op].id for op in core]
    tiles = sorted({tile for op in core for tile in problem.hosts[op]})
    names = [str(problem.resources.tiles[tile]) for tile in tiles]
    where = "any tiles" if len(tiles) == len(problem.tiles) else listed(names)
    reason = (
        f"{named_ops(problem, ids)} lie on or around a cycle, and cannot be placed close enough together on {where}"
    )
    units = tuple(f"unit {name}" for name in names)
    return Refuted(reason, "CP-SAT, on the places of those ops alone", tuple(ids), units)
