"""Turn `restrict` within a block into facts on a loop's accesses, which the dependence test then believes.

The promise only parts accesses through different variables. So the accesses through one variable are left to the test,
and those that it cannot part get no fact.
"""

from dataclasses import replace
from itertools import product

from mapper.analysis.context import analyses_of
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.ir.opcodes import is_access
from mapper.loops.independence import marked_independent

_MOST_ACCESSES = 40  # in a loop, since each pair may be a question to isl


def with_restrictions(nest: Nest) -> Nest:
    """Give a labelled nest with an `Independence` in place of each `Restriction` that tells something."""
    if not any(op.restriction for op in nest.by_id.values()):
        return nest
    parted = {loop.label: _parted(loop, nest) for loop in loops_of(nest.body)}
    nest = nest.with_loops(lambda loop, _: [marked_independent(loop, lambda op: op.id in parted[loop.label])])
    return nest.rewritten(lambda op, _: replace(op, restriction=None) if op.restriction else None)


def _parted(loop: Loop, nest: Nest) -> set[int]:
    """Give the ids of accesses of which no two meet in different iterations of a loop, if the promise is needed."""
    accesses = list(filter(is_access, loop.defined.values()))
    variables = {op: op.restriction.variable for op in accesses if op.restriction and loop.line in op.restriction.loops}
    has_facts = any(fact.loop == loop.label for op in accesses for fact in op.independence)
    if has_facts or len(variables) > _MOST_ACCESSES:
        return set()
    relation, unparted, is_needed = analyses_of(nest).dependences, set[int](), False
    for first, second in product(variables, repeat=2):
        if variables[first] != variables[second]:
            is_needed = is_needed or relation.may_be_carried(first, second, loop)
        elif relation.may_be_carried(first, second, loop):
            unparted |= {first.id, second.id}
    return {op.id for op in variables} - unparted if is_needed else set()
