"""Cutting a nest into configurations that run one after another. Each returns the index of the next.

A value that crosses a cut goes through a word of the kernel's own, unless it is cheap to compute again. So does
each phi of a loop that stands around launches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mapper.analysis.trips import SPILLS
from mapper.ir.nest import Guard, Guarded, Item, Loop, Nest, drained, loops_of, ops_of, reads_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import FALSE, TRUE, Const, Image, Op, Operand, Ref, const
from mapper.ir.types import I32, POINTER, VOID, is_pointer
from mapper.loops.cleanup.subexpressions import cleaned
from mapper.loops.counters import canonical_count

_CHEAP_OPS = 6  # that are computed again after a cut sooner than their result is passed on
_END = -1


@dataclass(frozen=True)
class Around:
    """A loop whose body is several pieces."""

    loop: Loop
    pieces: tuple["Piece", ...]


Run = tuple[Item, ...]  # items in a row, which become one configuration
Piece = Run | Around


def is_whole(pieces: Sequence[Piece]) -> bool:
    return len(pieces) < 2 and not any(isinstance(piece, Around) for piece in pieces)


@dataclass(frozen=True)
class Launches:
    nests: tuple[Nest, ...]
    counts: tuple[float, ...]  # how often each is expected to run
    result_word: int | None
    runs: tuple[tuple[Item, ...], ...]  # the piece that each holds; empty if it only steers


@dataclass(eq=False)
class _Block:
    count: float
    items: list[Item] = field(default_factory=list)
    run: tuple[Item, ...] = ()
    condition: Guard = ()
    taken: "_Block | None" = None
    otherwise: "_Block | None" = None


def cut(nest: Nest, pieces: Sequence[Piece]) -> Launches:
    """The pieces hold the nest's items in order, without the return."""
    return _Cutter(nest).run(pieces)


class _Cutter:
    def __init__(self, nest: Nest) -> None:
        self.nest, self.emit, self.blocks = nest, nest.builder(), [_Block(1)]
        self.words: dict[int, Const] = {}  # by the id of the value that each holds
        self.phis: set[int] = set()
        self.ranges: list[tuple[int, range]] = []

    def run(self, pieces: Sequence[Piece]) -> Launches:
        self._lay(pieces, 1)
        last = self.nest.body[-1]
        assert isinstance(last, Guarded)
        for value in last.op.operands:
            self._store(value, last.op.id, ())
        if not self.blocks[-1].items:
            self.blocks.pop()
        bodies = [self._body(block) for block in self.blocks]
        image = self.nest.signature.image
        signature = replace(
            self.nest.signature, result=I32, image=Image(image.base, image.words + (0,) * len(self.words))
        )
        nests = (
            Nest(signature, tuple(self._spilling(b, body)), tuple(self.ranges))
            for b, body in zip(self.blocks, bodies, strict=True)
        )
        runs = tuple(block.run for block in self.blocks)
        result_word = self.words[last.op.id].value if last.op.operands else None
        return Launches(tuple(map(cleaned, nests)), tuple(block.count for block in self.blocks), result_word, runs)

    def _lay(self, pieces: Sequence[Piece], count: float) -> None:
        is_taken = False
        for piece in pieces:
            if isinstance(piece, Around):
                self._lay_loop(piece, count)
            else:
                if is_taken:
                    self._open(count)
                self.blocks[-1].items += piece
                self.blocks[-1].run = piece
            is_taken = not isinstance(piece, Around)

    def _lay_loop(self, around: Around, count: float) -> None:
        loop, before = around.loop, self.blocks[-1]
        self.emit.line = loop.line
        self.phis |= {phi.id for phi in loop.phis}
        for phi in loop.phis:
            self._store(phi.operands[0], phi.id, loop.guard)
        self._note_range(loop)
        first = self._open(count * loop.trips)
        self._lay(around.pieces, count * loop.trips)
        for phi in loop.phis:
            self._store(phi.operands[1], phi.id, loop.again)
        latch, after = self.blocks[-1], self._open(count)
        before.condition, before.otherwise = loop.guard, after
        latch.condition, latch.taken, latch.otherwise = loop.again, first, after

    def _note_range(self, loop: Loop) -> None:
        """For the dependence test, which no longer sees the loop."""
        count = canonical_count(loop, self.emit)
        first = count.phi.operands[0] if count else None
        if (
            count
            and isinstance(first, Const)
            and first.type == I32
            and (count.trips or count.step == 1 > -first.signed)
        ):
            last = first.signed + count.step * ((count.trips or 2**31) - 1)
            self.ranges.append(
                (self._word(count.phi.id).value, range(min(first.signed, last), max(first.signed, last) + 1))
            )

    def _open(self, count: float) -> _Block:
        self.blocks[-1].taken = block = _Block(count)
        self.blocks.append(block)
        return block

    def _word(self, id: int) -> Const:
        image = self.nest.signature.image
        return self.words.setdefault(id, Const(image.base + len(image.words) + len(self.words), POINTER, SPILLS))

    def _store(self, value: Operand, id: int, guard: Guard) -> None:
        self.emit("store", value, self._word(id), type=VOID)
        self.blocks[-1].items += drained(self.emit, guard)

    def _body(self, block: _Block) -> list[Item]:
        """With its return, and with what it takes from other blocks."""
        holds: Operand = TRUE
        for condition in block.condition:
            holds = self.emit("sel", holds, condition, FALSE)
        taken, otherwise = (self.blocks.index(b) if b in self.blocks else _END for b in (block.taken, block.otherwise))
        self.emit("return", self.emit("sel", holds, const(taken, I32), const(otherwise, I32)), type=VOID)
        items = [*block.items, *drained(self.emit, ())]
        own = {op.id for op in ops_of(items)}
        guards = (c for body in (items, *(loop.body for loop in loops_of(items))) for x in body for c in x.guard)
        return [*(each for x in (*reads_of(items), *guards) for each in self._fetched(x, own)), *items]

    def _fetched(self, operand: Operand, own: set[int]) -> Iterator[Item]:
        if not isinstance(operand, Ref) or operand.id in own:
            return
        op = self.nest.by_id[operand.id]
        own.add(op.id)
        if (
            is_pure(op)
            and op.id in self._straight
            and (is_pointer(op.type) or self._cost(op, _CHEAP_OPS) <= _CHEAP_OPS)
        ):
            for each in op.operands:
                yield from self._fetched(each, own)
            yield Guarded(op, ())
        else:
            yield Guarded(Op(op.id, "load", (self._word(op.id),), op.type, op.line), ())

    @cached_property
    def _straight(self) -> set[int]:
        """The ops that stand in no loop of any block."""
        return {item.op.id for block in self.blocks for item in block.items if isinstance(item, Guarded)}

    def _cost(self, op: Op, most: int) -> int:
        if op.id in self.phis:
            return 0
        if not is_pure(op) or op.id not in self._straight or most <= 0:
            return _CHEAP_OPS + 1
        return 1 + sum(self._cost(self.nest.by_id[ref.id], most - 1) for ref in op.refs)

    def _spilling(self, block: _Block, body: list[Item]) -> Iterator[Item]:
        """A value that is not defined may leave its word as it was, since nothing will want it."""
        own = {op.id for op in ops_of(block.items)} & self.words.keys()
        for item in body:
            yield item
            for op in (op for op in ops_of([item]) if op.id in own):
                self.emit.line = op.line
                self.emit("store", op.ref, self.words[op.id], type=VOID)
                yield from drained(self.emit, () if isinstance(item, Guarded) and is_pure(op) else item.guard)
