"""What flattening knows about a nest beforehand, and what it learns by building the graph."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from mapper.analysis.arrays import Arrays
from mapper.analysis.context import analyses_of
from mapper.analysis.invariants import invariants
from mapper.ir.nest import Guarded, Loop, Nest
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Operand, Ref


class NestFacts:
    """The facts that all scopes of a nest share."""

    def __init__(self, nest: Nest, reloads: bool) -> None:
        self.arrays: Arrays = analyses_of(nest).arrays
        fixed_loads = _fixed_loads(nest, self.arrays) if reloads else set()
        self.invariants = invariants(nest.by_id.values(), are_safe=True, fixed_loads=fixed_loads)
        self.fixed_loads = fixed_loads & self.invariants  # those whose addresses are fixed too
        self.geps_of_shared_pointers = _geps_of_shared_pointers(nest)
        self.reloads = reloads
        self.learnt = LearntNeeds()

    def is_invariant(self, operand: Operand) -> bool:
        return not isinstance(operand, Ref) or operand.id in self.invariants


@dataclass
class LearntNeeds:
    """The conditions that states have turned out to need, once their back edges were built. The sets only grow."""

    # The phis and flags that are true only under the lasting conditions of their scopes.
    gated: set[Hashable] = field(default_factory=set)
    # The phis whose next value needs more than those conditions.
    partial: set[int] = field(default_factory=set)
    # For each phi, the conditions from outside its loop without which it is false. A jammed copy of a loop has one if
    # the last source iteration lacks that copy.
    outer_conditions: defaultdict[int, set[Operand]] = field(default_factory=lambda: defaultdict(set))

    def count(self) -> int:
        return len(self.gated) + len(self.partial) + sum(map(len, self.outer_conditions.values()))


def _fixed_loads(nest: Nest, arrays: Arrays) -> set[int]:
    """Find the unguarded loads outside the loops whose arrays are never written. They are as good as arguments."""
    if not any(isinstance(item, Loop) for item in nest.body):  # code without a loop runs only once
        return set()
    written = arrays.written_by(nest.by_id.values())
    unguarded = (item.op for item in nest.body if isinstance(item, Guarded) and not item.guard)
    return {op.id for op in unguarded if op.opcode == "load" and not arrays.can_touch(op, written)}


def _geps_of_shared_pointers(nest: Nest) -> set[int]:
    """Find the geps that come from a pointer which several other accesses use too. One gate on it serves them all."""
    geps = [op for op in nest.by_id.values() if op.opcode == "gep"]
    accesses_through = Counter(op.operands[-1] for op in nest.by_id.values() if is_access(op))
    for gep in reversed(geps):
        accesses_through[gep.operands[0]] += accesses_through[gep.ref]
    found: set[int] = set()
    for gep in geps:
        pointer = gep.operands[0]
        if not isinstance(pointer, Ref):
            continue
        if accesses_through[pointer] > accesses_through[gep.ref] + 1 or pointer.id in found:
            found.add(gep.id)
    return found
