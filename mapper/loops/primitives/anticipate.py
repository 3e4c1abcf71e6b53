"""`anticipate(L)`: a load that either the loop or the code after it is sure to make is made once, and without a guard.

    while m > 0 and w[m] != c:       ->   do x = w[m]
      m = next[m]                            if m > 0 and x != c: m = next[m]
    if w[m] == c: ...                     while m > 0 and x != c
                                          if x == c: ...

The second load had to wait for the loop's test, and so for the first. Now one load lies on the recurrence, not two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Guarded, Item, Loop, Nest, loops_of
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.loops.counters import counting_ops
from mapper.loops.loop_primitive import innermost_labels
from mapper.loops.schedule import Label, Primitive, Variant

_DEPTH = 8  # the ops of two addresses that are compared


@dataclass(frozen=True)
class Anticipate(Primitive):
    loop: Label

    name = "anticipate"
    saying = "loads made before the test"

    @classmethod
    def choices(cls, nest: Nest) -> Iterator[Self]:
        return map(cls, innermost_labels(nest))

    def obstacle(self, variant: Variant) -> str | None:
        if not self._pairs(variant.nest):
            return "no load that it makes whenever it goes on is made again straight after it"
        return None

    def transform(self, variant: Variant) -> Nest:
        pairs = self._pairs(variant.nest)
        inside = {load.id for load in pairs.values()}

        def unguarded(loop: Loop, _: int) -> list[Item]:
            if inside.isdisjoint(item.op.id for item in loop.ops):
                return [loop]
            free = inside | {item.op.id for item in counting_ops(loop)}
            body = (Guarded(item.op, ()) if item.op.id in free else item for item in loop.ops)
            return [replace(loop, body=tuple(body))]

        def rule(op: Op, _: Builder) -> Operand | None:
            return pairs[op.id].ref if op.id in pairs else None

        return variant.nest.with_loops(unguarded).rewritten(rule)

    def _pairs(self, nest: Nest) -> dict[int, Op]:
        """Give the loads in the loop, by the ids of the loads after it that repeat them."""
        pairs: dict[int, Op] = {}
        for body in (nest.body, *(loop.body for loop in loops_of(nest.body))):
            for index, item in enumerate(body):
                if isinstance(item, Loop) and item.label == self.loop and item.is_innermost:
                    pairs |= dict(_repeated(item, body[index + 1 :], nest))
        return pairs


def _repeated(loop: Loop, following: Sequence[Item], nest: Nest) -> Iterator[tuple[int, Op]]:
    arrays = analyses_of(nest).arrays
    known = {item.op.id for item in counting_ops(loop)} | {phi.id for phi in loop.phis}
    loads = [
        item.op
        for item in loop.ops
        if item.op.opcode == "load"
        and item.guard
        and set(item.guard) <= set(loop.again)  # the loop goes on only if it has run
        and all(ref.id in known or not loop.varies(ref) for ref in item.op.refs)
    ]
    passed = list(loop.defined.values())
    for item in following if loads else ():
        if isinstance(item, Loop):  # it might never end, so what follows is not sure to run
            return
        passed.append(op := item.op)
        is_sure = op.opcode == "load" and set(item.guard) == set(loop.guard)
        if is_sure and not arrays.can_touch(op, arrays.written_by(passed)):
            alike = (load for load in loads if (load.type, load.size) == (op.type, op.size))
            yield from ((op.id, load) for load in alike if _is_same(load.operands[0], op.operands[0], nest, _DEPTH))


def _is_same(first: Operand, second: Operand, nest: Nest, depth: int) -> bool:
    """Say whether two values are made by the same ops from the same values."""
    if first == second or not depth or not isinstance(first, Ref) or not isinstance(second, Ref):
        return first == second
    ours, theirs = nest.by_id[first.id], nest.by_id[second.id]
    if not is_pure(ours) or (ours.opcode, ours.type, ours.strides) != (theirs.opcode, theirs.type, theirs.strides):
        return False
    pairs = zip(ours.operands, theirs.operands, strict=False)
    return len(ours.operands) == len(theirs.operands) and all(_is_same(*pair, nest, depth - 1) for pair in pairs)
