"""Every form that a kernel takes on its way to a graph, for people to look at."""

from collections import Counter
from collections.abc import Iterator

from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.if_conversion.steps import plain_steps
from mapper.dfg.prepare import first_steps
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.nest import Nest
from mapper.optimiser.configurations import variants_of
from mapper.optimiser.optimise import optimised
from mapper.optimiser.request import Request
from mapper.optimiser.variants import first_variant

Form = Function | Nest | Graph


def traces(function: Function, context: TargetContext, unroll: int | None) -> Iterator[tuple[str, dict[str, Form]]]:
    """Each recipe, the plain one first, with its steps by name. A step that runs again is numbered."""
    start = {"input": function, **dict(first_steps(function, context.target))}
    yield "plain", {**start, **dict(plain_steps(start["target"], context.target))}
    request = Request(unroll, is_exhaustive=True)
    variants = variants_of(first_variant(start["target"], context, request), context, request)
    for candidate, steps in optimised(variants, context, request):
        forms, runs = dict[str, Form](start), Counter[str]()
        for name, form in steps:
            runs[name] += 1
            forms[name if runs[name] == 1 else f"{name}-{runs[name]}"] = form
        yield candidate.recipe, forms
