"""Every form that a kernel takes on its way to a graph, for people to look at."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.if_conversion.steps import if_conversion_steps
from mapper.dfg.prepare import first_steps
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.nest import Nest
from mapper.loops.notation import parsed
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.graphs import Made, made_from
from mapper.optimiser.optimise import optimised
from mapper.optimiser.request import Request
from mapper.optimiser.variants import variants_of

Form = Function | Nest | Graph


class Trace(NamedTuple):
    recipe: str
    schedule: str  # empty for plain if-conversion
    forms: dict[str, Form]  # by the name of each step. A step that runs again is numbered


def traces(function: Function, context: TargetContext, request: Request) -> Iterator[Trace]:
    """Give the trace of the request's own schedule, or else that of if-conversion and each of the optimiser's."""
    start = {"input": function, **dict(first_steps(function, context.target))}
    if request.schedule is not None:
        variant = first_variant(start["target"], request).following(parsed(request.schedule))
        yield _trace(start, made_from(variant, context))
        return
    yield Trace("plain", "", {**start, **dict(if_conversion_steps(start["target"], context.target))})
    variants = variants_of(first_variant(start["target"], request), context, request)
    for made in optimised(variants, context, request):
        yield _trace(start, made)


def _trace(start: dict[str, Function], made: Made) -> Trace:
    forms, runs = dict[str, Form](start), Counter[str]()
    for name, form in made.steps:
        runs[name] += 1
        forms[name if runs[name] == 1 else f"{name}-{runs[name]}"] = form
    return Trace(made.candidate.recipe, made.candidate.schedule, forms)
