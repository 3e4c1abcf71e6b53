"""Long chains of one op become trees. Floats are regrouped only on request."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from mapper.ir.nest import Nest, reads_of
from mapper.ir.ops import Const, Op, Operand, Ref, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import Type, from_float
from mapper.loops.cleanup.algebra import IDENTITIES

_REGROUPED_TERMS = 5  # a sum of this many terms is regrouped; a shorter chain gains a cycle at most
_FLOAT_IDENTITIES = {"fadd": -0.0, "fmul": 1.0}


@dataclass(frozen=True)
class Grouping:
    """The ways in which chains of one op may be regrouped."""

    fast_math: bool = False
    chain: int = 1  # how many terms may be taken one after another, as multiply-adds need

    @property
    def opcodes(self) -> tuple[str, ...]:
        return (*IDENTITIES, *(_FLOAT_IDENTITIES if self.fast_math else ()))

    def tree(self, emit: Builder, opcode: str, terms: Sequence[Operand]) -> Operand:
        """Emit a balanced tree over the terms, whose leaves are chains of at most `chain` terms."""
        if len(terms) <= self.chain:
            return reduce(lambda total, term: emit(opcode, total, term), terms)
        half = len(terms) // 2
        return emit(opcode, self.tree(emit, opcode, terms[:half]), self.tree(emit, opcode, terms[half:]))


def identity(opcode: str, type: Type) -> Const:
    """Give the constant that leaves the other operand of such an op as it is."""
    return const(IDENTITIES[opcode] if opcode in IDENTITIES else from_float(_FLOAT_IDENTITIES[opcode], type), type)


def reassociate(nest: Nest, grouping: Grouping = Grouping()) -> Nest:
    """Turn each long chain into a tree, and each short tree of products into a chain of multiply-adds.

    A phi among the terms is taken last, since it may be on a recurrence. The others go in the order in which they are
    made.
    """
    reads = Counter(reads_of(nest.body))
    inner = {
        ref.id
        for op in nest.by_id.values()
        for ref in op.refs
        if nest.by_id[ref.id].opcode == op.opcode and reads[ref] == 1
    }

    def joins_two_chains(op: Op) -> bool:
        return sum(ref.id in inner for ref in op.refs) > 1

    def rule(op: Op, emit: Builder) -> Operand | None:
        if op.opcode not in grouping.opcodes or op.id in inner:
            return None
        terms, waiting = [], list(op.operands[::-1])
        is_tree = joins_two_chains(op)
        while waiting:
            term = waiting.pop()
            made = emit.source(term, op.opcode)
            if made and made.id in inner:
                waiting += made.operands[::-1]
                is_tree = is_tree or joins_two_chains(made)
            else:
                terms.append(term)
        phis = [term for term in terms if emit.source(term, "phi")]
        others = sorted((term for term in terms if term not in phis), key=lambda x: x.id if isinstance(x, Ref) else -1)
        if len(terms) < _REGROUPED_TERMS:
            return None
        is_tree_of_products = is_tree and all(emit.source(term, "mul") for term in others)
        if len(others) <= grouping.chain and not is_tree_of_products:
            return None
        return grouping.tree(emit, op.opcode, [*phis, grouping.tree(emit, op.opcode, others)])

    return nest.rewritten(rule)
