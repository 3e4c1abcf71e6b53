"""From a problem to the flat arrays of the placer and the router."""

from collections import Counter

import numpy as np

from mapper.heuristic import state
from mapper.heuristic.state import NEVER, NONE, Layout, Routing
from mapper.ir.types import WORD_BYTES
from mapper.machine.problem import Kind, Problem
from mapper.machine.resources import Resource, ResourceGraph, Wire
from mapper.machine.timing import components, nominal_times
from mapper.support.jit import Table
from mapper.support.tuning import TUNING

_UNBOUNDED = 1 << 20


def wire_order(resources: ResourceGraph) -> list[Wire]:
    """The heuristic numbers links by the tile that they leave."""
    return [wire for exits in resources.exits for wire in exits]


def layout_of(problem: Problem, ii: int, seed: int) -> Layout:
    """With each op on a random host, at its nominal time."""
    resources, random = problem.resources, np.random.default_rng(seed)
    rows = {hosts: row for row, hosts in enumerate(dict.fromkeys(_senders_hosts(problem)))}
    run = _run(problem, ii, int(random.integers(2**63)))
    ops, incident = _ops(problem, ii, rows, random)
    memory, peers = _memory(problem, ii, run, ops)
    wires = np.zeros(len(resources.wires), state.WIRE)
    for field in Wire._fields:
        wires[field] = [getattr(wire, field) for wire in wire_order(resources)]
    wires["load"] = _closed_slots(problem, ii, wires)
    tiles, borders = _tiles(resources, wires)
    fullness = np.arange(1, sum(problem.busy) + len(problem.accesses) + ii + 2) / resources.period(ii)
    return Layout(
        run,
        ops,
        _edges(problem, ii),
        incident,
        tiles,
        wires,
        _slots(resources, ii),
        memory,
        peers,
        borders,
        resources.distances,
        _nearest(resources, list(rows), random),
        np.array([len(hosts) for hosts in rows], np.int32),
        _tile_costs(problem, ii, list(rows)),
        _next_wires(resources, wires),
        np.zeros((len(ops), len(wires)), np.int16),
        (1 + TUNING.crowding * np.minimum(fullness, 2) ** 3).astype(np.float32),
        (TUNING.filling * np.minimum(fullness, 2) ** 4).astype(np.float32),
    )


def routing_of(layout: Layout, diameter: int) -> Routing:
    """Sized for the placement as it is, with room for it to change."""
    ops, edges, ii = layout.ops, layout.edges, int(layout.run["ii"][0])
    values = edges[edges["kind"] != state.TOKEN]
    spans = ops["time"][values["target"]] + values["delay"] - ops["time"][values["source"]]
    steps = int(spans.max(initial=0)) + 2 * ii + 2 * diameter + 8
    legs = min(steps, 2 * (diameter + steps // ii + TUNING.detour) + 4)
    layout.run["most_legs"] = legs
    degree = 2 * int((ops["last"] - ops["first"]).max()) + 1
    tiles = np.zeros((3, len(layout.tiles)), np.int32)
    return Routing(
        np.zeros((len(edges), legs), state.LEG),
        np.zeros((steps, len(layout.tiles)), state.NODE),
        tiles[0],
        tiles[1],
        tiles[2],
        np.zeros(degree, np.int32),
        np.zeros((degree, legs), state.LEG),
        np.zeros(degree, np.int32),
    )


def _run(problem: Problem, ii: int, seed: int) -> Table:
    resources, run = problem.resources, np.zeros(1, state.RUN)
    settings = {
        "random": seed,
        "ii": ii,
        "period": resources.period(ii),
        "bias": 4 * _UNBOUNDED // resources.period(ii) * resources.period(ii),
        "reciprocal": (1 << state.SHIFT) // resources.period(ii) + 1,
        "stay": resources.longest_stay(ii),
        "values": sum(edge.kind is not Kind.TOKEN for edge in problem.edges),
        "earliest": 0 if problem.pinned_times else -_UNBOUNDED,
        "reach": max(TUNING.reach, ii // len(problem.tiles) + 2),
        "units": resources.first(Resource.UNIT),
        "writes": resources.first(Resource.WRITE),
        "reads": resources.first(Resource.READ),
        "registers": resources.first(Resource.REGISTER),
    }
    tuned = ("detour", "hub", "conflict", "toll_step", "wait", "copy_cost", "history_step", "wrap")
    for name, value in (settings | {name: getattr(TUNING, name) for name in tuned}).items():
        run[name] = value
    return run


def _senders_hosts(problem: Problem) -> list[tuple[int, ...]]:
    """An op with readers keeps off the tiles that no link leaves, if it can."""
    senders, exits = {edge.source for edge in problem.edges}, problem.resources.exits
    open_ended = {hosts: tuple(tile for tile in hosts if exits[tile]) or hosts for hosts in set(problem.hosts)}
    return [open_ended[hosts] if op in senders else hosts for op, hosts in enumerate(problem.hosts)]


def _ops(
    problem: Problem, ii: int, rows: dict[tuple[int, ...], int], random: np.random.Generator
) -> tuple[Table, Table]:
    ops, hosts = np.zeros(len(problem.ops), state.OP), _senders_hosts(problem)
    ops["tile"] = [each[int(chance * len(each))] for each, chance in zip(hosts, random.random(len(ops)), strict=True)]
    ops["time"] = _first_times(problem, ii)
    ops["is_fixed"] = [op in problem.pinned_times for op in problem.ops]
    ops["latency"], ops["busy"], ops["hosts"] = problem.latency, problem.busy, [rows[each] for each in hosts]
    ops["least_busy"], ops["hold"] = problem.busy, problem.hold
    ops["last"] = np.cumsum([len(edges) for edges in problem.edges_at])
    ops["first"][1:] = ops["last"][:-1]
    fan_out = Counter(edge.source for edge in problem.edges if edge.kind is not Kind.TOKEN)
    ops["net_end"] = np.cumsum([fan_out[op] for op in problem.ops])
    ops["net"][1:] = ops["net_end"][:-1]
    ops["bend"] = random.integers(2, size=len(ops))
    return ops, np.array([number for edges in problem.edges_at for number in edges], np.int32)


def _first_times(problem: Problem, ii: int) -> list[int]:
    if len(problem.tiles) == 1 and not problem.pinned_times:  # one op after another is hard to come upon by chance
        return [0, *np.cumsum(np.maximum(problem.latency, problem.hold)[:-1]).tolist()]
    times = nominal_times(problem, ii, 0 if problem.pinned_times else TUNING.travel)
    if problem.length:
        stretch = problem.length / (max(times[op] for op in problem.pinned_times) + 1)
        times = [int(time * stretch) for time in times]
    shift = max((time - times[op] for op, time in problem.pinned_times.items()), default=0)
    return [problem.pinned_times.get(op, max(time + shift, 0)) for op, time in enumerate(times)]


def _edges(problem: Problem, ii: int) -> Table:
    """The edges of a net with many share their routes, so each counts for less."""
    edges, component = np.zeros(len(problem.edges), state.EDGE), components(problem)
    fan_out = Counter(edge.source for edge in problem.edges if edge.kind is not Kind.TOKEN)
    for field in ("source", "target", "kind", "stops", "is_stored"):
        edges[field] = [getattr(edge, field) for edge in problem.edges]
    edges["lag"] = [problem.lag(edge, ii) for edge in problem.edges]
    edges["delay"] = [edge.distance * ii for edge in problem.edges]
    edges["on_cycle"] = [component[edge.source] == component[edge.target] for edge in problem.edges]
    edges["on_cycle"] |= bool(problem.pinned_times)  # no edge can then be sure of more time
    edges["share"] = [max(fan_out[edge.source], 1) ** -0.5 for edge in problem.edges]
    edges["haste"], edges["legs"] = TUNING.haste * edges["share"], NONE
    return edges


def _memory(problem: Problem, ii: int, run: Table, ops: Table) -> tuple[Table, Table]:
    """Its slots, and each access's peers. With few banks, accesses whose banks are not known pay for the chance."""
    memory = problem.resources.array.memory
    slots, peers = np.zeros(ii if problem.accesses else 0, state.SLOT), [list[int]() for _ in problem.ops]
    if memory:
        slots["capacity"], run["span"], run["interleave"] = memory.banks, memory.span, memory.interleave
        run["chance"] = TUNING.collision / memory.banks / memory.latency * (memory.banks <= TUNING.few_banks)
        run["company"] = run["chance"] * (1 + TUNING.company)
        for op in problem.accesses:
            reservation, own = problem.reservations[op], ops[op]
            own["is_access"], own["has_step"] = True, reservation.step is not None
            own["offset"], own["step"] = reservation.offset * WORD_BYTES, (reservation.step or 0) * WORD_BYTES
        for first, second in problem.peers if run["chance"] else problem.rivals:
            peers[first].append(second)
            peers[second].append(first)
    ops["peer_end"] = np.cumsum([len(each) for each in peers])
    ops["peer"][1:] = ops["peer_end"][:-1]
    return slots, np.array([peer for each in peers for peer in each], np.int32)


def _closed_slots(problem: Problem, ii: int, wires: Table) -> Table:
    """Of each link, if the ops that hold their tiles spread evenly over their hosts."""
    held = np.zeros(len(problem.tiles))
    for op in problem.reservations:
        held[list(problem.hosts[op])] += (problem.hold[op] - 1) / len(problem.hosts[op])
    free = np.maximum(1 - held / ii, 0)
    return np.rint(ii * (1 - free[wires["source"]] * free[wires["target"]]))


def _tiles(resources: ResourceGraph, wires: Table) -> tuple[Table, Table]:
    tiles = np.zeros(len(resources.tiles), state.TILE)
    tiles["exit_end"] = np.cumsum([len(exits) for exits in resources.exits])
    tiles["exit"][1:] = tiles["exit_end"][:-1]
    tiles["can_signal"] = [resources.can_signal(tile) for tile in range(len(tiles))]
    ends = np.concatenate([wires["source"], wires["target"]])
    tiles["border_end"] = np.cumsum(np.bincount(ends, minlength=len(tiles)))
    tiles["border"][1:] = tiles["border_end"][:-1]
    return tiles, np.tile(np.arange(len(wires), dtype=np.int32), 2)[np.argsort(ends, kind="stable")]


def _slots(resources: ResourceGraph, ii: int) -> Table:
    """In spatial-only mode a bank serves one register, so its ports stand for its registers too."""
    period = resources.period(ii)
    costs = {Resource.LINK: 1.0, Resource.UNIT: 0.0, Resource.REGISTER: TUNING.register_cost}
    bases = [costs.get(kind, TUNING.port_cost) for kind in Resource for _ in resources.capacities(kind)]
    slots = np.zeros(len(bases) * period, state.SLOT)
    slots["base"], slots["capacity"] = np.repeat(bases, period), np.repeat(list(resources.all_capacities()), period)
    slots["user"][resources.first(Resource.UNIT) * period :] = NONE
    if resources.is_spatial:
        slots["capacity"][resources.first(Resource.REGISTER) :] = _UNBOUNDED
    return slots


def _nearest(resources: ResourceGraph, rows: list[tuple[int, ...]], random: np.random.Generator) -> Table:
    nearest = np.zeros((len(rows), len(resources.tiles), len(resources.tiles)), np.int16)
    apart = np.minimum(resources.distances, resources.distances.T) + random.random(resources.distances.shape)
    for row, hosts in enumerate(rows):
        nearest[row, :, : len(hosts)] = np.array(hosts)[np.argsort(apart[:, hosts], axis=1)]
    return nearest


def _tile_costs(problem: Problem, ii: int, rows: list[tuple[int, ...]]) -> Table:
    """An op pays for a tile that other ops need and cannot do without, as far as they fill it."""
    costs, demand = np.full((len(rows), len(problem.tiles)), NEVER, np.float32), Counter(problem.hosts)
    for row, hosts in enumerate(rows):
        costs[row, list(hosts)] = 0
        for others, count in demand.items():
            if len(others) < len(hosts):
                fullness = count / (len(others) * problem.resources.period(ii))
                costs[row, list(others)] += TUNING.trespass * fullness**2
    return costs


def _next_wires(resources: ResourceGraph, wires: Table) -> Table:
    """Of the wires that begin a shortest way, one bend takes the first and the other the last."""
    distances = resources.distances
    following = np.zeros((2, *distances.shape), np.int16)
    for bend, numbers in enumerate((range(len(wires)), reversed(range(len(wires))))):
        for number in numbers:
            _, source, target, latency, *_ = wires[number]
            following[bend, distances[target] + latency == distances[source], source] = number
    return following
