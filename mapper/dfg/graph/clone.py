"""An op without inputs is cheap to repeat near each reader, if there are slots to spare."""

from dataclasses import replace

from mapper.ir.graph import Graph
from mapper.ir.ops import Op, Ref
from mapper.ir.rewrite import Builder


def clone_sources(graph: Graph, spare: int) -> Graph:
    """Readers that run late get their own copies first, since a shared value would have to wait for them."""
    depth: dict[int, int] = {}
    for op in graph.ops:
        depth[op.id] = max((depth[ref.id] + 1 for ref in op.refs if not ref.distance), default=0)
    reads = [
        (rank, depth[reader.id], reader.id, op.id)
        for op in graph.ops
        if not op.refs
        for rank, reader in enumerate(sorted(dict.fromkeys(graph.users[op.id]), key=lambda reader: depth[reader.id]))
        if rank
    ]
    chosen = {read[2:] for read in sorted(reads, key=lambda read: (-read[1], -read[0]))[: max(spare, 0)]}

    def rule(op: Op, emit: Builder) -> Op:
        return op.reading(
            emit.add(replace(graph.by_id[x.id], id=emit.fresh_id()))
            if isinstance(x, Ref) and not x.distance and (op.id, x.id) in chosen
            else x
            for x in op.operands
        )

    return graph.rewritten(rule)
