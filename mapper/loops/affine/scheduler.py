"""Orders that isl's scheduler proposes.

It is asked for loops without dependences, as far out as possible, since those can be jammed. Where no loop is free of
them, it first makes one that carries as many as it can, which is Feautrier's algorithm. That turns a factorisation into
a loop over its pivots, and a dynamic program into a loop over its diagonals.
"""

from collections.abc import Iterator, Mapping
from functools import reduce

import islpy as isl

from mapper.analysis.polynomial import Polynomial
from mapper.loops.affine.order import Band, Order, Statement, bands_of, statements_of
from mapper.loops.affine.part import Part
from mapper.loops.affine.sets import Refusal, affine_form, function_of, integer, isl_context

_LARGEST_FACTOR = 4  # of a counter, in the value of a band or in a dependence
_MOST_INEQUALITIES = 8  # of one dependence


def proposed(part: Part) -> Order:
    """Give isl's order, in which statements share a loop only if their dependences demand it."""
    context = isl_context()
    context.set_schedule_outer_coincidence(1)
    context.set_schedule_max_coefficient(_LARGEST_FACTOR)
    context.set_schedule_serialize_sccs(1)
    statements = {each.name: each for each in part.statements}
    domain = reduce(isl.UnionSet.union, (isl.UnionSet.from_set(each.instances) for each in part.statements))
    shapes = (_shape(piece) for each in part.dependences for piece in each.pairs.get_basic_maps())
    pairs = reduce(isl.UnionMap.add_map, shapes, isl.UnionMap.empty_ctx(context))
    constraints = isl.ScheduleConstraints.on_domain(domain).set_validity(pairs).set_coincidence(pairs)
    try:
        schedule = constraints.compute_schedule()
    except isl.Error as error:
        raise Refusal("isl finds no order that keeps its dependences") from error
    return tuple(_nodes(schedule.get_root(), statements))


def _shape(pairs: isl.BasicMap) -> isl.Map:
    """Give more pairs than a dependence has: all those that relate their counters alike, whatever the loops' ends.

    The scheduler's time grows with a dependence's corners, and isl's limit on its work does not see that. Without the
    ends there are few corners, and no order comes out that suits only one size.
    """
    counters = [(side, at) for side in (isl.dim_type.in_, isl.dim_type.out) for at in range(pairs.dim(side))]
    equations, inequalities = [], []
    for constraint in pairs.remove_divs().get_constraints():
        factors = [abs(integer(constraint.get_coefficient_val(*counter))) for counter in counters]
        if constraint.is_equality():
            equations.append(constraint)
        elif factors.count(0) < len(factors) - 1 and max(factors) <= _LARGEST_FACTOR:
            inequalities.append(constraint)
    kept = (*equations, *inequalities[:_MOST_INEQUALITIES])
    shape = isl.Map.from_basic_map(reduce(isl.BasicMap.add_constraint, kept, isl.BasicMap.universe(pairs.get_space())))
    # An end may be all that says which instance is the earlier one, as in `i = 0 and j > 0`. That much is put back.
    exact = isl.Map.from_basic_map(pairs)
    for depth in range(min(pairs.dim(isl.dim_type.in_), pairs.dim(isl.dim_type.out))):
        for relate in (isl.Map.order_lt, isl.Map.order_gt):
            related = relate(shape, isl.dim_type.in_, depth, isl.dim_type.out, depth)
            if exact.is_subset(related):
                shape = related
    return shape


def _nodes(node: isl.ScheduleNode, statements: Mapping[str, Statement]) -> Iterator[Band | Statement]:
    """Give the part of the order that a node of isl's tree stands for."""
    if not node.has_children():
        domain = node.get_domain()
        yield from (each for each in statements.values() if not domain.is_disjoint(each.instances.to_union_set()))
        return
    body = tuple(each for index in range(node.n_children()) for each in _nodes(node.child(index), statements))
    if isl.schedule_node_type(node.get_type()) == isl.schedule_node_type.band:
        rows = node.band_get_partial_schedule()
        for index in reversed(range(node.band_n_member())):
            values = {each: _value(rows.get_at(index), each) for each in statements_of(body)}
            body = (_band(values, body),)
    yield from body


def _value(row: isl.UnionPwAff, statement: Statement) -> Polynomial:
    space = statement.instances.get_space().from_domain().add_dims(isl.dim_type.out, 1)
    return affine_form(row.extract_pw_aff(space).bind_domain(statement.coordinates), statement.domain)


def _band(values: Mapping[Statement, Polynomial], body: Order) -> Band:
    """A band that runs backwards through the source's counters counts down, so that they need not be negated."""
    main = max(values, key=lambda statement: len(statement.counters))
    factors = [values[main].slope(counter).constant for counter in main.counters]
    direction = -1 if max(factors) <= 0 and any(factors) else 1
    functions = {statement.name: function_of(value * direction) for statement, value in values.items()}
    involved = [loop for loop, factor in zip(main.loops, factors, strict=True) if factor] or main.loops
    taken = {band.source.identity for band in bands_of(body)}
    source = next((loop for loop in reversed(involved) if loop.identity not in taken), involved[-1])
    return Band(functions, body, source, direction)
