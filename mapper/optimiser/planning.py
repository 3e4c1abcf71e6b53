"""Where to cut a nest into configurations: wherever that saves cycles, launches included, or makes it fit."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from mapper.dfg.graph.finish import TargetContext
from mapper.ir.nest import Guarded, Item, Loop, Nest, ops_of, reads_of
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Ref
from mapper.loops.cut import Around, Piece
from mapper.optimiser.optimise import most_ops
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.ranking import Ranking
from mapper.optimiser.tiling.space import TilingSpace
from mapper.optimiser.tuning import TUNING

Run = tuple[Item, ...]


@dataclass(frozen=True)
class Layout:
    excess: int  # by how much its configurations are expected to exceed the control memory
    cycles: float
    pieces: tuple[Piece, ...]

    @property
    def cost(self) -> tuple[int, float]:
        return self.excess, self.cycles

    @property
    def is_whole(self) -> bool:
        return len(self.pieces) < 2 and not any(isinstance(piece, Around) for piece in self.pieces)

    def then(self, other: "Layout") -> "Layout":
        return Layout(self.excess + other.excess, self.cycles + other.cycles, self.pieces + other.pieces)


class Planner:
    def __init__(self, nest: Nest, context: TargetContext, request: Request) -> None:
        self.profile = Profile(TilingSpace(nest, request), context)
        self.items, self.most_ops = nest.body[:-1], most_ops(request, 1 / 2)
        self.most_ii = max(int((request.ii or context.array.max_ii) * TUNING.cutting_room), 1)
        self.chunk = self.most_ii * len(context.array.tiles) * TUNING.chunk

    def whole(self) -> Layout:
        return self._together(self.items, is_loaded=False)

    def in_pieces(self) -> Layout:
        """The best of the layouts that pay for their launches. It may have just one piece."""
        return self._laid(self.items)

    def _laid(self, items: Run) -> Layout:
        """By dynamic programming over the places between units."""
        units, best = list(self._units(items)), [Layout(0, 0, ())]
        for end, unit in enumerate(units):
            options = [best[end].then(layout) for layout in self._opened(unit)]
            for start in range(end, -1, -1):
                run = tuple(item for each in units[start : end + 1] for item in each)
                if sum(isinstance(item, Loop) for item in run) > TUNING.loops_together:
                    break
                options.append(best[start].then(together := self._together(run, is_loaded=True)))
                if together.excess:
                    break
            best.append(min(options, key=lambda layout: layout.cost))
        return best[-1]

    def _together(self, run: Run, is_loaded: bool) -> Layout:
        ranking = Ranking(self.profile, run, self.most_ops, is_loaded, beam=1)
        least = ranking.forecast(ranking.least)
        return Layout(max(least.ii - self.most_ii, 0), min(map(ranking.forecast, ranking.sizes)).cycles, (run,))

    def _opened(self, unit: Run) -> Iterator[Layout]:
        """The unit's loop around launches, if its body is worth cutting."""
        for at, loop in ((at, item) for at, item in enumerate(unit) if isinstance(item, Loop)):
            body = self._laid(loop.body) if len(list(self._units(loop.body))) > 1 or not loop.is_innermost else None
            if body and (not body.is_whole or self._together(unit, is_loaded=True).excess > body.excess):
                pieces = (unit[:at], Around(loop, body.pieces), unit[at + 1 :])
                cycles = body.cycles * loop.trips + TUNING.steering_cycles
                yield replace(body, cycles=cycles, pieces=tuple(piece for piece in pieces if piece))

    def _units(self, items: Run) -> Iterator[Run]:
        """Each loop with the ops that lead up to it and those that take its results; long runs of ops in chunks."""
        unit: list[Item] = []
        loop, tied, size = None, 0, 0.0  # `tied` items of the unit stay with its loop
        results: set[int] = set()
        for item in items:
            if isinstance(item, Loop) and loop:
                yield tuple(unit[:tied])
                unit = unit[tied:]
            elif isinstance(item, Guarded) and size >= self.chunk:
                yield tuple(unit)
                unit, loop, results = [], None, set()
            size = sum(
                self.profile.weight(each.op)[0] for each in unit[-1:] if isinstance(each, Guarded)
            ) + size * bool(unit)
            unit.append(item)
            if isinstance(item, Loop):
                loop, results, tied, size = item, set(item.defined), len(unit), 0
            elif any(isinstance(x, Ref) and x.id in results for x in reads_of([item])):
                results |= {op.id for op in ops_of([item])}
                tied = len(unit)
        if unit:
            yield tuple(unit)


def finer(pieces: tuple[Piece, ...], misfits: Collection[int]) -> tuple[Piece, ...]:
    """With the runs that have these identities cut further. An estimate cannot tell every run that will not fit."""
    found: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, Around):
            found.append(replace(piece, pieces=finer(piece.pieces, misfits)))
        else:
            found += filter(None, _parted(piece)) if id(piece) in misfits else [piece]
    return tuple(found)


def _parted(run: Run) -> tuple[Piece, ...]:
    """Between its loops; or between its loop and the accesses around that; or inside the loop; or in the middle."""
    loops = [(at, item) for at, item in enumerate(run) if isinstance(item, Loop)]
    if len(loops) != 1:
        middle = loops[len(loops) // 2 - 1][0] + 1 if loops else len(run) // 2
        return run[:middle], run[middle:]
    ((at, loop),) = loops
    before, after = run[:at], run[at + 1 :]
    if sum(map(is_access, ops_of((*before, *after)))) > sum(map(is_access, ops_of([loop]))):
        return before, (loop,), after
    return before, Around(loop, (loop.body,)), after
