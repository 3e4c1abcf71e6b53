"""Each loop's header gets one edge from outside and one back edge, in that order."""

from dataclasses import replace
from itertools import count

from mapper.ir.cfg import Block, Function
from mapper.ir.loops import latches
from mapper.ir.ops import Op, Operand
from mapper.ir.types import VOID
from mapper.support.deadline import checkpoint


def simplify_headers(function: Function) -> Function:

    ids, labels = count(max(function.by_id) + 1), count(max(function.by_label) + 1)
    blocks = dict(function.by_label)
    order = list(blocks)

    def funnel(header: Block, sources: list[int]) -> tuple[int, list[Operand]]:
        """Give one block through which all the sources reach the header, and the values that it brings."""
        positions = [header.predecessors.index(source) for source in sources]
        if len(sources) == 1:
            return sources[0], [phi.operands[positions[0]] for phi in header.phis]
        label = next(labels)
        phis = [replace(phi, id=next(ids)).reading(phi.operands[n] for n in positions) for phi in header.phis]
        jump = Op(next(ids), "br", (), VOID, header.terminator.line)
        blocks[label] = Block(label, (*phis, jump), tuple(sources), (header.label,))
        order.insert(max(map(order.index, sources)) + 1, label)
        for source in sources:
            targets = (label if target == header.label else target for target in blocks[source].successors)
            blocks[source] = replace(blocks[source], successors=tuple(targets))
        return label, [phi.ref for phi in phis]

    for label, back in latches(function).items():
        checkpoint()
        header = blocks[label]
        entry, first = funnel(header, [source for source in header.predecessors if source not in back])
        latch, following = funnel(header, back)
        phis = (phi.reading(pair) for phi, *pair in zip(header.phis, first, following, strict=True))
        blocks[label] = replace(blocks[label], ops=(*phis, *header.ops[len(first) :]), predecessors=(entry, latch))
    return replace(function, blocks=tuple(blocks[label] for label in order))
