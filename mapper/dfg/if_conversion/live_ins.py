"""A value lasts for one iteration, so one that must outlive a back edge is threaded through that loop's header."""

from dataclasses import replace
from itertools import count

from mapper.analysis.invariants import invariants
from mapper.ir.cfg import Block, Function
from mapper.ir.loops import latches
from mapper.ir.ops import Op, Operand, Ref
from mapper.support.deadline import checkpoint


def thread_live_ins(function: Function) -> Function:
    live, headers = _live_ins(function), latches(function)
    ids = count(max(function.by_id) + 1)
    names: dict[int, dict[Operand, Operand]] = {}  # what each live-in is called in each block
    threaded: dict[int, list[Op]] = {}
    for block in function.blocks:
        checkpoint()
        names[block.label], threaded[block.label] = {}, []
        for value in sorted(live[block.label], key=lambda ref: ref.id):
            incoming = {names[source].get(value, value) for source in block.predecessors if source in names}
            if block.label in headers or len(incoming) > 1:
                operands = (value,) * len(block.predecessors)
                threaded[block.label].append(Op(next(ids), "phi", operands, value.type, function.by_id[value.id].line))
                incoming = {threaded[block.label][-1].ref}
            names[block.label][value] = incoming.pop()

    def renamed(block: Block, op: Op) -> Op:
        checkpoint()
        places = block.predecessors if op.opcode == "phi" else [block.label] * len(op.operands)
        return op.reading(names[place].get(value, value) for place, value in zip(places, op.operands, strict=True))

    blocks = (replace(b, ops=tuple(renamed(b, op) for op in (*threaded[b.label], *b.ops))) for b in function.blocks)
    return replace(function, blocks=tuple(blocks))


def _live_ins(function: Function) -> dict[int, set[Ref]]:
    """Find the values, other than invariants, that are defined before each block and used in or after it."""
    home = {op.id: block.label for block in function.blocks for op in block.ops}
    recomputed = invariants(function.ops)
    live: dict[int, set[Ref]] = {label: set() for label in function.by_label}
    waiting = [
        (block.predecessors[position] if op.opcode == "phi" else block.label, value)
        for block in function.blocks
        for op in block.ops
        for position, value in enumerate(op.operands)
        if isinstance(value, Ref) and value.id not in recomputed
    ]
    while waiting:
        checkpoint()
        label, value = waiting.pop()
        if label != home[value.id] and value not in live[label]:
            live[label].add(value)
            waiting += [(source, value) for source in function.by_label[label].predecessors]
    return live
