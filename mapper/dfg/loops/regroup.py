"""Long chains of one integer op become trees. Floats are never regrouped."""

from collections import Counter
from collections.abc import Sequence

from mapper.dfg.loops.algebra import IDENTITIES
from mapper.ir.nest import Nest, reads_of
from mapper.ir.ops import Op, Operand
from mapper.ir.rewrite import Builder

_WORTHWHILE = 5  # terms


def balanced(emit: Builder, opcode: str, terms: Sequence[Operand]) -> Operand:
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return emit(opcode, balanced(emit, opcode, terms[:half]), balanced(emit, opcode, terms[half:]))


def regroup(nest: Nest) -> Nest:
    """A phi among the terms is taken last, since it may be on a cycle."""
    reads = Counter(reads_of(nest.body))
    inner = {
        ref.id
        for op in nest.by_id.values()
        for ref in op.refs
        if nest.by_id[ref.id].opcode == op.opcode and reads[ref] == 1
    }

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.opcode not in IDENTITIES or op.id in inner:
            return None
        terms, waiting = [], list(op.operands[::-1])
        while waiting:
            made = emit.source(term := waiting.pop(), op.opcode)
            if made and made.id in inner:
                waiting += made.operands[::-1]
            else:
                terms.append(term)
        phis = [term for term in terms if emit.source(term, "phi")]
        others = [term for term in terms if term not in phis]
        if len(terms) < _WORTHWHILE:
            return None
        return balanced(emit, op.opcode, [*phis, balanced(emit, op.opcode, others)] if others else phis)

    return nest.rewritten(rule)
