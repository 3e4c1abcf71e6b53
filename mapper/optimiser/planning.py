"""Where to cut a nest into configurations: wherever that saves cycles, launches included, or makes it fit.

A body is divided into *units*, each a loop with the ops that belong to it. Dynamic programming then finds the best way
to group neighbouring units. A unit's loop may also be *opened*: it then stands around launches, and its body is divided
in turn.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from mapper.dfg.graph.finish import TargetContext
from mapper.ir.nest import Guarded, Item, Loop, Nest, ops_of, reads_of
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Ref
from mapper.loops.cut import Around, Piece, Run, is_whole
from mapper.optimiser.optimise import most_ops
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.ranking import Ranking
from mapper.optimiser.tiling.space import TilingSpace

_LOOPS_TOGETHER = 3  # more loops in a row in one configuration never beat a cut
_GRAIN = 0.2  # a long run of ops may be cut after each such share of a configuration
_FILL = 0.9  # the share of the control memory that a configuration may take untiled, since cuts add ops
_STEERING_CYCLES = 20  # those of a launch that only starts or ends a loop


@dataclass(frozen=True)
class Partition:
    excess: int  # by how much its configurations' IIs are expected to exceed the control memory, in all
    cycles: float
    pieces: tuple[Piece, ...]

    @property
    def cost(self) -> tuple[int, float]:
        return self.excess, self.cycles

    @property
    def is_cut_that_fits(self) -> bool:
        return not is_whole(self.pieces) and not self.excess

    def then(self, other: "Partition") -> "Partition":
        return Partition(self.excess + other.excess, self.cycles + other.cycles, self.pieces + other.pieces)


class Planner:
    def __init__(self, nest: Nest, context: TargetContext, request: Request) -> None:
        self.profile = Profile(TilingSpace(nest, request), context)
        self.items, self.most_ops = nest.body[:-1], most_ops(request, 1 / 2)
        self.most_ii = max(int((request.ii or context.array.max_ii) * _FILL), 1)
        self.grain = self.most_ii * len(context.array.tiles) * _GRAIN

    def whole(self) -> Partition:
        return self._together(self.items, is_loaded=False)

    def in_pieces(self) -> Partition:
        """Give the best of the partitions that pay for their launches. It may have just one piece."""
        return self._best(self.items)

    def _best(self, items: Run) -> Partition:
        units = list(self._units(items))
        best = [Partition(0, 0, ())]  # by the number of units that they cover
        for last, unit in enumerate(units):
            options = [best[last].then(opened) for opened in self._opened(unit)]
            for first in range(last, -1, -1):
                run = tuple(item for each in units[first : last + 1] for item in each)
                if len(_loops_in(run)) > _LOOPS_TOGETHER:
                    break
                together = self._together(run, is_loaded=True)
                options.append(best[first].then(together))
                if together.excess:
                    break
            best.append(min(options, key=lambda partition: partition.cost))
        return best[-1]

    def _together(self, run: Run, is_loaded: bool) -> Partition:
        ranking = Ranking(self.profile, run, self.most_ops, is_loaded, beam=1)
        untiled = ranking.forecast(ranking.least)
        return Partition(max(untiled.ii - self.most_ii, 0), min(ranking.forecasts()).cycles, (run,))

    def _opened(self, unit: Run) -> Iterator[Partition]:
        """Give the partition in which the unit's loop stands around launches, if its body is worth cutting."""
        for index, loop in _loops_in(unit):
            if loop.is_innermost and len(list(self._units(loop.body))) <= 1:
                continue
            body = self._best(loop.body)
            if not is_whole(body.pieces) or self._together(unit, is_loaded=True).excess > body.excess:
                pieces = (unit[:index], Around(loop, body.pieces), unit[index + 1 :])
                cycles = body.cycles * loop.trips + _STEERING_CYCLES
                yield replace(body, cycles=cycles, pieces=tuple(piece for piece in pieces if piece))

    def _units(self, items: Run) -> Iterator[Run]:
        """Give each loop with the ops that lead up to it and those that take its results.

        Long runs of ops are divided.
        """
        unit: list[Item] = []
        results: set[int] = set()  # the values of the unit's loop, and those that follow from them
        tied = 0  # so many of the unit's items stay with its loop
        slots = 0  # those of the ops since the last loop or the last cut
        for item in items:
            if isinstance(item, Loop):
                if results:  # the unit has a loop already, so the ops after the tied ones lead up to this one
                    yield tuple(unit[:tied])
                    unit = unit[tied:]
                unit.append(item)
                results, tied, slots = set(item.defined), len(unit), 0
                continue
            if slots >= self.grain:  # the run of ops is long enough to be cut here
                yield tuple(unit)
                unit, results, slots = [], set(), 0
            elif unit and isinstance(unit[-1], Guarded):
                slots += self.profile.cost(unit[-1].op).slots
            unit.append(item)
            takes_a_result = any(isinstance(read, Ref) and read.id in results for read in reads_of([item]))
            if takes_a_result:
                results.add(item.op.id)
                tied = len(unit)
        if unit:
            yield tuple(unit)


def finer(pieces: tuple[Piece, ...], too_large: Collection[int]) -> tuple[Piece, ...]:
    """Cut further each run whose `id()` is in `too_large`. An estimate cannot tell every run that will not fit."""
    found: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, Around):
            found.append(replace(piece, pieces=finer(piece.pieces, too_large)))
        elif id(piece) in too_large:
            found += [part for part in _parts(piece) if part]
        else:
            found.append(piece)
    return tuple(found)


def _parts(run: Run) -> tuple[Piece, ...]:
    """Cut a run between its loops, or in the middle if it has none. A single loop is cut out, or else opened."""
    loops = _loops_in(run)
    if len(loops) != 1:
        middle = loops[len(loops) // 2 - 1][0] + 1 if loops else len(run) // 2
        return run[:middle], run[middle:]
    ((index, loop),) = loops
    before, after = run[:index], run[index + 1 :]
    if sum(map(is_access, ops_of((*before, *after)))) > sum(map(is_access, ops_of([loop]))):
        return before, (loop,), after
    return before, Around(loop, (loop.body,)), after


def _loops_in(run: Run) -> list[tuple[int, Loop]]:
    return [(index, item) for index, item in enumerate(run) if isinstance(item, Loop)]
