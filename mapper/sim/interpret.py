"""What the branching form and the dataflow graph mean. Each is the reference for what is made from it."""

from collections import deque
from collections.abc import Sequence

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.meaning import FALSE_VALUE, Firing, Memory, Value, fire
from mapper.ir.opcodes import RETURNS
from mapper.ir.ops import Arg, Const, Operand
from mapper.ir.types import wrap
from mapper.support.errors import SimulationError


def run_function(function: Function, arguments: Sequence[int], memory: Memory, limit: int) -> int | None:
    """The word that it returns, after at most `limit` blocks. It changes `memory`."""
    words: dict[int, int] = {}

    def read(operand: Operand) -> int:
        return _immediate(operand, arguments) if isinstance(operand, Const | Arg) else words[operand.id]

    block, source = function.blocks[0], -1
    for _ in range(limit):
        words.update({phi.id: read(phi.operands[block.predecessors.index(source)]) for phi in block.phis})
        for op in block.body:
            words[op.id] = fire(op, [(read(operand), True) for operand in op.operands], False, memory)[0]
        outcome = [read(operand) for operand in block.terminator.operands]
        if not block.successors:
            return outcome[0] if outcome else None
        block, source = function.by_label[block.successors[outcome == [0]]], block.label
    raise SimulationError(f"the kernel has not returned after {limit} blocks")


def run_graph(graph: Graph, arguments: Sequence[int], memory: Memory, limit: int, fire: Firing = fire) -> int | None:
    """The word that it returns, after at most `limit` passes. It changes `memory`."""
    depth = 1 + max((ref.distance for op in graph.ops for ref in op.refs), default=0)
    passes: deque[dict[int, Value]] = deque([{}] * depth, depth)  # the latest first

    def read(operand: Operand) -> Value:
        if isinstance(operand, Const | Arg):
            return _immediate(operand, arguments), True
        return passes[operand.distance].get(operand.id, FALSE_VALUE)

    for number in range(limit):
        passes.appendleft({})
        for op in graph.ops:
            passes[0][op.id] = fire(op, [read(operand) for operand in op.operands], number == 0, memory)
        for op in graph.ops:
            if op.opcode in RETURNS and passes[0][op.id][1]:
                return passes[0][op.id][0] if op.opcode == "return_value" else None
    raise SimulationError(f"the kernel has not returned after {limit} passes")


def _immediate(operand: Const | Arg, arguments: Sequence[int]) -> int:
    return operand.value if isinstance(operand, Const) else wrap(arguments[operand.index], operand.type)
