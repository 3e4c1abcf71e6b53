"""What is asked of the optimiser."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mapper.optimiser.outline import Outline


@dataclass(frozen=True)
class Request:
    unroll: int | None = None  # the factor of every innermost loop; nothing else is then unrolled
    factors: Mapping[int, int] = field(default_factory=dict)  # by a loop's line; 0 stands for its whole length
    schedule: str | None = None  # the user's own, which takes the place of the search
    typical: Mapping[int, int] = field(default_factory=dict)  # values of arguments, by position
    fast_math: bool = False
    split: bool = False
    ii: int | None = None
    seconds: float = 60  # the time limit, by which the number and the size of the graphs are scaled
    is_exhaustive: bool = False  # whether even the graphs that promise nothing are made, so that all can be refuted
    unmappable: frozenset[Outline] = frozenset()  # the configurations for which a search has found no mapping
