"""Turn a promise of the source into facts on a loop's accesses, which the dependence test then believes.

A promise that the iterations may run in any order holds for every pair of accesses. A promise for vectors says less. In
vector code a statement runs for many iterations before the next statement runs for any, so it only rules out a
*backward* dependence: one from an access to the same or an earlier one in the body, in a later iteration.

    #pragma GCC ivdep                          #pragma GCC ivdep
    for (i = 0; i < n; i++)                    for (i = 0; i < n; i++)
      y[p[i]] += x[i];                           a[i] = a[i + k] * c;

On the left, two iterations that met in a word would have a backward dependence from store to load, so none meet.
On the right a later iteration may well overwrite what an earlier one has loaded, so only that order is kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from mapper.analysis.arrays import Arrays
from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import NestValues
from mapper.ir.cfg import Promise
from mapper.ir.nest import Guarded, Loop, Nest, loops_of
from mapper.ir.opcodes import OPCODES, address_terms, is_access
from mapper.ir.ops import Independence, Op, Ref
from mapper.loops.independence import marked_independent
from mapper.support.deadline import checkpoint


def with_promise(nest: Nest, label: int, promise: Promise, vectorised: int | None) -> Nest:
    """Mark the accesses of the loop with this label. `vectorised` is the label of the promise's `vectorised` loop."""
    (loop,) = nest.loops_labelled(label)
    covered = _covered(nest, loop, promise)
    if promise.vectorised is None:
        return nest.replacing(loop, [marked_independent(loop, lambda op: op.id in covered)])
    body = [item for each in loops_of([loop]) if each.label == vectorised for item in each.ops]
    facts: dict[int, list[Independence]] = {}
    accesses = [item for item in body if item.op.id in covered]
    # Family 0 is left for what the dependence test proves, and family 1 has the ranks.
    for rank, id in enumerate(_on_one_path(accesses) if vectorised == label else ()):
        facts[id] = [Independence(label, 1, rank=rank)]
    for number, family in enumerate(_VectorBody(accesses, nest).families(), 2):
        for id in family:
            facts.setdefault(id, []).append(Independence(label, number))

    def marked(op: Op, _: object) -> Op | None:
        return replace(op, independence=(*op.independence, *facts[op.id])) if op.id in facts else None

    return nest.rewritten(marked)


def _on_one_path(accesses: Sequence[Guarded]) -> list[int]:
    """Give the ids of accesses that are sure to be in the source's order, which the two arms of a branch are not."""
    chosen: list[Guarded] = []
    for access in accesses:
        if all(_implies(access, each) or _implies(each, access) for each in chosen):
            chosen.append(access)
    return [item.op.id for item in chosen]


def _covered(nest: Nest, loop: Loop, promise: Promise) -> set[int]:
    """Give the ids of the accesses for which a promise is believed.

    An array is left out if it is private, or if the addresses show that iterations do meet in it.
    """
    # Even if arguments may overlap, what is seen of one of them says nothing of the others.
    arrays = Arrays(replace(nest, signature=replace(nest.signature, relaxed=frozenset())))
    values, accesses = analyses_of(nest).closed_forms, list(filter(is_access, loop.defined.values()))
    revisiting = (op for op in accesses if _writes(op) and _is_seen_to_meet(op, accesses, loop, values))
    left_out = arrays.of_all(revisiting).union(promise.private)
    return {op.id for op in accesses if left_out.isdisjoint(arrays.of(op))}


def _is_seen_to_meet(store: Op, accesses: Sequence[Op], loop: Loop, values: NestValues) -> bool:
    """Say whether a store has the same addresses in each iteration, or those of some access a few iterations later."""
    checkpoint()
    address = values.address(store)
    if address is None:
        return False
    things = [values.things[atom] for atom in address.atoms]
    if any(loop.varies(each) for each in things if isinstance(each, Ref)):
        return False
    step = address.slope(values.atom(loop)).as_number
    if not step:
        return step == 0
    others = (values.address(each) for each in accesses if each.size == store.size)
    gaps = ((other - address).as_number for other in others if other is not None)
    return any(gap and gap % step == 0 and abs(gap // step) < values.most_trips(loop) for gap in gaps)


def _writes(op: Op) -> bool:
    return OPCODES[op.opcode].writes


class _VectorBody:
    """The accesses in the body of a loop that has no backward dependence."""

    def __init__(self, accesses: Sequence[Guarded], nest: Nest) -> None:
        self.accesses, self.dependences = accesses, analyses_of(nest).dependences
        self.order = {item.op.id: index for index, item in enumerate(accesses)}
        self.twins = {item.op.id: [each for each in accesses if _is_twin(each, item)] for item in accesses}

    def families(self) -> Iterator[frozenset[int]]:
        """Give sets of accesses of which no two meet in different iterations. Each store starts one."""
        found: list[frozenset[int]] = []
        for store in (item.op for item in self.accesses if _writes(item.op)):
            checkpoint()
            family = [store]
            for op in (item.op for item in self.accesses if item.op is not store):
                if self.dependences.conflict(op, store) and all(self._never_meet(op, each) for each in family):
                    family.append(op)
            if (ids := frozenset(op.id for op in family)) not in found:
                found.append(ids)
                yield ids

    def _never_meet(self, first: Op, second: Op) -> bool:
        if not self.dependences.conflict(first, second):
            return True
        return self._would_be_backward(first, second) and self._would_be_backward(second, first)

    def _would_be_backward(self, earlier: Op, later: Op) -> bool:
        """Say whether a dependence from one access to another in a later iteration would imply a backward one."""
        for source, sink in product(self.twins[earlier.id], self.twins[later.id]):
            # The nest need not have the two arms of a branch in the order of the source.
            are_on_one_path = _implies(source, sink) or _implies(sink, source)
            is_backward = are_on_one_path and self.order[sink.op.id] <= self.order[source.op.id]
            if is_backward and (_writes(source.op) or _writes(sink.op)):
                return True
        return False


def _is_twin(twin: Guarded, access: Guarded) -> bool:
    """Say whether one access touches the same bytes as another, in every iteration in which that one runs."""
    is_alike = address_terms(twin.op) == address_terms(access.op) and twin.op.size == access.op.size
    return is_alike and _implies(access, twin)


def _implies(first: Guarded, second: Guarded) -> bool:
    return set(first.guard) >= set(second.guard)
