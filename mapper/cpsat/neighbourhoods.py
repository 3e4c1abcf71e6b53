"""Large-neighbourhood search over the tiles and times of a whole graph.

A step frees up to half of the ops, no two of which share an edge. The cost of each one's place then depends on fixed
ops alone, and CP-SAT finds the best way to exchange them all. No two ops ever have one slot, but edges may be late.
"""

import numpy as np
from numpy.typing import NDArray

from mapper.cpsat.assignment import AssignmentModel, Option
from mapper.cpsat.costs import HOP, EdgeCosts, Integers
from mapper.ir.opcodes import RETURNS
from mapper.machine.problem import Problem
from mapper.machine.solution import Placement
from mapper.machine.timing import components, earliest_times, least_lags, longest_paths, nominal_times
from mapper.support.clock import Clock

_MOST_FREE = 200  # A step frees at most so many ops.
_OPTIONS = 8  # Each may take one of so many cheapest places, or stay where it is.
_REACH = 20  # It may move by an II, but by no more than so many cycles.
_TOLL_STEPS = 4  # The links' tolls are raised once in so many steps.
_PRIORITY = 0.3  # The ops are freed in the order of random numbers below 1. An op with a late edge has this much less.
_DELAY = HOP // 8  # Each cycle of an op's time costs this much, so that early ops leave the late slots to late ones.
_TIE = 3 * HOP // 4  # Places that differ by less than this count as equal, and chance decides between them.
_MOVE = 3 * HOP  # Once the placement is nearly routed, it costs this much to move an op at all.
_OVERDUE = 600 * HOP  # Each cycle by which an op is too late for the deadline costs this much.
_BARRED = 2**40  # This is the cost of a place that an op cannot take.
_TABLE_WORK = 1.5e-7  # Each cost of an op at a place takes this much work.
_OP_WORK = 2e-5  # Each op of the graph adds this much to a step.


class Neighbourhoods:
    """Call `aim_at`, then `spread` or `start_from`, and then `settle`. `placement` gives the present state."""

    def __init__(self, problem: Problem, ii: int, seed: int, clock: Clock) -> None:
        self.problem, self.ii, self.clock = problem, ii, clock
        self.period, self.random = problem.resources.period(ii), np.random.default_rng(seed)
        self.costs, self.model = EdgeCosts(problem, ii), AssignmentModel(problem, ii, clock)
        ops = problem.ops
        earliest = earliest_times(problem, least_lags(problem, ii))
        self.earliest = self.latest = np.array([earliest[op] for op in ops])
        # An iteration's length counts up to these ops.
        self.ends = [op for op in ops if problem.graph.ops[op].opcode in RETURNS] or list(ops)
        self.least_length = int(self.earliest[self.ends].max()) + 1
        self.neighbours = [{end for number in problem.edges_at[op] for end in problem.edges[number][:2]} for op in ops]
        self.is_host = np.zeros((len(ops), len(problem.tiles)), bool)
        for op in ops:
            self.is_host[op, problem.hosts[op]] = True
        self.busy = np.array(problem.busy)
        self.is_access = np.array([op in problem.accesses for op in ops])
        self.wraps = np.array([problem.resources.wraps(slot, ii) for slot in range(ii)])
        self.tile, self.time = np.zeros(len(ops), np.int64), np.zeros(len(ops), np.int64)

    @property
    def placement(self) -> Placement:
        return Placement(self.tile.tolist(), self.time.tolist())

    @property
    def length(self) -> int:
        return int(self.time[self.ends].max()) + 1

    @property
    def late_edges(self) -> int:
        return int(self._late().sum())

    def length_on(self, tiles: list[int]) -> int:
        """Give the longest path if the ops are on these tiles. Edges on cycles are taken to need no time in transit."""
        problem, component = self.problem, components(self.problem)
        lags = least_lags(problem, self.ii)
        for number, edge in enumerate(problem.edges):
            if component[edge.source] != component[edge.target]:
                transit = problem.transit(edge).item(tiles[edge.source], tiles[edge.target])
                lags[number] += min(transit, problem.resources.diameter)
        times = earliest_times(problem, lags)
        return max(times[op] for op in self.ends) + 1

    def aim_at(self, length: int) -> None:
        """Set the deadline. Ops that the ends do not wait for have none."""
        lags = least_lags(self.problem, self.ii)
        tails = longest_paths(self.problem, lags, dict.fromkeys(self.ends, 1 - length), backward=True)
        self.latest = np.array([-tails.get(op, -_BARRED) for op in self.problem.ops])

    def start_from(self, placement: Placement) -> None:
        self.tile, self.time = np.array(placement.tile), np.array(placement.time)

    def spread(self, tiles: list[int]) -> bool:
        """Give each op a slot on its tile, near its time in a schedule that is stretched to the deadline.

        The accesses go first and all together, since they share the memory's banks. Say whether all ops fit.
        """
        problem, ii, self.tile = self.problem, self.ii, np.array(tiles)
        nominal = np.array(nominal_times(problem, ii, travel=1))
        wanted = nominal * self.latest[self.ends].max() // max(nominal[self.ends].max(), 1)
        first = np.maximum(np.minimum(wanted - ii // 2, self.latest - ii + 1), self.earliest)
        is_placed = np.zeros(len(tiles), bool)
        # A slow op is placed with the accesses, which might otherwise leave no gap for it.
        is_first = self.is_access | (self.busy > 1)
        for chosen in (is_first, *(~is_first & (self.tile == tile) for tile in problem.tiles)):
            ops = np.flatnonzero(chosen)
            times = first[ops, None] + np.arange(ii)
            fits = self._fits(ops, times, is_placed)[np.arange(len(ops)), self.tile[ops]]
            options = {
                op: [Option(tiles[op], time, (time - int(wanted[op])) ** 2) for time in own[fit].tolist()]
                for op, own, fit in zip(ops.tolist(), times, fits, strict=True)
            }
            if options and not self._assign(options, is_placed):
                return False
            is_placed |= chosen
        return True

    def settle(self, steps: int, is_cautious: bool = False) -> bool:
        """Take up to so many steps, until no edge is late and the deadline holds. Say whether that is so."""
        for step in range(steps):
            if self._is_settled():
                return True
            if step % _TOLL_STEPS == 0:
                self.costs.tolls.charge(self.tile.tolist())
            late = self._late()
            self.costs.penalise(late)
            self._step(np.flatnonzero(late), is_cautious)
        return self._is_settled()

    def ease(self, edges: list[int]) -> None:
        """Give these edges, which found no route, fewer hops or more time. Move few other ops."""
        self.costs.blame(edges, self.tile, self.time)
        self._step(np.array(edges), is_cautious=True)

    def _late(self) -> NDArray[np.bool_]:
        return self.costs.slack(self.tile, self.time) < 0

    def _is_settled(self) -> bool:
        return not self._late().any() and bool((self.time <= self.latest).all())

    def _step(self, troubled: Integers, is_cautious: bool) -> None:
        """Free some ops, and above all those of the troubled edges. Let CP-SAT give them the best places."""
        ops = self._independent_ops(troubled, 1.0 if is_cautious else _PRIORITY)
        reach = min(self.ii + 1, _REACH)
        times = self.time[ops, None] + np.arange(-reach, reach + 1)
        table = self.costs.table(ops, times, self.tile, self.time)
        table += (_DELAY * times + _OVERDUE * np.maximum(times - self.latest[ops, None], 0))[:, None, :]
        table += self.random.integers(_TIE, size=table.shape)
        present = np.arange(len(ops)), self.tile[ops], reach
        if is_cautious:
            table[present] -= _MOVE
        stays = np.ones(len(self.tile), bool)
        stays[ops] = False
        staying_costs = table[present]
        table[~self._fits(ops, times, stays)] = _BARRED
        table[present] = staying_costs
        self.clock.spend(_TABLE_WORK * table.size + _OP_WORK * len(self.tile))
        self._assign(self._cheapest(ops, times, table), stays)

    def _independent_ops(self, troubled: Integers, priority: float) -> Integers:
        """Choose ops at random, no two of which share an edge."""
        rank = self.random.random(len(self.tile))
        rank[np.union1d(self.costs.source[troubled], self.costs.target[troubled])] -= priority
        rank[self.time > self.latest] -= 2
        chosen: list[int] = []
        barred: set[int] = set()
        for op in np.argsort(rank).tolist():
            if op not in barred:
                chosen.append(op)
                barred |= self.neighbours[op]
        return np.array(chosen[:_MOST_FREE])

    def _fits(self, ops: Integers, times: Integers, stays: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Say for each of these ops whether it can run on each tile at each of its times, beside the ops that stay.

        No access may wrap, since it would then hold its tile for a cycle more.
        """
        is_free = np.ones((len(self.problem.tiles), self.period), bool)
        cycles = range(self.busy.max())
        for cycle in cycles:
            holds = stays & (self.busy > cycle)
            is_free[self.tile[holds], (self.time[holds] + cycle) % self.period] = False
        is_timely = (times >= self.earliest[ops, None]) & ~(self.is_access[ops, None] & self.wraps[times % self.ii])
        fits: NDArray[np.bool_] = self.is_host[ops][:, :, None] & is_timely[:, None, :]
        for cycle in cycles:
            holds = self.busy[ops] > cycle
            fits[holds] &= is_free[:, (times[holds] + cycle) % self.period].transpose(1, 0, 2)
        return fits

    def _cheapest(self, ops: Integers, times: Integers, table: Integers) -> dict[int, list[Option]]:
        """Give each op its cheapest places in the table, and its present one."""
        width, costs = times.shape[1], table.reshape(len(ops), -1)
        count = min(_OPTIONS, costs.shape[1])
        # The places' own numbers break ties, so that the choice is the same on every processor.
        cheapest = np.argpartition(costs * costs.shape[1] + np.arange(costs.shape[1]), count - 1)[:, :count]
        places = np.column_stack([cheapest, self.tile[ops] * width + width // 2])
        options = {}
        rows = zip(ops.tolist(), places.tolist(), np.take_along_axis(costs, places, 1).tolist(), strict=True)
        for (op, own, own_costs), first in zip(rows, times[:, 0].tolist(), strict=True):
            least = min(own_costs)
            options[op] = [
                Option(place // width, first + place % width, cost - least)
                for place, cost in sorted(set(zip(own, own_costs, strict=True)))
                if cost < _BARRED
            ]
        return options

    def _assign(self, options: dict[int, list[Option]], stays: NDArray[np.bool_]) -> bool:
        chosen = self.model.solve(options, {op: int(self.time[op]) for op in self.problem.accesses if stays[op]})
        for op, option in (chosen or {}).items():
            self.tile[op], self.time[op] = option.tile, option.time
        return chosen is not None
