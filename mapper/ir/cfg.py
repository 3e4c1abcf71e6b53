"""The branching form: blocks of ops in SSA form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from mapper.ir.ops import Op, Signature
from mapper.ir.rewrite import Rewriter, Rule, needed


@dataclass(frozen=True)
class Promise:
    """The source's word that the iterations of a loop do not depend on each other through memory."""

    private: tuple[str, ...] = ()  # the kernel's own arrays that it leaves out, since each iteration may have a copy
    # If it only allows vector code: the header of the loop whose body that code would be. It is the loop itself, or the
    # innermost that is collapsed with it. None if the iterations may run in any order.
    vectorised: int | None = None


@dataclass(frozen=True)
class LoopCounts:
    """What a loop did in the run of a profile."""

    entries: int  # how often its header was reached from outside
    repeats: int  # and over a back edge
    repeating_entries: int  # the entries after which it repeated at least once


@dataclass(frozen=True)
class Block:
    """A basic block.

    Its phis come first, with an operand for each predecessor. A `cond_br` takes the first successor if its condition
    holds.
    """

    label: int
    ops: tuple[Op, ...]
    predecessors: tuple[int, ...]
    successors: tuple[int, ...]
    promise: Promise | None = None  # only on a loop's header
    counts: LoopCounts | None = None  # likewise

    @property
    def phis(self) -> tuple[Op, ...]:
        return tuple(op for op in self.ops if op.opcode == "phi")

    @property
    def body(self) -> tuple[Op, ...]:
        return tuple(op for op in self.ops[:-1] if op.opcode != "phi")

    @property
    def terminator(self) -> Op:
        return self.ops[-1]


@dataclass(frozen=True)
class Function:
    """A control-flow graph. The entry block is first, and every block follows the blocks that dominate it."""

    signature: Signature
    blocks: tuple[Block, ...]

    @property
    def ops(self) -> Iterator[Op]:
        return (op for block in self.blocks for op in block.ops)

    @cached_property
    def by_id(self) -> dict[int, Op]:
        return {op.id: op for op in self.ops}

    @cached_property
    def by_label(self) -> dict[int, Block]:
        return {block.label: block for block in self.blocks}

    @property
    def is_profiled(self) -> bool:
        return any(block.counts for block in self.blocks)

    def with_promises(self, by_header: Mapping[int, Promise]) -> Self:
        blocks = (replace(b, promise=by_header[b.label]) if b.label in by_header else b for b in self.blocks)
        return replace(self, blocks=tuple(blocks))

    def rewritten(self, rule: Rule) -> Self:
        rewriter = Rewriter(self.by_id, rule)
        bodies = [rewriter.run(block.ops) for block in self.blocks]
        blocks = (replace(b, ops=rewriter.patch(ops)) for b, ops in zip(self.blocks, bodies, strict=True))
        return replace(self, blocks=tuple(blocks))

    def without_dead_ops(self) -> Self:
        live = needed(self.by_id)
        blocks = (replace(b, ops=tuple(op for op in b.ops if op.id in live)) for b in self.blocks)
        return replace(self, blocks=tuple(blocks))
