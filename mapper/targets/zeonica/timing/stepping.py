"""Zeonica's timing model: a tile goes round its own groups, and an access or a slow op holds the whole tile.

The records that all timing models share, such as a group and its ranges, are explained in `sim/loops/records.py`.
"""

from mapper.ir.types import WORD_BYTES
from mapper.sim.loops.firing import address
from mapper.sim.loops.groups import compute, deliver, take
from mapper.sim.loops.launching import end_cycle, launch
from mapper.sim.loops.records import NONE, Datapath, Fabric, Stall, Stop
from mapper.support.jit import Table, compiled, entry, greater, inlined
from mapper.targets.zeonica.timing.events import is_due, pop, push, receive, send, transfer, unsent, wake
from mapper.targets.zeonica.timing.records import ROUND_TRIP, Mesh
from mapper.targets.zeonica.timing.stall_attribution import attribute_stalls, hand_on


@inlined
def _launch(path: Datapath, fabric: Fabric, mesh: Mesh, clock: Table) -> None:
    """Start a configuration with empty buffers, and with every node due."""
    launch(path, fabric, clock)
    configuration = fabric.configurations[clock.configuration]
    mesh.ticks[0].who = mesh.transfers[0].who = 0
    for index in range(configuration.links, configuration.links_end):
        wire = mesh.wires[index]
        wire.ready = wire.incoming = wire.outgoing = wire.turn = 0
        wire.next_tick, wire.origin, fabric.links[index].tail = NONE, NONE, wire.fed
    for index in range(configuration.cores, configuration.cores_end):
        node = mesh.nodes[index]
        node.lag = node.bank_wait = node.is_access = 0
        node.next_tick = node.wait = node.origin = NONE
        node.last = fabric.cores[index].groups
        push(mesh.ticks, clock.cycle, index)


@inlined
def _full_wire(fabric: Fabric, mesh: Mesh, first: int, end: int, round: int) -> int:
    """Find a wire among these rows whose last token has not been sent yet, or give NONE."""
    for index in range(first, end):
        wire: int = fabric.rows[index].to
        if round >= fabric.rows[index].since and unsent(fabric, mesh, wire):
            return wire
    return NONE


@inlined
def _empty_wire(fabric: Fabric, mesh: Mesh, group: Table, round: int) -> int:
    """Find a wire that the group reads and whose token has not come, or give NONE."""
    for index in range(group.takes, group.rooms):
        wire: int = fabric.rows[index].to
        if round >= fabric.rows[index].since and not mesh.wires[wire].ready:
            return wire
    return NONE


@inlined
def _take(path: Datapath, fabric: Fabric, mesh: Mesh, group: Table, round: int) -> None:
    take(path, fabric, group, round)
    for index in range(group.takes, group.rooms):
        row = fabric.rows[index]
        if round >= row.since:
            mesh.wires[row.to].ready = 0
        elif row.is_greedy and round + 1 == row.since and mesh.wires[row.to].ready:
            mesh.wires[row.to].ready = 0
            fabric.links[row.to].head += 1


@inlined
def _delay(mesh: Mesh, step: Table, round: int) -> int:
    """Give the cycles that a group takes, which are those of its slowest op unless one of its ops is exempt."""
    cycles = 1
    for index in range(step.delays, step.delays_end):
        if round >= mesh.delays[index].since:
            if mesh.delays[index].cycles == 0:
                return 1
            cycles = greater(cycles, mesh.delays[index].cycles)
    return cycles


@inlined
def _reserve_bank(mesh: Mesh, clock: Table, node: Table, step: Table, word: int) -> None:
    """Queue an access at the bank of its word, and hold the tile until the reply comes."""
    banking = mesh.banking[0]
    bank = mesh.banks[word * WORD_BYTES // banking.interleave % len(mesh.banks)]
    node.bank_wait = greater(bank.free - clock.cycle, 0) if bank.launch == clock.launches else 0
    bank.free = clock.cycle + node.bank_wait + banking.busy
    node.held_until = clock.cycle + node.bank_wait + banking.latency
    if banking.is_ideal or step.is_split:
        node.held_until += ROUND_TRIP
    node.is_direct = step.is_split or not banking.is_ideal
    node.is_access, bank.launch = 1, clock.launches


@compiled
def _compute(path: Datapath, clock: Table, group: Table, round: int) -> None:
    """Fire a group's ops. The first op that faults stays in the clock, and no later one fires."""
    if clock.op == NONE:
        clock.op, clock.round = compute(path, clock, group.ops, group.ops_end, round), round


@inlined
def _go_on(core: Table, node: Table) -> None:
    """Move a tile on to its next group."""
    core.late, core.slot = NONE, core.slot + 1
    if core.slot == node.steps:
        core.slot, core.round = 0, core.round + 1


@inlined
def _issue(path: Datapath, fabric: Fabric, mesh: Mesh, clock: Table, core: Table, node: Table) -> bool:
    """Fire the tile's next group if it can, and say whether it has. What is left for later is the core's `late`."""
    number, round, cycle = int(core.groups + core.slot), core.round, clock.cycle
    group, step = fabric.groups[number], mesh.steps[number]
    cause, wire = Stall.TOKEN.value, _empty_wire(fabric, mesh, group, round)
    if wire == NONE:
        cause, wire = Stall.ROOM.value, _full_wire(fabric, mesh, group.rooms, group.sends, round)
    if wire != NONE:
        if node.wait == NONE:
            node.wait_since = cycle
        node.wait, node.wait_wire = cause, wire
        return False
    attribute_stalls(mesh, node, number, cycle - clock.launched - round * node.period - step.time, cycle)
    _take(path, fabric, mesh, group, round)
    _compute(path, clock, group, round)
    core.moved, delay = cycle, _delay(mesh, step, round)
    if delay > 1:
        core.late, node.held_until = number, cycle + delay - 1
        return True
    deliver(path, fabric, group, round, cycle)
    hand_on(fabric, mesh, node, group, False)
    if round >= group.late_since:
        late = fabric.groups[group.late]
        access = path.ops[late.ops]
        word = address(path, access)
        if word != NONE and path.cells[access.a].valid:
            core.late = group.late
            _reserve_bank(mesh, clock, node, step, word)
            return True
        _compute(path, clock, late, round)
        deliver(path, fabric, late, round, cycle)
        hand_on(fabric, mesh, node, late, False)
    _go_on(core, node)
    return True


@inlined
def _run(path: Datapath, fabric: Fabric, mesh: Mesh, clock: Table, core: Table, node: Table) -> bool:
    """Run a tile for one cycle, and say whether it is busy.

    The group after a direct access may fire in the cycle in which that ends, unless it is the tile's first group.
    """
    is_held: bool = core.late != NONE
    if is_held:
        late = fabric.groups[core.late]
        if clock.cycle < node.held_until or _full_wire(fabric, mesh, late.sends, late.writes, core.round) != NONE:
            return True
        if node.is_access:
            _compute(path, clock, late, core.round)
        deliver(path, fabric, late, core.round, clock.cycle)
        hand_on(fabric, mesh, node, late, True)
        _go_on(core, node)
        if core.slot == 0 or not (node.is_access and node.is_direct):
            return True
    return _issue(path, fabric, mesh, clock, core, node) or is_held


@entry
def step(path: Datapath, fabric: Fabric, clocks: Table, mesh: Mesh, until: int) -> int:
    """Run up to the cycle `until`, through any number of launches, and give the reason for stopping.

    It cannot go on after ASKS, which is a fault here.
    """
    clock = clocks[0]
    while clock.cycle < until:
        if clock.launched == NONE:
            _launch(path, fabric, mesh, clock)
            continue
        cycle = clock.cycle
        if mesh.ticks[0].who + mesh.transfers[0].who == 0:
            return Stop.QUIET.value
        while is_due(mesh.ticks, cycle):
            index = pop(mesh.ticks)
            node = mesh.nodes[index]
            is_busy = receive(mesh, node, cycle)
            if node.steps:
                is_busy |= _run(path, fabric, mesh, clock, fabric.cores[index], node)
            if clock.op != NONE:
                clock.core = index
                return Stop.ASKS.value
            if send(fabric, mesh, node, cycle) or is_busy:
                wake(mesh.ticks, mesh.nodes, index, cycle + 1)
        while is_due(mesh.transfers, cycle):
            transfer(mesh, pop(mesh.transfers), cycle)
        stop = end_cycle(path, fabric, clock)
        if stop != NONE:
            return stop
    return Stop.PAUSED.value
