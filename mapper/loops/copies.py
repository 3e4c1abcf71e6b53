"""The copies of a loop's body that unrolling makes, each for one of several source iterations in a row."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from mapper.analysis.arrays import Arrays
from mapper.ir.nest import Guard, Guarded, Item, Loop, guard_of, loops_of
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.counters import step_of
from mapper.loops.independence import in_copy
from mapper.support.deadline import checkpoint


class Copy:
    """One copy of a loop's body. Calling it with a value of the loop gives the corresponding value of this copy.

    Unless `names` says otherwise, a phi stands for the next value that the `previous` copy gives it. `repeatable` has
    the ids of the loads that may run even if the source has no iteration for this copy.
    """

    def __init__(
        self, loop: Loop, emit: Builder, previous: "Copy | None", copies: int, repeatable: Collection[int] = ()
    ) -> None:
        self.emit, self.previous, self.repeatable = emit, previous, repeatable
        self.number: int = previous.number + 1 if previous else 0
        self.copies, self.label = copies, loop.label
        self.inner_labels = {each.label for each in loops_of(loop.body)}
        self.carried = {phi.id: phi.operands[1] for phi in loop.phis}
        self.ids = {id: emit.fresh_id() for id in loop.defined if id not in self.carried}
        self.names: dict[int, Operand] = {id: Ref(new, loop.defined[id].type) for id, new in self.ids.items()}
        self.exists: Guard = ()  # it holds if the source has the iteration that this copy stands for

    def __call__(self, operand: Operand) -> Operand:
        if not isinstance(operand, Ref):
            return operand
        if operand.id not in self.names and operand.id in self.carried and self.previous:
            self.names[operand.id] = self.previous(self.carried[operand.id])
        return self.names.get(operand.id, operand)

    def op(self, op: Op) -> Op:
        copy = op.copy(self.ids[op.id], map(self, op.operands))
        if op.independence:
            copy = replace(copy, independence=in_copy(op, self.label, self.inner_labels, self.number, self.copies))
        self.emit.known[copy.id] = copy
        return copy

    def items(self, items: Iterable[Guarded], under: Guard = ()) -> Iterator[Item]:
        checkpoint()
        for item in items:
            always_runs = item.op.id in self.repeatable or (bool(self.repeatable) and is_pure(item.op))
            exists = () if always_runs else self.exists
            yield Guarded(self.op(item.op), guard_of((*exists, *under, *map(self, item.guard))))


def repeatable_loads(loop: Loop, arrays: Arrays, emit: Builder) -> set[int]:
    """Find the loads that a copy past the loop's end may run, if it takes the counters of the first copy.

    They follow from the counters alone, and so read just what that copy does.
    """
    written = arrays.written_by(loop.defined.values())
    differing = {phi.id for each in loops_of([loop]) for phi in each.phis if step_of(phi, emit) is None}
    found = set()

    def any_differs(*operands: Operand) -> bool:
        return any(isinstance(operand, Ref) and operand.id in differing for operand in operands)

    def visit(items: Iterable[Item], around: Guard) -> None:
        for item in items:
            if isinstance(item, Loop):
                differing.update([phi.id for phi in item.phis if any_differs(phi.operands[0])])
                visit(item.body, (*around, *item.guard))
            elif not OPCODES[item.op.opcode].reads:
                if any_differs(*item.op.operands):
                    differing.add(item.op.id)
            elif arrays.can_touch(item.op, written) or any_differs(*item.op.operands, *item.guard, *around):
                differing.add(item.op.id)
            else:
                found.add(item.op.id)

    visit(loop.body, ())
    return found
