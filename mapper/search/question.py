"""What the search asks an engine."""

from dataclasses import dataclass

from mapper.ir.answer import Mapped
from mapper.machine.problem import Problem
from mapper.search.memory_tiles import on_memory_tiles
from mapper.search.window import window


@dataclass(frozen=True)
class Question:
    """The question whether a problem can be mapped at an II."""

    problem: Problem
    ii: int
    effort: int  # Each step, from 0 up, about doubles the work.
    turn: int  # It has been asked so often before.
    seed: int
    anchor: int | None = None  # This is an op of the recurrence that sets RecMII.
    known: Mapped | None = None  # This is the graph's best mapping so far.
    brevity: float = 0  # This says how much a short iteration matters, from 0 to 1.
    improves: bool = False  # Some graph has a mapping already, so the answer can only improve on that.

    @property
    def is_shortening(self) -> bool:
        """Say whether it asks for a shorter iteration at an II that has a mapping."""
        return self.problem.length is not None

    def narrowed(self) -> Problem:
        """Give the problem narrowed to the tiles on which a mapping is likeliest to be found, and to run well."""
        return on_memory_tiles(window(self.problem, self.ii, self.turn), self.ii, self.turn)
