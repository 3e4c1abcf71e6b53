"""The clock of a search: its deadline, whether it was cancelled, and how much work it has done."""

import math
import time
from dataclasses import dataclass, field

from mapper.support.deadline import OutOfTime


@dataclass
class Clock:
    """A budget of time and a count of work.

    Wall time can only stop a search. Every decision of a search depends on `work` instead, so that runs repeat.
    """

    deadline: float = math.inf  # on the scale of time.monotonic
    cancelled: bytearray = field(default_factory=lambda: bytearray(1))  # a byte, which compiled loops can watch
    work: float = 0.0  # counted from steps taken; a unit is roughly a second
    whole: "Clock | None" = None  # the clock of whose time this one has a part

    @property
    def expired(self) -> bool:
        return bool(self.cancelled[0]) or time.monotonic() > self.deadline

    def cancel(self) -> None:
        self.cancelled[0] = 1

    def extend(self, seconds: float) -> None:
        """Move the deadline on by a time that does not count towards the limit, and that of the whole with it."""
        self.deadline += seconds
        if self.whole:
            self.whole.extend(seconds)

    def spend(self, work: float = 0.0) -> None:
        """Count this much work, and raise OutOfTime if the search must stop."""
        self.work += work
        if self.expired:
            raise OutOfTime
