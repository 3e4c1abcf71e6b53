"""The iterations of one loop of the source, as a set of points."""

from dataclasses import dataclass

import islpy as isl

from mapper.analysis.polynomial import Atom, variable
from mapper.ir.ops import Op
from mapper.loops.affine.sets import function_of


@dataclass(frozen=True)
class CounterRange:
    """The values that the counter of a counted loop runs through."""

    phi: Op
    atom: Atom
    step: int
    first: isl.PwAff
    last: isl.PwAff

    @property
    def direction(self) -> int:
        return 1 if self.step > 0 else -1

    @property
    def counter(self) -> isl.PwAff:
        return function_of(variable(self.atom))

    @property
    def length(self) -> isl.PwAff:
        return self.last.sub(self.first).scale_val(self.direction)

    @property
    def done(self) -> isl.PwAff:
        """How far the counter has come."""
        return self.counter.sub(self.first).scale_val(self.direction)

    @property
    def left(self) -> isl.PwAff:
        """How far the counter has yet to go."""
        return self.last.sub(self.counter).scale_val(self.direction)

    @property
    def points(self) -> isl.Set:
        is_on_a_step = self.done.mod_val(abs(self.step)).zero_set()
        return self.done.nonneg_set().intersect(self.left.nonneg_set()).intersect(is_on_a_step)


@dataclass(frozen=True)
class Iterations:
    """The values that the counters and the parameters have in a loop's body."""

    points: isl.Set
    span: CounterRange | None
    is_exact: bool  # if not, the body may be skipped for some of these points
