"""An instruction has room for one immediate. Any other constant becomes an op of its own."""

from dataclasses import replace

from mapper.dfg.fold import SOURCES
from mapper.ir.graph import Graph
from mapper.ir.opcodes import OPCODES
from mapper.ir.ops import Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.target.model import Target


def split_immediates(graph: Graph, target: Target) -> Graph:
    constants: dict[Operand, Operand] = {}

    def rule(op: Op, emit: Builder) -> Op | None:
        if op.opcode in SOURCES or len(op.refs) == len(op.operands):
            return None
        if OPCODES[op.opcode].commutes and isinstance(op.operands[1], Ref):
            op = op.reading(op.operands[::-1])
        allowed = [n for n, x in enumerate(op.operands) if not isinstance(x, Ref) and target.folds(op, n)]
        kept = min(reversed(allowed), key=lambda n: op.operands[n] in constants, default=None)
        operands = list(op.operands)
        for position, operand in enumerate(operands):
            if not isinstance(operand, Ref) and position != kept:
                made = constants[operand] = constants.get(operand) or emit("constant", operand)
                is_back_edge = isinstance(made, Ref) and (op.opcode, position) == ("phi_start", 1)
                operands[position] = replace(made, distance=1) if is_back_edge else made  # type: ignore[call-arg]
        return op.reading(operands)

    return graph.rewritten(rule)
