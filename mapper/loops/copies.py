"""The copies of a loop's body that unrolling makes, each for one of several trips in a row."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from mapper.analysis.addresses import Addresses
from mapper.ir.nest import Guard, Guarded, Item, Loop, guard_of, loops_of
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.counters import step_of


class Copy:
    """It has a name for each value of the loop. A phi that has none is the next value of the copy before."""

    def __init__(self, loop: Loop, emit: Builder, previous: "Copy | None", repeatable: Collection[int] = ()) -> None:
        self.emit, self.previous, self.repeatable = emit, previous, repeatable
        self.carried = {phi.id: phi.operands[1] for phi in loop.phis}
        self.ids = {id: emit.fresh_id() for id in loop.defined if id not in self.carried}
        self.names: dict[int, Operand] = {id: Ref(new, loop.defined[id].type) for id, new in self.ids.items()}
        self.exists: Guard = ()  # whether the loop has this trip

    def __call__(self, operand: Operand) -> Operand:
        if not isinstance(operand, Ref):
            return operand
        if operand.id not in self.names and operand.id in self.carried and self.previous:
            self.names[operand.id] = self.previous(self.carried[operand.id])
        return self.names.get(operand.id, operand)

    def op(self, op: Op) -> Op:
        copy = replace(op, id=self.ids[op.id], operands=tuple(map(self, op.operands)))
        self.emit.known[copy.id] = copy
        return copy

    def items(self, items: Iterable[Guarded], under: Guard = ()) -> Iterator[Item]:
        for item in items:
            is_spared = item.op.id in self.repeatable or (bool(self.repeatable) and is_pure(item.op))
            guard = (*(() if is_spared else self.exists), *under, *map(self, item.guard))
            yield Guarded(self.op(item.op), guard_of(guard))


def repeatable_loads(loop: Loop, addresses: Addresses, emit: Builder) -> set[int]:
    """The loads that a copy past the loop's end may run, if it takes the counters of the first copy.

    They follow from the counters alone, and so read just what that copy does.
    """
    stored = addresses.arrays_of(op for op in loop.defined.values() if OPCODES[op.opcode].writes)
    tainted = {phi.id for each in loops_of([loop]) for phi in each.phis if step_of(phi, emit) is None}
    found = set()

    def visit(items: Iterable[Item], around: Guard) -> None:
        for item in items:
            if isinstance(item, Loop):
                tainted.update(phi.id for phi in item.phis if _any_of(phi.operands[:1], tainted))
                visit(item.body, (*around, *item.guard))
            elif is_pure(item.op) or not OPCODES[item.op.opcode].reads:
                tainted.update([item.op.id] * _any_of(item.op.operands, tainted))
            elif addresses.can_touch(item.op, stored) or _any_of((*item.op.operands, *item.guard, *around), tainted):
                tainted.add(item.op.id)
            else:
                found.add(item.op.id)

    visit(loop.body, ())
    return found


def _any_of(operands: Iterable[Operand], ids: set[int]) -> bool:
    return any(isinstance(operand, Ref) and operand.id in ids for operand in operands)
