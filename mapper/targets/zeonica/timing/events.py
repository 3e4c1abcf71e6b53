"""Who wakes whom on Zeonica, and in which order, and how tokens cross a link's buffers.

A tile or a connection that gets nothing done sleeps until a neighbour wakes it. Those that are due in one cycle leave
a binary heap in no fixed order, and that order decides which of two tiles gets a bank first. So the heap is kept too.
"""

from mapper.sim.loops.records import NONE, Fabric
from mapper.support.jit import Table, compiled, inlined, lesser
from mapper.targets.zeonica.timing.records import Mesh


@compiled
def push(events: Table, time: int, who: int) -> None:
    """Add an event to a heap. Row 0 of a heap holds the number of its events."""
    events[0].who += 1
    at = events[0].who
    while at > 1 and time < events[at >> 1].time:
        events[at].time, events[at].who = events[at >> 1].time, events[at >> 1].who
        at >>= 1
    events[at].time, events[at].who = time, who


@inlined
def is_due(events: Table, cycle: int) -> bool:
    due: bool = events[0].who > 0 and events[1].time <= cycle
    return due


@compiled
def pop(events: Table) -> int:
    """Remove the earliest event from a heap, and say whose it is."""
    size = events[0].who
    first: int = events[1].who
    time, who, at = events[size].time, events[size].who, 1
    events[0].who = size - 1
    while 2 * at < size:
        child = 2 * at
        if child + 1 < size and events[child + 1].time < events[child].time:
            child += 1
        if events[child].time >= time:
            break
        events[at].time, events[at].who = events[child].time, events[child].who
        at = child
    events[at].time, events[at].who = time, who
    return first


@inlined
def wake(events: Table, sleepers: Table, who: int, time: int) -> None:
    """Make a node or a connection due at this time, unless it already is."""
    if sleepers[who].next_tick < time:
        sleepers[who].next_tick = time
        push(events, time, who)


@inlined
def unsent(fabric: Fabric, mesh: Mesh, number: int) -> int:
    """Count the tokens that have not yet left the sender's own slot."""
    link, wire = fabric.links[number], mesh.wires[number]
    count: int = link.tail - link.head - wire.ready - wire.incoming - wire.outgoing
    return count


@inlined
def receive(mesh: Mesh, node: Table, cycle: int) -> bool:
    """Move one token from each incoming buffer to the reader's slot, and say whether any has moved."""
    moved = False
    for index in range(node.inward, node.outward):
        wire = mesh.wires[mesh.ports[index].wire]
        if wire.incoming and wire.ready < wire.ready_room:
            if wire.incoming == wire.incoming_room:
                wake(mesh.ticks, mesh.nodes, wire.source, cycle + 1)
                wake(mesh.transfers, mesh.wires, wire.connection, cycle)
            wire.ready, wire.incoming, moved = wire.ready + 1, wire.incoming - 1, True
    return moved


@inlined
def send(fabric: Fabric, mesh: Mesh, node: Table, cycle: int) -> bool:
    """Move one token from each of the sender's slots to its outgoing buffer, and say whether any has moved.

    Where two tokens were written to one slot, the later one wins.
    """
    moved = False
    for index in range(node.outward, node.ports_end):
        number = mesh.ports[index].wire
        link, wire, count = fabric.links[number], mesh.wires[number], unsent(fabric, mesh, number)
        if count > 1 and not node.is_host:
            last = fabric.tokens[link.first + (link.tail - 1 & link.mask)]
            link.tail -= count - 1
            kept = fabric.tokens[link.first + (link.tail - 1 & link.mask)]
            kept.word, kept.valid = last.word, last.valid
        if count and wire.outgoing < wire.outgoing_room:
            if wire.outgoing == 0:
                wake(mesh.transfers, mesh.wires, wire.connection, cycle)
            wire.outgoing, moved = wire.outgoing + 1, True
    return moved


@inlined
def transfer(mesh: Mesh, number: int, cycle: int) -> None:
    """Tick a connection: move all that fits from the outgoing buffers to the incoming ones, each way in turn."""
    connection, moved = mesh.wires[number], False
    for way in range(2):
        which = connection.first if way == connection.turn else connection.second
        if which == NONE:
            continue
        wire = mesh.wires[which]
        count = lesser(wire.outgoing, wire.incoming_room - wire.incoming)
        if count:
            if wire.incoming == 0:
                wake(mesh.ticks, mesh.nodes, wire.target, cycle + 1)
            if wire.outgoing == wire.outgoing_room:
                wake(mesh.ticks, mesh.nodes, wire.source, cycle + 1)
            wire.incoming, wire.outgoing, moved = wire.incoming + count, wire.outgoing - count, True
    connection.turn ^= 1
    if moved:
        wake(mesh.transfers, mesh.wires, number, cycle + 1)
