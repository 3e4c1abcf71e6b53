"""`bypass(L, n)`: a loop is unrolled by n, and the copies of an update such as `bins[x]++` do not wait for each other.

    for i:                 ->   for i step 2:
      bins[x[i]]++                a, b = bins[x[i]], bins[x[i + 1]]
                                  bins[x[i]] = a + 1
                                  bins[x[i + 1]] = b + 1 + (x[i] == x[i + 1])

All copies load first. Each compares its address with those before it, and adds their terms where they are equal. Unlike
`privatise`, this needs no bound on the index, but the stores still follow one another.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from mapper.analysis.thresholds import implies
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, drained, guard_of
from mapper.ir.ops import Operand
from mapper.ir.types import I32
from mapper.loops.copies import Copy
from mapper.loops.counters import canonical_count, step_of
from mapper.loops.indexed_updates import IndexedUpdate, indexed_updates
from mapper.loops.loop_primitive import LoopPrimitive
from mapper.loops.reassociate import Grouping, identity
from mapper.loops.schedule import Variant
from mapper.loops.unroller import Unroller, copies_of

_MOST_COPIES = 32  # the comparisons grow with the square of the copies


@dataclass(frozen=True)
class Bypass(LoopPrimitive):
    factor: int

    name = "bypass"
    saying = "updates forwarded by comparing their indices"

    def obstacle_at(self, loop: Loop, variant: Variant) -> str | None:
        emit = variant.nest.builder()
        count = canonical_count(loop, emit)
        if not 2 <= self.factor <= _MOST_COPIES:
            return f"there must be from 2 to {_MOST_COPIES} copies"
        if count is None or step_of(count.phi, emit) is None:
            return "it is not a counted loop, or has been unrolled already"
        if not any(indexed_updates(loop, variant.nest)):
            return "it has no array of integers that it only updates at computed indices"
        return None

    def rewrite(self, loop: Loop, variant: Variant) -> Iterable[Item]:
        return _BypassingUnroller(loop, variant.nest, self.copies(loop, variant.nest), variant.grouping).items()

    def copies(self, loop: Loop, nest: Nest) -> int:
        return copies_of(loop, nest, self.factor)


class _BypassingUnroller(Unroller):
    def __init__(self, loop: Loop, nest: Nest, factor: int, grouping: Grouping) -> None:
        super().__init__(loop, nest, factor, grouping, repeats_loads=False)
        self.updates = list(indexed_updates(loop, nest))

    def bodies(self, copies: list[Copy]) -> list[Item]:
        delayed = {op.id for update in self.updates for op in (update.update, update.store)}
        rest = [item for item in self.loop.ops if item.op.id not in delayed]
        items = [item for copy in copies for item in copy.items(rest)]
        for update in self.updates:
            for copy in copies:
                items += self._stored(update, copy, copies[: copy.number])
        return items

    def _stored(self, update: IndexedUpdate, copy: Copy, earlier: Sequence[Copy]) -> Iterator[Item]:
        """Give a copy's store, of the word as it was loaded and the terms of all copies so far that chose it."""
        emit, guard = self.emit, _guard_in(copy, update)
        terms = [copy(update.term)]
        for other in earlier:
            terms.append(self._term_if_same(update, other, copy))
            yield from drained(emit, guard)
        total = Grouping().tree(emit, update.gathering, terms)
        stored = emit(update.update.opcode, copy(update.load.ref), total)
        yield from drained(emit, guard)
        yield Guarded(replace(copy.op(update.store), operands=(stored, copy(update.address))), guard)

    def _term_if_same(self, update: IndexedUpdate, other: Copy, copy: Copy) -> Operand:
        """Emit an earlier copy's term, or the neutral value unless it has run and has chosen the same word."""
        emit, neutral = self.emit, identity(update.gathering, I32)
        term = emit("sel", emit("icmp_eq", other(update.address), copy(update.address)), other(update.term), neutral)
        for condition in reversed(_guard_in(other, update)):
            if not implies(emit.known, _guard_in(copy, update), [condition]):
                term = emit("sel", condition, term, neutral)
        return term


def _guard_in(copy: Copy, update: IndexedUpdate) -> Guard:
    return guard_of((*copy.exists, *map(copy, update.guard)))
