"""The timing model: a tile fires its group as soon as it can, unless it has paused at random."""

import math

from mapper.sim.loops.arithmetic import extended
from mapper.sim.loops.groups import compute, deliver, hindrance, reset, take
from mapper.sim.loops.records import NONE, Datapath, Fabric, Stall, Stop
from mapper.support.jit import Table, below, entry, inlined, uniform

_LAZINESS = (0.0, 0.0, 0.02, 0.1, 0.4)  # a tile's chance to pause after a cycle is one of these
_SLOW_ACCESS = 0.3  # its chance to pause before an access finishes
_PAUSE = 8  # cycles, on average
_WATCH, _IDLE = 128, 100  # how often to look for tiles that have not fired, and for how many cycles
_EARLY = 1024  # cycles. Most deadlocks come so soon, and are looked for before they hold up further tiles


@inlined
def _launch(path: Datapath, fabric: Fabric, clock: Table) -> None:
    configuration = fabric.configurations[clock.configuration]
    clock.cycle += configuration.load_cycles if clock.launches else 0
    clock.launches += 1
    clock.launched, clock.returner = clock.cycle, NONE
    reset(path, fabric, configuration, clock.cycle)
    for index in range(configuration.cores, configuration.cores_end):
        fabric.cores[index].laziness = _LAZINESS[below(clock, len(_LAZINESS))]


@inlined
def _begin(path: Datapath, fabric: Fabric, clock: Table, core: Table, ii: int) -> int:
    """The group that the tile fires in this cycle, or NONE. It has its tokens, and the clock has its round."""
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


@inlined
def _is_idle(fabric: Fabric, configuration: Table, cycle: int) -> bool:
    """Whether some tile has long been still, and so has each that could return."""
    found = False
    for index in range(configuration.cores, configuration.cores_end):
        core = fabric.cores[index]
        if cycle - core.moved >= _IDLE:
            found = True
        elif core.returns:
            return False
    return found


@entry
def tick(path: Datapath, fabric: Fabric, clocks: Table, until: int) -> int:
    """Up to the cycle `until`, through any number of launches. After ASKS, it goes on from the clock's `op`."""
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
        clock.core, clock.cycle = 0, cycle + 1
        if clock.is_draining:
            continue
        if clock.returner != NONE:
            op = path.ops[clock.returner]
            following = extended(path.cells[op.result].word, op.width)
            if not (clock.is_plan and op.gives_value and 0 <= following < len(fabric.configurations)):
                return Stop.RETURNED.value
            clock.configuration, clock.launched = following, NONE
        elif (clock.cycle - clock.launched) % _WATCH == 0 and (
            clock.cycle <= _EARLY or _is_idle(fabric, configuration, clock.cycle)
        ):
            return Stop.IDLE.value
    return Stop.PAUSED.value
