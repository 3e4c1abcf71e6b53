"""An *order* says when each instance of each statement runs. It is a tree, which stands for loops yet to be made.

    (Band(k, (Band(i, (divide, Band(j, (update,)))),)),)    is    for k:
                                                                    for i:
                                                                      divide
                                                                      for j: update

A `Band` gives each instance below it a value of its counter. That may be any affine function of the source's counters.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import islpy as isl

from mapper.analysis.polynomial import Atom, number
from mapper.ir.nest import Item, Loop
from mapper.loops.affine.sets import function_of, isl_context, tuple_of, vector_of


@dataclass(frozen=True, eq=False)
class Statement:
    """Some stores that run together, with all that they need besides counters and parameters."""

    name: str
    loops: tuple[Loop, ...]  # those of the part that stand around it in the source
    counters: tuple[Atom, ...]  # of those loops
    domain: isl.Set  # the values of the counters and parameters for which it runs
    code: tuple[Item, ...]
    reloaded: frozenset[int]  # the ids of the values that its code loads again, where the source has stored them

    @cached_property
    def instances(self) -> isl.Set:
        """The domain as points such as `S1[i, j]`, of which pairs can be made."""
        return self.domain.unbind_params(self.coordinates)

    @property
    def coordinates(self) -> isl.MultiId:
        return tuple_of(self.name, self.counters)

    def map_to(self, functions: list[isl.PwAff]) -> isl.Map:
        """Give the map from each instance to the values of some functions of the counters."""
        return vector_of(functions).intersect_params(self.domain).unbind_params_insert_domain(self.coordinates)


@dataclass(frozen=True, eq=False)
class Band:
    values: Mapping[str, isl.PwAff]  # of its counter, by the name of a statement
    body: "Order"
    source: Loop  # the loop whose label, line and guessed trip count it takes over
    direction: int = 1  # -1 if it counts down
    is_unrolled: bool = False  # whether it is to become straight code
    is_independent: bool = False  # whether it is known to carry no dependence

    def around(self, body: "Order") -> "Order":
        """Give this band around another body, or nothing if that is empty."""
        return (replace(self, body=body),) if body else ()

    def time_of(self, statement: Statement) -> isl.PwAff:
        """Give a value that grows as the band goes on."""
        return self.values[statement.name].scale_val(self.direction)


Order = tuple[Band | Statement, ...]


def statements_of(order: Order) -> Iterator[Statement]:
    for node in order:
        if isinstance(node, Band):
            yield from statements_of(node.body)
        else:
            yield node


def bands_of(order: Order) -> Iterator[Band]:
    for node in order:
        if isinstance(node, Band):
            yield node
            yield from bands_of(node.body)


def depth_of(order: Order) -> int:
    return max((1 + depth_of(node.body) for node in order if isinstance(node, Band)), default=0)


def times_of(order: Order) -> isl.UnionMap:
    """Give each instance its *time*: a vector, such that earlier instances come first in dictionary order.

    It has the place in the outermost body, the value of the band there, the place in that band's body, and so on.
    """
    length, zero = 2 * depth_of(order) + 1, function_of(number(0))

    def maps(body: Order, path: list[tuple[int, Band]]) -> Iterator[isl.Map]:
        for place, node in enumerate(body):
            if isinstance(node, Band):
                yield from maps(node.body, [*path, (place, node)])
                continue
            time = [part for at, band in path for part in (function_of(number(at)), band.time_of(node))]
            time.append(function_of(number(place)))
            yield node.map_to([*time, *[zero] * (length - len(time))])

    return reduce(isl.UnionMap.add_map, maps(order, []), isl.UnionMap.empty_ctx(isl_context()))
