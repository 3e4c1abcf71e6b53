"""Statements that compute the same thing on neighbouring domains become one, which takes its slots only once.

    for j in 0..i:                     for j in 0..n:
      for k in 0..j: update(j, k)  ->    for k in 0..min(i, j): update(j, k)
    for j in i..n:
      for k in 0..i: update(j, k)

The instances stay what they are, and so do their dependences. They only get new names.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import permutations, product

import islpy as isl

from mapper.analysis.polynomial import Atom, Polynomial, variable
from mapper.ir.nest import Guarded, ops_of
from mapper.ir.opcodes import OPCODES, is_access, is_pure
from mapper.ir.ops import Operand, Ref
from mapper.loops.affine.dependences import Dependence
from mapper.loops.affine.order import Statement
from mapper.loops.affine.part import Part
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.sets import function_of

_DEEPEST = 4  # a statement with more counters has too many ways to rename them


def merged(part: Part) -> Part:
    """Give the part with its statements merged. These are then just listed, as no order of the source fits them."""
    for host, guest in permutations(part.statements, 2):
        renaming = _renaming(host, guest, part.reader)
        domain = None if renaming is None else _joint_domain(host, renaming.range())
        if renaming is not None and domain is not None:
            both = replace(host, domain=domain, code=_code_for_both(host, guest))
            return merged(_absorbing(part, both, guest, renaming))
    return part


def _renaming(host: Statement, guest: Statement, reader: Reader) -> isl.Map | None:
    """Find for each instance of the guest the counters with which the host would do just the same."""
    if not len(guest.counters) <= len(host.counters) <= _DEEPEST:
        return None
    forms = _Forms(reader)
    wanted = forms.of(guest, {})
    for counters in product(guest.counters, repeat=len(host.counters)) if wanted is not None else ():
        names = dict(zip(host.counters, counters, strict=True))
        if set(counters) == set(guest.counters) and forms.of(host, names) == wanted:
            renaming = guest.map_to([function_of(variable(each)) for each in counters])
            return renaming.set_tuple_name(isl.dim_type.out, host.name)
    return None


def _joint_domain(host: Statement, more: isl.Set) -> isl.Set | None:
    """Give the host's domain with further instances, if those are new and one loop nest can still cover them all."""
    both = host.instances.union(more)
    hull = isl.Set.from_basic_set(both.simple_hull())
    if not host.instances.is_disjoint(more) or not hull.is_subset(both):
        return None
    return hull.bind(host.coordinates)


def _code_for_both(host: Statement, guest: Statement) -> tuple[Guarded, ...]:
    """Give the host's code. Its accesses keep only the limits on sizes that the guest vouches for too."""
    shared = {limit for op in ops_of(guest.code) for limit in op.limits}
    items = (item for item in host.code if isinstance(item, Guarded))
    return tuple(Guarded(replace(x.op, limits=tuple(filter(shared.__contains__, x.op.limits))), x.guard) for x in items)


def _absorbing(part: Part, host: Statement, guest: Statement, renaming: isl.Map) -> Part:
    def renamed(dependence: Dependence) -> Dependence:
        source, target, pairs = dependence.source, dependence.target, dependence.pairs
        if source is guest:
            pairs = pairs.apply_domain(renaming)
        if target is guest:
            pairs = pairs.apply_range(renaming)
        return Dependence(successors[source], successors[target], pairs, dependence.ops)

    successors = {each: host if each is guest or each.name == host.name else each for each in part.statements}
    statements = tuple(successors[each] for each in part.statements if each is not guest)
    return Part(part.reader, statements, list(map(renamed, part.dependences)))


class _Forms:
    """Numbers what statements compute, so that equal numbers mean the same stores of the same values."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.numbers = reader, dict[Hashable, int]()

    def of(self, statement: Statement, names: Mapping[Atom, Atom]) -> int | None:
        """Give the number of a statement whose counters are renamed, if it is one store without any condition."""
        items = [item for item in statement.code if isinstance(item, Guarded)]
        accesses = [item for item in items if is_access(item.op)]
        stores = [item.op for item in accesses if OPCODES[item.op.opcode].writes]
        is_plain = len(items) == len(statement.code) and not any(
            each.guard or each.op.independence for each in accesses
        )
        if not is_plain or len(stores) != 1 or accesses[-1].op is not stores[0]:
            return None
        known: dict[int, int | None] = {}

        def number_of(operand: Operand) -> int | None:
            if isinstance(operand, Ref) and (operand.id in known or self.reader.varies(operand)):
                return known.get(operand.id)
            return self._number(operand)

        for op in (item.op for item in items):
            parts = [number_of(each) for each in (op.operands if is_pure(op) else op.operands[:-1])]
            if is_access(op):
                address = self._address(op.id, statement, names)
                parts.append(None if address is None else self._number(address))
            numbers = [each for each in parts if each is not None]
            key = (
                op.opcode,
                op.type,
                op.size,
                op.strides,
                *(sorted(numbers) if OPCODES[op.opcode].commutes else numbers),
            )
            known[op.id] = self._number(key) if len(numbers) == len(parts) else None
        return known[stores[0].id]

    def _address(self, access: int, statement: Statement, names: Mapping[Atom, Atom]) -> Polynomial | None:
        """Give the address of one of the source's own loads or stores, if it follows from the counters alone."""
        reader, op = self.reader, self.reader.nest.by_id[access]
        is_as_in_source = op.opcode in ("load", "store") and op.id not in statement.reloaded
        address = reader.values.address(op) if is_as_in_source else None
        if address is None:
            return None
        address = reader.polynomial(address, reader.values.loops_around(op))
        others = (reader.values.operands((atom,))[0] for atom in address.atoms - set(statement.counters))
        if any(map(reader.varies, others)):
            return None
        return address.substituted(lambda atom: variable(names.get(atom, atom)))

    def _number(self, key: Hashable) -> int:
        return self.numbers.setdefault(key, len(self.numbers))
