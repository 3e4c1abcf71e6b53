"""The CP-SAT model of tiles and times, without routes.

Each free op has a literal for each tile and for each time that it may take, exactly one of each true, and
"no earlier than t" literals over the times. An op that is not free has the constant TRUE in their place.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from mapper.machine.problem import Edge, Problem
from mapper.machine.resources import FAR
from mapper.machine.solution import Placement
from mapper.support.deadline import checkpoint
from mapper.support.sat import FALSE, TRUE, Assignment, Model


@dataclass(frozen=True)
class Domain:
    """The tiles and the times among which the model may choose for one op."""

    tiles: Sequence[int]
    times: range


def allowed_times(problem: Problem, op: int, wanted: range) -> range:
    """Give the wanted times of an op, as far as the pinned times allow them."""
    if op in problem.pinned_times:
        return range(problem.pinned_times[op], problem.pinned_times[op] + 1)
    return range(max(wanted.start, 0), max(wanted.stop, 1)) if problem.pinned_times else wanted


def domains_near(problem: Problem, placement: Placement, ops: list[int], hops: int, steps: int) -> dict[int, Domain]:
    """Give every op a domain. Those in `ops` may go so many hops and steps from their places; the rest stay put."""
    free, domains = set(ops), {}
    for op, (tile, time) in enumerate(zip(placement.tile, placement.time, strict=True)):
        if op in free:
            near = [host for host in problem.hosts[op] if problem.resources.distance[tile][host] <= hops]
            domains[op] = Domain(near, allowed_times(problem, op, range(time - steps, time + steps + 1)))
        else:
            domains[op] = Domain([tile], range(time, time + 1))
    return domains


class PlacementModel:
    def __init__(
        self, model: Model, problem: Problem, ii: int, domains: dict[int, Domain], hint: Placement | None = None
    ) -> None:
        self.model, self.problem, self.ii, self.domains = model, problem, ii, domains
        self.on = {op: self._one_of(d.tiles, hint.tile[op] if hint else None) for op, d in domains.items()}
        self.at = {op: self._one_of(d.times, hint.time[op] if hint else None) for op, d in domains.items()}
        self._since = {op: self._order_encode(op) for op in domains}
        self.unit_users: dict[tuple[int, int], list[int]] = defaultdict(list)  # The keys are a tile and a slot.
        # These are the ops that hold a tile in a slot. The third key says whether that is their first cycle.
        self.holders: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
        self.free = {op for op, domain in domains.items() if len(domain.tiles) * len(domain.times) > 1}

    def constrain(self, edges: Sequence[Edge], may_shift: bool = False) -> None:
        """Add all the rules. If the schedule `may_shift` in time, it is not known which slot is the last."""
        self.one_op_per_slot(may_shift)
        self.banks_suffice()
        self.conflicting_pairs_keep_apart()
        for edge in edges:
            checkpoint()
            self.arrives_in_time(edge)

    def one_op_per_slot(self, may_shift: bool) -> None:
        """A tile's function unit serves one op in each slot. This fills in `unit_users` and `holders` for routing."""
        period = self.problem.resources.period(self.ii)
        cells = self.unit_users
        # The ops that are not free come first, so that a slot which they take is simply barred to the others.
        for op in sorted(self.domains, key=self.free.__contains__):
            times_in: dict[int, list[int]] = defaultdict(list)
            held_in: dict[tuple[int, bool], list[int]] = defaultdict(list)
            for time, at in self.at[op].items():
                held = range(0) if may_shift else self.problem.held(op, time, self.ii)
                for cycle in range(time, max(time + self.problem.busy[op], held.stop)):
                    times_in[cycle % period].append(at)
                for cycle in held:
                    held_in[cycle % period, False].append(at)
                if held and op not in self.problem.accesses:
                    held_in[time % period, True].append(at)
            for (slot, is_first_cycle), times in held_in.items():
                in_slot = self._implied_by(times)
                for tile, on in self.on[op].items():
                    self.holders[tile, slot, is_first_cycle].append(self._implied_by_both(on, in_slot))
            for slot, times in times_in.items():
                in_slot = self._implied_by(times)
                for tile, on in self.on[op].items():
                    users = cells[tile, slot]
                    if TRUE in users:
                        self.model.clause(~on, ~in_slot)
                    else:
                        users.append(self._implied_by_both(on, in_slot))
        for users in cells.values():
            self.model.at_most(1, users)

    def banks_suffice(self) -> None:
        """No more accesses are under way in a slot than the memory has banks."""
        memory = self.problem.resources.array.memory
        accesses = [self.at[op] for op in self.problem.accesses if op in self.at]
        if not memory or len(accesses) <= memory.banks:
            return
        for slot in range(self.ii):
            times = ([at for time, at in each.items() if (slot - time) % self.ii < memory.latency] for each in accesses)
            users = [self._implied_by(each) for each in times if each]
            if users.count(TRUE) > memory.banks:
                self.model.clause(FALSE)
            self.model.at_most(memory.banks - users.count(TRUE), [each for each in users if each != TRUE])

    def conflicting_pairs_keep_apart(self) -> None:
        """Accesses that are known to need one bank are not under way together."""
        for first, second in (pair for pair in self.problem.conflicting_pairs if set(pair) <= self.at.keys()):
            checkpoint()
            for (time, at), (other, also) in product(self.at[first].items(), self.at[second].items()):
                if self.problem.collide(first, second, time - other, self.ii):
                    self.model.clause(~at, ~also)

    def arrives_in_time(self, edge: Edge) -> None:
        """If the way between an edge's tiles takes some cycles, the times of its ops are that much further apart."""
        lag = self.problem.lag(edge, self.ii)
        self._apart(edge.source, edge.target, lag, TRUE)
        sources, targets = self.on[edge.source], self.on[edge.target]
        transit = self.problem.transits_between(edge, list(sources), list(targets))
        # These are the most and the fewest cycles that the domains leave for transit.
        widest = self.domains[edge.target].times[-1] - self.domains[edge.source].times[0] - lag
        narrowest = self.domains[edge.target].times[0] - self.domains[edge.source].times[-1] - lag
        for cycles in sorted(set(transit.values())):
            if cycles <= max(narrowest, 0):
                continue
            hopeless = cycles > min(widest, FAR // 2)
            that_far = FALSE if hopeless else self.model.literal()
            for a, on in sources.items():
                self.model.clause(~on, that_far, *(targets[b] for b in targets if transit[a, b] < cycles))
            for b, on in targets.items():
                self.model.clause(~on, that_far, *(sources[a] for a in sources if transit[a, b] < cycles))
            if hopeless:
                break
            self._apart(edge.source, edge.target, lag + cycles, that_far)

    def stays_near(self, edge: Edge, hops: int) -> None:
        """A value goes no further than so many hops. This is no rule of the machine, but it leaves links for others."""
        checkpoint()
        if edge.is_token:
            return
        distance, targets = self.problem.resources.distance, self.on[edge.target]
        for a, on in self.on[edge.source].items():
            reach = max(hops, min(distance[a][b] for b in targets))
            self.model.clause(~on, *(near for b, near in targets.items() if distance[a][b] <= reach))

    def read(self, answer: Assignment) -> Placement:
        def chosen(literals: dict[int, int]) -> int:
            return next(value for value, literal in literals.items() if answer[literal])

        return Placement([chosen(on) for on in self.on.values()], [chosen(at) for at in self.at.values()])

    def _apart(self, first: int, second: int, cycles: int, condition: int) -> None:
        """If the condition holds, the second op runs at least so many cycles after the first."""
        for time in self.domains[first].times:
            self.model.clause(~condition, ~self._no_earlier(first, time), self._no_earlier(second, time + cycles))

    def _no_earlier(self, op: int, time: int) -> int:
        return self._since[op].get(time, TRUE if time <= self.domains[op].times[0] else FALSE)

    def _one_of(self, values: Sequence[int], hint: int | None) -> dict[int, int]:
        if len(values) == 1:
            return {values[0]: TRUE}
        literals = {value: self.model.literal(value == hint) for value in values}
        self.model.exactly_one(literals.values())
        return literals

    def _order_encode(self, op: int) -> dict[int, int]:
        """Give a literal for each time but the first, which says that the op runs no earlier than that."""
        times = self.domains[op].times
        if len(times) < 2:
            return {}
        since = {time: self.model.literal() for time in times[1:]}
        for time in times:
            now, later = since.get(time, TRUE), since.get(time + 1, FALSE)
            self.model.clause(~later, now)
            self.model.clause(~self.at[op][time], now)
            self.model.clause(~self.at[op][time], ~later)
            self.model.clause(~now, later, self.at[op][time])
        return since

    def _implied_by(self, literals: list[int]) -> int:
        """Give a literal that is true if any of these is."""
        if len(literals) == 1:
            return literals[0]
        implied = self.model.literal()
        for literal in literals:
            self.model.clause(~literal, implied)
        return implied

    def _implied_by_both(self, first: int, second: int) -> int:
        """Give a literal that is true if both of these are."""
        if TRUE in (first, second):
            return first if second == TRUE else second
        implied = self.model.literal()
        self.model.clause(~first, ~second, implied)
        return implied
