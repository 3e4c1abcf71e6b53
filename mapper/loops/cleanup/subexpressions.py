"""Common subexpressions, and the clean-up that follows each transform."""

from collections import ChainMap
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from mapper.ir.nest import Guarded, Item, Loop, Nest, substituted
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Operand
from mapper.loops.cleanup.algebra import simplified

_SHARING_ROUNDS = 8  # each round can uncover a further level of common subexpressions


def cleaned(nest: Nest) -> Nest:
    """Simplify, share common subexpressions and remove dead ops, until nothing changes."""
    for _ in range(_SHARING_ROUNDS):
        before, nest = nest, share(nest.rewritten(simplified)).without_dead_ops()
        if nest.body == before.body:
            break
    return nest


def share(nest: Nest) -> Nest:
    """Replace each pure op that repeats an earlier one by that one."""
    sharer = _Sharer()
    body = substituted(list(sharer.without_repeats(nest.body, ChainMap())), sharer.renamed)
    return replace(nest, body=tuple(sharer.with_common_guards(body)) if sharer.guards else body)


class _Sharer:
    def __init__(self) -> None:
        self.names: dict[Operand, Operand] = {}
        self.guards: dict[int, set[Operand]] = {}  # a shared select can rely only on what holds wherever it is wanted

    def renamed(self, operand: Operand) -> Operand:
        return self.names.get(operand, operand)

    def without_repeats(self, items: Iterable[Item], seen: ChainMap[Hashable, Guarded]) -> Iterator[Item]:
        """Drop the repeated ops. What a loop computes serves that loop only, since the loop may be skipped."""
        for item in items:
            if isinstance(item, Loop):
                yield replace(item, body=tuple(self.without_repeats(item.body, seen.new_child())))
                continue
            op = item.op
            key = op.opcode, op.type, op.strides, tuple(map(self.renamed, op.operands))
            first = seen.setdefault(key, item) if is_pure(op) else item
            if first is item:
                yield item
                continue
            self.names[op.ref] = first.op.ref
            if op.opcode == "sel":
                guard = self.guards.setdefault(first.op.id, set(map(self.renamed, first.guard)))
                guard.intersection_update(map(self.renamed, item.guard))

    def with_common_guards(self, items: Iterable[Item]) -> Iterator[Item]:
        """Leave each shared select only the conditions that all its copies had."""
        for item in items:
            if isinstance(item, Loop):
                yield replace(item, body=tuple(self.with_common_guards(item.body)))
            elif item.op.id in self.guards:
                yield Guarded(item.op, tuple(x for x in item.guard if x in self.guards[item.op.id]))
            else:
                yield item
