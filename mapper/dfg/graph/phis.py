"""Make sure that at most one input of each phi is true, for a target that halts if two are.

A phi takes its first true input, so each input is gated on all earlier ones being false.
"""

from mapper.analysis.predicates import ambiguous_phis
from mapper.ir.graph import Graph
from mapper.ir.ops import Op
from mapper.ir.rewrite import Builder
from mapper.ir.types import I1


def with_exclusive_phis(graph: Graph) -> Graph:
    ambiguous = ambiguous_phis(graph)

    def rule(op: Op, emit: Builder) -> Op | None:
        if op.id not in ambiguous:
            return None
        inputs = [op.operands[0]]
        for later in op.operands[1:]:
            for earlier in inputs:
                is_absent = emit("not", emit("extract_predicate", earlier, type=I1))
                later = emit("grant_predicate", later, is_absent, type=later.type)
            inputs.append(later)
        return Op(op.id, "phi", tuple(inputs), op.type, op.line, also=op.also)

    return graph.rewritten(rule)
