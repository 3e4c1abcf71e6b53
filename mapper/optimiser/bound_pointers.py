"""Whether pointers that were bound when mapping are known to overlap. They are then not assumed to be apart."""

from dataclasses import replace

from mapper.analysis.addresses import Addresses
from mapper.analysis.instances import Instance
from mapper.analysis.polyhedra import Polyhedra
from mapper.analysis.polynomials import TRIPS
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.ir.cfg import Function
from mapper.ir.nest import Loop
from mapper.ir.ops import Const, Op
from mapper.ir.rewrite import relaxing
from mapper.optimiser.request import Request
from mapper.optimiser.variants import first_variant

_FEW_TRIPS = 8  # a loop of unknown length is expected to make at least so many


def known_to_overlap(function: Function, context: TargetContext) -> bool:
    """Say whether two accesses through different arguments, at addresses that are known, touch one word."""
    nest = first_variant(prepared_function(relaxing(function, "apart"), context.target), context, Request()).nest
    test, apart = Polyhedra(nest), Addresses(replace(nest, signature=function.signature))
    values = test.values

    def is_known(access: Op) -> bool:
        address = values.address(access)
        things = (values.atoms[atom] for monomial in address or () for atom in monomial)
        return address is not None and all(isinstance(thing, Const | Loop) for thing in things)

    def in_likely_trips(first: Instance, second: Instance) -> list[str]:
        loops = ((each, loop) for each in (first, second) for loop in each.place.loops)
        bounds = [f"{each.trip(loop)} < {_FEW_TRIPS}" for each, loop in loops if values.most_trips(loop) == TRIPS]
        return [" and ".join(bounds) or "0 = 0"]

    return any(
        test.may_depend(first, second, 0, in_likely_trips)
        for first, second in test.rivals(nest.body, nest.body)
        if not apart.can_touch(first, apart.arrays(second)) and is_known(first) and is_known(second)
    )
