"""Changes that make an order cheaper on an array, where each loop and each guard takes slots in every iteration.

Each is tried in turn and kept only if the whole order is still legal.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial, reduce

import islpy as isl

from mapper.loops.affine.order import Band, Order, Statement, depth_of, statements_of
from mapper.loops.affine.part import Part
from mapper.loops.affine.sets import single_piece

_Bands = tuple[Band, ...]  # those around a body, the outermost first
_Change = Callable[[Order, _Bands], Iterator[Order]]  # gives other bodies that could take a body's place


def with_few_guards(order: Order, part: Part) -> Order:
    """Take statements out of the loops in which they would run only once, or beside others with another range."""
    return _repeated(_parted, _repeated(_lifted, order, part), part)


def with_few_loops(order: Order, part: Part) -> Order:
    """Move each statement that prepares or finishes the work of a deeper nest into that nest."""
    return _repeated(_lifted, _repeated(partial(_sunk, part), order, part), part)


def _repeated(change: _Change, order: Order, part: Part) -> Order:
    while (changed := part.first_legal(_anywhere(change, order, ()))) is not None:
        order = changed
    return order


def _anywhere(change: _Change, body: Order, around: _Bands) -> Iterator[Order]:
    yield from change(body, around)
    for place, node in enumerate(body):
        if isinstance(node, Band):
            for inner in _anywhere(change, node.body, (*around, node)):
                yield (*body[:place], *node.around(inner), *body[place + 1 :])


def _lifted(body: Order, around: _Bands) -> Iterator[Order]:
    """Put a statement before or after a band, if it runs in only one of the band's iterations."""
    for place, band in _bands_in(body):
        statements = list(statements_of(band.body))
        for statement in statements:
            outer_values = statement.map_to([each.values[statement.name] for each in around])
            if outer_values.reverse().apply_range(statement.map_to([band.values[statement.name]])).is_single_valued():
                own = _only(band.body, [statement])
                rest = band.around(_only(band.body, [each for each in statements if each is not statement]))
                yield (*body[:place], *own, *rest, *body[place + 1 :])
                yield (*body[:place], *rest, *own, *body[place + 1 :])


def _parted(body: Order, around: _Bands) -> Iterator[Order]:
    """Divide an innermost band between two statements that have different ranges in it."""
    for place, band in _bands_in(body):
        statements = list(statements_of(band.body))
        if depth_of(band.body):
            continue
        ranges = [each.map_to([outer.values[each.name] for outer in (*around, band)]).range() for each in statements]
        for cut in range(1, len(statements)):
            if not ranges[cut - 1].is_equal(ranges[cut]):
                first, second = band.around(band.body[:cut]), band.around(band.body[cut:])
                yield (*body[:place], *first, *second, *body[place + 1 :])


def _sunk(part: Part, body: Order, around: _Bands) -> Iterator[Order]:
    """Move a nest of one statement into a neighbouring nest that is at least as deep."""
    for guest_place, guest in _bands_in(body):
        if len(list(statements_of(guest.body))) > 1:
            continue
        for host_place, host in _bands_in(body):
            if host is not guest and depth_of(host.body) >= depth_of(guest.body):
                for joined in _joined(part, host, guest, guest_place < host_place):
                    yield tuple(joined if node is host else node for node in body if node is not guest)


def _joined(part: Part, host: Band, guest: Band, is_earlier: bool) -> Iterator[Band]:
    """Give the host with the guest inside it, as deep as possible at first."""
    (statement,) = statements_of(guest.body)
    value = _partner_value(part, statement, host)
    if value is None:
        return
    host = replace(host, values={**host.values, statement.name: value})
    for place, inner in _bands_in(host.body):
        for joined in _joined(part, inner, guest, is_earlier):
            yield replace(host, body=(*host.body[:place], joined, *host.body[place + 1 :]))
    yield replace(host, body=(guest, *host.body) if is_earlier else (*host.body, guest))


def _partner_value(part: Part, statement: Statement, band: Band) -> isl.PwAff | None:
    """Give the one iteration of a band that an instance of a statement has dependences with, if there is only one.

    If some iterations write the same word as the instance, only those count.
    """
    maps, of_stores = [], []
    for partner in statements_of(band.body):
        values = partner.map_to([band.values[partner.name]])
        for each in part.dependences:
            if {each.source, each.target} == {statement, partner}:
                maps.append((each.pairs if each.source is statement else each.pairs.reverse()).apply_range(values))
                if all(op.opcode == "store" for op in each.ops):
                    of_stores.append(maps[-1])
    if not maps:
        return None
    hull = isl.Map.from_basic_map(reduce(isl.Map.union, of_stores or maps).affine_hull())
    if not hull.is_single_valued() or not statement.instances.is_subset(hull.domain()):
        return None
    value = single_piece(hull.as_pw_multi_aff().get_at(0).bind_domain(statement.coordinates), statement.domain)
    return None if value is None else isl.PwAff.from_aff(value)


def _bands_in(body: Order) -> Iterator[tuple[int, Band]]:
    return ((place, node) for place, node in enumerate(body) if isinstance(node, Band))


def _only(body: Order, statements: Collection[Statement]) -> Order:
    """Give a body without all other statements."""
    nodes = (node.around(_only(node.body, statements)) if isinstance(node, Band) else (node,) for node in body)
    return tuple(node for group in nodes for node in group if isinstance(node, Band) or node in statements)
