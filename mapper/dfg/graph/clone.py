"""An op without inputs is cheap to repeat near each reader, if there are slots to spare."""

from mapper.ir.graph import Graph
from mapper.ir.ops import Op, Ref
from mapper.ir.rewrite import Builder


def clone_sources(graph: Graph, spare: int) -> Graph:
    """Make at most `spare` copies. Late readers get theirs first, since a shared value would have to wait for them."""
    if spare <= 0:
        return graph
    depth: dict[int, int] = {}
    for op in graph.ops:
        depth[op.id] = max((depth[ref.id] + 1 for ref in op.refs if not ref.distance), default=0)
    priority: dict[tuple[int, int], tuple[int, int]] = {}  # by the ids of a reader and its source
    for source in (op for op in graph.ops if not op.refs):
        readers = sorted(dict.fromkeys(user.id for user in graph.users[source.id]), key=depth.__getitem__)
        for rank, reader in enumerate(readers[1:]):  # the earliest reader keeps the original
            priority[reader, source.id] = depth[reader], rank
    chosen = set(sorted(priority, key=lambda read: priority[read], reverse=True)[:spare])
    readers_of_copies = {reader for reader, _ in chosen}

    def rule(op: Op, emit: Builder) -> Op | None:
        if op.id not in readers_of_copies:
            return None
        operands = list(op.operands)
        for position, operand in enumerate(op.operands):
            if isinstance(operand, Ref) and not operand.distance and (op.id, operand.id) in chosen:
                source = graph.by_id[operand.id]
                operands[position] = emit.add(source.copy(emit.fresh_id(), source.operands))
        return op.reading(operands)

    return graph.rewritten(rule)
