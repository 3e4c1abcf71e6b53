"""The steps of if-conversion, in order. They make the graph whose recipe is called `plain`."""

from collections.abc import Iterator

from mapper.dfg.graph.fold import fold_constants
from mapper.dfg.if_conversion.constants import promote_constants
from mapper.dfg.if_conversion.live_ins import thread_live_ins
from mapper.dfg.if_conversion.predicate import predicate
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.verifier import verified
from mapper.legalise.accesses import in_whole_words
from mapper.legalise.marks import without_marks
from mapper.machine.target import Target


def if_conversion_steps(function: Function, target: Target) -> Iterator[tuple[str, Function | Graph]]:
    """Give each step's name and its result, for a function that is prepared."""
    for name, step in (
        ("accesses", lambda function: without_marks(in_whole_words(function))),
        ("constants", promote_constants),
        ("fold", lambda function: fold_constants(function, target)),
        ("live-ins", thread_live_ins),
    ):
        function = verified(name, step(function))
        yield name, function
    graph = verified("predicate", predicate(function))
    yield "predicate", graph
    yield "fold-again", verified("fold-again", fold_constants(graph, target))


def if_converted(function: Function, target: Target) -> Graph:
    *_, (_, graph) = if_conversion_steps(function, target)
    assert isinstance(graph, Graph)
    return graph
