"""The recurrences of a nest that no phi shows: those through memory, and those through the tests of inner loops.

Their latencies leave out most gates, so they tend to be too short. `ranking.py` adds what the graphs show.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from mapper.analysis.context import analyses_of
from mapper.analysis.distances import Dependence, Distances
from mapper.ir.nest import Guard, Item, Loop, loops_of
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Op, Operand, Ref
from mapper.optimiser.tiling.profile import Profile

_MOST_PAIRS = 400  # of a store and a load; testing more would take seconds, so only the graphs then tell
_STEERING_CYCLES = 2  # from an inner loop's test to the select that the next outer level takes
_FORWARDED_CYCLES = 2  # those of a store and a load, which a value saves if it stays in a register


class MemoryCycle(NamedTuple):
    """A load leads to a store, on which the same load depends in a later iteration of the loop `carrier`."""

    carrier: int
    store: Op
    load: Op
    latency: int
    distance: int  # in iterations of the flat loop, before tiling
    saved: int  # the part of the latency that is not repeated for each copy, if the carrier is unrolled


class Round(NamedTuple):
    """The longest way from an outer loop's phis, through the tests of its inner loops, to those phis' next values."""

    latency: int
    tail: int  # the part of it that comes after the last test


class _Path(NamedTuple):
    latency: int
    distance: int = 0


class Recurrences:
    def __init__(self, profile: Profile) -> None:
        self.profile, self.nest = profile, profile.space.nest
        self._rounds: dict[int, Round] = {}

    def exit_latency(self, loop: Loop) -> int:
        """Give the cycles from a loop's phis to its own test."""
        paths = self._paths(loop.body, {phi.id: _Path(0) for phi in loop.phis})
        return _longest(paths, loop.again)

    def round_of(self, loop: Loop) -> Round:
        if loop.label not in self._rounds:
            paths = self._paths(loop.body, {phi.id: _Path(0) for phi in loop.phis})
            tests = [x for each in loops_of(loop.body) for x in (*each.guard, *each.again)]
            to_tests = _longest(paths, tests)
            to_phis = _longest(paths, [phi.operands[1] for phi in loop.phis])
            levels = 1 + max(len(self.profile.values.loops_around(each)) for each in loops_of(loop.body))
            steering = _STEERING_CYCLES * (levels - len(self.profile.values.loops_around(loop)))
            self._rounds[loop.label] = Round(max(to_tests, to_phis) + steering, max(to_phis - to_tests, 0))
        return self._rounds[loop.label]

    @cached_property
    def through_memory(self) -> list[MemoryCycle]:
        relation = analyses_of(self.nest).dependences
        loops = [item for item in self.nest.body if isinstance(item, Loop)]
        pairs = [
            (store, load)
            for loop in loops
            for store, load in relation.conflicting_pairs([loop], [loop])
            if OPCODES[store.opcode].writes and OPCODES[load.opcode].reads
        ]
        if not pairs or len(pairs) > _MOST_PAIRS:
            return []
        distances = Distances(self.nest)
        found = [(store, load, each) for store, load in pairs for each in distances.dependences(store.id, load.id)]
        forwards: dict[int, list[tuple[int, int]]] = {}
        for store, load, dependence in found:
            if dependence.carrier is None and dependence.distance <= 1:
                forwards.setdefault(load.id, []).append((store.id, dependence.distance))
        return [cycle for store, load, dependence in found for cycle in self._cycle(store, load, dependence, forwards)]

    def _cycle(
        self, store: Op, load: Op, dependence: Dependence, forwards: dict[int, list[tuple[int, int]]]
    ) -> Iterator[MemoryCycle]:
        """Give the cycle that a dependence closes, if the load leads to the store within one iteration."""
        if dependence.carrier is None:
            return
        paths = self._paths(dependence.carrier.body, {load.id: _Path(self.profile.cost(load).latency)}, forwards)
        if path := paths.get(store.id):
            distance, saved = dependence.distance + path.distance, self._saved(store, load, path.latency)
            yield MemoryCycle(dependence.carrier.label, store, load, path.latency, distance, saved)

    def _saved(self, store: Op, load: Op, latency: int) -> int:
        """Copies forward their values if the addresses differ by a constant, and a sum in one word becomes a tree."""
        values = analyses_of(self.nest).closed_forms
        ours, theirs = values.address(store), values.address(load)
        loops = values.loops_around(store)
        if ours is None or theirs is None or ours.moving != theirs.moving or values.changes_within(ours, loops[-1]):
            return 0
        stored = store.operands[0]
        is_sum = isinstance(stored, Ref) and self.profile.ops[stored.id].opcode in self.profile.regroupable
        return latency if is_sum and ours == theirs else _FORWARDED_CYCLES

    def _paths(
        self,
        items: Iterable[Item],
        paths: dict[int, _Path],
        forwards: dict[int, list[tuple[int, int]]] | None = None,
        around: Guard = (),
    ) -> dict[int, _Path]:
        """Extend `paths` to each op that they lead to, in program order.

        An access waits for its conditions, for the tests of the loops before it, and for the stores in `forwards`.
        """
        tests: list[Operand] = []
        for item in items:
            if isinstance(item, Loop):
                for phi in item.phis:
                    self._extend(paths, phi, _reached(paths, phi.operands[:1]))
                self._paths(item.body, paths, forwards, (*around, *item.guard))
                tests += item.again
                continue
            op = item.op
            before = _reached(paths, op.operands)
            if is_access(op):
                gates = _reached(paths, (*around, *item.guard, *tests))
                before += [_Path(gate.latency + 1, gate.distance) for gate in gates]
                stores = ((paths[id], apart) for id, apart in (forwards or {}).get(op.id, ()) if id in paths)
                before += [_Path(path.latency, path.distance + apart) for path, apart in stores]
            self._extend(paths, op, before)
        return paths

    def _extend(self, paths: dict[int, _Path], op: Op, before: list[_Path]) -> None:
        if before and op.id not in paths:
            longest = max(before)
            paths[op.id] = _Path(longest.latency + self.profile.cost(op).latency, longest.distance)


@lru_cache(maxsize=32)
def recurrences_of(profile: Profile) -> Recurrences:
    """Give a profile's recurrences, which the estimates of all parts of its nest share."""
    return Recurrences(profile)


def _reached(paths: dict[int, _Path], values: Iterable[Operand]) -> list[_Path]:
    return [paths[value.id] for value in values if isinstance(value, Ref) and value.id in paths]


def _longest(paths: dict[int, _Path], values: Iterable[Operand]) -> int:
    return max((path.latency for path in _reached(paths, values)), default=0)
