"""Neura's `loop_control`: a loop's index and its valid bit, with no region to say which ops repeat."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import takewhile

from xdsl.ir import Operation, SSAValue

from mapper.frontend.mlir.flow import LoopRange
from mapper.frontend.mlir.neura_ops import OpReader
from mapper.frontend.mlir.operations import attributes_of, counted, text_of
from mapper.ir.ops import Const, Operand
from mapper.ir.rewrite import Builder
from mapper.ir.types import is_integer
from mapper.support.errors import InputError

NAME = "neura.loop_control"
_BOUNDS = ("start", "end", "step")
_WRITERS = ("memref.copy", "neura.memset", "func.call")
Locate = Callable[[Operation], AbstractContextManager[int]]  # as `Module.at`, which gives errors an op's line


@dataclass(frozen=True)
class Bounds:
    start: Operand
    end: Operand
    step: Operand
    counts_up: bool

    @property
    def test(self) -> str:
        return "icmp_slt" if self.counts_up else "icmp_sgt"

    @property
    def advance(self) -> str:
        """The opcode that takes a step. A loop that counts down may give its step with either sign."""
        return "sub" if not self.counts_up and isinstance(self.step, Const) and self.step.signed > 0 else "add"

    def counting_up(self, emit: Builder) -> tuple[LoopRange, Operand | None]:
        """Give a range that counts up. For a loop that counts down, also give the value to subtract its index from."""
        if self.counts_up:
            return LoopRange(self.start, self.end, self.step), None
        step = self.step if self.advance == "sub" else emit("sub", 0, self.step)
        return LoopRange(Const(0, step.type), emit("sub", self.start, self.end), step), self.start


def bounds_of(op: Operation, routed: Sequence[Operand], ops: OpReader, emit: Builder) -> Bounds:
    """Read a loop_control's bounds. `routed` are its operands after the parent's valid bit."""
    type = ops.types.of(counted(op, list(op.results), 2, "results")[0].type)
    if len(routed) not in (0, 3):
        raise InputError("a loop_control has its start, end and step all as operands, or all as attributes")
    start, end, step = routed or (ops.constant(attributes_of(op).get(key), type) for key in _BOUNDS)
    direction = text_of(op, "iterationType") or "increment"
    if direction not in ("increment", "decrement"):
        raise InputError(f"the iterationType is '{direction}', not 'increment' or 'decrement'")
    if not all(is_integer(each.type) for each in (start, end, step)):
        raise InputError("a loop_control counts in integers")
    ops.note_unread(op, (*_BOUNDS, "iterationType"), emit.line)
    return Bounds(start, end, step, direction == "increment")


@dataclass
class Controlled:
    control: Operation
    end: int  # the position of its last op
    body: list["Operation | Controlled"] = field(default_factory=list)


def nested_loops(ops: Sequence[Operation], at: Locate) -> list[Operation | Controlled]:
    """Group a block's ops into loops. Each reaches from its control to the last op that depends on it."""
    if not any(op.name == NAME for op in ops):
        return list(ops)
    ends = _ends(ops)
    whole = Controlled(ops[0], len(ops))
    open = [whole]
    for position, op in enumerate(ops):
        while open[-1].end < position:
            open.pop()
        if op.name != NAME:
            open[-1].body.append(op)
            continue
        with at(op):
            if not op.operands:
                raise InputError("a loop_control needs its parent's valid bit")
            if ends[position] == position and any("store" in each.name for each in ops[position:]):
                raise InputError("no op depends on this loop_control, so it is lost which ops it repeats")
            _refuse_loose_store(ops, open, ends[position], at)
        open[-1].body.append(loop := Controlled(op, ends[position]))
        open.append(loop)
    return whole.body


def _refuse_loose_store(ops: Sequence[Operation], open: Sequence[Controlled], end: int, at: Locate) -> None:
    """Refuse a store after a loop's last known op. Neura's nests are perfect, so it may still belong to the loop.

    A nest with a store between its controls is not perfect. It was written by hand, and its loops end as they are read.
    """
    if any(isinstance(item, Operation) and _stores(item) for loop in open[1:] for item in loop.body):
        return
    following = takewhile(lambda op: op.name != NAME, ops[end + 1 :])
    if store := next(filter(_stores, following), None):
        with at(store):
            raise InputError("it is lost whether the loop_control before this op repeats it; give an earlier stage")


def _stores(op: Operation) -> bool:
    return any("store" in each.name or each.name in _WRITERS for each in op.walk())


def _ends(ops: Sequence[Operation]) -> list[int]:
    """For each op, find the last that depends on it. A loop also lasts for as long as what it computes is used."""
    made: dict[SSAValue, int] = {value: position for position, op in enumerate(ops) for value in op.results}
    ends = list(range(len(ops)))
    for position in reversed(range(len(ops))):
        for value in (value for inner in ops[position].walk() for value in inner.operands):
            if made.get(value, position) < position:
                ends[made[value]] = max(ends[made[value]], ends[position])
    for start in (position for position, op in enumerate(ops) if op.name == NAME):
        position = start
        while (position := position + 1) <= ends[start]:
            if not ops[position].name.endswith("constant"):
                ends[start] = max(ends[start], ends[position])
    return ends
