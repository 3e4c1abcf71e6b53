"""The unrolled model: an exact model for a few ops on an array with few registers, in which values travel far.

The complete model gives each slot of a node a value and an age, as integers. This one has a literal for each value on
each link and in each register at each *cycle*, counted from the start of the round of II cycles in which its op runs.
That is larger, but plain propagation then shows where a value can be and when, such as that one which must keep moving
on a mesh returns only after an even number of cycles.

It covers what a bare graph needs: see `size.can_unroll`. Every rule holds for every program, so its "infeasible" is a
proof.
"""

from collections import defaultdict
from collections.abc import Collection
from itertools import product
from typing import NamedTuple

from mapper.cpsat.cores import conflict, link_name, part_of, registers_name
from mapper.cpsat.size import age_ranges
from mapper.ir.answer import Answer, Mapped, Unknown
from mapper.ir.mapping import Mapping
from mapper.machine.problem import Edge, Problem
from mapper.machine.resources import Node, Resource
from mapper.machine.solution import STAY, Leg, Path, Placement, Solution
from mapper.machine.timing import components
from mapper.regalloc.allocate import allocate
from mapper.support.clock import Clock
from mapper.support.deadline import checkpoint
from mapper.support.sat import FALSE, TRUE, Assignment, Model

_CORE_WORK = 0.1  # Only this much work goes into a core's ops, and as much into its resources.

Register = tuple[int, int]  # It has a bank group and the register's number on its tile.


class Source(NamedTuple):
    """A node that has a value if the literal is true. A read port has it from a register."""

    literal: int
    node: Node
    register: Register | None


def find_unrolled(problem: Problem, ii: int, patience: int, clock: Clock, work: float, seed: int) -> Mapped | Unknown:
    """Look for a mapping in which no value waits for more than `patience` cycles longer than it must."""
    ages = [ages[: patience + 1] for ages in age_ranges(problem, ii)]
    unrolled = UnrolledModel(problem, ii, ages)
    return _mapped(unrolled, unrolled.model.solve(clock, work, seed), clock)


def decide_unrolled(problem: Problem, ii: int, clock: Clock, work: float, seed: int) -> Answer:
    """Find a mapping at this II or prove that there is none, within the given work."""
    unrolled = UnrolledModel(problem, ii, age_ranges(problem, ii))
    found = unrolled.model.solve(clock, work, seed)
    if not found.refuted:
        return _mapped(unrolled, found, clock)

    def is_refuted(ids: list[int], unlimited: Collection[str]) -> bool:
        part = part_of(problem, set(ids))
        ages = age_ranges(part, ii, len(ids) * ii if unlimited else None)
        return UnrolledModel(part, ii, ages, unlimited).model.solve(clock, _CORE_WORK / 2).refuted

    return conflict(problem, is_refuted, "CP-SAT, on the unrolled model", clock, _CORE_WORK)


def _mapped(unrolled: "UnrolledModel", found: Assignment, clock: Clock) -> Mapped | Unknown:
    outcome = allocate(unrolled.read(found), clock) if found else None
    if isinstance(outcome, Mapping):
        return Mapped(outcome, "cpsat", "CP-SAT chose places, times and routes together")
    return Unknown()


class UnrolledModel:
    """An op's time is its round times II, plus its slot. An edge's reader runs some rounds after its source."""

    def __init__(self, problem: Problem, ii: int, ages: list[range], unlimited: Collection[str] = ()) -> None:
        """`ages` has those at which each edge's value may be read. An `unlimited` resource delivers any value."""
        self.problem, self.ii, self.unlimited = problem, ii, unlimited
        self.model = model = Model()
        # These literals would each take a slot. The keys are a link, a unit, a port or a register, and the slot.
        self.users: dict[tuple[object, int], list[int]] = defaultdict(list)
        self.at = [{cell: model.literal() for cell in product(hosts, range(ii))} for hosts in problem.hosts]
        self.in_slot = [[model.literal() for _ in range(ii)] for _ in problem.ops]
        self.rounds_apart = [self._rounds_apart(edge, own) for edge, own in zip(problem.edges, ages, strict=True)]
        self.first_round = len(problem.ops) * (max((max(own, default=0) for own in self.rounds_apart), default=0) + 1)
        self.first_round += sum(edge.distance for edge in problem.edges)
        self.round = [model.integer(2 * self.first_round) for _ in problem.ops]
        last_cycles: dict[int, int] = defaultdict(int)
        for edge, own in zip(problem.edges, ages, strict=True):
            last_cycles[edge.source] = max(
                last_cycles[edge.source], problem.departure(edge, ii - 1) + max(own, default=0)
            )
        self.values = {op: _Value(self, op, last) for op, last in last_cycles.items()}
        self.each_op_runs_once()
        self.times_are_anchored()
        for number, own in enumerate(ages):
            self.operand_is_delivered(number, own)
        self.one_user_per_slot()
        if not unlimited:
            self.live_values_fit()

    def each_op_runs_once(self) -> None:
        """An op has one tile and one slot, and takes the tile's unit for as long as it is busy."""
        for op, cells in enumerate(self.at):
            self.model.exactly_one(cells.values())
            self.model.exactly_one(self.in_slot[op])
            for slot, in_slot in enumerate(self.in_slot[op]):
                self.model.exactly_one([~in_slot, *(cells[tile, slot] for tile in self.problem.hosts[op])])
            for ((tile, slot), at), cycle in product(cells.items(), range(self.problem.busy[op])):
                self.users[Node(Resource.UNIT, tile), (slot + cycle) % self.ii].append(at)

    def times_are_anchored(self) -> None:
        """The whole schedule can be shifted by any time, and each of its unconnected parts by whole rounds."""
        self.model.clause(self.in_slot[0][0])
        for op in sorted(set(components(self.problem, both_ways=True))):
            self.model.equal({self.round[op]: 1}, self.first_round)

    def operand_is_delivered(self, number: int, ages: range) -> None:
        """Where and when an edge's reader runs, a node that feeds its operand has the value."""
        edge, apart, model = self.problem.edges[number], self.rounds_apart[number], self.model
        model.exactly_one(apart.values())
        rounds = {self.round[edge.target]: -1, self.round[edge.source]: 1} if edge.source != edge.target else {}
        model.equal(rounds | {literal: count for count, literal in apart.items()}, edge.distance)
        value = self.values[edge.source]
        for (count, that_far), slot in product(apart.items(), range(self.ii)):
            cycle, reads = count * self.ii + slot, self.in_slot[edge.target][slot]
            starts = enumerate(self.in_slot[edge.source])
            model.clause(
                ~that_far, ~reads, *(at for own, at in starts if cycle - self.problem.departure(edge, own) in ages)
            )
            model.clause(~that_far, ~reads, value.is_awaited.get(cycle - 1, FALSE))
            for tile in self.problem.hosts[edge.target]:
                sources = value.sources(_operand(edge, tile), tile, cycle)
                model.clause(~that_far, ~self.at[edge.target][tile, slot], *(source.literal for source in sources))

    def one_user_per_slot(self) -> None:
        """In each slot a unit, a link, a register and each port of a bank serve one value of one iteration."""
        for literals in self.users.values():
            self.model.at_most(1, literals)

    def live_values_fit(self) -> None:
        """This follows from the rules above, and spares the solver a proof by pigeonholes."""
        live: dict[int, list[int]] = defaultdict(list)
        for value in self.values.values():
            for cycle, literal in value.is_live.items():
                live[cycle % self.ii].append(literal)
        for literals in live.values():
            self.model.at_most(self.problem.resources.flight_time(1), literals)

    def claim(self, resource: object, cycle: int) -> int:
        """Give a literal for a use of something that has one user in each slot."""
        literal = self.model.literal()
        self.users[resource, cycle % self.ii].append(literal)
        return literal

    def read(self, found: Assignment) -> Solution:
        problem, ii = self.problem, self.ii
        cells = [next(cell for cell, at in own.items() if found[at]) for own in self.at]
        starts = [found.values[variable] * ii for variable in self.round]
        placement = Placement([tile for tile, _ in cells], [starts[op] + cells[op][1] for op in problem.ops])
        paths = {}
        for number, edge in enumerate(problem.edges):
            tile, start = placement.tile[edge.target], starts[edge.source]
            cycle = placement.time[edge.target] + edge.distance * ii - start
            legs = self.values[edge.source].path(_operand(edge, tile), tile, cycle, found)
            paths[number] = tuple(leg._replace(start=leg.start + start, end=leg.end + start) for leg in legs)
        return Solution(problem, ii, placement, paths)

    def _rounds_apart(self, edge: Edge, ages: range) -> dict[int, int]:
        """Give a literal for each round, counted from its source's, in which an edge's value may be read."""
        if not ages:
            return {}
        first, last = self.problem.departure(edge, 0) + ages[0], self.problem.departure(edge, self.ii - 1) + ages[-1]
        return {count: self.model.literal() for count in range(first // self.ii, last // self.ii + 1)}


class _Value:
    """The literals and the rules of one op's result, up to the last cycle in which it may be read."""

    def __init__(self, whole: UnrolledModel, op: int, last: int) -> None:
        self.whole, self.model, self.resources, self.op = whole, whole.model, whole.problem.resources, op
        self.delay = whole.problem.latency[op] - 1  # The result is made so many cycles after the op's slot.
        self.cycles = range(self.delay, last)  # In these the value may be sent or held.
        self.sent: dict[tuple[int, int], int] = {}  # The keys are a link and a cycle.
        self.written: dict[tuple[Register, int], int] = {}
        self.held: dict[tuple[Register, int], int] = {}  # The register has the value at the end of the cycle.
        self.fetched: dict[tuple[Register, int], int] = {}
        self._declare()
        # Some reader has yet to run after the cycle; and the value has been made by then, too.
        self.is_awaited = {cycle: self.model.literal() for cycle in self.cycles}
        self.is_live = {cycle: self.model.literal() for cycle in self.cycles}
        self.sends_what_is_there()
        self.writes_what_is_there()
        self.reads_what_was_written()
        self.lives_until_it_is_read()

    def _declare(self) -> None:
        claim = self.whole.claim
        for cycle in self.cycles:
            checkpoint()
            for wire in self.resources.wires:
                self.sent[wire.link, cycle] = claim(Node(Resource.LINK, wire.link), cycle)
            for group, (_, _, banks) in enumerate(self.resources.groups):
                for bank in banks:
                    for register in product([group], bank):
                        self.written[register, cycle] = claim((Resource.WRITE, group, bank), cycle)
                        self.held[register, cycle] = claim((Resource.REGISTER, group, register), cycle)
                        self.fetched[register, cycle + 1] = claim((Resource.READ, group, bank), cycle + 1)

    def sends_what_is_there(self) -> None:
        """What is sent on a link comes from a node that feeds the link."""
        for (link, cycle), sent in self.sent.items():
            sources = self.sources(Node(Resource.LINK, link), self.resources.wires[link].source, cycle)
            self.model.clause(~sent, *(source.literal for source in sources))

    def writes_what_is_there(self) -> None:
        """What is written comes from a node that feeds the bank. A copy of a register takes the function unit."""
        copied: dict[tuple[int, int], int] = {}
        for ((group, _), cycle), written in self.written.items():
            tile = self.resources.groups[group].tile
            sources = self.sources(Node(Resource.WRITE, group), tile, cycle)
            fresh = [literal for literal, node, _ in sources if node.kind is not Resource.READ]
            if (tile, cycle) not in copied:
                copied[tile, cycle] = self.whole.claim(Node(Resource.UNIT, tile), cycle)
            self.model.clause(~written, *(source.literal for source in sources))
            self.model.clause(~written, *fresh, copied[tile, cycle])

    def reads_what_was_written(self) -> None:
        """A register holds the value from its write to its read. After II cycles it would meet its next iteration."""
        for (register, cycle), held in self.held.items():
            self.model.clause(~held, self.written[register, cycle], self.held.get((register, cycle - 1), FALSE))
            self.model.clause(~self.written[register, cycle], held)
            self.model.clause(~self.fetched[register, cycle + 1], held)

    def lives_until_it_is_read(self) -> None:
        """The value is live in each cycle from that in which it is made, until its last reader runs."""
        for cycle, is_awaited in self.is_awaited.items():
            self.model.clause(~is_awaited, self.is_awaited.get(cycle - 1, TRUE))
            made_later = self.whole.in_slot[self.op][cycle - self.delay + 1 :]
            self.model.clause(~is_awaited, self.is_live[cycle], *made_later)

    def sources(self, sink: Node, tile: int, cycle: int) -> list[Source]:
        """Give all that could feed a node of this tile with the value in this cycle."""
        resources, unlimited, found = self.resources, self.whole.unlimited, list[Source]()
        for node, arc in resources.arcs_into(sink).items():
            if node.kind is Resource.UNIT:
                found.append(Source(self.whole.at[self.op].get((tile, cycle - self.delay), FALSE), node, None))
            elif node.kind is Resource.LINK:
                is_unlimited = bool(unlimited) and link_name(resources, node.number) in unlimited
                literal = TRUE if is_unlimited else self.sent.get((node.number, cycle - arc.latency), FALSE)
                found.append(Source(literal, node, None))
            elif unlimited and registers_name(resources, tile) in unlimited:
                found.append(Source(TRUE, node, None))
            else:
                registers = ((node.number, number) for bank in resources.groups[node.number].banks for number in bank)
                found += [Source(self.fetched.get((each, cycle), FALSE), node, each) for each in registers]
        return found

    def path(self, sink: Node, tile: int, cycle: int, found: Assignment) -> Path:
        """Walk back from a node that takes the value in this cycle to the op, along true literals."""
        legs: list[Leg] = []
        while True:
            # A register comes last, since a copy needs the unit, which the model claims only if nothing else serves.
            sources = [source for source in self.sources(sink, tile, cycle) if found[source.literal]]
            _, node, register = min(sources, key=lambda source: source.node.kind is Resource.READ)
            if node.kind is Resource.UNIT:
                return tuple(reversed(legs))
            if register is None:
                wire = self.resources.wires[node.number]
                legs.append(Leg(wire.source, wire.link, cycle - wire.latency, cycle))
                sink, tile = node, wire.source
            else:
                start = next(when for when in range(cycle - 1, -1, -1) if found[self.written[register, when]])
                legs.append(Leg(tile, STAY, start, cycle, node.number))
                sink = Node(Resource.WRITE, node.number)
            cycle = legs[-1].start


def _operand(edge: Edge, tile: int) -> Node:
    return Node(Resource.OPERAND, tile, edge.operand or 0)
