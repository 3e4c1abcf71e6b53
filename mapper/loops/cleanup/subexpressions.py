"""Common subexpressions, and the clean-up that follows each transform."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from mapper.ir.nest import Guarded, Item, Loop, Nest, substituted
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Op, Operand, Ref
from mapper.loops.cleanup.algebra import simplified

_SHARING_ROUNDS = 8  # each round can uncover a further level of common subexpressions


def cleaned(nest: Nest) -> Nest:
    """Simplify, share common subexpressions and remove dead ops, until nothing changes."""
    for round in range(_SHARING_ROUNDS):
        simpler = nest.rewritten(simplified)
        if round and simpler.body == nest.body:  # the round before has left nothing to share or to remove
            break
        before, nest = nest, share(simpler).without_dead_ops()
        if nest.body == before.body:
            break
    return nest


def share(nest: Nest) -> Nest:
    """Replace each pure op that repeats an earlier one by that one."""
    sharer = _Sharer()
    kept = sharer.without_repeats(nest.body, {})
    if not sharer.names:
        return nest
    body = substituted(kept, sharer.names)
    return replace(nest, body=tuple(sharer.with_common_guards(body)) if sharer.guards else body)


class _Sharer:
    def __init__(self) -> None:
        self.names: dict[int, Operand] = {}  # for each op that is dropped, the value that it repeats
        self.guards: dict[int, set[Operand]] = {}  # a shared select can rely only on what holds wherever it is wanted

    def renamed(self, operand: Operand) -> Operand:
        return self.names.get(operand.id, operand) if isinstance(operand, Ref) else operand

    def without_repeats(self, items: Iterable[Item], seen: dict[Hashable, Guarded]) -> tuple[Item, ...]:
        """Drop the repeated ops. What a loop computes serves that loop only, since the loop may be skipped."""
        kept: list[Item] = []
        for item in items:
            if isinstance(item, Loop):
                kept.append(replace(item, body=self.without_repeats(item.body, dict(seen))))
                continue
            op = item.op
            first = seen.setdefault(self._key(op), item) if is_pure(op) else item
            if first is item:
                kept.append(item)
                continue
            self.names[op.id] = first.op.ref
            if op.opcode == "sel":
                guard = self.guards.setdefault(first.op.id, set(map(self.renamed, first.guard)))
                guard.intersection_update(map(self.renamed, item.guard))
        return tuple(kept)

    def _key(self, op: Op) -> Hashable:
        for ref in op.refs:
            if ref.id in self.names:
                return op.opcode, op.type, op.strides, tuple(map(self.renamed, op.operands))
        return op.opcode, op.type, op.strides, op.operands

    def with_common_guards(self, items: Iterable[Item]) -> Iterator[Item]:
        """Leave each shared select only the conditions that all its copies had."""
        for item in items:
            if isinstance(item, Loop):
                yield replace(item, body=tuple(self.with_common_guards(item.body)))
            elif item.op.id in self.guards:
                yield Guarded(item.op, tuple(x for x in item.guard if x in self.guards[item.op.id]))
            else:
                yield item
