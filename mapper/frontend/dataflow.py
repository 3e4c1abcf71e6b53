"""Order the ops of an input that is a dataflow graph already."""

from collections.abc import Sequence

from mapper.ir.ops import Op
from mapper.support.digraph import Digraph
from mapper.support.errors import InputError


def in_dependence_order(ops: Sequence[Op]) -> tuple[Op, ...]:
    """Put each op after its operands of the same iteration, and otherwise keep the written order."""
    position = {op.id: index for index, op in enumerate(ops)}
    edges = [(position[ref.id], index) for index, op in enumerate(ops) for ref in op.refs if not ref.distance]
    if all(source < target for source, target in edges):
        return tuple(ops)
    graph = Digraph(range(len(ops)), edges)
    if cycle := [ops[index] for index in graph.cycle()]:
        path = " -> ".join(f"{op.id} ({op.opcode})" for op in (*cycle, cycle[0]))
        raise InputError(f"a cycle of distance 0 can never run: {path}", line=cycle[0].line)
    return tuple(ops[index] for index in graph.topological_order())
