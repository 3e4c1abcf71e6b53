"""Whether pointers that were bound when mapping are known to overlap. They are then not assumed to be apart."""

from dataclasses import replace

from mapper.analysis.context import analyses_of
from mapper.analysis.instances import Instance
from mapper.analysis.integer_sets import ALWAYS
from mapper.analysis.nest_values import MOST_TRIPS
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.ir.cfg import Function
from mapper.ir.nest import Loop
from mapper.ir.ops import Const, Op
from mapper.ir.rewrite import relaxing
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.request import Request

_FEW_TRIPS = 8  # a loop of unknown length is expected to make at least so many iterations


def known_to_overlap(function: Function, context: TargetContext) -> bool:
    """Say whether two accesses through different arguments, at addresses that are known, touch one word."""
    nest = first_variant(prepared_function(relaxing(function, "apart"), context.target), Request()).nest
    relation = analyses_of(nest).dependences
    values, if_apart = relation.values, analyses_of(replace(nest, signature=function.signature)).arrays

    def is_known(access: Op) -> bool:
        address = values.address(access)
        return address is not None and all(isinstance(values.things[atom], Const | Loop) for atom in address.atoms)

    def in_likely_iterations(*instances: Instance) -> list[str]:
        bounds = [
            f"{instance.iteration(loop)} < {_FEW_TRIPS}"
            for instance in instances
            for loop in instance.position.loops
            if values.most_trips(loop) == MOST_TRIPS
        ]
        return [" and ".join(bounds) or ALWAYS]

    return any(
        relation.may_depend(first, second, 0, in_likely_iterations)
        for first, second in relation.conflicting_pairs(nest.body, nest.body)
        if not if_apart.may_share(first, second) and is_known(first) and is_known(second)
    )
