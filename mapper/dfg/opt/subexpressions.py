"""Common subexpressions, and the clean-up that follows each transform."""

from collections import ChainMap
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from mapper.dfg.opt.algebra import simplified
from mapper.dfg.opt.nest import Guarded, Item, Loop, Nest, substituted
from mapper.ir.opcodes import is_pure
from mapper.ir.ops import Operand

_ROUNDS = 8


def cleaned(nest: Nest) -> Nest:
    for _ in range(_ROUNDS):
        before, nest = nest, share(nest.rewritten(simplified)).without_dead_ops()
        if nest.body == before.body:
            break
    return nest


def share(nest: Nest) -> Nest:
    names: dict[Operand, Operand] = {}

    def renamed(operand: Operand) -> Operand:
        return names.get(operand, operand)

    def run(items: Iterable[Item], seen: ChainMap[Hashable, Guarded]) -> Iterator[Item]:
        for item in items:
            if isinstance(item, Loop):
                yield replace(item, body=tuple(run(item.body, seen.new_child())))
                continue
            op = item.op
            key = op.opcode, op.type, op.strides, tuple(map(renamed, op.operands))
            first = seen.setdefault(key, item) if is_pure(op) else item
            if first is item:
                yield item
            else:
                names[op.ref] = first.op.ref
                if op.opcode == "sel":  # it is now wanted whenever either was
                    narrowed[first.op.id] = narrowed.get(first.op.id, set(map(renamed, first.guard))) & set(
                        map(renamed, item.guard)
                    )

    def with_guards(items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if isinstance(item, Loop):
                yield replace(item, body=tuple(with_guards(item.body)))
            else:
                shared = narrowed.get(item.op.id)
                yield item if shared is None else Guarded(item.op, tuple(x for x in item.guard if x in shared))

    narrowed: dict[int, set[Operand]] = {}
    body = substituted(list(run(nest.body, ChainMap())), renamed)
    return replace(nest, body=tuple(with_guards(body)) if narrowed else body)
