"""The analyses of one piece of code. Each is made when it is first needed, and then kept.

Those of a nest are imported then too, since a graph that is mapped as given needs none of them.
"""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar, cast

from mapper.analysis.arrays import Arrays
from mapper.analysis.values import GraphValues
from mapper.ir.graph import Graph
from mapper.ir.nest import Loop, Nest
from mapper.ir.rewrite import Rewritable

if TYPE_CHECKING:
    from mapper.analysis.nest_values import NestValues
    from mapper.analysis.relation import DependenceRelation

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class Analyses:
    """The analyses of one function, nest or graph. Get them through `analyses_of`, so that they are shared.

    None takes an option, since the code's signature says what may be assumed of the arguments.
    """

    def __init__(self, code: Rewritable) -> None:
        self.code = code
        self.answers: dict[Hashable, object] = {}  # see `asked_once`

    def __eq__(self, other: object) -> bool:
        """Analyses are equal if they are of the very same object. Comparing code by its content would be slow."""
        return isinstance(other, Analyses) and other.code is self.code

    def __hash__(self) -> int:
        return id(self.code)

    @cached_property
    def arrays(self) -> Arrays:
        return Arrays(self.code)

    @cached_property
    def graph_values(self) -> GraphValues:
        assert isinstance(self.code, Graph)
        return GraphValues(self.code)

    @cached_property
    def values(self) -> "NestValues":
        """A nest's values in terms of its phis. These polynomials can be turned back into ops."""
        from mapper.analysis.nest_values import NestValues

        assert isinstance(self.code, Nest)
        return NestValues(self.code, kept=self.code.by_id)

    @cached_property
    def closed_forms(self) -> "NestValues":
        """A nest's values in terms of its loops' iteration numbers: a counter is `first + step * iteration`."""
        from mapper.analysis.nest_values import NestValues

        assert isinstance(self.code, Nest)
        return NestValues(self.code)

    @cached_property
    def dependences(self) -> "DependenceRelation":
        from mapper.analysis.relation import DependenceRelation

        return DependenceRelation(self.closed_forms, self.arrays)


def analyses_of(code: Rewritable) -> Analyses:
    return _shared(Analyses(code))


def asked_once(
    question: Callable[Concatenate[Loop, Nest, Arguments], Answer],
) -> Callable[Concatenate[Loop, Nest, Arguments], Answer]:
    """Keep the answers to a question about a loop with the analyses of its nest."""

    @wraps(question)
    def ask(loop: Loop, nest: Nest, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Answer:
        answers, key = analyses_of(nest).answers, (question, loop.identity, *arguments, *named.items())
        if key not in answers:
            answers[key] = question(loop, nest, *arguments, **named)
        return cast(Answer, answers[key])

    return ask


@lru_cache(maxsize=48)
def _shared(analyses: Analyses) -> Analyses:
    """Give the first of several equal objects, which holds what has been computed so far."""
    return analyses
