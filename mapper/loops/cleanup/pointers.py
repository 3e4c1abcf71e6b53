"""Each address is built anew from its polynomial, outer loops first, so that accesses share all that they can."""

from functools import reduce
from math import inf

from mapper.analysis.context import analyses_of
from mapper.analysis.polynomial import Monomial, Polynomial
from mapper.ir.nest import Nest
from mapper.ir.ops import Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, is_pointer
from mapper.loops.cleanup.subexpressions import cleaned


def share_pointers(nest: Nest) -> Nest:
    """Build addresses from shared pointers, where that takes fewer ops."""
    values = analyses_of(nest).values

    def order(monomial: Monomial) -> tuple[float, bool, Monomial]:
        """The terms of outer loops come first, then those that never change, and then the constant."""
        depth = max((len(values.home(atom)) for atom in monomial), default=0)
        return depth or inf, not monomial, monomial

    def base_of(address: Polynomial) -> Monomial | None:
        """Find the one term that is a pointer, if the others can be added to it."""
        types = {monomial: {each.type for each in values.operands(monomial)} for monomial in address.terms}
        bases = [monomial for monomial in types if any(map(is_pointer, types[monomial]))]
        if len(bases) != 1 or any(len(each) > 1 for each in types.values()):
            return None
        return bases[0] if len(bases[0]) == 1 and address.terms[bases[0]] == 1 else None

    def rule(op: Op, emit: Builder) -> Op | None:
        address = values.address(op) if op.opcode in ("load", "store") else None
        base = base_of(address) if address else None
        if address is None or base is None:
            return None
        (pointer,) = values.operands(base)
        for monomial in sorted(address.terms.keys() - {base}, key=order):
            factors: list[Operand] = values.operands(monomial) or [const(1, I32)]
            offset = emit("mul", reduce(lambda a, b: emit("mul", a, b), factors), address.terms[monomial])
            pointer = emit("gep", pointer, offset, type=POINTER)
        return op.reading((*op.operands[:-1], pointer))

    rebuilt = cleaned(nest.rewritten(rule))
    return rebuilt if len(rebuilt.by_id) < len(nest.by_id) else nest
