"""The timing model: a tile fires its group as soon as it can, unless it has paused at random."""

import math

from mapper.sim.loops.groups import compute, deliver, hindrance, take
from mapper.sim.loops.launching import end_cycle, launch
from mapper.sim.loops.records import NONE, Datapath, Fabric, Stall, Stop
from mapper.support.jit import Table, below, entry, inlined, uniform

_LAZINESS = (0.0, 0.0, 0.02, 0.1, 0.4)  # a tile's chance to pause after a cycle is one of these
_SLOW_ACCESS = 0.3  # its chance to pause before an access finishes
_PAUSE = 8  # cycles, on average


@inlined
def _launch(path: Datapath, fabric: Fabric, clock: Table) -> None:
    configuration = fabric.configurations[clock.configuration]
    launch(path, fabric, clock)
    for index in range(configuration.cores, configuration.cores_end):
        fabric.cores[index].laziness = _LAZINESS[below(clock, len(_LAZINESS))]


@inlined
def _begin(path: Datapath, fabric: Fabric, clock: Table, core: Table, ii: int) -> int:
    """Take the tokens of the tile's next group, and put its round in the clock. Give the group, or NONE at a stall."""
    number: int = core.late
    if number != NONE:
        core.stalls[Stall.MEMORY.value] += 1
        clock.round, core.late = core.late_round, NONE
        return number
    number = int(core.groups + core.slot)
    group, round = fabric.groups[number], core.round
    cause = hindrance(fabric, group, round, clock.cycle)
    if cause != NONE:
        core.stalls[cause] += 1
        return NONE
    take(path, fabric, group, round)
    if round >= group.late_since:
        core.late, core.late_round = group.late, round
    clock.round, core.moved = round, clock.cycle
    core.slot += 1
    if core.slot == ii:
        core.slot, core.round = 0, round + 1
    return number


@entry
def tick(path: Datapath, fabric: Fabric, clocks: Table, until: int) -> int:
    """Run up to the cycle `until`, through any number of launches, and give a Stop.

    After ASKS, the next call goes on from the clock's `op`.
    """
    clock = clocks[0]
    while clock.cycle < until:
        if clock.launched == NONE:
            _launch(path, fabric, clock)
            continue
        configuration, cycle = fabric.configurations[clock.configuration], clock.cycle
        for index in range(max(clock.core, configuration.cores), configuration.cores_end):
            core = fabric.cores[index]
            if core.asleep_until > cycle:
                core.stalls[Stall.PAUSE.value if core.late == NONE else Stall.MEMORY.value] += 1
                continue
            number = _begin(path, fabric, clock, core, configuration.ii) if clock.op == NONE else clock.group
            if number != NONE:
                group = fabric.groups[number]
                clock.op = compute(path, clock, max(clock.op, group.ops), group.ops_end, clock.round)
                if clock.op != NONE:
                    clock.core, clock.group = index, number
                    return Stop.ASKS.value
                deliver(path, fabric, group, clock.round, cycle)
            if clock.is_random and uniform(clock) < (core.laziness if core.late == NONE else _SLOW_ACCESS):
                core.asleep_until = cycle + int(-_PAUSE * math.log(uniform(clock)))
        clock.core = 0
        stop = end_cycle(path, fabric, clock)
        if stop != NONE:
            return stop
    return Stop.PAUSED.value
