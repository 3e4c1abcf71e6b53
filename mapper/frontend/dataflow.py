"""Order the ops of an input that is a dataflow graph already."""

from collections.abc import Sequence

from mapper.ir.ops import Op
from mapper.support.errors import InputError


def in_dependence_order(ops: Sequence[Op]) -> tuple[Op, ...]:
    """Put each op after its operands of the same iteration, and otherwise keep the written order."""
    position = {op.id: index for index, op in enumerate(ops)}
    edges = [(position[ref.id], index) for index, op in enumerate(ops) for ref in op.refs if not ref.distance]
    if all(source < target for source, target in edges):
        return tuple(ops)
    import networkx as nx  # slow to load, and most graphs come in order

    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(ops)))
    graph.add_edges_from(edges)
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [ops[edge[0]] for edge in nx.find_cycle(graph)]
        path = " -> ".join(f"{op.id} ({op.opcode})" for op in (*cycle, cycle[0]))
        raise InputError(f"a cycle of distance 0 can never run: {path}", line=cycle[0].line)
    return tuple(ops[index] for index in nx.lexicographical_topological_sort(graph))
