"""A mapping, as values of the complete model's variables."""

from collections.abc import Iterator

from ortools.sat.python.cp_model import CpModel

from mapper.cpsat.complete.variables import SlotNode, Variables
from mapper.cpsat.tuning import SOLVER
from mapper.ir.mapping import Hop, Mapping, Tile
from mapper.support.clock import Clock
from mapper.support.sat import Assignment, solve


def hinted(model: CpModel, start: Assignment) -> CpModel:
    """Give a copy of the model with `start` as its hint.

    `start` may come from a version of the model with more rules, or with fewer. Any surplus variables are cut off.
    """
    model, values = model.clone(), start.values[: len(model.proto.variables)]
    if values:
        model.clear_hints()
        model.proto.solution_hint.vars.extend(range(len(values)))
        model.proto.solution_hint.values.extend(values)
    return model


def assignment_of(v: Variables, mapping: Mapping, clock: Clock) -> Assignment:
    """Give the variables' values for a mapping. That fixes the ops, links and ports, and the solver does the rest."""
    problem, model = v.problem, v.model.clone()
    model.clear_objective()
    places = [mapping.places[op.id] for op in problem.graph.ops]
    shift = 0 if problem.pinned_times else v.middle - places[0].time
    if problem.accesses and not problem.pinned_times:  # Every op must then keep its slot.
        shift += places[0].time % v.ii
    for op, place in enumerate(places):
        model.add(v.time[op] == place.time + shift)
        model.add(v.on[op][problem.resources.tiles.index(place.tile)] == 1)
    number = {op.id: index for index, op in enumerate(problem.graph.ops)}
    idle = {*v.links, *(node for bank in v.banks for node in (*bank.writes, *bank.reads))}
    for nodes, id, time in _uses(v, mapping):
        node, op = nodes[(time + shift) % v.ii], number[id]
        model.add(node.value == op)
        model.add(node.age == time - (places[op].time + problem.latency[op] - 1))
        idle.discard(node)
    model.add_bool_and([~node.used for node in v.nodes if node in idle])
    return solve(model.proto, clock, SOLVER.customised_work)


def _uses(v: Variables, mapping: Mapping) -> Iterator[tuple[list[SlotNode], int, int]]:
    """Give each use of a link or a port: its copies for all the slots, the id of the value, and the time."""
    resources = v.problem.resources
    links = {ends: v.links[n * v.ii : (n + 1) * v.ii] for n, ends in enumerate(resources.array.links)}
    for route in (route for route in mapping.routes if route.operand is not None):
        yield from ((links[s.source, s.target], route.source, s.time) for s in route.steps if isinstance(s, Hop))
    banks: dict[tuple[Tile, int], tuple[list[SlotNode], list[SlotNode]]] = {
        (resources.tiles[bank.writes[0].tile], register): (bank.writes, bank.reads)
        for bank in v.banks
        for register in bank.registers
    }
    for lifetime in mapping.lifetimes:
        writes, reads = banks[lifetime.tile, lifetime.register]
        yield writes, lifetime.value, lifetime.written
        yield from ((reads, lifetime.value, time) for time in lifetime.reads)
