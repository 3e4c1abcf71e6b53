"""A phi with two true inputs stops Zeonica. A graph that came as dataflow is tried for that on a few inputs."""

from collections import deque
from contextlib import suppress

from mapper.ir.graph import Graph
from mapper.ir.meaning import FALSE_VALUE, Value, fire
from mapper.ir.opcodes import OPCODES, PHIS, RETURNS
from mapper.ir.ops import Arg, Const, Op, Operand
from mapper.ir.types import from_float, is_float, wrap
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError, SimulationError

_TRIALS = ((3, 1), (2, 0), (5, -4))  # every argument, and every word in memory
_PASSES = 24


def refuse_double_phis(graph: Graph) -> None:
    for argument, word in _TRIALS if any(op.opcode in PHIS for op in graph.ops) else ():
        with suppress(SimulationError):  # these inputs do not suit the kernel
            _try(graph, argument, word)


def _try(graph: Graph, argument: int, word: int) -> None:
    depth = 1 + max((ref.distance for op in graph.ops for ref in op.refs), default=0)
    passes: deque[dict[int, Value]] = deque([{}] * depth, depth)  # the latest first

    def read(operand: Operand) -> Value:
        if isinstance(operand, Const | Arg):
            return operand.value if isinstance(operand, Const) else _number(argument, operand), True
        return passes[operand.distance].get(operand.id, FALSE_VALUE)

    for number in range(_PASSES):
        checkpoint()
        passes.appendleft(values := {})
        for op in graph.ops:
            inputs = [read(operand) for operand in op.operands]
            flags = [flag for _, flag in inputs]
            if op.opcode in PHIS and sum(flags) > 1:
                raise InputError(
                    f"two inputs of this {op.opcode} can be true at once, which stops Zeonica (in pass {number}, if "
                    f"every argument is {argument} and every load gives {word}); grant them under opposite conditions",
                    line=op.line,
                )
            if OPCODES[op.opcode].reads:
                values[op.id] = _number(word, op), all(flags)
            elif not OPCODES[op.opcode].writes:
                values[op.id] = fire(op, inputs, number == 0, {})
        if any(op.opcode in RETURNS and values[op.id][1] for op in graph.ops):
            return


def _number(number: int, like: Op | Arg) -> int:
    return from_float(number, like.type) if is_float(like.type) else wrap(number, like.type)
