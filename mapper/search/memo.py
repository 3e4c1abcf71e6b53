"""What one search has learnt of its graphs, for a later search in which some of them come again.

When a kernel is cut anew, most configurations stay as they were, but for the words and indices that their constants
name. No engine looks at a constant's value, so their mappings and refutations still hold.
"""

from collections.abc import Hashable, Iterable

from mapper.ir.answer import Answer
from mapper.ir.graph import Graph
from mapper.ir.ops import Const
from mapper.search.candidate_state import CandidateState


class Memo:
    """It serves searches on one array, with the same constraints."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, tuple[tuple[int, Answer], ...]] = {}

    def remember(self, states: Iterable[CandidateState]) -> None:
        self._answers |= {_shape(state.candidate.graph): state.answers for state in states if state.answers}

    def recalled(self, state: CandidateState) -> CandidateState:
        """Give a fresh state with the answers that a graph of its shape has had."""
        for ii, answer in self._answers.get(_shape(state.candidate.graph), ()):
            state = state.with_answer(ii, answer)
        return state


def _shape(graph: Graph) -> Hashable:
    """Give all that decides how a graph can be mapped."""
    ops = tuple(op.reading(Const(0, x.type) if isinstance(x, Const) else x for x in op.operands) for op in graph.ops)
    return ops, graph.orders, graph.reservations, graph.scheduled_latency
