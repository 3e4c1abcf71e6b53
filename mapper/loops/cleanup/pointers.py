"""Each address is built anew from its polynomial, term by term, so that accesses share all that they can."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from math import inf

from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import NestValues
from mapper.analysis.polynomial import Monomial, Polynomial
from mapper.ir.nest import Nest
from mapper.ir.ops import Op, Operand, const
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER, is_pointer
from mapper.loops.cleanup.subexpressions import cleaned

Term = tuple[Monomial, int]
Sums = Mapping[int, Sequence[Term]]  # by an access's id: its pointer, and then the terms in the order of their adding

_WORTH_REORDERING = 0.9  # outer loops first lets accesses share their gates too, so another order must save more


def share_pointers(nest: Nest) -> Nest:
    """Build addresses from shared pointers, where that takes fewer ops."""
    values = analyses_of(nest).values
    addresses = {op.id: values.address(op) for op in nest.by_id.values() if op.opcode in ("load", "store")}
    sums: Sums = {
        id: terms for id, address in addresses.items() if address and (terms := _outer_first(address, values))
    }
    if _pointers_in(commonest := _commonest_first(sums, 1)) < _WORTH_REORDERING * _pointers_in(sums):
        sums = commonest

    def rule(op: Op, emit: Builder) -> Op | None:
        if op.id not in sums:
            return None
        (base, _), *terms = sums[op.id]
        (pointer,) = values.operands(base)
        for monomial, factor in terms:
            factors: list[Operand] = values.operands(monomial) or [const(1, I32)]
            offset = emit("mul", reduce(lambda a, b: emit("mul", a, b), factors), factor)
            pointer = emit("gep", pointer, offset, type=POINTER)
        return op.reading((*op.operands[:-1], pointer))

    rebuilt = cleaned(nest.rewritten(rule))
    return rebuilt if len(rebuilt.by_id) < len(nest.by_id) else nest


def _outer_first(address: Polynomial, values: NestValues) -> list[Term]:
    """Give the pointer, the terms of outer loops, those of inner ones, those that never change, and then the constant.

    Give nothing unless exactly one term is a pointer, and the others can be added to it.
    """
    types = {monomial: {each.type for each in values.operands(monomial)} for monomial in address.terms}
    bases = [monomial for monomial in types if any(map(is_pointer, types[monomial]))]
    if len(bases) != 1 or any(len(each) > 1 for each in types.values()):
        return []
    if len(bases[0]) != 1 or address.terms[bases[0]] != 1:
        return []

    def order(monomial: Monomial) -> tuple[bool, float, bool, Monomial]:
        depth = max((len(values.home(atom)) for atom in monomial), default=0)
        return monomial != bases[0], depth or inf, not monomial, monomial

    return [(monomial, address.terms[monomial]) for monomial in sorted(address.terms, key=order)]


def _commonest_first(sums: Sums, fixed: int) -> Sums:
    """Reorder all but the first `fixed` terms, so that those which most addresses have in common are added first."""
    groups: dict[tuple[Term, ...], dict[int, Sequence[Term]]] = {}
    for id, terms in sums.items():
        groups.setdefault(tuple(terms[:fixed]), {})[id] = terms
    found: dict[int, Sequence[Term]] = {}
    for group in groups.values():
        counts = Counter(term for terms in set(map(tuple, group.values())) for term in terms[fixed:])
        if len(group) == 1 or not counts:
            found |= group
            continue
        for id, terms in group.items():
            rest = list(terms[fixed:])
            commonest = [rest.pop(rest.index(max(rest, key=counts.__getitem__)))] if rest else []
            group[id] = [*terms[:fixed], *commonest, *rest]
        found |= _commonest_first(group, fixed + 1)
    return found


def _pointers_in(sums: Sums) -> int:
    return len({tuple(terms[:length]) for terms in sums.values() for length in range(2, len(terms) + 1)})
