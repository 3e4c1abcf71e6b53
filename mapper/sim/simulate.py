"""Running a program on numbers, in lock-step or with stalls.

Each tile goes round its slots, joined to the others by queues. A group fires whole, reads before writes, once
its tokens have come and its links have room. A right program never waits in lock-step, so its cycles there are
those of its schedule. With stalls, tiles pause at random and accesses finish after the rest of their group.
"""

import random
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from mapper.ir.graph import Graph
from mapper.ir.mapping import Tile
from mapper.ir.meaning import FALSE_VALUE, Memory, Value
from mapper.ir.opcodes import RETURNS, is_access
from mapper.ir.program import Program
from mapper.machine.array import Array
from mapper.machine.targets.model import Target
from mapper.sim.decode import Action, Link, decode
from mapper.support.errors import SimulationError

_LINK_ROOM = 18  # tokens, as in Zeonica's sample arrays
_DRAIN = 100  # cycles for which Zeonica runs on after a void return


@dataclass(frozen=True)
class Outcome:
    word: int | None
    cycles: int
    late_stores: int  # the words that changed after the return


@dataclass
class _Core:
    tile: Tile
    slots: list[list[Action]]
    step: int = 0  # the slots that it has gone through
    asleep_until: int = 0
    laziness: float = 0.0
    registers: dict[int, Value] = field(default_factory=dict)
    unfinished: dict[int, list[tuple[Action, list[Value], bool]]] = field(default_factory=lambda: defaultdict(list))
    access: tuple[Action, list[Value], bool] | None = None


def simulate(
    program: Program,
    target: Target,
    arguments: Sequence[int],
    memory: Memory,
    limit: int,
    stalls: int | None = None,
    array: Array | None = None,
    graph: Graph | None = None,
) -> Outcome:
    """It changes `memory`. Without an array everything takes one cycle, and without a graph values have 32 bits."""
    cores = [_Core(tile, slots) for tile, slots in decode(program, target, arguments, array, graph).items()]
    return _Machine(cores, target, memory, array, stalls).run(limit)


class _Machine:
    def __init__(
        self, cores: list[_Core], target: Target, memory: Memory, array: Array | None, stalls: int | None
    ) -> None:
        self.cores, self.target, self.memory = cores, target, memory
        self.latency = {ends: link.latency for ends, link in array.links.items()} if array else {}
        self.links: dict[Link, deque[tuple[int, Value]]] = defaultdict(deque)
        self.random = None if stalls is None else random.Random(stalls)
        self.cycle = 0
        self.returned: tuple[int | None, int] | None = None
        for core in cores:
            core.laziness = self.random.choice((0, 0, 0.02, 0.1, 0.4)) if self.random else 0

    def run(self, limit: int) -> Outcome:
        while self.returned is None:
            if self.cycle >= limit:
                raise SimulationError(f"the program has not returned after the limit of {limit} cycles")
            self._tick()
            if self.cycle % 128 == 0:
                self._detect_deadlock()
        (word, cycles), at_return = self.returned, dict(self.memory)
        for _ in range(_DRAIN if word is None else 0):
            self._tick()
        return Outcome(word, cycles, sum(at_return[place] != value for place, value in self.memory.items()))

    def _tick(self) -> None:
        for core in self.cores:
            if core.asleep_until > self.cycle:
                continue
            if core.access:
                self._complete(core, *core.access)
                core.access = None
            elif not self._blockers(core):
                self._fire(core)
            if self.random and self.random.random() < (0.3 if core.access else core.laziness):
                core.asleep_until = self.cycle + int(self.random.expovariate(1 / 8))
        self.cycle += 1

    def _active(self, core: _Core) -> list[tuple[Action, bool]]:
        """The actions of the tile's current group that are past their prologue, and whether each is new."""
        round, slot = divmod(core.step, len(core.slots))
        return [(action, round == action.skip) for action in core.slots[slot] if round >= action.skip]

    def _blockers(self, core: _Core) -> list[Link]:
        blockers = []
        for action, is_first in self._active(core):
            for link in action.awaited(is_first):
                if not self.links[link] or self.links[link][0][0] > self.cycle:
                    blockers.append(link)
            blockers += [
                link for link in action.sends if len(self.links[link]) >= _LINK_ROOM + self.latency.get(link, 1)
            ]
        return blockers

    def _fire(self, core: _Core) -> None:
        active = self._active(core)
        tokens = {link: FALSE_VALUE for action, is_first in active for link in action.awaited(is_first)}
        tokens = {link: self.links[link].popleft()[1] for link in tokens}
        for action, is_first in active:
            inputs = action.read(is_first, tokens, core.registers)
            core.unfinished[core.step + action.cycles - 1].append((action, inputs, is_first))
        for issued in core.unfinished.pop(core.step, ()):
            if self.random and issued[0].op and is_access(issued[0].op) and not core.access:
                core.access = issued
            else:
                self._complete(core, *issued)
        core.step += 1

    def _complete(self, core: _Core, action: Action, inputs: list[Value], is_first: bool) -> None:
        op = action.op
        try:
            value = self.target.fire(op, inputs, is_first, self.memory) if op else inputs[0] if inputs else FALSE_VALUE
        except SimulationError as error:
            raise SimulationError(f"cycle {self.cycle}, tile {core.tile}: {error}") from None
        if op and op.opcode in RETURNS and value[1] and self.returned is None:
            self.returned = value[0] if op.opcode == "return_value" else None, self.cycle + 1
        for register in action.writes:
            core.registers[register] = value
        for link in action.sends:
            self.links[link].append((self.cycle + self.latency.get(link, 1), value))

    def _detect_deadlock(self) -> None:
        """A tile is stuck if it waits for one that is stuck, or that never serves that link."""
        served = {
            (core.tile, link)
            for core in self.cores
            for group in core.slots
            for action in group
            for link in (*action.sends, *action.awaited(False))
        }
        waits = {
            core.tile: [link for link in self._blockers(core) if link[0] == core.tile or not self.links[link]]
            for core in self.cores
            if not core.access
        }

        def is_hopeless(tile: Tile, link: Link) -> bool:
            other = link[link[0] == tile]
            return other in waits or (other, link) not in served

        while free := [tile for tile, links in waits.items() if not any(is_hopeless(tile, link) for link in links)]:
            for tile in free:
                del waits[tile]
        returning = (c for c in self.cores if any(a.op and a.op.opcode in RETURNS for group in c.slots for a in group))
        if waits and all(core.tile in waits for core in returning):
            lines = (
                f"tile {tile} waits for {'room' if source == tile else 'a token'} on the link {source} -> {target}"
                for tile, links in waits.items()
                for source, target in dict.fromkeys(links)
            )
            raise SimulationError("deadlock:\n  " + "\n  ".join(lines))
