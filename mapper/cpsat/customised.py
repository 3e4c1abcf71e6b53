"""The decomposition, under a user's own constraints and objective.

Those are stated on the complete model's `Choices`. Each step's model starts as a copy of them, and its own literals
are tied to those variables. So every step obeys them, at a small part of the complete model's cost.
"""

from contextlib import suppress

from mapper.cpsat.complete.variables import Additions, Choices
from mapper.cpsat.decomposition import Decomposition
from mapper.cpsat.domains import Domain
from mapper.cpsat.placing import PlacementModel
from mapper.cpsat.routing import RoutingModel
from mapper.cpsat.tuning import SOLVER
from mapper.ir.answer import Mapped, Unknown
from mapper.ir.mapping import Mapping
from mapper.machine.problem import Problem
from mapper.machine.solution import STAY, Path, Placement, Solution
from mapper.regalloc.allocate import allocate
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime
from mapper.support.sat import FALSE, Model, solve

# Each step towards the objective gets this much work. Many short steps gain more than a few long ones.
_IMPROVING_WORK = 0.1


class CustomisedDecomposition(Decomposition):
    def __init__(self, problem: Problem, ii: int, effort: int, seed: int, clock: Clock, more: Additions) -> None:
        super().__init__(problem, ii, effort, seed, clock)
        self.choices = choices = Choices(problem, ii)
        choices.extend(more)
        self.origin = 0 if problem.pinned_times else choices.middle
        self.constraints = choices.model.clone()
        self.constraints.clear_objective()

    def find(self) -> Mapped | Unknown:
        """Find a mapping that meets the constraints, and then improve its objective."""
        solution = self.solve([self.wide_scope])
        if solution is None:
            return Unknown()
        objective, mapping = self._objective(solution), self._allocated(solution)
        if objective is None or mapping is None:
            return Unknown()
        method = "CP-SAT placed and routed it, in steps and under the added constraints"
        if self.choices.model.has_objective():
            objective, mapping = self._improved(solution, objective, mapping)
            method += f"; the objective is {objective:g}, not proved the best at this II"
        return Mapped(mapping, "cpsat", method)

    def _improved(self, solution: Solution, objective: float, mapping: Mapping) -> tuple[float, Mapping]:
        """Free a few neighbouring ops at a time, and keep what is no worse."""
        problem, proto, failures = self.problem, self.choices.model.proto, 0
        if proto.has_floating_point_objective():
            is_maximised = proto.floating_point_objective.maximize
        else:
            is_maximised = proto.objective.scaling_factor < 0
        sense = -1 if is_maximised else 1
        limit, self.work = self.clock.work + SOLVER.customised_work * 2**self.effort, _IMPROVING_WORK
        with suppress(OutOfTime):
            while self.clock.work < limit and failures < len(problem.ops):
                free = problem.around([self.random.choice(problem.ops)], SOLVER.repair_size + failures // 8)
                loose = sorted({number for op in free for number in problem.edges_at[op]})
                other = self._solved(solution, free, loose, loose, 1 + failures % 2, SOLVER.detour)
                failures += 1
                value = self._objective(other) if other and not other.unrouted else None
                if other and value is not None and sense * value <= sense * objective:
                    solution = other
                    if value != objective and (allocated := self._allocated(other)):
                        objective, mapping, failures = value, allocated, 0
        return objective, mapping

    def _nominal_times(self) -> list[int]:
        """Give the schedule nearest to the usual one that the added constraints allow, if resources are ignored."""
        problem, times, usual = self.problem, self.choices.time, super()._nominal_times()
        model = self.constraints.clone()
        for edge in problem.edges:
            model.add(times[edge.target] - times[edge.source] >= problem.lag(edge, self.ii))
        for op, time in problem.pinned_times.items():
            model.add(times[op] == time)
        strays = [model.new_int_var(0, 2 * self.choices.middle, "") for _ in times]
        for variable, stray, time in zip(times, strays, usual, strict=True):
            model.add_abs_equality(stray, variable - self.origin - time)
            model.add_hint(stray, 0)
        model.minimize(sum(strays))
        found = solve(model.proto, self.clock, self.work, presolve=True)
        return [found.values[time.index] - self.origin for time in times] if found else usual

    def _placing(self, domains: dict[int, Domain], hint: Placement | None, takes_objective: bool) -> PlacementModel:
        model = Model((self.choices.model if takes_objective else self.constraints).proto)
        placing = PlacementModel(model, self.problem, self.ii, domains, hint)
        for op in self.problem.ops:
            for tile, on in self.choices.on[op].items():
                own = placing.on[op].get(tile, FALSE)
                model.clause(~on.index, own)
                model.clause(on.index, ~own)
            times = {at: -time for time, at in placing.at[op].items()}
            model.equal(times | {self.choices.time[op].index: 1}, self.origin)
        return placing

    def _routing(
        self, placing: PlacementModel, paths: dict[int, Path], loose: list[int], required: list[int], detour: int
    ) -> RoutingModel:
        routing = super()._routing(placing, paths, loose, required, detour)
        kept = self._hops(paths)
        sent = {
            literal: -1
            for net in routing.nets
            for ((_, time), link), literal in net.sent.items()
            if not net.is_token and literal != FALSE and (link, time, net.net) not in kept
        }
        # `hops` is the hops of the kept paths plus the new ones that this step sends.
        placing.model.equal(sent | {self.choices.hops.index: 1}, len(kept))
        return routing

    def _hops(self, paths: dict[int, Path]) -> set[tuple[int, int, int]]:
        """Give the link, the time and the op of each hop of a value."""
        edges = self.problem.edges
        values = ((edges[n].source, path) for n, path in paths.items() if not edges[n].is_token)
        return {(leg.link, leg.start, source) for source, path in values for leg in path if leg.link != STAY}

    def _objective(self, solution: Solution) -> float | None:
        """Give the objective of a whole solution, or None if that breaks a constraint.

        It may do so, because a step can count hops that lead to no reader.
        """
        places = enumerate(zip(*solution.placement, strict=True))
        domains = {op: Domain([tile], range(time, time + 1)) for op, (tile, time) in places}
        model = self._placing(domains, None, takes_objective=True).model
        model.equal({self.choices.hops.index: 1}, len(self._hops(solution.paths)))
        found = model.solve(self.clock, SOLVER.step_work)
        return found.objective if found else None

    def _allocated(self, solution: Solution) -> Mapping | None:
        outcome = allocate(solution, self.clock)
        return outcome if isinstance(outcome, Mapping) else None
