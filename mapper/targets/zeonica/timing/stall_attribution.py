"""Counting stalls on Zeonica, and tracing each back to the group in which it began.

A stall is a cycle by which a tile falls further behind its schedule than it has been; one that is ahead waits for
nothing. An origin is a group and a cause, as one number. A tile keeps that of its last stall and hands it on with its
tokens, so a tile that waits on a link inherits the origin from the other end.
"""

from mapper.sim.loops.records import NONE, Fabric, Stall
from mapper.support.jit import Table, compiled, inlined, lesser
from mapper.targets.zeonica.timing.records import Mesh

_CAUSES = len(Stall)


@inlined
def _held_by(node: Table) -> int:
    return Stall.MEMORY.value if node.is_access else Stall.LATENCY.value


@compiled
def _count(steps: Table, node: Table, number: int, cause: int, cycles: int, origin: int) -> None:
    """Count stalls as met by the group `number`, and as caused by their origin. With no origin, they begin here."""
    if cycles > 0:
        node.origin = number * _CAUSES + cause if origin == NONE else origin
        steps[number].stalls[cause] += cycles
        steps[node.origin // _CAUSES].caused[node.origin % _CAUSES] += cycles


@inlined
def attribute_stalls(mesh: Mesh, node: Table, number: int, lag: int, cycle: int) -> None:
    """Attribute the cycles that a tile has lost by the time that it fires the group `number`.

    The group's own wait accounts for them first. Then come the bank and the latency of the group before it.
    """
    lost = lag - node.lag
    if lost > 0:
        waited = 0 if node.wait == NONE else lesser(lost, cycle - node.wait_since)
        queued = lesser(lost - waited, node.bank_wait)
        _count(mesh.steps, node, node.last, _held_by(node), lost - waited - queued, NONE)
        _count(mesh.steps, node, node.last, Stall.BANK.value, queued, NONE)
        if waited:
            wire = mesh.wires[node.wait_wire]
            origin = wire.origin if node.wait == Stall.TOKEN else mesh.nodes[wire.target].origin
            _count(mesh.steps, node, number, node.wait, waited, origin)
        node.lag = lag
    node.wait, node.last, node.bank_wait, node.is_access = NONE, number, 0, 0


@inlined
def hand_on(fabric: Fabric, mesh: Mesh, node: Table, group: Table, is_late: bool) -> None:
    """Mark the links that a group sends on with the origin of the tile's last stall.

    With `is_late`, an access or a slow op has kept these tokens back, and so is the origin itself.
    """
    origin = node.origin
    if is_late:
        origin = node.last * _CAUSES + (Stall.BANK.value if node.bank_wait else _held_by(node))
    for index in range(group.sends, group.writes):
        mesh.wires[fabric.rows[index].to].origin = origin
