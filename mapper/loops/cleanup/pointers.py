"""Each address is built anew from its polynomial, outer loops first, so that accesses share all that they can."""

from functools import reduce

from mapper.analysis.polynomials import Monomial, Polynomials
from mapper.ir.nest import Loop, Nest
from mapper.ir.ops import Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, is_pointer
from mapper.loops.cleanup.subexpressions import cleaned


def share_pointers(nest: Nest) -> Nest:
    """If that takes fewer ops."""
    values = Polynomials(nest, kept=nest.by_id)

    def things(monomial: Monomial) -> list[Operand]:
        return [thing for atom in monomial if not isinstance(thing := values.atoms[atom], Loop)]

    def rank(monomial: Monomial) -> tuple[int, Monomial]:
        """What never changes is an offset, like the constant, and comes after the counters."""
        return max((len(values.home(atom)) for atom in monomial), default=0) or 100 + (not monomial), monomial

    def rule(op: Op, emit: Builder) -> Op | None:
        address = values.address(op) if op.opcode in ("load", "store") else None
        bases = [m for m in address or () if any(is_pointer(thing.type) for thing in things(m))]
        if not address or len(bases) != 1 or len(bases[0]) != 1 or address[bases[0]] != 1:
            return None
        if any(len({thing.type for thing in things(m)}) > 1 for m in address):
            return None
        (pointer,) = things(bases[0])
        for monomial in sorted(address.keys() - bases, key=rank):
            factors = things(monomial) or [const(1, I32)]
            offset = emit("mul", reduce(lambda a, b: emit("mul", a, b), factors), address[monomial])
            pointer = emit("gep", pointer, offset, type=POINTER)
        return op.reading((*op.operands[:-1], pointer))

    return min(nest, cleaned(nest.rewritten(rule)), key=lambda each: len(each.by_id))
